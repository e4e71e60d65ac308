"""Time the CEC2005 functions against optproblems, and the harness against a bare study."""

import statistics
import tempfile
import time

import numpy as np
import optuna
from optproblems import cec2005 as reference

from optuna_swarm.harness import Experiment, run_experiment
from optuna_swarm.problems import cec2005

RUNS = 20


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def speed_up(number):
    """optproblems' CPU time over ours for 100 points at d = 30: the best of 5, interleaved."""
    ours, theirs = cec2005(number, 30), getattr(reference, f"F{number}")(30).objective_function
    points = np.random.default_rng(0).uniform(*ours.bounds.T, size=(100, 30))
    rows = points.tolist()
    pairs = [(cpu_seconds(list, map(theirs, rows)), cpu_seconds(ours, points)) for _ in range(5)]
    slow, fast = np.min(pairs, axis=0)
    return slow / fast


def one_second(trial):
    time.sleep(0.02)
    return trial.suggest_float("x", -1, 1) ** 2 + trial.suggest_float("y", -1, 1) ** 2


def bare_seconds(runs):
    start = time.perf_counter()
    for seed in range(runs):
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        study.optimize(one_second, n_trials=50)
    return time.perf_counter() - start


def harness_seconds(runs, trace_memory):
    experiment = Experiment(
        samplers="random", problems=one_second, trials=50, seeds=runs, trace_memory=trace_memory
    )
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run_experiment(experiment, folder, progress=False)
        return time.perf_counter() - start


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    ratios = {number: speed_up(number) for number in range(1, 26)}
    print(", ".join(f"F{number} {ratio:.0f}x" for number, ratio in ratios.items()))
    mean = statistics.geometric_mean(ratios.values())
    print(f"Least {min(ratios.values()):.1f}x, geometric mean {mean:.1f}x")
    bare = bare_seconds(RUNS)
    for traced in (False, True):
        one, many = harness_seconds(1, traced), harness_seconds(RUNS, traced)
        further = (many - one) / (RUNS - 1) / (bare / RUNS)
        print(
            f"trace_memory={traced}: {RUNS} runs take {many / bare - 1:+.1%}; "
            f"the first {one - bare / RUNS:+.2f} s, each further one {further - 1:+.1%}"
        )
