"""Optuna's sampler interface, for any of the algorithms."""

import threading
import zlib
from collections.abc import Sequence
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
        **settings: The algorithm's own settings, which its sampler lists.
    """

    algorithm: ClassVar[type[Algorithm]]

    def __init__(
        self,
        *,
        population_size: int | None = None,
        n_trials: int | None = None,
        seed: int | None = None,
        variant: Variant = "adaptive",
        screening: bool | None = None,
        search_space: dict[str, BaseDistribution] | None = None,
        **settings: Any,
    ) -> None:
        self._settings = Settings.check(
            self.algorithm,
            population_size=population_size,
            n_trials=n_trials,
            seed=seed,
            variant=variant,
            screening=screening,
            own=settings,
        )
        self._declared = (
            {} if search_space is None else check_distributions("search_space", search_space)
        )
        self._seeded = seed is not None
        self._seed = fresh_seed() if seed is None else int(seed)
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
            desk = self._desk(study)
            (self._desk(study, anew=True) if desk.is_stale(trial) else desk).ticket(study, trial)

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

    def _desk(self, study: Study, anew: bool = False) -> Desk:
        storage, key = _storage.identify(study)
        if (desks := self._desks.get(storage)) is None:
            desks = self._desks[storage] = {}
        if anew or key not in desks:
            # With no seed given, each study gets a search of its own.
            salt = 0 if self._seeded else zlib.crc32(study.study_name.encode())
            desks[key] = Desk(study, self._settings, self._seed + salt, self._declared)
        return desks[key]
