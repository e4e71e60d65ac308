"""Optuna's sampler interface, for any of the algorithms."""

import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.storages import BaseStorage
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from optuna_swarm.algorithms import Algorithm
from optuna_swarm.samplers import _storage
from optuna_swarm.samplers._codec import check_distributions
from optuna_swarm.samplers._desk import Desk
from optuna_swarm.search import Settings, Variant, fresh_seed


@dataclass(kw_only=True, eq=False)
class SwarmSampler(BaseSampler):
    """What the eight samplers share. The study's trials are the only state.

    Args:
        population_size: Individuals in each generation. By default the adaptive variant chooses
            from the space and the budget, and the paper variant takes 30.
        n_trials: The planned number of trials in the study. It is a hint: the search goes on
            past it.
        seed: Makes the search repeatable. Workers of one study may share a seed.
        variant: ``"adaptive"`` to tune with, or ``"paper"`` for the published equations.
        screening: Whether a local model picks each trial from several candidates. By default it is
            on for the adaptive variant and off for the paper variant.
        search_space: The distributions to search. By default they are learnt from the trials.
    """

    algorithm: ClassVar[type[Algorithm]]

    population_size: int | None = None
    n_trials: int | None = None
    seed: int | None = None
    variant: Variant = "adaptive"
    screening: bool | None = None
    search_space: dict[str, BaseDistribution] | None = None

    def __post_init__(self) -> None:
        its_own = {field.name for field in fields(self.algorithm)} & vars(self).keys()
        self._settings = Settings.check(
            self.algorithm,
            population_size=self.population_size,
            n_trials=self.n_trials,
            seed=self.seed,
            variant=self.variant,
            screening=self.screening,
            own={name: getattr(self, name) for name in its_own},
        )
        declared = {} if self.search_space is None else self.search_space
        self._declared = check_distributions("search_space", declared)
        self._seed = fresh_seed() if self.seed is None else int(self.seed)
        self._drop_caches()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_lock", "_desks")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._drop_caches()

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        if trial.state != TrialState.RUNNING:  # Optuna's Trial can wrap a finished trial too.
            return
        with self._lock:
            self._desk(study).receive(study, trial)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return dict(self._desk(study).ticket(study, trial).distributions)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            desk = self._desk(study)
            ticket = desk.ticket(study, trial)
            if search_space == ticket.distributions:
                return dict(ticket.params)
            return {
                name: ticket.params[name]
                if ticket.distributions.get(name) == distribution
                else desk.value(study, trial, name, distribution)
                for name, distribution in search_space.items()
            }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        with self._lock:
            return self._desk(study).value(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            self._desk(study).release(trial.number)

    def _drop_caches(self) -> None:
        self._lock = threading.RLock()
        self._desks: WeakKeyDictionary[BaseStorage, dict[tuple[int, str], Desk]] = (
            WeakKeyDictionary()
        )

    def _desk(self, study: Study) -> Desk:
        storage, key = _storage.identify(study)
        if (desks := self._desks.get(storage)) is None:
            desks = self._desks[storage] = {}
        if key not in desks:
            # With no seed given, each study gets a search of its own.
            salt = zlib.crc32(study.study_name.encode()) if self.seed is None else 0
            desks[key] = Desk(study, self._settings, self._seed + salt, self._declared)
        return desks[key]
