"""Every use of Optuna's private attributes. Its public ones copy trials or hide some of them."""

from typing import Any

from optuna.storages import BaseStorage
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState


def identify(study: Study) -> tuple[BaseStorage, tuple[int, str]]:
    """What tells studies apart. Under Hyperband each hook gets a new ``Study`` object."""
    return study._storage, (study._study_id, study.study_name)


def read_trials(study: Study) -> list[FrozenTrial]:
    """All trials, of every Hyperband bracket, indexed by number. They must not be changed."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def write_attrs(
    study: Study, trial: FrozenTrial, system: dict[str, Any], user: dict[str, Any]
) -> None:
    """Set attributes on a running trial."""
    for key, value in system.items():
        study._storage.set_trial_system_attr(trial._trial_id, key, value)
    for key, value in user.items():
        study._storage.set_trial_user_attr(trial._trial_id, key, value)
    trial.user_attrs.update(user)  # The objective's Trial reads this copy, not the storage.


def put_back(study: Study, trial: FrozenTrial) -> None:
    """Queue a trial that cannot start. Optuna creates it before any hook, and cannot delete it."""
    study._storage.set_trial_state_values(trial._trial_id, TrialState.WAITING)
