import math

import optuna
import pytest

from optuna_swarm import ISSASampler

MARKUP = '<a href="#x">a&amp;b</a>'


def awkward(trial):
    """Categories, a condition, a constraint, markup in names, and every way for a trial to end."""
    kind = trial.suggest_categorical(MARKUP, ["<b>linear</b>", None, 3])
    rate = trial.suggest_float("rate", 1e-5, 1, log=True)
    depth = trial.suggest_int("depth", 1, 9) if kind is None else 0
    trial.set_constraint("size", depth - 7)
    if trial.number % 7 == 3:
        trial.report(1e9, 0)
        raise optuna.TrialPruned
    if trial.number % 11 == 5:
        return math.nan if trial.number % 2 else -math.inf
    return depth / 10 - (math.log10(rate) + 2) ** 2


@pytest.fixture
def run_awkward_study():
    def run(storage=None, callbacks=()):
        study = optuna.create_study(storage=storage, direction="maximize")
        study.sampler = optuna.samplers.RandomSampler(0)
        study.optimize(awkward, 15)
        study.sampler = ISSASampler(seed=0)
        study.optimize(awkward, 60, callbacks=callbacks)
        return study

    return run
