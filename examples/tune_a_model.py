"""Tune a support vector classifier on scikit-learn's wine data, into SQLite.

Run it again and it goes on where it stopped. `optuna-dashboard sqlite:///wine.db` shows the study,
with each trial's generation and role.
"""

import optuna
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from optuna_swarm import ISSASampler

X, y = load_wine(return_X_y=True)


def objective(trial):
    model = SVC(
        C=trial.suggest_float("C", 1e-3, 1e3, log=True),
        kernel=trial.suggest_categorical("kernel", ["linear", "poly", "rbf"]),
    )
    if model.kernel != "linear":
        model.gamma = trial.suggest_float("gamma", 1e-4, 1, log=True)
    if model.kernel == "poly":
        model.degree = trial.suggest_int("degree", 2, 5)
    return cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=3).mean()


study = optuna.create_study(
    storage="sqlite:///wine.db",
    study_name="wine",
    direction="maximize",
    sampler=ISSASampler(seed=0),
    load_if_exists=True,
)
study.optimize(objective, n_trials=40)
print(f"best of {len(study.trials)} trials: {study.best_value:.4f} at {study.best_params}")
