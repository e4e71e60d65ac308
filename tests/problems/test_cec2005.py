import os
import pickle
import random
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import optuna
import pytest
from optproblems import cec2005 as oracle

from optuna_swarm.problems import cec2005

NUMBERS = range(1, 26)
NOISY = (4, 17, 24, 25)


def random_points(problem, count):
    return np.random.default_rng(0).uniform(*problem.bounds.T, size=(count, problem.dim))


@pytest.mark.parametrize("number", NUMBERS)
def test_official_vectors(number):
    folder = os.environ.get("OPTUNA_SWARM_REFERENCE_DIR")
    if not folder:
        pytest.skip("OPTUNA_SWARM_REFERENCE_DIR does not point to the official vectors")
    lines = Path(folder, f"cec2005/vectors/test_data_func{number}.txt").read_text().splitlines()
    values = cec2005(number, 50, noise=False)(np.loadtxt(lines[:10]))
    np.testing.assert_allclose(values, np.loadtxt(lines[10:20]), rtol=1e-9)


@pytest.mark.parametrize("dim", [2, 10, 30, 50])
@pytest.mark.parametrize("number", NUMBERS)
def test_agrees_with_optproblems(number, dim, monkeypatch):
    monkeypatch.setattr(random, "gauss", lambda *_: 0.0)
    if (number, dim) == (5, 2):
        # F5's two rules for pinning the optimum overlap here. The report lets the second win.
        assert cec2005(5, 2)([100, 100]) == -310
        return
    problem = cec2005(number, dim, noise=False)
    far = random_points(problem, 4)
    points = np.vstack([far, problem.optimum + 0.01 * (far - problem.optimum)])
    reference = getattr(oracle, f"F{number}")(dim)
    expected = [reference.objective_function(point) for point in points.tolist()]
    np.testing.assert_allclose(problem(points), expected, rtol=1e-8)


@pytest.mark.parametrize("dim", [2, 10, 30, 50])
@pytest.mark.parametrize("number", NUMBERS)
def test_the_box_holds_the_optimum(number, dim):
    problem = cec2005(number, dim, seed=0)
    low, high = problem.bounds.T
    assert np.all((low <= problem.optimum) & (problem.optimum <= high))
    assert problem(problem.optimum) == pytest.approx(problem.optimum_value, abs=1e-9)


@pytest.mark.parametrize("number", NUMBERS)
def test_a_batch_equals_its_points_in_turn_after_pickling(number):
    problem = cec2005(number, 10, seed=3)
    copy = pickle.loads(pickle.dumps(problem))
    points = random_points(problem, 5)
    np.testing.assert_allclose(problem(points), [copy(point) for point in points], rtol=1e-9)


@pytest.mark.parametrize("number", NUMBERS)
def test_only_the_noisy_functions_depend_on_the_seed(number):
    points = random_points(cec2005(number, 10), 5)
    first, again, other = (cec2005(number, 10, seed=seed)(points) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.array_equal(first, other) == (number not in NOISY)


@pytest.mark.parametrize(("number", "strength"), [(4, 0.4), (17, 0.2)])
def test_noise_has_the_published_strength(number, strength):
    noisy, clean = cec2005(number, 2, seed=0), cec2005(number, 2, noise=False)
    points = random_points(clean, 5000)
    factor = (noisy(points) - noisy.optimum_value) / (clean(points) - clean.optimum_value)
    assert factor.min() >= 1
    assert factor.mean() - 1 == pytest.approx(strength * np.sqrt(2 / np.pi), rel=0.05)


def test_far_from_every_centre_the_value_is_finite():
    assert np.isfinite(cec2005(25, 10, noise=False)(np.full(10, 1e3)))


def test_the_objective_suggests_the_box():
    problem = cec2005(9, 3)
    study = optuna.create_study()
    study.optimize(problem.objective, n_trials=1)
    assert study.best_value == problem([study.best_params[f"x{i}"] for i in range(3)])
    assert study.best_trial.distributions["x2"] == optuna.distributions.FloatDistribution(-5, 5)


@pytest.mark.parametrize(
    ("number", "dim", "message"),
    [(0, 10, "1 to 25"), (26, 10, "1 to 25"), (3, 20, "2, 10, 30 or 50"), (1, 101, "2 to 100")],
)
def test_a_wrong_function_is_refused_with_the_choices(number, dim, message):
    with pytest.raises(ValueError, match=message):
        cec2005(number, dim)


@pytest.mark.parametrize("shape", [(), (1,), (3, 1), (10, 3), (2, 2, 10)])
def test_a_wrong_shape_is_refused_rather_than_broadcast(shape):
    with pytest.raises(ValueError, match="takes shape"):
        cec2005(1, 10)(np.zeros(shape))


def test_the_shipped_constants_are_what_the_script_builds(tmp_path):
    # In its own process, since optproblems edits its constants when a function is instantiated.
    script = Path(__file__).parents[2] / "scripts/build_cec2005.py"
    subprocess.run([sys.executable, script, "--out", tmp_path], check=True)
    with (
        np.load(files("optuna_swarm.problems") / "cec2005.npz") as shipped,
        np.load(tmp_path / "cec2005.npz") as built,
    ):
        assert set(shipped) == set(built)
        assert all(np.array_equal(shipped[name], built[name]) for name in built)
