"""What the regression suite measures.

A case takes a size (1 or 10) and a scratch folder, prepares its input and returns the work to time.
Each imports what it needs itself, so that one which an old revision lacks fails alone.
"""

from functools import partial

import numpy as np
import optuna

from bench.workloads import SPACES, mixed

SAMPLERS = ("issa", "ssa", "dggo", "ggo", "pso", "gwo", "woa", "de")
QUALITY_PROBLEMS = ("cec2005:1", "cec2005:2", "cec2005:6", "cec2005:10", "mixed")


def new_study(name, seed=0, **settings):
    from optuna_swarm.samplers import make_sampler

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(sampler=make_sampler(name, seed=seed, **settings))


def sampler(name, objective, size, folder):
    return lambda: new_study(name).optimize(objective, 100 * size)


def minimize(variant, evaluations, size, folder):
    from optuna_swarm import minimize
    from optuna_swarm.problems import cec2005

    f = cec2005(1, 30)
    return lambda: minimize(f, f.bounds, "issa", evaluations * size, True, 0, variant=variant)


def population(size, folder):
    from optuna_swarm import ask_population, tell_population

    space = {f"x{k}": optuna.distributions.FloatDistribution(-5, 5) for k in range(10)}

    def run():
        study = new_study("issa", population_size=20)
        for _ in range(5 * size):
            trials = ask_population(study, space)
            values = [sum((x - 1) ** 2 for x in trial.params.values()) for trial in trials]
            tell_population(study, trials, values)

    return run


def resume(size, folder):
    from optuna_swarm import DESampler

    study = new_study("de")
    study.optimize(SPACES["10"], 300 * size)

    def run():
        study.sampler = DESampler(seed=0)
        study.optimize(SPACES["10"], 1)

    return run


def cec2005(size, folder):
    from optuna_swarm.problems import cec2005

    functions = [cec2005(number, 30, seed=0) for number in range(1, 26)]
    points = np.random.default_rng(0).uniform(-3, 3, (50 * size, 30))
    return lambda: [function(points) for function in functions]


def lssvm(size, folder):
    from optuna_swarm.models import LSSVMRegressor

    rows = np.random.default_rng(0).normal(size=(300 * size, 10))
    return lambda: LSSVMRegressor().fit(rows, np.sin(rows).sum(axis=1)).predict(rows)


def lstm(size, folder):
    from optuna_swarm.models import LSTMRegressor

    rows = np.random.default_rng(0).normal(size=(300 * size, 12, 3))
    return lambda: LSTMRegressor(epochs=2).fit(rows, rows[:, -3:, 0].sum(axis=1)).predict(rows)


def table(size, folder):
    import pandas as pd

    from optuna_swarm.forecast import Task

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5000 * size, 4)), columns=[*"abcd"])
    frame["time"] = pd.date_range("2020-01-01", periods=len(frame), freq="h")
    frame.to_csv(folder / "table.csv", index=False, float_format="%.3f")
    return lambda: Task(folder / "table.csv", "a", time="time")


def report(size, folder):
    from optuna_swarm.harness import Experiment, run_experiment, write_report

    experiment = Experiment(
        samplers="issa-paper,de-paper",
        problems=f"cec2005:1-{2 * size}",
        trials=60,
        seeds=3,
        engine="minimize",
        trace_memory=False,
    )
    run_experiment(experiment, folder / "runs", progress=False)
    return lambda: write_report(folder / "runs")


_KINDS = {
    **{f"sampler-{name}": partial(sampler, name, SPACES["10"]) for name in SAMPLERS},
    "sampler-mixed": partial(sampler, "issa", mixed),
    "minimize-adaptive": partial(minimize, "adaptive", 200),
    "minimize-paper": partial(minimize, "paper", 3000),
    **{case.__name__: case for case in (population, resume, cec2005, lssvm, lstm, table, report)},
}
CASES = {
    f"{name}-x{size}": partial(case, size) for name, case in _KINDS.items() for size in (1, 10)
}


def errors(name, seeds):
    """A sampler's error after 200 trials, for each quality problem and seed."""
    from optuna_swarm.problems import load_problem

    found = []
    for problem in QUALITY_PROBLEMS:
        function = None if problem == "mixed" else load_problem(problem, 10)
        for seed in range(seeds):
            study = new_study(name, seed)
            study.optimize(function.objective if function else mixed, 200)
            found.append(study.best_value - (function.optimum_value if function else 0))
    return found
