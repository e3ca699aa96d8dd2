"""Arms that keep failing are set aside, and arms that are unlucky, hidden or late are not."""

import collections
import itertools

import numpy as np
import pandas as pd
import pytest

import agents
from combgym import Problem
from combgym.families import Gaussian
from combgym.rewards import Cascade
from combgym.structures import Explicit, Matching, Partition, Path, SpanningTree, TopK

TREES = {"ash": None, "elm": 0.1, "fir": 0.3, "oak": 0.9}
GRID = [("s", "a"), ("a", "t"), ("s", "b"), ("b", "t"), ("a", "b"), ("s", "t")]


def trees(k=1):
    return Problem.from_labels(TREES, k, family="gaussian", sigma=0.2, features=np.eye(4))


def play(agent, truth, rounds, failing=0.0, seed=0):
    """How often each arm was asked for, until `done`. A mean of None always fails."""
    rng, asked = np.random.default_rng(seed), collections.Counter()
    for _ in range(rounds):
        if getattr(agent, "done", False):
            break
        asked.update(names := agent.select())
        agent.update(
            {
                name: None
                if truth[name] is None or rng.random() < failing
                else rng.normal(truth[name], 0.2)
                for name in names
            }
        )
    return asked


def advice(agent):
    return agent.problem.names(agent.recommend())


@pytest.mark.parametrize("k", [1, 2])
def test_every_agent_sets_aside_an_arm_that_always_fails(bandit, k, tmp_path):
    agent = bandit(trees(k), seed=0)
    asked = play(agent, TREES, 420)  # CSAR's budget is 400 outcomes
    assert asked["ash"] <= (15 if hasattr(agent, "done") else 6)  # 9 retries fit in 511 rounds
    assert agent.set_aside == ["ash"] or asked["ash"] < 6  # some lose interest sooner
    assert "oak" in advice(agent)
    assert "ash" not in advice(agent)
    assert getattr(agent, "done", True) or bandit is agents.BayesChallenger  # it has no budget
    agent.save(tmp_path / "agent")
    twin = agents.load(tmp_path / "agent")
    assert twin.set_aside == agent.set_aside
    assert getattr(twin, "done", None) == getattr(agent, "done", None)
    assert [twin.select() for _ in range(5)] == [agent.select() for _ in range(5)]


@pytest.mark.parametrize("kind", [agents.CUCB, agents.SoftChallenger])
def test_arrays_nan_and_none_count_alike(kind):
    by_none, by_nan, by_array = (kind(trees(2), seed=0) for _ in range(3))
    for round_ in range(1, 6):
        assert by_none.set_aside == by_nan.set_aside == by_array.set_aside == []
        by_none.update({"ash": None, "elm": round_}, played=["ash", "elm"])
        by_nan.update({"ash": np.nan, "elm": round_}, played=["ash", "elm"])
        by_array.observe(trees().observation({"elm": round_}, [1, 1, 0, 0]))
    assert by_none.set_aside == by_nan.set_aside == by_array.set_aside == ["ash"]
    assert not any(by_array.act()[0] for _ in range(10))
    assert by_array.act(available=[1, 1, 0, 0]).tolist() == [1, 1, 0, 0]  # nothing else fits
    assert by_none.select(exclude=["fir", "oak"]) == ["ash", "elm"]
    assert by_none.select(iter(["ash", "oak"])) == ["ash", "oak"]


def test_dead_arms_do_not_excuse_each_other():
    truth = dict.fromkeys(range(8)) | {8: 0.0, 9: 1.0}
    agent = agents.SoftChallenger(Problem(TopK(10, 1), family=Gaussian(0.2)), seed=0)
    play(agent, truth, 200)
    assert (agent.set_aside, agent.done, advice(agent)) == (list(range(8)), True, [9])


@pytest.mark.parametrize("by_outcome", [False, True])
def test_an_arm_comes_back(by_outcome):
    agent = agents.SoftChallenger(trees(), seed=0)
    play(agent, TREES, 200)
    assert agent.done
    with pytest.raises(ValueError, match="no arm named 'ahs'"):
        agent.bring_back(["ahs"])
    agent.update({"ash": 0.9}) if by_outcome else agent.bring_back("ash")
    assert (agent.set_aside, agent.done) == ([], False)
    play(agent, TREES | {"ash": 2.0}, 200)
    assert (agent.done, advice(agent)) == (True, ["ash"])


