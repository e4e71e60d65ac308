"""The objective of tuning: fit a model with some settings, and score it on validation rows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from sklearn.linear_model import Ridge

from optuna_swarm import models
from optuna_swarm.forecast._learner import LSTM_STEPS, Learner, inputs
from optuna_swarm.forecast._linear import fit_linear
from optuna_swarm.forecast._numbers import Array, Indices
from optuna_swarm.forecast._spaces import Space, find_space
from optuna_swarm.forecast._task import Task

Params = Mapping[str, Any]

MOST_TUNING_ROWS = 20_000  # Trials use the newest rows; the final model uses all.
# Beyond these rows the exact LS-SVM costs more than the low-rank one. What a linear part leaves
# needs a lower rank.
_SIZES = {
    False: {"max_exact_rows": 2500, "rank": 1000},
    True: {"max_exact_rows": 1200, "rank": 500},
}
_FEW_ROWS = 1_600  # Below this, a tenth of the rows is too few to choose settings by.
_PRUNING_EPOCHS = (2, 8, 32)  # The rungs of the pruner that `tune` uses.


class Scorer:
    """A model, a space and the validation folds of a task.

    Args:
        task: The table.
        model: "lssvm", "lstm" or "linear".
        space: The name of one of the model's `SPACES`, or a `Space`.
        folds: 1 for a single validation block. By default, as in `tune`.
        linear_part: For a series, whether the model learns what a ridge regression leaves.
        features: The features to use. By default, all.
        seed: Seeds the model.
    """

    def __init__(
        self,
        task: Task,
        model: str = "lssvm",
        *,
        space: str | Space = "default",
        folds: int | None = None,
        linear_part: bool = True,
        features: Iterable[str] | None = None,
        seed: int = 0,
    ) -> None:
        self.task, self.model, self.seed = task, model, seed
        self.space = find_space(model, space)
        # Loaded now, so that a missing extra stops everything before the first trial.
        self._class = models.LSTMRegressor if model == "lstm" else models.LSSVMRegressor
        if folds is None:
            folds = _usual_folds(task, model)
        self.folds = task.folds(folds, MOST_TUNING_ROWS)
        self.held = np.concatenate([held for _, held in self.folds])
        self.linear_part = linear_part and bool(task.lead) and model != "linear"
        self.steps = LSTM_STEPS if model == "lstm" and task.lead else 1
        self.scaler, self.X = task.scaler, task.X
        if features is not None:
            self.scaler = task.scaler.keeping(features)
            self.X = task.X[:, np.isin(task.scaler.names, self.scaler.names)]
        self.distributions = self.space.distributions(self.scaler.names, self.scaler.kinds)
        self._bases: dict[bytes, Learner] = {}

    @cached_property
    def untuned(self) -> dict[str, Any]:
        """The estimator's own defaults, moved into the space where they lie outside it."""
        defaults = self._class().get_params() | {"gamma": 1 / self.X.shape[1]}
        params = {}
        for name, choices in self.distributions.items():
            value = defaults.get(name, 1.0)
            if isinstance(choices, FloatDistribution | IntDistribution):
                params[name] = min(max(value, choices.low), choices.high)
            elif isinstance(choices, CategoricalDistribution):
                params[name] = value if value in choices.choices else choices.choices[0]
        return params

    def suggest(self, trial: optuna.Trial) -> dict[str, Any]:
        """Draw the settings of a trial."""
        params: dict[str, Any] = {}
        for name, d in self.distributions.items():
            if isinstance(d, FloatDistribution):
                params[name] = trial.suggest_float(name, d.low, d.high, step=d.step, log=d.log)
            elif isinstance(d, IntDistribution):
                params[name] = trial.suggest_int(name, d.low, d.high, step=d.step, log=d.log)
            elif isinstance(d, CategoricalDistribution):
                params[name] = trial.suggest_categorical(name, d.choices)
        return params

    def objective(self, trial: optuna.Trial) -> float:
        """The validation RMSE. An LSTM reports to the study's pruner as it trains."""

        def report(epoch: int, rmse: float) -> None:
            if epoch in _PRUNING_EPOCHS:  # Each report is a write to the storage.
                trial.report(rmse, epoch)
                if trial.should_prune():
                    raise optuna.TrialPruned

        return self.rmse(self.suggest(trial), report)

    def rmse(self, params: Params, report: Callable[[int, float], None] | None = None) -> float:
        """The validation RMSE of some settings, at the last step of the horizon."""
        errors = self.validate(params, report) - self.task.actual[self.held]
        return float(np.sqrt(np.mean(errors**2)))

    def validate(self, params: Params, report: Callable[[int, float], None] | None = None) -> Array:
        """Predictions for the ``held`` samples, each by a model that did not train on it."""
        if self.model == "lssvm" and not self.task.lead and len(self.folds) > 1:
            return self._shared_folds.predict(self._estimator(params))
        outputs = []
        for index, (train, held) in enumerate(self.folds):
            learner = self._fit(params, train, held, report if index == 0 else None)
            outputs.append(learner.predict(self.X, held)[:, -1])
        return np.asarray(np.concatenate(outputs) + self.task.samples.anchor[self.held])

    def fit(self, params: Params) -> Learner:
        """Fit to all known samples, less the validation block that an LSTM stops by."""
        train, held = self.task.folds(1)[0]
        if self.model != "lstm":
            train = self.task.known
        return self._fit(params, train, held, None)

    def conclude(self, params: Params) -> tuple[Learner, Array]:
        """The results of `fit` and `validate`, which for an LSTM are often one training."""
        learner = self.fit(params)
        if self.model != "lstm" or len(self.folds) > 1 or len(self.task.known) > MOST_TUNING_ROWS:
            return learner, self.validate(params)
        changes = learner.predict(self.X, self.held)[:, -1]
        return learner, changes + self.task.samples.anchor[self.held]

    def test(self, learner: Learner) -> Array:
        """Predictions for the test samples, (samples, horizon), in the target's units."""
        test = self.task.test
        return learner.predict(self.X, test) + self.task.samples.anchor[test, None]

    def base(self, train: Indices) -> Learner:
        """The linear part for some samples."""
        horizon = self.task.Y.shape[1]
        if not self.linear_part:
            return Learner(np.zeros((self.X.shape[1], horizon)), np.zeros(horizon))
        if (key := train.tobytes()) not in self._bases:
            fitted = fit_linear(self.X[train], self.task.Y[train], self.scaler.kinds)
            self._bases[key] = Learner(*fitted)
        return self._bases[key]

    @cached_property
    def _shared_folds(self) -> "models.LSSVMFolds":
        # KFold cuts the held samples into the very blocks that they were joined from.
        return models.LSSVMFolds(self.X[self.held], self.task.Y[self.held, 0], len(self.folds))

    def _scales(self, params: Params) -> Array:
        groups = self.scaler.names if self.space.scales == "feature" else self.scaler.kinds
        return np.array([params.get(f"scale:{group}", 1.0) for group in groups])

    def _settings(self, params: Params) -> dict[str, Any]:
        tuned = {name: value for name, value in params.items() if not name.startswith("scale:")}
        return {**self.space.fixed, **tuned}

    def _estimator(self, params: Params) -> Any:
        estimator = self._class(random_state=self.seed)
        if self.model == "lssvm":
            estimator.set_params(feature_scale=self._scales(params), **_SIZES[self.linear_part])
        return estimator.set_params(**self._settings(params))

    def _fit(
        self,
        params: Params,
        train: Indices,
        held: Indices,
        report: Callable[[int, float], None] | None,
    ) -> Learner:
        X, Y, base = self.X, self.task.Y, self.base(train)
        if self.model == "linear":
            scales = self._scales(params)
            ridge = Ridge(**self._settings(params)).fit(X[train] * scales, Y[train])
            return Learner((np.atleast_2d(ridge.coef_) * scales).T, np.atleast_1d(ridge.intercept_))

        stopping: dict[str, Any] = {}
        if self.model == "lstm":
            left = Y[held] - base.predict(X, held)
            stopping = {"X_val": inputs(X, held, self.steps), "y_val": left}
            if report is not None:
                stopping["on_epoch"] = lambda epoch, outputs: report(
                    epoch, float(np.sqrt(np.mean((outputs - left)[:, -1] ** 2)))
                )
        estimator = self._estimator(params)
        estimator.fit(inputs(X, train, self.steps), Y[train] - base.predict(X, train), **stopping)
        return replace(base, estimator=estimator, steps=self.steps)


def _usual_folds(task: Task, model: str) -> int:
    if model == "lstm" or len(task.known) <= 4 * task.lead + 10:
        return 1
    if len(task.known) < _FEW_ROWS:
        return 5
    # One stretch of time rewards settings that follow a drift, however many rows it has.
    return 3 if task.lead else 1
