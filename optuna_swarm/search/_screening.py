"""Screening: a cheap local model rates candidates, so that only the best of each is evaluated."""

import numpy as np

from optuna_swarm.algorithms import Floats
from optuna_swarm.search._ranking import SHORTFALL, VALUE, sound, succeeded

RIDGE = 0.15
TREND = 1e3
QUADRATIC = 1.0
COMPRESSION = 3.0
CRIDGE = 1e-3
MARGIN = 0.0
MEMORY, MD = 90, 0


def memory(dim: int) -> int:
    """How many of the latest results the model is fitted to."""
    return int(MEMORY + MD * (min(dim, 40) - 10))


class _Fit:
    """Smoothing cubic radial basis functions on a quadratic trend, for several targets at once."""

    def __init__(self, z: Floats, targets: Floats, ridge: float) -> None:
        self.z = z
        self.norms = np.einsum("ij,ij->i", z, z)
        gram = z @ z.T
        system = self._cubed(gram, self.norms)
        # The trend's constant, slope and round bowl are nearly free; the rest of it is held back.
        system += gram * (QUADRATIC * gram + TREND)
        system += TREND * (1 + np.outer(self.norms, self.norms))
        system.flat[:: len(z) + 1] += ridge + 1e-12 * system.diagonal()
        self.weights = np.linalg.solve(system, targets)
        self.level = TREND * self.weights.sum(axis=0)
        self.slope = TREND * z.T @ self.weights
        self.bowl = TREND * self.norms @ self.weights

    def __call__(self, z: Floats) -> Floats:
        norms = np.einsum("ij,ij->i", z, z)
        gram = z @ self.z.T
        kernel = self._cubed(gram, norms)
        gram *= gram
        trend = self.level + z @ self.slope + norms[:, None] * self.bowl
        return np.asarray(kernel @ self.weights + gram @ (QUADRATIC * self.weights) + trend)

    def _cubed(self, gram: Floats, norms: Floats) -> Floats:
        squares = gram * -2
        squares += self.norms
        squares += norms[:, None]
        np.abs(squares, out=squares)
        squares *= np.sqrt(squares)
        return squares


class Model:
    """Predicts each objective, each constraint, and whether a trial will complete.

    Args:
        z: (n, features) evaluated points, best first, measured from the swarm's origin.
        outcomes: Their outcomes, of which the first must be complete.
        n_objectives: How many objectives the outcomes hold.
    """

    def __init__(self, z: Floats, outcomes: Floats, n_objectives: int) -> None:
        self._radius = np.sqrt(_middle(np.einsum("ij,ij->i", z, z))) or 1.0
        z = z / self._radius
        complete = succeeded(outcomes) & (outcomes[:, SHORTFALL] == 0)
        self._risk = None
        if not complete.all():
            self._risk = _Fit(z, np.where(complete, -1.0, 1.0)[:, None], RIDGE)
            z, outcomes = z[complete], outcomes[complete]
        values = outcomes[:, VALUE : VALUE + n_objectives]
        values = _compress(values - values.min(axis=0), COMPRESSION if n_objectives == 1 else 30)
        self._values = _Fit(z, values, RIDGE if n_objectives == 1 else 0.02)
        self._attained = values[sound(outcomes)] if n_objectives > 1 else None
        constraints = np.nan_to_num(outcomes[:, VALUE + n_objectives :])
        self._constraints = _Fit(z, _compress(constraints, COMPRESSION), CRIDGE) if constraints.size else None

    def rate(self, z: Floats) -> Floats:
        """Give each candidate a number, the lower the better, in the spirit of the ranking."""
        z = z / self._radius
        values = self._values(z)
        rating = values[:, 0]
        if self._attained is not None and len(self._attained):
            # The maximin fitness (Balling 2003): how far behind the front, or ahead of it.
            behind = values[:, :1] - self._attained[:, 0]
            for k in range(1, values.shape[1]):
                np.minimum(behind, values[:, k, None] - self._attained[:, k], out=behind)
            rating = behind.max(axis=1)
        for fit in (self._constraints, self._risk):
            if fit is not None:
                excess = np.maximum(fit(z) + MARGIN, 0).sum(axis=1)
                rating = np.where(excess > 0, rating.max() + excess, rating)
        return rating

    def curvature(self, dim: int, full: bool) -> Floats:
        """The first objective's Hessian at the origin, up to a factor, in the first features."""
        fit = self._values
        z, weights, radii = fit.z[:, :dim], fit.weights[:, 0], np.sqrt(fit.norms) + 1e-9
        along = weights * (2 * QUADRATIC + 3 / radii)
        round_part = 2 * fit.bowl[0] + 3 * weights @ radii
        if full:
            return np.asarray((z.T * along) @ z + round_part * np.eye(dim))
        return np.asarray(along @ z**2 + round_part)


def _middle(values: Floats) -> Floats:
    """The upper median of each column, at a fraction of ``np.median``'s cost."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])


def _compress(values: Floats, knee: float) -> Floats:
    """Scale each column to its typical size and take the logarithm of what is far beyond it."""
    sizes = np.abs(values)
    typical = np.maximum(_middle(sizes), sizes.max(axis=0) * 1e-200)
    if not typical.all() or (typical < sizes.max(axis=0) * 1e-199).any():
        typical = np.where(_middle(sizes) > 0, typical, np.maximum(sizes.max(axis=0), 1e-300))
    return np.copysign(np.log1p(sizes / typical / knee), values)
