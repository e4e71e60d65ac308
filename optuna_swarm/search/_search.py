"""Ask and tell over arrays: what the paper variants and the adaptive ones have in common."""

import copy
import math
import warnings
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.random import PCG64DXSM, Generator

from optuna_swarm.algorithms import Floats, Ints, Lesson, Mask, Moves
from optuna_swarm.search._conditions import Conditions
from optuna_swarm.search._frame import Frame
from optuna_swarm.search._history import History
from optuna_swarm.search._population import NOBODY, Population, Results
from optuna_swarm.search._ranking import SHORTFALL, VALUE, VIOLATION, succeeded
from optuna_swarm.search._screening import Model, memory
from optuna_swarm.search._settings import Settings
from optuna_swarm.search._space import Space
from optuna_swarm.search._visited import Visited

CANDIDATES = 16
FLIP = 2.0
_JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835  # NumPy's own distance between independent streams.
_NOVELTY_ROUNDS = 12


class Plan(NamedTuple):
    """A generation: the evaluations numbered from ``first`` on."""

    first: int
    size: int
    restarts: int


class Proposal(NamedTuple):
    """A generation's points, and what to hand back with each result."""

    points: Floats  # (size, d)
    roles: list[str]
    individuals: Ints  # (size,) NOBODY for the points from which a population is picked
    traits: Floats  # (size, n_traits)


