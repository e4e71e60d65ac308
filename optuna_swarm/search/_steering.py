"""How the frame follows the swarm: where its origin goes, how long a step is, and its shape."""

import math

import numpy as np

from optuna_swarm.algorithms import Floats, Mask
from optuna_swarm.search._frame import Frame
from optuna_swarm.search._history import History
from optuna_swarm.search._ranking import VALUE
from optuna_swarm.search._screening import Model

_LONGEST_STEP = 0.3
_DAMPING = 0.8
_REACH = 3.0
_RANK_RATE = 0.1
_CURVATURE_RATE = 0.17
_CURVATURE_FLOOR = 0.2


def find_centre(frame: Frame, best: Floats) -> Floats:
    """A weighted mean of the best points, which averages out ripples and noise.

    Points many steps from the very best count for little: they may lie in another basin.
    """
    offsets = best - best[0]
    steps = frame.measure(offsets)
    far = np.einsum("ij,ij->i", steps, steps) / (max(frame.dim, 1) * _REACH**2)
    weights = np.log((len(best) + 0.5) / np.arange(1, len(best) + 1)) / (1 + far * far)
    centre = best[0].copy()
    centre[frame.axes] += weights @ offsets[:, frame.axes] / weights.sum()
    return centre


def control_step(frame: Frame, history: History, fresh: Mask, bar: int, target: float, size: int) -> None:
    """Lengthen the step if more than ``target`` of the new results pass the ``bar``-th old one.

    A tie passes, so that a plateau widens the search. A failure says nothing about the step.
    """
    fresh = fresh[: history.alive]
    old = np.flatnonzero(~fresh)
    count = len(fresh) - len(old)
    if not len(old) or not count:
        return
    row = old[min(bar, len(old) - 1)]
    standing = history.outcomes[row : history.alive, : VALUE + history.n_objectives]
    ties = (standing[fresh[row:]] == standing[0]).all(axis=1)
    passed = np.count_nonzero(fresh[:row]) + np.count_nonzero(ties)
    change = _DAMPING * (passed / count - target) * min(1, count / size)
    frame.step = min(max(frame.step * math.exp(change), 1e-16), _LONGEST_STEP)


def learn_shape(frame: Frame, ranked: Floats, model: Model | None) -> None:
    """Stretch the frame along the better of a generation's steps, and where the model is flat."""
    steps = frame.measure(ranked - frame.origin)
    weights = np.arange(len(steps) - 1, -len(steps), -2.0)
    rate = _RANK_RATE if model else _RANK_RATE_ALONE
    weights *= 2 * rate / np.abs(weights).sum() / (np.einsum("ij,ij->i", steps, steps) + 1e-300)
    change = frame.spread(steps, weights)
    if model is not None:
        curvature = model.curvature(frame.dim, frame.turns)
        sizes, vectors = np.linalg.eigh(curvature) if frame.turns else (curvature, None)
        sizes = np.abs(sizes)
        stretch = (sizes * (frame.dim / (sizes.sum() + 1e-300)) + _CURVATURE_FLOOR) ** -_CURVATURE_RATE
        stretch = stretch * (frame.dim / stretch.sum()) - 1
        change += stretch if vectors is None else (vectors * stretch) @ vectors.T
    frame.reshape(change)


_RANK_RATE_ALONE = 0.4
