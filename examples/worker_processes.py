"""Four processes that share one population.

    python worker_processes.py [STORAGE_URL]

Workers on other machines need only call `work` with the URL of a database that all can reach.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import optuna

from optuna_swarm import DESampler


def objective(trial):
    return sum((trial.suggest_float(f"x{i}", -5, 5) - i) ** 2 for i in range(3))


def work(url):
    # One seed serves all workers: a trial's number decides its point.
    study = optuna.load_study(study_name="shared", storage=url, sampler=DESampler(seed=0))
    study.optimize(objective, n_trials=25)


if __name__ == "__main__":
    url = sys.argv[1] if len(sys.argv) > 1 else "sqlite:///workers.db"
    optuna.create_study(study_name="shared", storage=url, load_if_exists=True)
    with ProcessPoolExecutor(4) as pool:
        list(pool.map(work, [url] * 4))
    study = optuna.load_study(study_name="shared", storage=url)
    print(f"best of {len(study.trials)} trials: {study.best_value:.4f} at {study.best_params}")
