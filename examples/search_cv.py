"""A swarm inside scikit-learn's search interface. It needs `pip install optuna-integration`."""

import optuna
from optuna.distributions import FloatDistribution
from optuna_integration import OptunaSearchCV
from sklearn.datasets import load_iris
from sklearn.svm import SVC

from optuna_swarm import DGGOSampler

space = {
    "C": FloatDistribution(1e-3, 1e3, log=True),
    "gamma": FloatDistribution(1e-4, 1e2, log=True),
}
# OptunaSearchCV maximises a score, so its study must too.
study = optuna.create_study(direction="maximize", sampler=DGGOSampler(seed=0))
search = OptunaSearchCV(SVC(), space, study=study, n_trials=30, cv=3)
search.fit(*load_iris(return_X_y=True))
print(f"best of {search.n_trials_} trials: {search.best_score_:.4f} at {search.best_params_}")
