"""The points that have been evaluated, at eight bytes each."""

import numpy as np
from numpy.typing import NDArray

from optuna_swarm.algorithms import Floats, Mask

Keys = NDArray[np.uint64]


class Visited:
    """A set of points, kept as sorted 64-bit hashes."""

    def __init__(self, dim: int) -> None:
        self._salts = np.random.default_rng(0).integers(2**64, size=dim, dtype=np.uint64) | 1
        self._keys = np.array([2**64 - 1], np.uint64)  # Nothing sorts after this sentinel.

    def keys(self, values: Floats) -> Keys:
        """Hash rows of parameter values, in which NaN stands for a missing one."""
        bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)  # −0.0 + 0.0 is 0.0
        # Round numbers differ only in their top bits, which the shifts bring down.
        mixed = (bits ^ (bits >> 32)) * self._salts
        return np.asarray((mixed ^ (mixed >> 29)) @ self._salts[::-1])

    def add(self, keys: Keys) -> None:
        """Add points by their keys."""
        fresh = np.unique(keys[~self.holds(keys)])
        self._keys = np.insert(self._keys, self._keys.searchsorted(fresh), fresh)

    def holds(self, keys: Keys) -> Mask:
        """Which of the points were added."""
        return np.asarray(self._keys[self._keys.searchsorted(keys)] == keys)

    def __len__(self) -> int:
        return len(self._keys) - 1
