"""Compare the working tree with a git revision: python -m bench.regression.compare [REVISION].

The exit status is 1 on a loss of speed, memory or search quality.
"""

import argparse
import io
import multiprocessing
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from bench.regression.cases import CASES, SAMPLERS, errors
from bench.timing import peak_bytes, print_table, take_turns

ROOT = Path(__file__).resolve().parents[2]
SLOWER, LARGER, WORSE = 1.15, 1.10, 1.2  # The ratios above which a change is a loss.
SLACK_BYTES = 200_000
SIGNIFICANCE = 0.002
_SECONDS = 1.0  # of CPU for each side of a case, within the limits on rounds
_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 25


def _enter(root, scratch):
    """Make this worker process use the package under ``root``."""
    sys.path.insert(0, str(root))
    tempfile.tempdir = scratch
    import optuna_swarm

    if not Path(optuna_swarm.__file__).is_relative_to(root):
        raise ImportError(f"optuna_swarm came from {optuna_swarm.__file__}, not from {root}.")


@cache
def _job(name):
    job = CASES[name](Path(tempfile.mkdtemp()))
    job()  # Lazy imports and caches are not measured.
    return job


def _seconds(name):
    return take_turns({name: _job(name)}, 1)[0][name]


def _bytes(name):
    return peak_bytes(_job(name))


def _forget():
    _job.cache_clear()


@contextmanager
def workers(roots):
    """A fresh process for each root. Yields for each a function that runs a function there."""
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        spawn = multiprocessing.get_context("spawn")
        pools = [
            stack.enter_context(ProcessPoolExecutor(1, spawn, _enter, (root, scratch)))
            for root in roots
        ]
        yield [lambda *call, pool=pool: pool.submit(*call).result() for pool in pools]


def time_pairs(sides, name, effort=1):
    """(rounds, 2) CPU seconds. The sides take turns, and swap places each round."""
    pairs = []
    while len(pairs) < effort * _FEWEST_ROUNDS or (
        len(pairs) < effort * _MOST_ROUNDS and np.sum(pairs) < 2 * effort * _SECONDS
    ):
        step = -1 if len(pairs) % 2 else 1
        pairs.append([side(_seconds, name) for side in sides[::step]][::step])
    return np.array(pairs)


def slowdown(pairs):
    return float(np.median(pairs[:, 1] / pairs[:, 0]))


def is_larger(before, after):
    return after > max(LARGER * before, before + SLACK_BYTES)


def quality_change(before, after):
    """The geometric mean of the paired error ratios, and whether it is a loss."""
    from scipy.stats import wilcoxon

    logs = np.log(np.maximum(after, 1e-8) / np.maximum(before, 1e-8))
    ratio = float(np.exp(logs.mean()))
    return ratio, ratio > WORSE and wilcoxon(logs, alternative="greater").pvalue < SIGNIFICANCE


def cost_row(name, sides, roots):
    after = sides[1](_bytes, name)
    try:
        before = sides[0](_bytes, name)
    except (ImportError, AttributeError, TypeError) as error:
        return [name, *["–"] * 5, f"new ({type(error).__name__} in the revision)"]
    pairs = time_pairs(sides, name)
    if slowdown(pairs) > SLOWER:  # Noise, or an unlucky process, does not come back.
        with workers(roots) as fresh:
            pairs = time_pairs(fresh, name, effort=2)
    for side in sides:
        side(_forget)
    losses = ["speed"] * (slowdown(pairs) > SLOWER) + ["memory"] * is_larger(before, after)
    return [
        name,
        *(f"{1000 * seconds:.1f}" for seconds in np.median(pairs, axis=0)),
        f"{slowdown(pairs):.2f}",
        *(f"{size / 1e6:.2f}" for size in (before, after)),
        f"LOSS of {' and '.join(losses)}" if losses else "ok",
    ]


def quality_row(name, sides, seeds):
    ratio, lost = quality_change(*(side(errors, name, seeds) for side in sides))
    return [f"quality-{name}", f"{ratio:.2f}", "LOSS of quality" if lost else "ok"]


def export(revision, folder):
    command = ["git", "-C", ROOT, "archive", "--end-of-options", revision, "optuna_swarm"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        raise ValueError(f"cannot read {revision!r}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", nargs="?", default="HEAD", help="default: HEAD")
    parser.add_argument("-k", default="", metavar="REGEX", help="only these, such as 'x1$|quality'")
    parser.add_argument(
        "--seeds", type=int, default=8, help="for each quality problem (default: 8)"
    )
    options = parser.parse_args()
    cases = [name for name in CASES if re.search(options.k, name)]
    samplers = [name for name in SAMPLERS if re.search(options.k, f"quality-{name}")]
    if not cases + samplers:
        parser.error(f"-k matches none of {', '.join(CASES)} and quality-SAMPLER")
    if options.seeds < 2:
        parser.error("--seeds must be at least 2, or no loss of quality could be significant")
    os.environ.update(PYTHONHASHSEED="0", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    losses = []

    def noted(row):
        losses.extend(row[:1] if row[-1].startswith("LOSS") else [])
        return row

    with tempfile.TemporaryDirectory() as folder:
        try:
            export(options.revision, folder)
        except ValueError as error:
            parser.error(str(error))
        roots = [Path(folder), ROOT]
        with workers(roots) as sides:
            if cases:
                print_table(
                    f"CPU time and peak memory against {options.revision}",
                    ["Case", "ms before", "ms now", "Ratio", "MB before", "MB now", "Verdict"],
                    (noted(cost_row(name, sides, roots)) for name in cases),
                )
            if samplers:
                print_table(
                    f"Search quality against {options.revision}",
                    ["Case", "Error now ÷ before", "Verdict"],
                    (noted(quality_row(name, sides, options.seeds)) for name in samplers),
                )
    print(f"\nLosses: {', '.join(losses) or 'none'}.")
    return bool(losses)


if __name__ == "__main__":
    sys.exit(main())