class Search(ABC):
    """One search. A generation is ``plan``, ``open``, ``propose``, and later ``observe``.

    Proposing changes nothing, and draws from a stream keyed by the seed and the position. So the
    plans and results since the last restart, opened and observed again, give the same search.
    """

    def __init__(
        self, space: Space, settings: Settings, seed: int, n_objectives: int, n_constraints: int
    ) -> None:
        self.space = space
        self.settings = settings
        self.restarts = 0
        self._n_objectives = n_objectives
        self._outcome_width = VALUE + n_objectives + n_constraints
        self._rng = Generator(PCG64DXSM(seed))
        self._stream = self._rng.bit_generator.state
        self._conditions = Conditions(space)
        self._visited = Visited(space.dim)
        self._start_run()

    @property
    def size(self) -> int:
        """The number of individuals."""
        return len(self._population)

    def plan(self, first: int) -> Plan:
        """Decide on the generation that starts at evaluation ``first``."""
        restarts = self.restarts + self._is_spent()
        size, budget = self._size(first, restarts), self.settings.n_trials
        if first == 0 and budget is not None and budget < size:
            warnings.warn(
                f"n_trials={budget} is below the population size of {size}: no generation can "
                "finish, so the points are random. Raise n_trials or lower population_size.",
                stacklevel=2,
            )
        return Plan(first, size, restarts)

    def open(self, plan: Plan) -> None:
        """Begin a generation, whether this search planned it or another worker did."""
        if plan.restarts != self.restarts:
            self.restarts = plan.restarts
            self._start_run()
        if plan.size != self.size:
            self._population.resize(plan.size)
        started = max(self._asked, self._history.count)
        self._starting = started < self._start_size() or self._population.alive < min(
            self._algorithm.min_population, plan.size
        )
        self._iteration += not self._starting
        self._asked += plan.size

    def propose(self, key: int, running: Floats | None = None) -> Proposal:
        """Make the open generation's points, keeping clear of those still ``running``."""
        bits = self._rng.bit_generator
        bits.state = self._stream
        bits.advance(key * _JUMP % 2**128)  # type: ignore[attr-defined]
        proposal = self._propose_start() if self._starting else self._propose_moves()
        if self.space.discrete.size:
            return proposal._replace(points=self._make_novel(proposal.points, running))
        return proposal

    def observe(self, results: Results) -> None:
        """Learn from results of this run, on time or late, and from points found elsewhere."""
        self.remember(results.points, results.outcomes)
        points, outcomes, individuals, traits = results
        population, history = self._population, self._history
        before = history.count
        history.add(points, outcomes, *self._memory())
        improved = history.serials[: self._front_size()].max() >= before
        self._stalled = 0 if improved else self._stalled + 1

        moved = (individuals != NOBODY) & (individuals < self.size)
        if not moved.all():
            population.admit(points[~moved], outcomes[~moved])
            points, outcomes, individuals, traits = (part[moved] for part in results)
        if len(points):
            gains = population.advance(individuals, points, outcomes)
            won = gains > 0
            self._algorithm.learn(Lesson(traits[won], gains[won], self._stalled, self.size))
        if history.alive:
            self._adapt(history.serials >= before if len(points) else None)

    def remember(self, points: Floats, outcomes: Floats) -> None:
        """Keep what outlasts a restart. Results of earlier runs need only this."""
        if self.space.discrete.size:
            self._visited.add(self._visited.keys(self.space.decode(points)))
        if self.space.conditional.size:
            self._conditions.learn(points[succeeded(outcomes) & (outcomes[:, SHORTFALL] == 0)])

    @abstractmethod
    def _size(self, first: int, restarts: int) -> int:
        """The population size at evaluation ``first``."""

    @abstractmethod
    def _start_size(self) -> int:
        """How many points the first population is picked from."""

    @abstractmethod
    def _start_points(self) -> tuple[Floats, Ints]:
        """A generation of those points, and which of its rows are opposites."""

    @abstractmethod
    def _move(self, individuals: Ints) -> Moves:
        """One candidate, inside the box, for each entry of ``individuals``."""

    @abstractmethod
    def _adapt(self, fresh: Mask | None) -> None:
        """Fold in a batch, whose rows in the history are ``fresh`` if anyone moved in it."""

    def _is_spent(self) -> bool:
        return False

    def _start_run(self) -> None:
        shape = self.space.dim, self._outcome_width, self._n_objectives
        self._algorithm = copy.deepcopy(self.settings.algorithm)
        self._population = Population(self._size(0, self.restarts), *shape)
        self._history = History(*shape)
        self._frame = Frame(self.space, 0.25)
        self._model: Model | None = None
        self._asked = self._stalled = 0
        self._iteration = -1
        self._starting = True

    def _memory(self) -> tuple[int, int]:
        """How many of the best, and of the latest, results the history keeps."""
        return 3, memory(self.space.dim) if self.settings.screening else 0

    def _front_size(self) -> int:
        return 1 if self._n_objectives == 1 else self.size

    def _leader_rows(self) -> list[int]:
        """The history's rows of the best three points; the last stands in for any that lack."""
        last = self._history.alive - 1
        return [0, min(1, last), min(2, last)]

    def _propose_start(self) -> Proposal:
        points, opposites = self._start_points()
        roles = ["initial"] * self.size
        for row in opposites:
            roles[row] = "opposite"
        traits = np.zeros((self.size, self._algorithm.n_traits))
        return Proposal(points, roles, np.full(self.size, NOBODY), traits)

    def _propose_moves(self) -> Proposal:
        population, size = self._population, self.size
        individuals = movers = np.arange(size)
        if population.alive < size:  # Those with no result yet move as one of the others.
            movers = individuals.copy()
            lost = population.order[population.alive :]
            movers[lost] = np.resize(population.order[: population.alive], len(lost))
        if self._model is None:
            points, roles, traits = self._move(movers)
        else:
            points, roles, traits = self._move(np.tile(movers, CANDIDATES))
            picks = self._rate(self._model, points).reshape(-1, size).argmin(axis=0)
            rows = picks * size + individuals
            points, roles, traits = (
                points[rows],
                roles[rows],
                None if traits is None else traits[rows],
            )
        if traits is None:
            traits = np.zeros((size, self._algorithm.n_traits))
        names = self._algorithm.roles
        return Proposal(points, [names[role] for role in roles.tolist()], individuals, traits)

    def _rate(self, model: Model, points: Floats) -> Floats:
        if not self.space.discrete.size:
            return model.rate(self._features(points))
        points = self._conditions.blank(self.space.snap(points))
        rating = model.rate(self._features(points))
        rating[self._visited.holds(self._visited.keys(self.space.decode(points)))] = np.inf
        return rating

    def _fit_model(self) -> None:
        history = self._history
        complete = (history.outcomes[:, VIOLATION] < np.inf) & (history.outcomes[:, SHORTFALL] == 0)
        self._model, self._model_frame = None, copy.copy(self._frame)
        if self.settings.screening and np.count_nonzero(complete) >= 3:
            self._model = Model(
                self._features(history.points), history.outcomes, self._n_objectives
            )

    def _features(self, points: Floats) -> Floats:
        """Describe points to the model: their steps from the origin, then their choices."""
        space, frame = self.space, self._model_frame
        offsets = points - frame.origin
        if space.conditional.size:
            offsets[np.isnan(offsets)] = 0
        steps = frame.measure(offsets)
        if not space.categorical.size:
            return steps
        # A feature for each choice that was tried, bar the origin's: choices have no order.
        tried = self._history.points[:, space.categorical] - frame.origin[space.categorical]
        rows, axes = np.nonzero(np.abs(tried) > 0)
        pairs = np.unique(axes + 1j * tried[rows, axes])
        taken = offsets[:, space.categorical[pairs.real.astype(np.intp)]] == pairs.imag
        return np.hstack([steps, FLIP * taken])

    def _fill(self, points: Floats) -> Floats:
        """Give missing coordinates the value that the best point with that axis has."""
        if not self.space.conditional.size:
            return points
        known = np.vstack([self._history.points, self.space.snap(self._frame.origin[None])])
        donors = known[np.isnan(known).argmin(axis=0), np.arange(self.space.dim)]
        return np.where(np.isnan(points), donors, points)

    def _make_novel(self, points: Floats, running: Floats | None) -> Floats:
        """Redraw ever more axes of the points that are known, until they are new or hope is gone."""
        space, visited, rng = self.space, self._visited, self._rng
        points = space.snap(points)
        taken = set() if running is None else set(visited.keys(space.decode(running)).tolist())
        waiting = np.arange(len(points))
        tries = points[:, None]
        for attempt in range(_NOVELTY_ROUNDS):
            keys = visited.keys(space.decode(self._conditions.blank(tries.reshape(-1, space.dim))))
            known = visited.holds(keys).reshape(len(waiting), -1)
            unsolved = []
            for row, options, keys_, known_ in zip(
                waiting, tries, keys.reshape(known.shape).tolist(), known.tolist(), strict=True
            ):
                for option, key, is_known in zip(options, keys_, known_, strict=True):
                    if not is_known and key not in taken:
                        points[row] = option
                        taken.add(key)
                        break
                else:
                    unsolved.append(row)
            if not unsolved or len(visited) >= space.count:
                break
            waiting = np.array(unsolved)
            shape = len(waiting), 16, space.dim
            redrawn = rng.random(shape) < math.pow(2, attempt) / (2 * space.dim)
            fresh = space.snap(space.uniform(shape[0] * shape[1], rng)).reshape(shape)
            tries = np.where(redrawn, fresh, points[waiting, None])
        return points
