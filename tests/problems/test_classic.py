import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from optuna_swarm.problems import CLASSIC, MOVABLE, classic, load_problem, problem_names


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("sphere", 1 + 4 + 9),
        ("Schwefel 1.2", 1 + 1 + 4),
        ("schwefel_2_21", 3),
        ("rosenbrock", 900 + 0 + 100 + 9),
        ("quartic", 1 + 2 * 16 + 3 * 81),
        ("schwefel226", -np.sin(1) + 2 * np.sin(2**0.5) - 3 * np.sin(3**0.5)),
    ],
)
def test_values_worked_out_by_hand(name, expected):
    assert classic(name, 3, noise=False)([1, -2, 3]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("schwefel226", -12569.5),
        ("foxholes", 0.998004),
        ("shekel5", -10.1532),
        ("shekel7", -10.4029),
        ("shekel10", -10.5364),
    ],
)
def test_optima_are_the_published_ones(name, published):
    assert classic(name).optimum_value == pytest.approx(published, rel=1e-5)


@pytest.mark.parametrize("name", CLASSIC)
def test_a_local_search_cannot_improve_the_optimum(name):
    problem = classic(name, noise=False)
    polished = minimize(problem, problem.optimum, method="Powell", tol=1e-14)
    assert polished.fun > problem.optimum_value - 1e-10


@given(st.sampled_from(MOVABLE), st.integers(2, 40), st.integers(0, 2**32))
def test_a_shift_moves_the_landscape_within_the_same_box(name, dim, seed):
    plain, moved = classic(name, dim, noise=False), classic(name, dim, seed, noise=False)
    assert np.array_equal(plain.bounds, moved.bounds)
    assert np.all(np.abs(moved.optimum) <= 0.8 * moved.bounds[:, 1] + 1e-12)
    assert not np.allclose(moved.optimum, plain.optimum)
    assert moved(moved.optimum + 0.1) == pytest.approx(plain(plain.optimum + 0.1))


def test_quartic_noise_is_seeded_and_uniform():
    first, again = (classic("quartic", 5, seed=1)(np.zeros((1000, 5))) for _ in range(2))
    assert np.array_equal(first, again)
    assert np.quantile(first, [0, 0.5, 1]) == pytest.approx([0, 0.5, 1], abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("spere", 10), "Choose from sphere"),
        (("foxholes", 10), "has 2 dimensions"),
        (("sphere", 1), "2 to 10,000"),
        (("schwefel226", 10, 1), "cannot be shifted"),
    ],
)
def test_a_wrong_function_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        classic(*arguments)


def test_selections_are_spelt_out_once_each():
    assert problem_names("CEC2005:2-3, F9,3,classic:sphere,quartic") == [
        *("cec2005:2", "cec2005:3", "cec2005:9", "classic:sphere", "classic:quartic")
    ]
    assert len(problem_names("cec2005,shifted")) == 30


@pytest.mark.parametrize("selection", ["cec:1", "cec2005:0", "cec2005:9-3", "shifted:foxholes"])
def test_a_wrong_selection_lists_the_choices(selection):
    with pytest.raises(ValueError, match="Choose from"):
        problem_names(selection)


def test_a_fixed_dimension_overrides_the_experiments():
    assert load_problem("classic:shekel5", dim=30).dim == 4


def test_the_functions_need_numpy_alone():
    code = (
        "import sys; from optuna_swarm.problems import cec2005, classic;"
        "cec2005(25, 2)([0, 0]); classic('sphere', 2)([0, 0]);"
        "print({'optuna', 'scipy', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
