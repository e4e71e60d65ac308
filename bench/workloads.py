"""The objectives and the do-nothing samplers that the cost benchmarks share."""

import math

import optuna
from optuna.distributions import CategoricalDistribution


def floats(dim):
    """A shifted ellipsoid that costs next to nothing beyond its suggestions."""
    axes = [(f"x{k}", 3 * math.sin(k + 1), 1 + k % 10) for k in range(dim)]

    def objective(trial):
        return sum(w * (trial.suggest_float(name, -5, 5) - c) ** 2 for name, c, w in axes)

    return objective


def mixed(trial):
    """Ten suggestions of every kind. Each branch has three, so that all branches cost alike."""
    branch = trial.suggest_categorical("branch", ["a", "b", "c"])
    return (
        "bac".index(branch)
        + (trial.suggest_float(f"{branch}.x", -5, 5) - 1) ** 2
        + (math.log10(trial.suggest_float(f"{branch}.rate", 1e-6, 1, log=True)) + 2) ** 2
        + (trial.suggest_int(f"{branch}.depth", 1, 20) - 7) ** 2 / 10
        + (trial.suggest_float("x", -5, 5) + 2) ** 2
        + (trial.suggest_float("y", -5, 5) - 3) ** 2
        + (trial.suggest_float("share", 0, 1, step=0.05) - 0.3) ** 2
        + (math.log2(trial.suggest_int("width", 8, 1024, log=True)) - 8) ** 2
        + trial.suggest_categorical("switch", [False, True])
        + trial.suggest_categorical("level", [3, 0, 2, 1])
    )


SPACES = {"10": floats(10), "30": floats(30), "mixed": mixed}


class IdleSampler(optuna.samplers.BaseSampler):
    """Gives every trial the same values, by Optuna's cheapest route."""

    def __init__(self):
        self._space, self._params = {}, {}

    def infer_relative_search_space(self, study, trial):
        return dict(self._space)

    def sample_relative(self, study, trial, search_space):
        return dict(self._params)

    def sample_independent(self, study, trial, param_name, param_distribution):
        categorical = isinstance(param_distribution, CategoricalDistribution)
        value = param_distribution.choices[0] if categorical else param_distribution.low
        self._space[param_name], self._params[param_name] = param_distribution, value
        return value


class FloorSampler(IdleSampler):
    """An idle sampler that writes the three attributes that ours write."""

    def before_trial(self, study, trial):
        record = {"version": 1, "search": "floor/adaptive/auto", "number": trial.number}
        record |= {"generation": 0, "first": 0, "size": 10, "restarts": 0}
        record |= {"individual": 0, "traits": []}
        study._storage.set_trial_system_attr(trial._trial_id, "swarm:record", record)
        study._storage.set_trial_user_attr(trial._trial_id, "swarm:generation", 0)
        study._storage.set_trial_user_attr(trial._trial_id, "swarm:role", "initial")
