"""Handing each trial of one study its parameters and its record."""

from hashlib import blake2b
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution
from optuna.study import Study
from optuna.trial import FrozenTrial

from optuna_swarm.algorithms import Floats
from optuna_swarm.samplers import _storage
from optuna_swarm.samplers._codec import draw
from optuna_swarm.samplers._records import (
    FORMAT_VERSION,
    GENERATION_KEY,
    RECORD_KEY,
    ROLE_KEY,
    NewerFormatError,
    Record,
    read_record,
)
from optuna_swarm.samplers._replica import Generation, Replica
from optuna_swarm.samplers._survey import Distributions
from optuna_swarm.search import NOBODY, Plan, Settings

_STRAGGLER_KEYS = (
    2**62
)  # Random streams from here on belong to trials that missed their generation.


class Ticket(NamedTuple):
    """What one trial is to evaluate, and on whose behalf."""

    generation: Generation
    distributions: Distributions
    params: dict[str, Any]
    role: str = "initial"
    individual: int = NOBODY
    traits: tuple[float, ...] = ()


class Desk:
    """A cache of one study: dropping it, at any time, changes nothing but the speed."""

    def __init__(
        self, study: Study, settings: Settings, seed: int, declared: Distributions
    ) -> None:
        self._seed = seed
        self._replica = Replica(settings, seed, declared, study.directions)
        self._unclaimed: dict[int, Ticket] = {}  # of the open generation and the one before
        self._claimed: dict[int, Ticket] = {}  # of trials that are running

    def is_stale(self, trial: FrozenTrial) -> bool:
        """Whether a new trial has a used number: its study was deleted and made again."""
        replica, number = self._replica, trial.number
        if number in self._unclaimed or replica.generation is None:
            return False
        used = (
            replica.has_finished(number)
            or replica.generation.plan.first <= number < replica.generation.end
        )
        return used and read_record(trial) is None

    def expect(self, distributions: Distributions) -> None:
        """Take note of the parameters that the next trials will have."""
        self._replica.expected = distributions

    def ticket(self, study: Study, trial: FrozenTrial) -> Ticket:
        """The trial's ticket. The first call for a trial writes its attributes."""
        if (ticket := self._claimed.get(trial.number)) is None:
            try:
                ticket = self._unclaimed.pop(trial.number, None) or self._issue(study, trial.number)
            except NewerFormatError:
                _storage.fail(study, trial)
                raise
            if read_record(trial) is None:
                self._sign(study, trial, ticket)
            self._claimed[trial.number] = ticket
        return ticket

    def end_of_generation(self, number: int) -> int:
        """The number of the first trial after a running trial's generation."""
        return self._claimed[number].generation.end

    def release(self, number: int) -> None:
        """Forget a trial that is finishing."""
        self._claimed.pop(number, None)

    def value(
        self, study: Study, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Any:
        """A value for a parameter that the ticket lacks, or has outside this trial's range."""
        digest = blake2b(f"{self._seed}/{trial.number}/{name}".encode(), digest_size=8).digest()
        share = int.from_bytes(digest) / 2**64
        return draw(name, distribution, share, self.ticket(study, trial).params.get(name))

    def _issue(self, study: Study, number: int) -> Ticket:
        replica, trials = self._replica, _storage.read_trials(study)
        generation = replica.generation
        if generation is not None and number < generation.end:
            tickets = self._propose(generation, trials, _STRAGGLER_KEYS + number)
            return tickets[number % len(tickets)]
        previous_first = generation.plan.first if generation else 0
        generation = replica.advance(trials, number)
        if generation is None:
            return Ticket(Generation(0, Plan(0, 0, 0)), {}, {})
        for stale in [n for n in self._claimed if trials[n].state.is_finished()]:
            self.release(stale)
        first = generation.plan.first
        self._unclaimed = {n: t for n, t in self._unclaimed.items() if n >= previous_first}
        self._unclaimed.update(enumerate(self._propose(generation, trials, first), first))
        return self._unclaimed.pop(number)

    def _propose(self, generation: Generation, trials: list[FrozenTrial], key: int) -> list[Ticket]:
        codec = self._replica.codec
        running = self._running(generation, trials) if codec.space.discrete.size else None
        points, roles, individuals, traits = self._replica.search.propose(key, running)
        columns = codec.params(points), roles, individuals.tolist(), traits.tolist()
        distributions = codec.layout.distributions
        return [Ticket(generation, distributions, *row) for row in zip(*columns, strict=True)]

    def _running(self, generation: Generation, trials: list[FrozenTrial]) -> Floats:
        """The points that are taken, though the search has not seen their results."""
        params = [
            trials[number].params
            or (self._claimed[number].params if number in self._claimed else {})
            for number in self._replica.unfinished()
        ]
        for trial in trials[generation.plan.first : generation.end]:
            if (record := read_record(trial)) and not record["size"]:
                params.append(trial.params)
        return self._replica.codec.points(params)[0]

    def _sign(self, study: Study, trial: FrozenTrial, ticket: Ticket) -> None:
        if "fixed_params" in trial.system_attrs or trial.params:
            role = "retried" if trial.params else "enqueued"
            ticket = ticket._replace(role=role, individual=NOBODY, traits=())
        number, plan = ticket.generation
        record = Record(
            version=FORMAT_VERSION,
            search=self._replica.signature,
            number=trial.number,
            generation=number,
            first=plan.first,
            size=plan.size,
            restarts=plan.restarts,
            individual=ticket.individual,
            traits=list(ticket.traits),
        )
        _storage.write_attrs(
            study, trial, {RECORD_KEY: record}, {GENERATION_KEY: number, ROLE_KEY: ticket.role}
        )
