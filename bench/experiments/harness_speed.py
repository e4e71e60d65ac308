"""Time the CEC2005 functions against optproblems, and the harness against a bare study."""

import resource
import statistics
import tempfile
import time

import numpy as np
import optuna
from optproblems import cec2005 as reference
from optuna.samplers import RandomSampler, TPESampler

from optuna_swarm.harness import Experiment, run_experiment
from optuna_swarm.problems import cec2005

RUNS = 8


def cpu_clock():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_seconds(function, *arguments):
    start = cpu_clock()
    function(*arguments)
    return cpu_clock() - start


def speed_up(number):
    """optproblems' CPU time over ours for 100 points at d = 30: the best of 5, interleaved."""
    ours, theirs = cec2005(number, 30), getattr(reference, f"F{number}")(30).objective_function
    points = np.random.default_rng(0).uniform(*ours.bounds.T, size=(100, 30))
    rows = points.tolist()
    pairs = [(cpu_seconds(list, map(theirs, rows)), cpu_seconds(ours, points)) for _ in range(5)]
    slow, fast = np.min(pairs, axis=0)
    return slow / fast


def slow_objective(trial):
    time.sleep(0.02)
    return trial.suggest_float("x", -1, 1) ** 2 + trial.suggest_float("y", -1, 1) ** 2


def bare(sampler, problem, trials):
    for seed in range(RUNS):
        optuna.create_study(sampler=sampler(seed=seed)).optimize(problem, trials)


def harnessed(sampler, problem, trials, seeds, trace_memory):
    experiment = Experiment(
        samplers=sampler, problems=problem, trials=trials, seeds=seeds, trace_memory=trace_memory
    )
    with tempfile.TemporaryDirectory() as folder:
        run_experiment(experiment, folder, progress=False)


def print_overhead(title, *case):
    floor = cpu_seconds(bare, *case) / RUNS
    print(f"{title}: a bare study takes {floor:.3f} s of CPU")
    for traced in (False, True):
        one, many = (cpu_seconds(harnessed, *case, seeds, traced) for seeds in (1, RUNS + 1))
        each = (many - one) / RUNS
        print(f"  trace_memory={traced}: {each - floor:+.3f} s a run, {one - each:+.2f} s to start")


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    ratios = {number: speed_up(number) for number in range(1, 26)}
    print(", ".join(f"F{number} {ratio:.0f}x" for number, ratio in ratios.items()))
    mean = statistics.geometric_mean(ratios.values())
    print(f"Least {min(ratios.values()):.1f}x, geometric mean {mean:.1f}x")
    print_overhead("One second in the objective", RandomSampler, slow_objective, 50)
    print_overhead("One second in the sampler", TPESampler, cec2005(1, 10).objective, 200)
