"""The textbook functions that both suites are made of. Each reduces the last axis."""

import numpy as np

from optuna_swarm.problems._problem import Array


def _total(terms: Array) -> Array:
    total: Array = terms.sum(axis=-1)
    return total


def _cos_turns(z: Array) -> Array:
    """cos(2πz). Dropping whole turns first is exact, and keeps the cosine on its fast path."""
    cosine: Array = np.cos(2 * np.pi * (z - np.rint(z)))
    return cosine


def _next(z: Array) -> Array:
    """Each coordinate's successor, wrapping round."""
    return np.concatenate([z[..., 1:], z[..., :1]], axis=-1)


def _valley(z: Array, following: Array) -> Array:
    return 100 * (z * z - following) ** 2 + (z - 1) ** 2


def to_halves(z: Array) -> Array:
    """Round to the nearest multiple of 0.5, ties away from zero (``np.round`` goes to even)."""
    rounded: Array = np.copysign(np.floor(2 * np.abs(z) + 0.5), z) / 2
    return rounded


def _snap(z: Array) -> Array:
    return np.where(np.abs(z) < 0.5, z, to_halves(z))


def sphere(z: Array) -> Array:
    return _total(z * z)


def schwefel12(z: Array) -> Array:
    return sphere(np.cumsum(z, axis=-1))


def schwefel221(z: Array) -> Array:
    largest: Array = np.abs(z).max(axis=-1)
    return largest


def schwefel226(z: Array) -> Array:
    return -_total(z * np.sin(np.sqrt(np.abs(z))))


def quartic(z: Array) -> Array:
    return (z * z) ** 2 @ np.arange(1.0, z.shape[-1] + 1)


def elliptic(z: Array) -> Array:
    dim = z.shape[-1]
    weights: Array = 1e6 ** (np.arange(dim) / (dim - 1))
    return (z * z) @ weights


def rosenbrock(z: Array) -> Array:
    return _total(_valley(z[..., :-1], z[..., 1:]))


def griewank(z: Array) -> Array:
    ripples: Array = np.cos(z / np.sqrt(np.arange(1, z.shape[-1] + 1))).prod(axis=-1)
    return 1 + sphere(z) / 4000 - ripples


def ackley(z: Array) -> Array:
    dim = z.shape[-1]
    funnel: Array = 20 - 20 * np.exp(-0.2 * np.sqrt(sphere(z) / dim))
    ripples: Array = np.e - np.exp(_total(_cos_turns(z)) / dim)
    return funnel + ripples


def rastrigin(z: Array) -> Array:
    return _total(z * z + 10 * (1 - _cos_turns(z)))


def weierstrass(z: Array) -> Array:
    # Cubing e^(iθ) triples θ, so one exponential serves all 21 terms. The rounding error triples
    # too, as it does in the product 3^k·θ that the definition takes the cosine of.
    wave = np.exp(2j * np.pi * (z - np.rint(z) + 0.5))
    total = wave.real.copy()
    for k in range(1, 21):
        wave *= wave * wave
        total += 0.5**k * wave.real
    return _total(total + (2 - 0.5**20))


def griewank_of_rosenbrock(z: Array) -> Array:
    valley = _valley(z, _next(z))
    return _total(1 + valley * valley / 4000 - np.cos(valley))


def scaffer(z: Array) -> Array:
    squares = z * z + _next(z * z)
    return _total(0.5 + (np.sin(np.sqrt(squares)) ** 2 - 0.5) / (1 + 0.001 * squares) ** 2)


def stepped_scaffer(z: Array) -> Array:
    return scaffer(_snap(z))


def stepped_rastrigin(z: Array) -> Array:
    return rastrigin(_snap(z))


_GRID = np.arange(-32.0, 33.0, 16.0)
_FOXHOLES = np.column_stack([np.tile(_GRID, 5), np.repeat(_GRID, 5)])


def foxholes(z: Array) -> Array:
    depths = np.arange(1, 26) + _total((z[..., None, :] - _FOXHOLES) ** 6)
    return 1 / (1 / 500 + _total(1 / depths))


_SHEKEL_CENTRES = np.tile(
    [[4, 4], [1, 1], [8, 8], [6, 6], [3, 7], [2, 9], [5, 5], [8, 1], [6, 2], [7, 3.6]], 2
)
_SHEKEL_CENTRES[6] = 5, 5, 3, 3  # The one centre whose second half does not repeat its first.
_SHEKEL_WIDTHS = np.array([0.1, 0.2, 0.2, 0.4, 0.4, 0.6, 0.3, 0.7, 0.5, 0.5])


def shekel(z: Array, wells: int) -> Array:
    distances = sphere(z[..., None, :] - _SHEKEL_CENTRES[:wells])
    return -_total(1 / (distances + _SHEKEL_WIDTHS[:wells]))
