"""An agent that adds arms knows what one would that had them all along."""

import numpy as np
import pandas as pd
import pytest

import agents
from combgym import Problem
from combgym.structures import Partition

OLD, NEW = list("abcd"), ["e", "f"]
MEANS = np.array([0.1, 0.6, 0.3, 0.2, 0.95, 0.05])
FEATURES = np.column_stack([np.ones(6), 10 * MEANS])


@agents.index_policy
def bonus(mean, count, t, rng, sigma=1.0):
    return mean + sigma / np.sqrt(count)


CASES = {
    "cts": (agents.CTS, {"prior_mean": 0.5}),
    "lazy": (agents.CTS, {"sampler": "lazy", "posterior": "gaussian"}),
    "learned": (agents.CTS, {"sampler": "lazy", "prior": "learned"}),
    "greedy": (agents.CTSGreedy, {"discount": 0.99}),
    "lin-ts": (agents.LinTS, {"discount": 0.99}),
    "formula": (bonus, {"sigma": 2.0}),
    "bayes": (agents.BayesChallenger, {}),
    **{n: (getattr(agents, n), {}) for n in ("CUCB", "KLCUCB", "BGCTS", "ESCB", "Random")},
    **{
        name: (getattr(agents, name), {"additions": 1})
        for name in ("SoftChallenger", "CombGame", "CLUCB", "Uniform")
    },
}


def play(agent, rounds):
    rng, log = np.random.default_rng(0), []
    for _ in range(rounds):
        labels = agent.problem.arm_labels
        log.append({labels[a]: int(rng.random() < MEANS[a]) for a in np.flatnonzero(agent.act())})
        agent.observe(agent.problem.observation(log[-1]))
    return log


@pytest.mark.parametrize("name", CASES)
def test_it_keeps_what_it_knew_tries_the_new_arms_and_can_be_saved(name, tmp_path):
    kind, options = CASES[name]
    agent = kind(Problem.from_labels(OLD, 2, features=FEATURES[:4]), seed=0, **options)
    log = play(agent, 8)
    agent.estimates()  # which some agents cache
    agent.act()  # and its result is late
    agent.add_arms(NEW, features=FEATURES[4:])

    whole = kind(Problem.from_labels(OLD + NEW, 2, features=FEATURES), seed=0, **options)
    for outcomes in log:
        whole.observe(whole.problem.observation(outcomes))
    pd.testing.assert_frame_equal(agent.estimates(), whole.estimates())

    agent.save(tmp_path / "saved")
    twin = agents.load(tmp_path / "saved", kind=kind)
    log = play(agent, 15)
    assert log == play(twin, 15)
    assert any("e" in outcomes for outcomes in log)


def test_a_compiled_agent_finds_a_new_best_arm():
    agent = agents.CTS(Problem.from_labels(OLD), seed=0)
    play(agent, 100)
    for label in NEW:
        agent.add_arms(label)
    play(agent, 100)
    assert agent.problem.names(agent.recommend()) == ["e"]


def test_the_first_look_fills_its_actions_with_new_arms():
    problem = Problem.from_labels(range(40), 3, family="gaussian")
    agent = agents.CTS(problem, seed=0, sampler="lazy")
    agent.observe(problem.observation(dict.fromkeys(range(40), 0.0)))
    agent.add_arms(range(40, 46))
    assert np.flatnonzero(agent.act() + agent.act()).tolist() == list(range(40, 46))


def test_each_set_of_arms_is_judged_at_its_share_of_delta(tmp_path):
    agent = agents.SoftChallenger(Problem.from_labels("ab"), delta=0.06, additions=2)
    agent.add_arms(["c"])  # free, before any outcome
    for new in ("d", "e", None):
        n = agent.problem.n_arms
        counts = np.where(agent.statistics.counts > 0, 0, 200)
        agent.observe_totals(counts, counts * np.where(np.arange(n) == 0, 0.9, 0.1))
        alone = agents.SoftChallenger(agent.problem, delta=0.02)
        alone.observe_totals(agent.statistics.counts, agent.statistics.sums)
        assert agent.standing()[2:4] == pytest.approx(alone.standing()[2:4])
        assert agent.done
        if new:
            agent.add_arms([new])
            assert not agent.done
            agent.save(tmp_path / "saved")
            agent = agents.load(tmp_path / "saved")
    with pytest.raises(ValueError, match="All of delta is spent"):
        agent.add_arms(["f"])


