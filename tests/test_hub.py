from pathlib import Path

import optuna
import pytest

import optuna_swarm

optunahub = pytest.importorskip("optunahub")
ROOT = Path(__file__).parents[1]


def test_optunahub_loads_every_public_name():
    swarm = optunahub.load_local_module("samplers/swarm", registry_root=str(ROOT / "hub"))
    assert all(getattr(swarm, name) is getattr(optuna_swarm, name) for name in optuna_swarm.__all__)

    study = optuna.create_study(sampler=swarm.ISSASampler(seed=0))
    study.optimize(lambda trial: (trial.suggest_float("x", -10, 10) - 2) ** 2, n_trials=60)
    assert study.best_params["x"] == pytest.approx(2, abs=0.1)
