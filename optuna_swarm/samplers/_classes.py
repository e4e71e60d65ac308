"""The eight samplers. Each takes the arguments of ``SwarmSampler``, then its own."""

from optuna_swarm.algorithms import DE, DGGO, GGO, GWO, ISSA, PSO, SSA, WOA
from optuna_swarm.samplers._base import SwarmSampler


class ISSASampler(SwarmSampler):
    """Improved sparrow search. It takes SSA's settings too.

    Other Parameters:
        opposition (bool): Follow the first points with their opposites. Default True.
        growth (bool): Let producers move to X·(1 + Q). Default True.
        levy (bool): Give scouts a Lévy flight. Default True.
        annealing (bool): Shrink the scouts' steps over the schedule. Default True.
    """

    algorithm = ISSA


class SSASampler(SwarmSampler):
    """Sparrow search.

    Other Parameters:
        producer_share (float): The share of the population that produces. Default 0.2.
        scout_share (float): The share that scouts. Default 0.2.
        safety_threshold (float): The chance of an iteration without alarm. Default 0.8.
    """

    algorithm = SSA


class DGGOSampler(SwarmSampler):
    """Dynamic greylag goose optimization."""

    algorithm = DGGO


class GGOSampler(SwarmSampler):
    """Greylag goose optimization."""

    algorithm = GGO


class PSOSampler(SwarmSampler):
    """Particle swarm optimization.

    Other Parameters:
        inertia (float): The share of its velocity that a particle keeps. Default 0.7298.
        cognitive (float): The pull to its own best point. Default 1.49618.
        social (float): The pull to the swarm's best point. Default 1.49618.
    """

    algorithm = PSO


class GWOSampler(SwarmSampler):
    """Grey wolf optimizer."""

    algorithm = GWO


class WOASampler(SwarmSampler):
    """Whale optimization algorithm."""

    algorithm = WOA


class DESampler(SwarmSampler):
    """Differential evolution. The adaptive variant starts from these settings and learns better.

    Other Parameters:
        mutation (float): F, the weight of a difference, from 0 to 2. Default 0.5.
        crossover (float): CR, the chance of taking a coordinate from the mutant. Default 0.9.
    """

    algorithm = DE
