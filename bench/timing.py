"""Timing several jobs in turns, so that a busy machine slows them all alike."""

import gc
import os
import platform
import time
import tracemalloc
from collections import Counter
from importlib.metadata import version


def take_turns(jobs, rounds):
    """Call each job once a round. Returns the CPU and the wall seconds of each, in all.

    As in ``timeit`` the collector is off: it would charge one job for the objects of all.
    """
    cpu, wall = Counter(), Counter()
    order = list(jobs)
    gc.collect()
    gc.disable()
    try:
        for _ in range(rounds):
            for name in order:
                cpu_start, wall_start = time.process_time(), time.perf_counter()
                jobs[name]()
                cpu[name] += time.process_time() - cpu_start
                wall[name] += time.perf_counter() - wall_start
            order.reverse()
    finally:
        gc.enable()
    return cpu, wall


def print_table(title, header, rows):
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def describe_machine():
    threads = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS")
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, BLAS threads: "
        f"{threads or 'default'}; Python {platform.python_version()}, Optuna {version('optuna')}, "
        f"NumPy {version('numpy')}."
    )


def peak_bytes(job):
    """The most memory that a call holds at once, of what Python and NumPy allocate."""
    gc.collect()
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
