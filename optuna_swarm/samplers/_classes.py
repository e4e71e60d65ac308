"""The eight samplers. Each takes the arguments of ``SwarmSampler``, then its own."""

from dataclasses import dataclass

from optuna_swarm.algorithms import DE, DGGO, GGO, GWO, ISSA, PSO, SSA, WOA
from optuna_swarm.samplers._base import SwarmSampler


@dataclass(kw_only=True, eq=False)
class _SparrowSampler(SwarmSampler):
    producer_share: float = SSA.producer_share
    scout_share: float = SSA.scout_share
    safety_threshold: float = SSA.safety_threshold


@dataclass(kw_only=True, eq=False)
class ISSASampler(_SparrowSampler):
    """Improved sparrow search. It takes the arguments of ``SSASampler`` too.

    Args:
        opposition: Follow the first points with their opposites.
        growth: Let producers move to X·(1 + Q).
        levy: Give scouts a Lévy flight.
        annealing: Shrink the scouts' steps over the schedule.
    """

    algorithm = ISSA

    opposition: bool = ISSA.opposition
    growth: bool = ISSA.growth
    levy: bool = ISSA.levy
    annealing: bool = ISSA.annealing


class SSASampler(_SparrowSampler):
    """Sparrow search. It takes the arguments of ``SwarmSampler`` too.

    Args:
        producer_share: The share of the population that produces.
        scout_share: The share that scouts.
        safety_threshold: The chance of an iteration without alarm.
    """

    algorithm = SSA


class DGGOSampler(SwarmSampler):
    """Dynamic greylag goose optimization. It takes the arguments of ``SwarmSampler``."""

    algorithm = DGGO


class GGOSampler(SwarmSampler):
    """Greylag goose optimization. It takes the arguments of ``SwarmSampler``."""

    algorithm = GGO


@dataclass(kw_only=True, eq=False)
class PSOSampler(SwarmSampler):
    """Particle swarm optimization. It takes the arguments of ``SwarmSampler`` too.

    Args:
        inertia: The share of its velocity that a particle keeps.
        cognitive: The pull to its own best point.
        social: The pull to the swarm's best point.
    """

    algorithm = PSO

    inertia: float = PSO.inertia
    cognitive: float = PSO.cognitive
    social: float = PSO.social


class GWOSampler(SwarmSampler):
    """Grey wolf optimizer. It takes the arguments of ``SwarmSampler``."""

    algorithm = GWO


class WOASampler(SwarmSampler):
    """Whale optimization algorithm. It takes the arguments of ``SwarmSampler``."""

    algorithm = WOA


@dataclass(kw_only=True, eq=False)
class DESampler(SwarmSampler):
    """Differential evolution. It takes the arguments of ``SwarmSampler`` too.

    The adaptive variant starts from these two settings and learns better ones.

    Args:
        mutation: F, the weight of a difference, from 0 to 2.
        crossover: CR, the chance of taking a coordinate from the mutant.
    """

    algorithm = DE

    mutation: float = DE.mutation
    crossover: float = DE.crossover