def test_the_best_arm_breaks_and_is_found_again_once_mended():
    agent = agents.CTS(trees(), seed=0)
    play(agent, TREES | {"ash": 2.0}, 100)
    assert play(agent, TREES, 200)["ash"] < 25
    assert (agent.set_aside, advice(agent)) == (["ash"], ["oak"])
    assert play(agent, TREES | {"ash": 2.0}, 600)["ash"] > 300
    assert (agent.set_aside, advice(agent)) == ([], ["ash"])


@pytest.mark.parametrize("failing", [0.2, 0.6])
def test_random_failures_lose_no_arm(failing):
    """A fixed limit of 5 in a row would strike once in some 4,000 rounds at 20%, 30 at 60%."""
    agent, truth = agents.CUCB(trees(), seed=0), TREES | {"ash": 0.5}
    for seed in range(5000):
        play(agent, truth, 1, failing, seed)
        assert agent.set_aside == []


@pytest.mark.parametrize("kind", [agents.CUCB, agents.SoftChallenger])
def test_an_outage_of_everything_sets_nothing_aside(kind):
    agent, truth = kind(trees(), seed=0), TREES | {"ash": 0.85}
    play(agent, truth, 6)
    play(agent, dict.fromkeys(truth), 100)
    assert agent.set_aside == []
    assert play(agent, truth, 30)["oak"] > 5
    assert agent.set_aside == []


def test_late_outcomes_are_no_failures():
    problem, queue = trees(), collections.deque([{}] * 30)
    agent = agents.CUCB(problem, seed=0)
    for name in ["fir"] * 10 + ["oak"] * 300 + ["elm"] * 50:
        queue.append({name: TREES[name]})
        agent.observe(problem.observation(queue.popleft(), problem.action([name])))
        assert agent.set_aside == []


@pytest.mark.parametrize("kind", [agents.CTS, agents.SoftChallenger])
@pytest.mark.parametrize("through_observe", [False, True])
def test_the_empty_cells_of_a_wide_log_are_no_failures(kind, through_observe):
    rng, means = np.random.default_rng(0), {"a": 0.9, "b": 0.5, "c": 0.1}
    log = pd.DataFrame([{arm: float(rng.random() < means[arm])} for arm in "a" * 50 + "bc" * 50])
    agent = kind(problem := Problem.from_labels(means), seed=0)
    agent.select()  # a proposal that is still open makes only one of them a failure
    for _, row in log.iterrows():
        agent.observe(problem.observation(row)) if through_observe else agent.update(row)
        assert agent.set_aside == []
    assert advice(agent) == ["a"]


def test_an_arm_with_outcomes_stays_a_rival():
    agent = agents.SoftChallenger(trees(), seed=0)
    agent.update({"ash": 1.0})
    asked = play(agent, TREES, 300)
    assert (agent.set_aside, agent.done, advice(agent)) == (["ash"], False, ["ash"])
    assert asked["ash"] < 20


def test_a_unit_may_be_reported_in_parts():
    agent = agents.CTS(Problem(TopK(3, 1), units=[[0, 1], [2, 3], [4, 5]]), seed=0)
    queue = collections.deque([{}] * 100)
    for _ in range(150):
        [unit] = agent.select()
        agent.update({2 * unit: unit == 0})
        queue.append({2 * unit + 1: unit == 0})
        agent.update(queue.popleft())
        assert agent.set_aside == []


def test_a_slow_arm_that_is_reported_as_played_stays_a_rival():
    agent, arrivals = agents.SoftChallenger(trees(2), seed=0), collections.Counter()
    for round_ in range(400):
        names = agent.select()
        agent.update({name: TREES[name] for name in names if name != "ash"}, played=names)
        arrivals[round_ + 200] += "ash" in names
        if arrivals[round_]:
            agent.update({"ash": 2.0})
        if agent.done:
            break
    assert (agent.done, advice(agent)) == (True, ["ash"])


@pytest.mark.parametrize("kind", [agents.SoftChallenger, agents.CombGame, agents.CLUCB])
@pytest.mark.parametrize("lost", [5, 9])
def test_the_best_arm_is_retried_before_done(kind, lost):
    agent, asked = kind(trees(2), seed=0), 0
    while asked < lost:
        assert not agent.done
        asked += play(agent, TREES, 1)["ash"]
    assert agent.set_aside == ["ash"]
    play(agent, TREES | {"ash": 2.0}, 200)
    assert (agent.set_aside, agent.done, advice(agent)) == ([], True, ["ash"])


