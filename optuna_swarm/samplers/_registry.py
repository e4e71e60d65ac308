"""Samplers by name: ours in both variants, and Optuna's as peers."""

from typing import Any

import optuna

from optuna_swarm.samplers import _classes
from optuna_swarm.samplers._base import SwarmSampler

SAMPLERS: dict[str, type[SwarmSampler]] = {
    kind.algorithm.__name__.lower(): kind
    for kind in vars(_classes).values()
    if isinstance(kind, type) and issubclass(kind, SwarmSampler) and "algorithm" in vars(kind)
}
PEERS = {
    "random": "RandomSampler",
    "tpe": "TPESampler",
    "cmaes": "CmaEsSampler",
    "nsga2": "NSGAIISampler",
    "gp": "GPSampler",
}


def make_sampler(name: str, **settings: Any) -> optuna.samplers.BaseSampler:
    """Build a sampler from a name such as ``issa``, ``issa-paper`` or ``tpe``.

    Optuna's samplers take no budget, so ``n_trials`` is dropped for them.
    """
    if name in PEERS:
        settings.pop("n_trials", None)
        peer: type[optuna.samplers.BaseSampler] = getattr(optuna.samplers, PEERS[name])
        return peer(**settings)
    if name in SAMPLERS:
        return SAMPLERS[name](**settings)
    if name.removesuffix("-paper") in SAMPLERS:
        return SAMPLERS[name.removesuffix("-paper")](variant="paper", **settings)
    raise ValueError(
        f"Unknown sampler {name!r}. Choose from {', '.join(SAMPLERS)} (each also with -paper), "
        f"{', '.join(PEERS)}."
    )
