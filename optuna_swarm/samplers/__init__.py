"""The Optuna side: the eight samplers, and ask and tell for a generation at a time."""

from optuna_swarm.samplers._base import SwarmSampler
from optuna_swarm.samplers._classes import (
    DESampler,
    DGGOSampler,
    GGOSampler,
    GWOSampler,
    ISSASampler,
    PSOSampler,
    SSASampler,
    WOASampler,
)
from optuna_swarm.samplers._population import ask_population, tell_population
from optuna_swarm.samplers._records import GENERATION_KEY, ROLE_KEY, NewerFormatError
from optuna_swarm.samplers._registry import PEERS, SAMPLERS, make_sampler

__all__ = [
    "GENERATION_KEY",
    "PEERS",
    "ROLE_KEY",
    "SAMPLERS",
    "DESampler",
    "DGGOSampler",
    "GGOSampler",
    "GWOSampler",
    "ISSASampler",
    "NewerFormatError",
    "PSOSampler",
    "SSASampler",
    "SwarmSampler",
    "WOASampler",
    "ask_population",
    "make_sampler",
    "tell_population",
]
