"""A search that is kept in step with a study's trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from optuna_swarm.samplers._codec import Codec
from optuna_swarm.samplers._records import Record, read_record
from optuna_swarm.samplers._survey import Distributions, Survey
from optuna_swarm.search import NOBODY, Plan, Results, Search, Settings, make_search

_FEWEST = 4  # No default population is smaller.


class Generation(NamedTuple):
    """A plan, with the number that users see."""

    number: int
    plan: Plan

    @property
    def end(self) -> int:
        """The number of the first trial after it."""
        return self.plan.first + self.plan.size


class _Reader:
    """Hands out each finished trial once, and never looks at it again."""

    def __init__(self) -> None:
        self.cursor = 0
        self.unfinished: list[int] = []

    def take(self, trials: Sequence[FrozenTrial], limit: int) -> list[FrozenTrial]:
        """The newly finished trials numbered below ``limit``, in order."""
        looked_at = [trials[number] for number in self.unfinished] + [*trials[self.cursor : limit]]
        self.cursor = max(self.cursor, limit)
        self.unfinished = [trial.number for trial in looked_at if not trial.state.is_finished()]
        return [trial for trial in looked_at if trial.state.is_finished()]


class Replica:
    """The search that a study's trials define.

    A generation is proposed from the finished trials numbered below its first. So whoever reads the
    same trials holds the same search, whether they saw them come in or read them all at once.
    """

    codec: Codec
    search: Search

    def __init__(
        self,
        settings: Settings,
        seed: int,
        declared: Distributions,
        directions: Sequence[StudyDirection],
    ) -> None:
        self._settings, self._seed, self._directions = settings, seed, directions
        variant = "adaptive" if settings.algorithm.adaptive else "paper"
        name = type(settings.algorithm).__name__.lower()
        self.signature = f"{name}/{variant}/{settings.population_size or 'auto'}"
        self.survey = Survey(declared)
        self.expected: Distributions = {}  # of the trials about to be asked for, where known
        self.generation: Generation | None = None
        self._started = False
        self._surveyed, self._observed = _Reader(), _Reader()
        self._peeked = 0
        self._latest_generation = -1

    def has_finished(self, number: int) -> bool:
        """Whether the trial of this number is known to have finished."""
        return number < self._observed.cursor and number not in self._observed.unfinished

    def unfinished(self) -> list[int]:
        """The trials before the open generation whose results are still to come."""
        return self._observed.unfinished

    def advance(self, trials: Sequence[FrozenTrial], number: int) -> Generation | None:
        """Open the generation of trial ``number``; there is none while no parameter is known."""
        if not self._peek(trials):
            return None
        current = self.generation
        recorded = self._recorded(trials, current.plan.first if current else 0, number)
        # Where workers disagreed about a generation, the lowest-numbered record wins.
        overruled = bool(
            current
            and recorded
            and recorded[0].plan.first < current.end
            and recorded.pop(0) != current
        )
        if overruled:
            recorded = self._recorded(trials, 0, number)
        last = recorded[-1] if recorded else current
        covered = last is not None and number < last.end
        first = last.plan.first if last and covered else self._next_first(trials, last, number)

        for trial in self._surveyed.take(trials, first):
            self.survey.learn(trial)
        if self.expected:
            self.survey.note(self.expected)
        if overruled or not self._started or self.survey.layout != self.codec.layout:
            recorded = self._recorded(trials, 0, number) if current else recorded
            self._start_over()
        restarts = recorded[-1].plan.restarts if recorded else self.search.restarts
        for generation in recorded:
            if generation.plan.restarts == restarts:  # A restart makes the runs before it moot.
                self._open(trials, generation)
        if not covered:
            self._observe(trials, first, self.search.restarts)
            plan = self.search.plan(first)
            plan = plan._replace(size=max(plan.size, number - first + 1))
            self._open(trials, Generation(self._latest_generation + 1, plan))
        return self.generation

    def _peek(self, trials: Sequence[FrozenTrial]) -> bool:
        """With no parameter known, take those of the first trial that has any, finished or not."""
        if not self.survey.layout.distributions:
            self.survey.note(self.expected)
        for trial in trials[self._peeked :] if not self.survey.layout.distributions else ():
            read_record(trial)
            self.survey.note(trial.distributions)
            if self.survey.layout.distributions:
                break
            self._peeked += trial.number == self._peeked and trial.state.is_finished()
        return bool(self.survey.layout.distributions)

    def _own(self, trial: FrozenTrial) -> Record | None:
        record = read_record(trial)
        return record if record and record["search"] == self.signature else None

    def _recorded(self, trials: Sequence[FrozenTrial], start: int, number: int) -> list[Generation]:
        """This search's generations that begin from trial ``start`` to trial ``number``."""
        generations = []
        for trial in trials[start:]:
            record = read_record(trial)
            if record and record["size"] and record["first"] <= number:
                self._latest_generation = max(self._latest_generation, record["generation"])
                if record["search"] == self.signature and start <= record["first"] <= trial.number:
                    plan = Plan(record["first"], record["size"], record["restarts"])
                    generations.append(Generation(record["generation"], plan))
                    start = generations[-1].end
        return generations

    def _next_first(
        self, trials: Sequence[FrozenTrial], last: Generation | None, number: int
    ) -> int:
        """Where a new generation starts: after the last, and after trials that others added."""
        first = last.end if last else 0
        size = last.plan.size if last else self._settings.population_size or _FEWEST
        while first < number and trials[first].state.is_finished() and not self._own(trials[first]):
            first += 1
        return first if number - first < size else number

    def _start_over(self) -> None:
        layout = self.survey.layout
        self.codec = Codec(layout, self._directions)
        self.search = make_search(
            self.codec.space,
            self._settings,
            self._seed,
            len(self._directions),
            len(layout.constraints),
        )
        self._observed, self._started = _Reader(), True

    def _open(self, trials: Sequence[FrozenTrial], generation: Generation) -> None:
        self._observe(trials, generation.plan.first, generation.plan.restarts)
        self.search.open(generation.plan)
        self.generation = generation
        self._latest_generation = max(self._latest_generation, generation.number)

    def _observe(self, trials: Sequence[FrozenTrial], limit: int, restarts: int) -> None:
        finished = self._observed.take(trials, limit)
        if not finished:
            return
        points, inside = self.codec.points([trial.params for trial in finished])
        if not len(points):
            return
        finished = [trial for trial, kept in zip(finished, inside.tolist(), strict=True) if kept]
        outcomes = self.codec.outcomes(finished)
        records = [self._own(trial) for trial in finished]
        untaught = [0.0] * self._settings.algorithm.n_traits
        results = Results(
            points,
            outcomes,
            np.array([record["individual"] if record else NOBODY for record in records]),
            np.array([(record and record["traits"]) or untaught for record in records]),
        )
        ongoing = restarts == self.search.restarts
        current = [ongoing and (not record or record["restarts"] == restarts) for record in records]
        if not all(current):  # A result of an earlier run would pull the new one back to its basin.
            rows = np.array(current)
            self.search.remember(points[~rows], outcomes[~rows])
            results = Results(*(part[rows] for part in results))
        if len(results.points):
            self.search.observe(results)
