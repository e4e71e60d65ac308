"""Sparrow search algorithm.

J. Xue and B. Shen, "A novel swarm intelligence optimization approach: sparrow search algorithm",
Systems Science & Control Engineering 8(1), 2020. Where paper and authors' code differ, this
follows the code.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from optuna_swarm.algorithms._base import Algorithm, Floats, Ints, Moves, Swarm
from optuna_swarm.algorithms._checks import check_number

_PRODUCER, _FOLLOWER, _SCOUT = range(3)
_EPSILON = 1e-50


@dataclass(kw_only=True)
class SSA(Algorithm):
    """Producers search, followers join the best of them or fly off, and scouts flee danger."""

    roles = ("producer", "follower", "scout")
    greedy = True

    producer_share: float = 0.2
    scout_share: float = 0.2
    safety_threshold: float = 0.8

    def __post_init__(self) -> None:
        for name in ("producer_share", "scout_share", "safety_threshold"):
            check_number(name, getattr(self, name), 0, 1)

    def move(self, swarm: Swarm, rng: Generator) -> Moves:
        x, rank, leader = swarm.position, swarm.rank, swarm.leaders[0]
        size, worst = len(swarm.members), swarm.members[swarm.order[-1]]
        roles = np.where(rank <= max(1, round(self.producer_share * size)), _PRODUCER, _FOLLOWER)
        roles[rng.permutation(len(x))[: round(self.scout_share * len(x))]] = _SCOUT
        points = np.empty_like(x)

        rows = np.flatnonzero(roles == _PRODUCER)
        if rng.random() < self.safety_threshold:
            points[rows] = self._forage(x[rows], rank[rows], swarm.horizon, rng)
        else:
            points[rows] = self._take_off(x[rows], rng)

        followers, upper = roles == _FOLLOWER, rank <= size / 2
        rows = np.flatnonzero(followers & upper)
        points[rows] = self._follow(x[rows], leader[rows], rng)
        rows = np.flatnonzero(followers & ~upper)
        points[rows] = self._starve(x[rows], rank[rows], worst, rng)

        scouts, first = roles == _SCOUT, rank == 1
        rows = np.flatnonzero(scouts & ~first)
        points[rows] = self._flee(x[rows], leader[rows], swarm, rng)
        rows = np.flatnonzero(scouts & first)
        if rows.size:
            points[rows] = self._sidestep(x[rows], worst, swarm, rng)
        return Moves(points, roles)

    def _forage(self, x: Floats, rank: Ints, horizon: int, rng: Generator) -> Floats:
        """A producer with no alarm: X·exp(−i/(r·T)) (eq. 3)."""
        return x * np.exp(-rank[:, None] / (rng.random(self._each(x)) * horizon))

    def _take_off(self, x: Floats, rng: Generator) -> Floats:
        """A producer on alarm: X + Q (eq. 3)."""
        return x + rng.standard_normal(self._each(x))

    def _follow(self, x: Floats, leader: Floats, rng: Generator) -> Floats:
        """A follower in the upper half lands beside the best producer (eq. 4)."""
        steps = np.copysign(x - leader, rng.random(x.shape) - 0.5)
        if self.adaptive:
            return leader + steps / 2
        # The paper's pseudo-inverse of a ±1 row is that row over its length: one step for all axes.
        return leader + steps.sum(axis=1, keepdims=True) / x.shape[1]

    def _starve(self, x: Floats, rank: Ints, worst: Floats, rng: Generator) -> Floats:
        """A follower in the lower half flies elsewhere: Q·exp((W − X)/i²) (eq. 4)."""
        return rng.standard_normal(self._each(x)) * np.exp((worst - x) / rank[:, None] ** 2)

    def _flee(self, x: Floats, leader: Floats, swarm: Swarm, rng: Generator) -> Floats:
        """A scout at the edge flees to the best point: P + β·|X − P| (eq. 5)."""
        return leader + self._beta(x, swarm, rng) * np.abs(x - leader)

    def _sidestep(self, x: Floats, worst: Floats, swarm: Swarm, rng: Generator) -> Floats:
        """The best sparrow, as a scout, steps aside: X + K·|X − W|/(f − f_worst + ε) (eq. 5)."""
        gap = 1.0 if self.adaptive else swarm.fitness[0] - swarm.fitness[1] + _EPSILON
        return x + self._k(x, swarm, rng) * np.abs(x - worst) / gap

    def _beta(self, x: Floats, swarm: Swarm, rng: Generator) -> Floats:
        return rng.standard_normal(x.shape)

    def _k(self, x: Floats, swarm: Swarm, rng: Generator) -> Floats:
        return rng.uniform(-1, 1, self._each(x))
