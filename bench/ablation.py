"""What each layer of the adaptive search contributes: python -m bench.ablation [--seeds N]

Each row runs CEC2005 at d = 10 through minimize(), with one thing taken out. Its figures are error
relative to the whole sampler: median per problem, floored at 1e-2, the ratio clipped to 0.1..10,
and the geometric mean over problems. Above 1, the thing that was taken out pays.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np

from optuna_swarm import minimize
from optuna_swarm.algorithms import ALGORITHMS
from optuna_swarm.problems import cec2005
from optuna_swarm.search import _adaptive, _steering

BUDGETS = (200, 1000)


def swarms_own_step(frame, history, fresh, bar, target, size):
    frame.step = frame.share_of_box(history.points[:size].std(axis=0)) + 1e-16


# The shared layers have no switches, so they are patched out.
PATCHES = {
    "Step control (the step is the best points' spread)": (
        _steering,
        "_control_step",
        swarms_own_step,
    ),
    "Learnt shape": (_steering, "_learn_shape", lambda *_: None),
    "Weighted centre (the origin is the best point)": (
        _steering,
        "_centre",
        lambda _, best: best[0],
    ),
    "Blur": (_adaptive, "_JITTER", 0.0),
    "Restarts": (_adaptive.AdaptiveSearch, "_is_spent", lambda _: False),
}
ROWS = {
    **{label: ("issa", {}) for label in PATCHES},
    **{
        f"`{name}`": ("issa", {name: False})
        for name in ("opposition", "growth", "levy", "annealing")
    },
    **{f"Screening, {name.upper()}": (name, {"screening": False}) for name in ALGORITHMS},
}


def median_errors(label, algorithm, settings, seeds, number):
    errors = []
    for seed in range(seeds):
        problem, values = cec2005(number, 10, seed=seed), []

        def logged(points, problem=problem, values=values):
            values.append(problem(points))
            return values[-1]

        with patch.object(*PATCHES[label]) if label in PATCHES else nullcontext():
            minimize(
                logged,
                problem.bounds,
                algorithm,
                BUDGETS[-1],
                True,
                seed,
                n_trials=None,
                **settings,
            )
        errors.append([np.concatenate(values)[:n].min() - problem.optimum_value for n in BUDGETS])
    return np.maximum(np.median(errors, axis=0), 1e-2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    print("| Without | 200 trials | 1,000 trials |\n|---|---|---|")
    with ProcessPoolExecutor(options.jobs) as pool:

        def errors(*row):
            return np.array([*pool.map(partial(median_errors, *row, options.seeds), range(1, 26))])

        whole = {}
        for label, (algorithm, settings) in ROWS.items():
            if algorithm not in whole:
                whole[algorithm] = errors("", algorithm, {})
            ratios = (errors(label, algorithm, settings) / whole[algorithm]).clip(0.1, 10)
            cells = (f"{figure:.2f}" for figure in np.exp(np.log(ratios).mean(axis=0)))
            print("|", " | ".join([label, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
