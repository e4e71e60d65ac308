"""The adaptive search: an algorithm's moves, measured in a frame that follows the swarm."""

import math

import numpy as np

from optuna_swarm.algorithms import Floats, Ints, Mask, Moves, Swarm
from optuna_swarm.search import _search
from optuna_swarm.search._blas import one_blas_thread
from optuna_swarm.search._population import Results
from optuna_swarm.search._search import Proposal, Search

N0, N1, NOFF = 3.0, 1.5, 1.5
START = 1.5
S0 = 0.1
SMAX = 0.3
TARGET = 0.5
DAMP = 0.8
MU = 1.0
REF = 0.5
HL, HFLOOR = 0.2, 0.2
CL = 0.2
LENS = 0.6
JIT = 0.3
HORIZON = 20
REACH = 3.0
AGE = 1000
SMIN = 1e-9
PATIENCE = 15
GROW = 2.0
MUT, FORCE = 1.0, 0.2
TOL = 1e-6
MD = 0.0
ALONE = 1.0


class AdaptiveSearch(Search):
    """Sizes the swarm, places the frame, controls the step, and restarts a spent run."""

    def propose(self, key: int, running: Floats | None = None) -> Proposal:
        with one_blas_thread():
            return super().propose(key, running)

    def _start_run(self) -> None:
        super()._start_run()
        self._frame.step = S0
        self._first_spread = 0.0

    def _small_size(self) -> int:
        size = N0 + N1 * math.log(self.space.dim)
        if not self.settings.screening:
            size *= NOFF
        if self._n_objectives > 1:
            size *= 2
        return max(round(size), self.settings.algorithm.min_population + 1)

    def _size(self, first: int, restarts: int) -> int:
        if self.settings.population_size:
            return self.settings.population_size
        size, budget = self._small_size(), self.settings.n_trials
        if budget is None:
            return round(size * GROW ** min(restarts, 3))
        dim = self.space.dim
        if self.settings.algorithm.shrinks and budget >= 1000 * dim and first < budget:
            large = min(18 * dim, budget / 500, 1000)
            return round(size + max(large - size, 0) * (1 - first / budget))
        size = round(size * GROW ** min(restarts, 3))
        return max(min(size, budget // 4), self.settings.algorithm.min_population)

    def _is_crowd(self) -> bool:
        """Whether the population is large enough to carry its own scale and shape."""
        budget = self.settings.n_trials
        return (
            self._algorithm.shrinks
            and budget is not None
            and budget >= 1000 * self.space.dim
            and self.size > 2 * self._small_size()
        )

    def _start_size(self) -> int:
        wanted = min(START * self.space.dim, 60, (self.settings.n_trials or math.inf) / 4)
        return max(round(wanted), self.size * (1 + self._algorithm.opposes))

    def _start_points(self) -> Floats:
        return self.space.stratified(self.size, self._rng)

    def _memory(self) -> tuple[int, int]:
        return 3 * self.size, int(_search.MEMORY + MD * min(self.space.dim, 40))

    def _is_spent(self, first: int) -> bool:
        if self._starting or self._n_objectives > 1 or self._is_crowd():
            return False
        history = self._history
        spread = history.outcomes[min(2 * self.size, history.alive - 1), 2] - history.outcomes[0, 2]
        flat = 0 < spread < TOL * self._first_spread and self._iteration > 10
        return bool(self._stalled > PATIENCE + self.space.dim or self._frame.step < SMIN or flat)

    def _adapt(self, fresh: Mask | None, results: Results) -> None:
        history, frame = self._history, self._frame
        if not history.alive:
            return
        with one_blas_thread():
            if self._is_crowd():
                members = self._fill(
                    self._population.bests[self._population.order[: self._population.alive]]
                )
                frame.step = max(float((members.std(axis=0) / self.space.width).mean()), 1e-300)
                frame.place(self._fill(history.points[:1])[0])
                self._fit_model()
                return
            if fresh is None:
                self._first_spread = (
                    history.outcomes[history.alive // 2, 2] - history.outcomes[0, 2]
                )
            else:
                self._control_step(fresh)
                if frame.dim > 1:
                    self._learn_shape(fresh)
            frame.place(self._centre())
            self._fit_model()

    def _control_step(self, fresh: Mask) -> None:
        history = self._history
        alive = history.alive
        recent = history.serials[:alive] >= history.count - AGE * self.size
        old = np.flatnonzero(~fresh[:alive] & recent)
        count = np.count_nonzero(fresh[:alive])
        if not len(old) or not count:
            return
        bar = old[min(int(REF * self.size), len(old) - 1)]
        wins = np.count_nonzero(fresh[:bar])
        if self._n_objectives == 1:
            ties = (history.outcomes[bar:alive, :3] == history.outcomes[bar, :3]).all(axis=1)
            wins += np.count_nonzero(ties & fresh[bar:alive])
        target = TARGET * min(1, self._small_size() / self.size) ** ALONE
        change = DAMP * (wins / count - target) * min(1, count / self.size)
        self._frame.step = min(max(self._frame.step * math.exp(change), 1e-15), SMAX)

    def _learn_shape(self, fresh: Mask) -> None:
        frame, history = self._frame, self._history
        if self._n_objectives > 1:
            return
        steps = frame.measure(
            np.nan_to_num(history.points[: history.alive][fresh[: history.alive]] - frame.origin)
        )
        if len(steps) < 2:
            return
        weights = np.linspace(1, -1, len(steps))
        weights *= 2 * CL / np.abs(weights).sum() / (np.einsum("ij,ij->i", steps, steps) + 1e-300)
        change = frame.spread(steps, weights)
        if self._model is not None and HL:
            curvature = self._model.curvature(frame.dim, frame.turns)
            sizes, vectors = np.linalg.eigh(curvature) if frame.turns else (curvature, None)
            sizes = np.abs(sizes)
            stretch = (sizes / (sizes.mean() + 1e-300) + HFLOOR) ** -HL
            stretch = stretch / stretch.mean() - 1
            change += stretch if vectors is None else (vectors * stretch) @ vectors.T
        frame.reshape(change)

    def _centre(self) -> Floats:
        history, frame = self._history, self._frame
        recent = np.flatnonzero(history.serials[: history.alive] >= history.count - AGE * self.size)
        rows = recent[: max(2, round(MU * self.size))] if len(recent) else [0]
        best = self._fill(history.points[rows])
        weights = math.log(len(best) + 0.5) - np.log(np.arange(1, len(best) + 1))
        if frame.dim and self._n_objectives == 1:
            steps = frame.measure(best - best[0])
            far = np.einsum("ij,ij->i", steps, steps) / (frame.dim * REACH**2)
            weights /= 1 + np.minimum(far, 1e100) ** 2
        centre = best[0] + weights @ (best - best[0]) / weights.sum()
        centre[self.space.categorical] = best[0, self.space.categorical]
        return np.asarray(centre)

    def _move(self, individuals: Ints) -> Moves:
        algorithm, population, history = self._algorithm, self._population, self._history
        space, frame, rng, size = self.space, self._frame, self._rng, self.size
        rows = len(individuals)
        living = np.resize(population.order[: population.alive], size)
        stand_in = np.empty(size, np.intp)
        stand_in[population.order] = living
        parts = [population.bests[stand_in], history.points[self._leader_rows()]]
        if algorithm.inertial:
            parts += [population.positions[stand_in], population.previous[stand_in]]
        parts.append(history.points[size : min(3 * size, history.alive)])
        known = self._fill(np.concatenate(parts))
        z = frame.measure(known - frame.origin)
        crowd = self._is_crowd()
        unit = 1.0
        if frame.dim and not crowd:
            unit = (
                math.sqrt(np.sort(np.einsum("ij,ij->i", z[:size], z[:size]))[size // 2] / frame.dim)
                or 1.0
            )
            z /= unit
        if space.categorical.size:
            z = np.hstack([z, known[:, space.categorical] != frame.origin[space.categorical]])
        bests, leaders = z[:size], z[size : size + 3, None].repeat(rows, axis=1)
        members = z[size + 3 : 2 * size + 3] if algorithm.inertial else bests
        position, best = members[individuals], bests[individuals]
        origin = frame.origin[None]
        velocity = (
            position - z[2 * size + 3 : 3 * size + 3][individuals] if algorithm.inertial else 0.0
        )
        if self._n_objectives > 1:
            guides = rng.integers(min(2 * size, history.alive), size=size)[np.arange(rows) % size]
            origin = self._fill(history.points)[guides]
            leaders[0] = 0
        swarm = Swarm(
            individual=individuals,
            position=position,
            best=best,
            velocity=velocity,
            rank=(population.order.argsort() + 1)[individuals],
            fitness=(1, size),
            leaders=leaders,
            members=members,
            order=population.order,
            retired=z[len(z) - len(parts[-1]) :],
            iteration=self._iteration,
            horizon=HORIZON,
        )
        with np.errstate(all="ignore"):
            moved, roles, traits = algorithm.move(swarm, rng)
        np.copyto(moved, 0, where=~(np.abs(moved) < 1e100))
        points = np.broadcast_to(origin, (rows, space.dim)).copy()
        anchor = known[individuals] if crowd else origin
        if frame.dim:
            steps = moved[:, : frame.dim]
            if not crowd:
                steps = _unit_rows(_unit_rows(steps) + JIT * rng.standard_normal(steps.shape))
                steps *= np.exp(LENS * rng.standard_normal(size))[np.arange(rows) % size, None]
            points[:, frame.axes] += frame.realise(steps)
        if space.categorical.size:
            axes = space.categorical
            lead, own = points[:, axes], known[individuals][:, axes]
            mate = known[rng.integers(len(known), size=rows)][:, axes]
            choices = np.where(
                np.abs(moved[:, frame.dim :]) < 0.5, lead, np.where(own == lead, mate, own)
            )
            levels = space.levels[axes]
            shift = 1 + np.floor(rng.random(choices.shape) * (levels - 1))
            mutated = rng.random(choices.shape) < min(MUT / len(axes), 0.5)
            choices = np.where(mutated, (choices + shift) % levels, choices)
            forced = np.flatnonzero((rng.random(size) < FORCE)[np.arange(rows) % size])
            axis = rng.integers(len(axes), size=size)[forced % size]
            choices[forced, axis] = (lead[forced, axis] + shift[forced % size, axis]) % levels[axis]
            points[:, axes] = choices
        if space.conditional.size:
            lacking = np.flatnonzero(
                np.isnan(history.points[0]) & ~np.isin(np.arange(space.dim), space.categorical)
            )
            points[:, lacking] += (
                space.width[lacking]
                * 0.15
                * np.exp(LENS * rng.standard_normal(size))[np.arange(rows) % size, None]
                * rng.standard_normal((rows, len(lacking)))
            )
        inside = points.clip(space.lower, space.upper)
        outside = inside != points
        if outside.any():
            share = 0.5 if crowd else rng.random(points.shape) ** 3
            points = np.where(outside, inside + share * (anchor - inside), points)
        return Moves(points, roles, traits)


def _unit_rows(steps: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps) / steps.shape[1])
    return np.asarray(steps / (lengths[:, None] + 1e-300))
