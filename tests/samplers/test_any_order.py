"""Whatever users do to a study, in whatever order: in bounds, no crash, and no result lost."""

import pickle

import optuna
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from optuna_swarm import ask_population
from optuna_swarm.samplers import make_sampler
from tests.samplers.support import (
    ADAPTIVE,
    PAPER,
    assert_all_learnt,
    assert_in_bounds,
    no_warnings,
    trials_of,
)

COMMON = {
    "x": FloatDistribution(-1, 1),
    "n": IntDistribution(1, 100, log=True),
    "kind": CategoricalDistribution(["plain", "deep", None]),
}
DEEP = {"depth": FloatDistribution(0, 1, step=0.1)}
POINTS = st.fixed_dictionaries(
    {"x": st.floats(-1, 1), "n": st.integers(1, 100), "kind": st.sampled_from(["plain", None])}
)
NAMES = st.sampled_from(ADAPTIVE + PAPER)
SIZES = st.sampled_from([None, 4, 7])
PICKS = st.integers(0, 100)
has_running = precondition(lambda self: self.running)


class Users(RuleBasedStateMachine):
    """Two workers on one study. No two values are equal, so each can be traced."""

    def __init__(self, learnt):
        super().__init__()
        self.learnt, self.running, self.values = learnt, [], {}

    @initialize(name=NAMES, size=SIZES)
    def create(self, name, size):
        self.storage = optuna.storages.InMemoryStorage()
        optuna.create_study(storage=self.storage)
        self.workers = [self.load(name, size), self.load(name, size)]

    def load(self, name, size):
        sampler = make_sampler(name, seed=0, population_size=size)
        return optuna.load_study(study_name=None, storage=self.storage, sampler=sampler)

    def value_for(self, number):
        self.values[number] = (number * 0.618034) % 1 + 0.001
        return self.values[number]

    def take(self, pick):
        return self.running.pop(pick % len(self.running))

    @rule(worker=st.integers(0, 1), count=st.integers(1, 12), suggests=st.booleans())
    def ask(self, worker, count, suggests):
        for _ in range(count):
            self.running.append(self.workers[worker].ask(COMMON if suggests else None))

    @rule(worker=st.integers(0, 1))
    def ask_for_a_population(self, worker):
        self.running += ask_population(self.workers[worker], COMMON)

    @has_running
    @rule(picks=st.lists(PICKS, min_size=1, max_size=20), limit=st.none() | st.floats(-1, 1))
    def tell(self, picks, limit):
        for pick in picks[: len(self.running)]:
            trial = self.take(pick)
            for key, distribution in COMMON.items():
                trial._suggest(key, distribution)
            if trial.params["kind"] == "deep":
                trial._suggest("depth", DEEP["depth"])
            if limit is not None:
                trial.set_constraint("limit", limit)
            self.workers[pick % 2].tell(trial.number, self.value_for(trial.number))

    @has_running
    @rule(pick=PICKS)
    def fail(self, pick):
        self.workers[0].tell(self.take(pick).number, state=TrialState.FAIL)

    @has_running
    @rule(pick=PICKS, reports=st.lists(st.floats(), max_size=2))
    def prune(self, pick, reports):
        trial = self.take(pick)
        for step, value in enumerate(reports):
            trial.report(value, step)
        self.workers[0].tell(trial.number, state=TrialState.PRUNED)

    @rule(point=POINTS, kept=st.integers(1, 3))
    def enqueue(self, point, kept):
        self.workers[0].enqueue_trial(dict(list(point.items())[:kept]))

    @rule(point=POINTS)
    def add(self, point):
        value = self.value_for(len(trials_of(self.workers[0])))
        self.workers[0].add_trial(create_trial(params=point, distributions=COMMON, value=value))

    @rule(worker=st.integers(0, 1))
    def pickle_the_sampler(self, worker):
        self.workers[worker].sampler = pickle.loads(pickle.dumps(self.workers[worker].sampler))

    @rule(worker=st.integers(0, 1), name=NAMES, size=SIZES)
    def reload(self, worker, name, size):
        self.workers[worker] = self.load(name, size)

    def teardown(self):
        if not self.values:
            return
        study = self.workers[0]
        assert_in_bounds(study)
        assert {
            t.number: t.value for t in study.get_trials(states=[TrialState.COMPLETE])
        } == self.values
        while study.get_trials(deepcopy=False, states=[TrialState.WAITING]):
            study.ask()
        ask_population(study, COMMON)
        ask_population(study, COMMON)
        assert_all_learnt(study, self.learnt)


@no_warnings
def test_any_order_of_events(learnt):
    def start():
        learnt.clear()
        return Users(learnt)

    run_state_machine_as_test(start, settings=settings(max_examples=60, stateful_step_count=30))
