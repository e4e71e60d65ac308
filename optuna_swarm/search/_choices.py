"""Moves on categorical axes, which have no order: a choice is copied or it mutates."""

import numpy as np
from numpy.random import Generator

from optuna_swarm.algorithms import Floats

_MUTATIONS = 1.0  # per candidate, for screening to choose among
_FORCED_SHARE = 0.2


def choose(
    moved: Floats, leader: Floats, own: Floats, mate: Floats, levels: Floats, size: int, rng: Generator
) -> Floats:
    """Turn an algorithm's moves into choices. All arrays but ``levels`` are (candidates, axes).

    The algorithm moves on a line where the leader's choice is 0 and every other is 1. A move that
    ends near 0 copies the leader. Any other keeps the individual's own choice, or takes a mate's if
    that is the leader's too.
    """
    choices = np.where(np.abs(moved) < 0.5, leader, np.where(own == leader, mate, own))
    shift = 1 + np.floor(rng.random(choices.shape) * (levels - 1))
    mutated = rng.random(choices.shape) < min(_MUTATIONS / len(levels), 0.5)
    choices = np.where(mutated, (choices + shift) % levels, choices)

    # Screening would never try again a choice that once did badly. So a few individuals give all
    # their candidates the same mutation.
    slots = np.arange(len(choices)) % size
    rows = np.flatnonzero((rng.random(size) < _FORCED_SHARE)[slots])
    axes = rng.integers(len(levels), size=size)[slots[rows]]
    choices[rows, axes] = (leader[rows, axes] + shift[slots[rows], axes]) % levels[axes]
    return choices