def test_totals_bring_an_arm_back():
    agent = agents.SoftChallenger(trees(), seed=0)
    play(agent, TREES, 200)
    agent.observe_totals({"ash": 100}, {"ash": 200})
    assert (agent.set_aside, advice(agent)) == ([], ["ash"])


def test_an_arm_that_is_left_out_is_played_if_nothing_else_is_available():
    agent = agents.BayesChallenger(Problem(TopK(3, 1), family=Gaussian(0.2)), seed=0)
    while not agent.retired.any():
        agent.update({0: None, 1: 0.5}, played=[0, 1])
    assert agent.select(available=[0]) == [0]
    agent.bring_back(0)
    assert agent.set_aside == []


def test_a_click_hides_the_items_below_but_not_those_above():
    agent = agents.CUCB(Cascade.problem("abcd", 3), seed=0)
    for _ in range(20):
        agent.update({"a": 1, "b": None}, played=[("a", 1), ("b", 2), ("c", 3)])
    assert agent.set_aside == []
    for _ in range(5):
        agent.update({"b": 0}, played=[("b", 1), ("d", 2), ("c", 3)])
    assert agent.set_aside == ["d"]
    assert "d" not in {item for item, _ in agent.select()}


@pytest.mark.parametrize("kind", [agents.SoftChallenger, agents.CombGame, agents.CSAR])
@pytest.mark.parametrize(
    "structure",
    [
        TopK(6, 2),
        Partition([0, 0, 0, 1, 1, 1]),
        Path(GRID, "s", "t"),
        Path(GRID, "s", "t", directed=False),
        SpanningTree(GRID),
        Matching(itertools.product("ab", "xyz")),
        Explicit([[0, 1], [1, 2], [2, 3], [4, 5]], 6),
    ],
    ids=repr,
)
def test_the_best_action_is_the_best_of_those_that_work(kind, structure, tmp_path):
    means = np.array([0.1, 0.3, 1.1, 2.4, 4.0, 7.0])
    problem = Problem(structure, family=Gaussian(0.2), sense="min", unit_labels=range(6))
    agent = kind(problem, seed=0, answers="best-action")
    play(agent, dict(enumerate(means)) | {0: None}, 700)
    best = min((s for s in structure.sets() if 0 not in s), key=lambda s: means[list(s)].sum())
    assert (agent.set_aside, agent.done, advice(agent)) == ([0], True, sorted(best))
    agent.save(tmp_path / "agent")
    assert agents.load(tmp_path / "agent").select() == agent.select()


@pytest.mark.parametrize(
    ("answers", "right"),
    [("worst-arm", ["elm"]), ("top-2", ["fir", "oak"]), ("top-3", [*TREES][1:])],
)
@pytest.mark.parametrize("k", [1, 4])
def test_other_questions_concern_the_rest(answers, right, k):
    agent = agents.SoftChallenger(trees(k), seed=0, answers=answers)
    play(agent, TREES, 500)
    assert (agent.done, advice(agent), agent.answers) == (True, right, answers)


def test_a_failing_link_is_still_crossed_to_measure_those_behind_it():
    problem = Problem(Path(GRID[:4], "s", "t"), family=Gaussian(0.2), unit_labels=range(4))
    agent = agents.SoftChallenger(problem, seed=0)
    play(agent, {0: None, 1: 0.6, 2: 0.4, 3: 0.1}, 500)
    assert (agent.set_aside, agent.done, advice(agent)) == ([0], True, [1])


def test_added_arms_leave_it_aside():
    problem = Problem.from_labels(TREES, family="gaussian", sigma=0.2)
    agent = agents.SoftChallenger(problem, seed=0, additions=1)
    play(agent, TREES, 200)
    agent.add_arms(["yew"])
    assert play(agent, TREES | {"yew": 1.5}, 200)["ash"] <= 2  # its retries go on
    assert (agent.set_aside, agent.done, advice(agent)) == (["ash"], True, ["yew"])


def test_the_lazy_sampler_avoids_it_too():
    agent = agents.CTS(Problem(TopK(60, 2), family=Gaussian(0.2)), seed=0, sampler="lazy")
    truth = dict(enumerate(np.linspace(1, 0, 60))) | {0: None}
    assert play(agent, truth, 300)[0] <= 6
    assert agent.select([0, 5, 9]) == [5, 9]
    assert agent.select([0, 5]) == [0, 5]
