"""The adaptive search: an algorithm's moves, measured in a frame that follows the swarm."""

import math

import numpy as np

from optuna_swarm.algorithms import Floats, Ints, Mask, Moves, Swarm
from optuna_swarm.search._blas import one_blas_thread
from optuna_swarm.search._choices import choose
from optuna_swarm.search._population import Results
from optuna_swarm.search._ranking import VALUE, order
from optuna_swarm.search._screening import memory
from optuna_swarm.search._search import Proposal, Search
from optuna_swarm.search._steering import control_step, find_centre, learn_shape

N0, N1, NOFF, NMO = 3.0, 1.5, 1.5, 2.0
START = 1.5
S0 = 0.1
TARGET = 0.55
TMO = 0.45
GM = 3
KB = 4
FS = 0.1
SPARSE = 0.0
REF = 0.5
LENS = 0.6
JIT = 0.5
HORIZON = 10
PATIENCE = 15
GROW = 2.0
TOL = 1e-6
GAP = 30
ALONE = 1.0
BP = 4
WIDE = 0.15
SMO = 0.02
MUSZ = 1.0
LARGE = 18
SMIN = 8


class AdaptiveSearch(Search):
    """Sizes the swarm, steers its frame, and restarts a run that is spent."""

    _champion = (math.inf,) * (VALUE + 1)  # the best outcome of any run

    def propose(self, key: int, running: Floats | None = None) -> Proposal:
        with one_blas_thread():
            return super().propose(key, running)

    def observe(self, results: Results) -> None:
        with one_blas_thread():
            super().observe(results)

    def remember(self, points: Floats, outcomes: Floats) -> None:
        super().remember(points, outcomes)
        self._champion = min(self._champion, *map(tuple, outcomes[:, : VALUE + 1].tolist()))

    # Sizing and restarts

    def _base_size(self) -> int:
        size = N0 + N1 * math.log(self.space.dim)
        if not self.settings.screening:
            size *= NOFF
        if self._n_objectives > 1:
            size *= NMO
        return max(round(size), self.settings.algorithm.min_population + 1)

    def _crowd_size(self) -> float:
        """L-SHADE's first population, where the budget is long enough for it; else 0."""
        budget, dim = self.settings.n_trials or 0, self.space.dim
        fits = self.settings.algorithm.shrinks and budget >= 1000 * dim and self._n_objectives == 1
        return min(LARGE * dim, budget / 500, 1000) if fits else 0

    def _is_crowd(self) -> bool:
        """Whether the population is large enough to carry its own scale and shape."""
        return self._crowd_size() > 0 and self.size > 1.5 * self._base_size()

    def _size(self, first: int, restarts: int) -> int:
        if self.settings.population_size:
            return self.settings.population_size
        base, budget = self._base_size(), self.settings.n_trials or math.inf
        if self._crowd_size() > 2 * base and first < budget and not restarts:
            return round(base + (self._crowd_size() - base) * (1 - first / budget))
        size = min(base * GROW ** min(restarts, 3), budget / 4)
        return max(round(size), self.settings.algorithm.min_population)

    def _start_size(self) -> int:
        wanted = min(START * self.space.dim, 60, (self.settings.n_trials or math.inf) / 4)
        return max(round(wanted), self.size, SMIN)

    def _is_spent(self) -> bool:
        if self._starting or self._n_objectives > 1 or self._is_crowd():
            return False
        outcomes, step = self._history.outcomes, self._frame.step
        stalled = self._stalled > PATIENCE + min(self.space.dim, 50)
        converged = step < max(TOL * 0.01**self.restarts, 1e-14) and len(self.space.discrete) < self.space.dim
        best, runner_up = outcomes[[0, min(2 * self.size, self._history.alive - 1)], VALUE].tolist()
        beaten = step < 0.01 and 0 < GAP * (runner_up - best) < best - self._champion[VALUE]
        return stalled or converged or beaten

    def _start_run(self) -> None:
        super()._start_run()
        self._frame.step = S0

    def _start_points(self) -> tuple[Floats, Ints]:
        space, size = self.space, self.size
        opposites = size // 2 * self._algorithm.opposes
        points = space.stratified(size - opposites, self._rng)
        points = np.vstack([points, space.lower + space.upper - points[:opposites]])
        return points, np.arange(size - opposites, size)

    def _memory(self) -> tuple[int, int]:
        return (KB if self._n_objectives > 1 else 3) * self.size, memory(self.space.dim) if self.settings.screening else 2 * self.size

    # Steering

    def _adapt(self, fresh: Mask | None) -> None:
        history, frame, size = self._history, self._frame, self.size
        best = self._fill(history.points[: min(round(MUSZ * size), history.alive)])
        if self._is_crowd():
            frame.step = float((best.std(axis=0) / self.space.width).mean()) + 1e-16
            frame.place(best[0])
            self._fit_model()
            return
        if fresh is None:
            if frame.dim and len(best) >= size:  # A warm start goes on at the history's own scale.
                spread = (best.std(axis=0) / self.space.width)[frame.axes].mean()
                frame.step = min(frame.step, max(float(spread), 1e-4))
            frame.place(find_centre(frame, best))
            self._fit_model()
            return
        self._fit_model()
        if self._n_objectives > 1:
            control_step(frame, history, fresh, int(GM * size), TMO, size)
            frame.step = max(frame.step, SMO)
            if FS:
                front = self._fill(history.points[: min(int(GM * size), history.alive)])
                steps = _scaled(frame.measure(front - front.mean(axis=0)), 1)
                change = frame.spread(steps, np.full(len(steps), FS / len(steps)))
                frame.reshape(np.diag(np.diag(change)))
            frame.place(best.mean(axis=0) if not self.space.categorical.size else find_centre(frame, best))
            return
        target = TARGET * min(1, self._base_size() / size) ** ALONE
        control_step(frame, history, fresh, int(REF * size), target, size)
        ranked = history.points[: history.alive][fresh[: history.alive]]
        if frame.dim > 1 and len(ranked) > 1:
            learn_shape(frame, self._fill(ranked), self._model)
        frame.place(find_centre(frame, best))

    # Moving

    def _move(self, individuals: Ints) -> Moves:
        space, frame, rng, size = self.space, self._frame, self._rng, self.size
        crowd = self._is_crowd()
        swarm, known = self._view(individuals, crowd)
        with np.errstate(all="ignore"):
            moved, roles, traits = self._algorithm.move(swarm, rng)
        np.copyto(moved, 0, where=~(np.abs(moved) < 1e100))

        copies = len(individuals) // size
        origins = frame.origin[None]
        if self._n_objectives > 1:  # Each individual searches round its own part of the front.
            guides = rng.integers(min(int(GM * size), self._history.alive), size=size)
            origins = np.tile(self._fill(self._history.points[guides]), (copies, 1))
        points = np.empty((len(individuals), space.dim))
        points[:] = origins
        lengths = np.tile(np.exp(LENS * rng.standard_normal((size, 1))), (copies, 1))
        if frame.dim:
            steps = moved[:, : frame.dim]
            if not crowd:
                steps = _scaled(steps, 1) + JIT * 3.464 * (rng.random(steps.shape) - 0.5)
                if sparse := 1 if self._n_objectives > 1 else SPARSE:
                    keys = rng.random(steps.shape)
                    share = frame.dim ** (-sparse * rng.random((len(steps), 1)))
                    steps *= keys <= np.maximum(share, keys.min(axis=1, keepdims=True))
                steps = _scaled(steps, lengths)
            points[:, frame.axes] += frame.realise(steps)
        if (axes := space.categorical).size:
            own, mate = known[individuals][:, axes], rng.choice(known[:, axes], len(points))
            points[:, axes] = choose(moved[:, frame.dim :], points[:, axes], own, mate, space.levels[axes], size, rng)
        if space.conditional.size:
            axes = space.numeric[np.isnan(self._history.points[0, space.numeric])]
            points[:, axes] += WIDE * space.width[axes] * lengths * rng.standard_normal((len(points), len(axes)))

        inside = np.minimum(np.maximum(points, space.lower), space.upper)
        outside = inside != points
        if outside.any():
            share = 0.5 if crowd else rng.random(points.shape) ** BP
            anchors = known[individuals] if crowd else origins
            points = np.where(outside, inside + share * (anchors - inside), points)
        return Moves(points, roles, traits)

    def _view(self, individuals: Ints, crowd: bool) -> tuple[Swarm, Floats]:
        """The swarm in the frame, and the points behind it, the individuals' bests first."""
        population, history, frame = self._population, self._history, self._frame
        size, inertial, choices = self.size, self._algorithm.inertial, self.space.categorical
        movers = individuals[:size]
        retired = history.points[size : min(3 * size, history.alive)]
        parts = [population.bests[movers], history.points[self._leader_rows()], retired]
        if inertial:
            parts += [population.positions[movers], population.previous[movers]]
        known = self._fill(np.concatenate(parts))
        z = frame.measure(known - frame.origin)
        if frame.dim and not crowd:
            squares = np.einsum("ij,ij->i", z[:size], z[:size])
            z /= math.sqrt(np.sort(squares)[size // 2] / frame.dim) or 1.0
        if choices.size:
            z = np.hstack([z, known[:, choices] != frame.origin[choices]])
        members = z[-2 * size : -size] if inertial else z[:size]
        position = members[individuals]
        swarm = Swarm(
            individual=individuals,
            position=position,
            best=z[individuals] if inertial else position,
            velocity=position - z[-size:][individuals] if inertial else 0.0,
            rank=population.order.argsort()[individuals] + 1,
            fitness=(1, size),
            leaders=z[size : size + 3, None].repeat(len(individuals), axis=1),
            members=members,
            order=population.order,
            retired=z[size + 3 : size + 3 + len(retired)],
            iteration=self._iteration,
            horizon=HORIZON,
        )
        if self._n_objectives > 1:
            swarm.leaders[0] = 0
        return swarm, known


def _scaled(steps: Floats, lengths: Floats | float) -> Floats:
    """Give each row a root mean square of ``lengths``."""
    squares = np.einsum("ij,ij->i", steps, steps)[:, None] + 1e-300
    return np.asarray(steps * (lengths * math.sqrt(steps.shape[1]) / np.sqrt(squares)))
