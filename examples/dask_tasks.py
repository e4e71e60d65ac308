"""Dask tasks that share one population. It needs the `dask` extra.

    python dask_tasks.py [STORAGE_URL [SCHEDULER_ADDRESS]]

With a scheduler's address, give the URL of a database that all of its workers can reach.
"""

import sys

import optuna
from dask.distributed import Client

from optuna_swarm import GWOSampler


def objective(trial):
    return sum((trial.suggest_float(f"x{i}", -5, 5) - i) ** 2 for i in range(3))


def work(url):
    study = optuna.load_study(study_name="shared", storage=url, sampler=GWOSampler(seed=0))
    study.optimize(objective, n_trials=25)


if __name__ == "__main__":
    url = sys.argv[1] if len(sys.argv) > 1 else "sqlite:///dask.db"
    study = optuna.create_study(study_name="shared", storage=url, load_if_exists=True)
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(sys.argv[2]) if len(sys.argv) > 2 else Client(**local) as client:
        # Without pure=False, Dask would take the four equal calls for one.
        client.gather([client.submit(work, url, pure=False) for _ in range(4)])
    print(f"best of {len(study.trials)} trials: {study.best_value:.4f} at {study.best_params}")