def test_clucb_stops_when_one_with_its_share_would():
    agent = agents.CLUCB(Problem.from_labels("a"), delta=0.5, additions=9)
    alone = agents.CLUCB(Problem.from_labels("ab"), delta=0.05)
    for each in (agent, alone):
        each.observe(each.problem.observation({"a": 1}))
    agent.add_arms(["b"])
    while not alone.done:
        assert not agent.done
        for each in (agent, alone):
            each.observe(each.problem.observation({"a": 1, "b": 0}))
    assert agent.done


def test_options_for_each_arm_are_extended():
    problem = Problem.from_labels("ab", family="gaussian", sigma=[1, 2])
    agent = agents.BGCTS(problem, prior_mean=[3, 4], prior_weight=[5, 6])
    with pytest.raises(ValueError, match="differ in sigma"):
        agent.add_arms(["c"])
    agent.add_arms(["c"], sigma=7)
    assert agent.sigma.tolist() == agent.problem.family.sigma.tolist() == [1, 2, 7]
    assert agent.statistics.sums.tolist() == [15, 24, 0]


class Own(agents.Agent):
    state_fields = ("wins", "pairs", "by_label")

    def __init__(self, problem, *, seed=None):
        super().__init__(problem, seed=seed)
        n = self.problem.n_arms
        self.wins, self.pairs = [1] * n, np.eye(n)
        self.by_label = dict.fromkeys(self.problem.arm_labels, 0)

    def choose(self):
        return np.array([0])

    def learn(self, units, arms, outcomes):
        self.wins[0] += 1
        self.pairs[0, 1] += 1
        del self.by_label["b"]


class Flattened(Own):
    state_fields = ("flat",)

    def __init__(self, problem, *, seed=None):
        super().__init__(problem, seed=seed)
        self.flat = np.zeros(self.problem.n_arms**2)


class Forgetful(Own):
    def learn(self, units, arms, outcomes):
        self.undeclared = 1


def test_a_users_state_is_carried_over():
    agent = Own(Problem.from_labels("ab"))
    play(agent, 1)
    agent.add_arms(["c"])
    assert (agent.wins, agent.by_label) == ([2, 1, 1], {"a": 0, "c": 0})
    assert agent.pairs.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("kind", "options", "labels", "given", "message"),
    [
        (agents.CTS, {}, ["a"], {}, "appears 2 times"),
        (agents.CTS, {}, 3, {}, "a label for each"),
        (agents.CTS, {}, NEW, {"sigma": 1}, "no sigma"),
        (agents.CUCB, {}, NEW, {"sigma": -1}, "sigma"),
        (agents.CTS, {}, NEW, {"features": [[1], [2]]}, "no features"),
        (agents.CTS, {"oracle": lambda means: np.eye(4)[means.argmax()]}, NEW, {}, "oracle"),
        (agents.Uniform, {}, NEW, {}, "additions="),
        (agents.CSAR, {}, NEW, {}, "phases"),
        (agents.BayesChallenger, {"factors": [[0], [0], [1], [1]]}, NEW, {}, "factors"),
        (Flattened, {}, NEW, {}, "'flat'"),
        (Forgetful, {}, NEW, {}, "undeclared"),
    ],
)
def test_a_refusal_changes_nothing(kind, options, labels, given, message):
    agent, twin = (kind(Problem.from_labels(OLD), seed=0, **options) for _ in range(2))
    assert play(agent, 1) == play(twin, 1)
    with pytest.raises(ValueError, match=message):
        agent.add_arms(labels, **given)
    assert agent.problem.arm_labels == OLD
    assert all((agent.act() == twin.act()).all() for _ in range(5))


def test_other_structures_are_refused():
    with pytest.raises(ValueError, match="TopK"):
        agents.CTS(Problem(Partition([0, 0, 1]))).add_arms([3])
