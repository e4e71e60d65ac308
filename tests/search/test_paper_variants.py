"""The published algorithms as whole runs."""

from statistics import median

import numpy as np
import pytest

from optuna_swarm import minimize
from optuna_swarm.problems import classic


@pytest.mark.parametrize(
    ("algorithm", "function", "low", "high"),
    [
        ("issa", "sphere", 0, 1e-100),
        ("issa", "rosenbrock", 0, 1e-3),
        ("ssa", "sphere", 0, 1e-30),
        ("ssa", "rosenbrock", 0, 1e-2),
        ("gwo", "sphere", 1e-40, 1e-20),
        ("gwo", "rosenbrock", 25, 29),
        ("woa", "sphere", 0, 1e-40),
    ],
)
def test_the_papers_medians(algorithm, function, low, high):
    problem = classic(function, 30)
    budget = 30 * (500 + (2 if algorithm == "issa" else 1))  # ISSA starts with opposites too.
    results = [
        minimize(problem, problem.bounds, algorithm, budget, True, seed, variant="paper")
        for seed in range(5)
    ]
    assert low <= median(result.fun for result in results) < high


def generations(algorithm, function, count, **settings):
    batches = []

    def record(points):
        batches.append(points)
        return function(points)

    minimize(record, [(-2, 8)] * 3, algorithm, 30 * count, True, 0, variant="paper", **settings)
    return batches


def test_issa_follows_its_first_points_with_their_opposites():
    first, second = generations("issa", lambda x: x.sum(axis=1), 2)
    np.testing.assert_allclose(second, -2 + 8 - first)


@pytest.mark.parametrize("algorithm", ["issa", "ssa", "dggo", "ggo", "pso", "gwo", "woa", "de"])
def test_thirty_individuals_whose_moves_are_clipped_to_the_box(algorithm):
    batches = np.array(generations(algorithm, lambda x: x.sum(axis=1), 30))
    assert batches.shape == (30, 30, 3)
    assert batches.min() == -2
    assert batches.max() <= 8


@pytest.mark.parametrize(("later", "parent"), [(0.0, 1), (1.0, 0)], ids=["no worse", "worse"])
def test_de_keeps_a_move_that_is_no_worse(later, parent):
    values = iter([0.0, later, later])
    batches = generations("de", lambda x: np.full(30, next(values)), 3, crossover=0)
    # With no crossover a child differs from its parent on one axis only.
    assert (batches[2] != batches[parent]).sum(axis=1).max() == 1


def test_a_particle_carries_its_last_step():
    steps = np.diff(generations("pso", lambda x: np.zeros(30), 3, cognitive=0, social=0.1), axis=0)
    still = np.diff(
        generations("pso", lambda x: np.zeros(30), 3, cognitive=0, social=0.1, inertia=0), axis=0
    )
    np.testing.assert_allclose(steps[1] - still[1], 0.7298 * steps[0], atol=1e-12)
