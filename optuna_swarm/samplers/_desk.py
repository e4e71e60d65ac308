"""Handing each trial of one study its parameters and its record."""

import math
from hashlib import blake2b
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution
from optuna.study import Study
from optuna.trial import FrozenTrial

from optuna_swarm.samplers import _storage
from optuna_swarm.samplers._codec import draw
from optuna_swarm.samplers._ledger import Generation
from optuna_swarm.samplers._records import (
    FORMAT_VERSION,
    GENERATION_KEY,
    RECORD_KEY,
    ROLE_KEY,
    Record,
    read_record,
)
from optuna_swarm.samplers._replica import Replica
from optuna_swarm.samplers._survey import Distributions
from optuna_swarm.search import NOBODY, STARTER, Plan, Settings

# Random streams from here on are for trials that cannot take their generation's proposal.
_SPARE_KEYS = 2**62


class Ticket(NamedTuple):
    """What one trial is to evaluate, and on whose behalf."""

    generation: Generation
    distributions: Distributions
    params: dict[str, Any]
    role: str = "initial"
    individual: int = STARTER
    traits: tuple[float, ...] = ()


class Desk:
    """A cache of one study: dropping it, at any time, changes nothing but the speed."""

    def __init__(
        self, study: Study, settings: Settings, seed: int, declared: Distributions
    ) -> None:
        self.expected: Distributions = {}  # of the trials about to be asked for, where known
        self._settings, self._seed, self._declared = settings, seed, declared
        self._clear(study)

    def receive(self, study: Study, trial: FrozenTrial) -> None:
        """Give a trial that is starting its ticket."""
        if trial.number not in self._unclaimed and self._is_reused(trial):
            self._clear(study)
        try:
            self.ticket(study, trial)
        except BaseException:  # A newer format, a limit, or an interrupt during a long replay.
            self._clear(study)
            _storage.put_back(study, trial)  # Optuna would leave it running for ever.
            raise

    def ticket(self, study: Study, trial: FrozenTrial) -> Ticket:
        """The trial's ticket. The first call for a trial writes its attributes."""
        if (ticket := self._claimed.get(trial.number)) is None:
            ticket = self._claim(study, trial.number)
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

    def _clear(self, study: Study) -> None:
        self._replica = Replica(self._settings, self._seed, self._declared, study.directions)
        self._unclaimed: dict[int, Ticket] = {}  # of the open generation and the one before
        self._claimed: dict[int, Ticket] = {}  # of trials that are running
        self._last: int | None = None  # the trial that was last given a ticket
        self._shared: Generation | None = None  # the last in which other workers asked too

    def _is_reused(self, trial: FrozenTrial) -> bool:
        """Whether a new trial has a used number: its study was deleted and made again."""
        number, generation = trial.number, self._replica.generation
        used = (
            number in self._claimed
            or self._replica.has_finished(number)
            or (generation is not None and generation.plan.first <= number < generation.end)
        )
        return used and read_record(trial) is None

    def _claim(self, study: Study, number: int) -> Ticket:
        ticket = self._unclaimed.pop(number, None) or self._issue(study, number)
        if self._last not in (None, number - 1):
            self._shared = self._replica.generation
        self._last = number
        is_shared = ticket.generation is self._shared is self._replica.generation
        if is_shared and self._replica.codec.space.count < math.inf:
            return self._keep_clear(_storage.read_trials(study), number, ticket)
        return ticket

    def _issue(self, study: Study, number: int) -> Ticket:
        trials, previous = _storage.read_trials(study), self._replica.generation
        if previous and number < previous.end:
            tickets = self._propose(previous, _SPARE_KEYS + number, self._unseen(trials))
            return tickets[number % len(tickets)]
        generation = self._replica.advance(trials, number, self.expected)
        if generation is None:
            return Ticket(Generation(0, Plan(0, 0, 0)), {}, {})
        first, oldest = generation.plan.first, previous.plan.first if previous else 0
        self._claimed = {
            n: ticket for n, ticket in self._claimed.items() if not trials[n].state.is_finished()
        }
        # Trials that began before any parameter was known drew their own points.
        blind = [t for t in trials[first:number] if (own := read_record(t)) and not own["size"]]
        tickets = self._propose(generation, first, self._unseen(trials) + blind)
        self._unclaimed = {n: ticket for n, ticket in self._unclaimed.items() if n >= oldest}
        self._unclaimed.update(enumerate(tickets, first))
        for trial in trials[first:number]:
            if trial.state.is_finished():
                del self._unclaimed[trial.number]
        return self._unclaimed.pop(number)

    def _keep_clear(self, trials: list[FrozenTrial], number: int, ticket: Ticket) -> Ticket:
        """On a grid, a worker that had seen other results may have taken the ticket's point."""
        generation, first = ticket.generation, ticket.generation.plan.first
        rivals = self._unseen(trials) + trials[first:]
        if not any(t.params and t.params.items() <= ticket.params.items() for t in rivals):
            return ticket
        tickets = self._propose(generation, _SPARE_KEYS + number, rivals)
        return tickets[(number - first) % len(tickets)]

    def _unseen(self, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        """The trials before the open generation whose results the search does not have."""
        return [trials[number] for number in self._replica.unfinished()]

    def _propose(self, generation: Generation, key: int, rivals: list[FrozenTrial]) -> list[Ticket]:
        codec, taken = self._replica.codec, None
        if codec.space.may_repeat:
            promised = {n: ticket.params for n, ticket in self._claimed.items()}
            taken, _ = codec.points([t.params or promised.get(t.number, {}) for t in rivals])
        points, roles, individuals, traits = self._replica.search.propose(key, taken)
        columns = codec.params(points), roles, individuals.tolist(), traits.tolist()
        distributions = codec.layout.distributions
        return [Ticket(generation, distributions, *row) for row in zip(*columns, strict=True)]

    def _sign(self, study: Study, trial: FrozenTrial, ticket: Ticket) -> None:
        if "fixed_params" in trial.system_attrs or trial.params:
            role = "retried" if trial.params else "enqueued"
            ticket = ticket._replace(role=role, individual=NOBODY, traits=())
        number, plan = ticket.generation
        record = Record(
            version=FORMAT_VERSION,
            search=self._replica.ledger.signature,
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
