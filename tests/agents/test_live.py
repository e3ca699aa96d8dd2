"""`select` and `update`: the same agent as `act` and `observe`, and exact under availability."""

import concurrent.futures
import copy
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import agents
from agents import CTS
from agents.saving.state import state_of
from combgym import Problem
from combgym.structures import Partition, TopK
from combgym.structures.slates import Slates

N, K = 96, 3
NAMES = [f"item {arm}" for arm in range(N)]
MEANS = np.linspace(0.7, 0.3, N)  # the best come first


def shop(n=N, **options):
    problem = Problem.from_labels([f"item {arm}" for arm in range(n)], K)
    return CTS(problem, seed=0, sampler="lazy", **options)


def assert_same_state(one, other):
    np.testing.assert_equal(state_of(one), state_of(other))


@pytest.mark.parametrize("sampler", ["plain", "lazy"])
def test_labels_and_arrays_drive_one_agent_alike(sampler, tmp_path):
    problem, rng, late = Problem.from_labels(NAMES, K), np.random.default_rng(0), []
    by_label, by_array = (CTS(problem, seed=0, sampler=sampler) for _ in range(2))
    for step in range(200):
        chosen = by_label.select() if step % 7 else problem.names(by_label.act())
        assert chosen == problem.names(by_array.act())
        late.append({name: [0, 1.0, True, None][rng.integers(4)] for name in chosen[step % 2 :]})
        while late and rng.random() < 0.6:
            outcomes = late.pop(rng.integers(len(late)))
            by_label.update(outcomes)
            by_array.observe(problem.observation(outcomes))
        if step % 50 == 1:
            by_label.save(tmp_path / "agent")
            by_label = agents.load(tmp_path / "agent")
    assert_same_state(by_label, by_array)


def test_results_that_are_late_are_counted():
    agent = CTS(Problem(TopK(9, 3)), seed=0, sampler="plain", posterior="gaussian")
    first, second = agent.select([0, 4, 8]), agent.select([1, 4, 7])
    assert (first, second) == ([0, 4, 8], [1, 4, 7])
    agent.update({8: 1, 4: 0})  # 4 was awaited twice
    assert agent.statistics.pending.tolist() == [0.95, 0.95, 0, 0, 0.95, 0, 0, 0.95, 0]
    assert agent.statistics.sums.tolist() == [0] * 8 + [1]


EVERY = np.arange(N)
OFFERS = {  # the units that are available in each round of a cycle
    "best excluded": ("exclude", [EVERY >= 30]),
    "changing": ("exclude", [EVERY >= 40, EVERY >= 0, EVERY % 3 > 0, EVERY < 4, EVERY % 5 > 1]),
    "named": ("available", [EVERY % 3 > 0, EVERY % 19 == 0, EVERY >= 60]),
}


@pytest.mark.compiles
@pytest.mark.parametrize("offer", OFFERS)
@pytest.mark.parametrize("kind", ["top-k", "partition", "gaussian"])
def test_choices_are_distributed_as_plain_draws_of_the_available(kind, offer):
    rng, rounds, (argument, masks) = np.random.default_rng(0), 6000, OFFERS[offer]
    structure = Partition(EVERY % 2) if kind == "partition" else TopK(N, K)
    posterior = "gaussian" if kind == "gaussian" else "beta"
    agent = CTS(Problem(structure), seed=0, sampler="lazy", posterior=posterior)
    counts = rng.integers(3, 40, N)
    sums = rng.binomial(counts, MEANS)
    for step in range(counts.max()):
        agent.update({arm: step < sums[arm] for arm in np.flatnonzero(step < counts)})
    given = [np.flatnonzero(mask == (argument == "available")) for mask in masks]
    picks = np.zeros((len(masks), N))
    for _ in range(rounds):
        for row, labels in zip(picks, given, strict=True):
            row[agent.select(**{argument: labels})] += 1
    for ours, mask in zip(picks, masks, strict=True):
        assert not ours[~mask].any()
        if kind == "gaussian":
            draws = rng.normal(sums / counts, counts**-0.5, (rounds, N))
        else:
            draws = rng.beta(1 + sums, 1 + counts - sums, (rounds, N))
        draws[:, ~mask] = -np.inf
        if kind == "partition":
            best = [2 * draws[:, group::2].argmax(axis=1) + group for group in (0, 1)]
        else:
            best = np.argpartition(draws, -K)[:, -K:]
        table = np.array([ours, np.bincount(np.ravel(best), minlength=N)])
        rare = table.sum(axis=0) < 40
        table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
        # 27 such tests are made, so a right sampler fails one with a chance below 0.3%.
        assert stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue > 1e-4


def test_an_arm_that_missed_the_first_look_comes_first_when_it_is_back():
    agent = shop(posterior="gaussian")
    for _ in range(100):
        agent.update(dict.fromkeys(agent.select(exclude=NAMES[:10]), 1))
    assert (agent.statistics.counts > 0).tolist() == [False] * 10 + [True] * (N - 10)
    assert NAMES[0] in agent.select(exclude=NAMES[1:10])
    assert NAMES[1] in agent.select([NAMES[1], *NAMES[-4:]])
    assert set(agent.select()) < set(NAMES[:10])


def test_a_saved_agent_goes_on_alike_under_exclusions(tmp_path):
    agent = shop()
    for _ in range(60):
        agent.update({name: name in NAMES[:30] for name in agent.select()})
    agent.select(exclude=NAMES[:50])
    agent.save(tmp_path / "agent")
    twin = agents.load(tmp_path / "agent")
    for step in range(200):
        chosen = agent.select(exclude=NAMES[: step % 60])
        assert twin.select(exclude=NAMES[: step % 60]) == chosen
        for each in (agent, twin):
            each.update(dict.fromkeys(chosen, step % 2))


@pytest.mark.parametrize("sampler", ["plain", "lazy"])
def test_availability_holds_for_one_call_and_follows_changes_in_place(sampler):
    agent = CTS(Problem.from_labels(NAMES, K), seed=0, sampler=sampler)
    for kind in (list, set):
        offered = kind(NAMES[:3])
        assert agent.select(offered) == agent.select(offered) == NAMES[:3]
        offered.remove(NAMES[0])
        (offered.append if kind is list else offered.add)(NAMES[3])
        assert agent.select(offered) == NAMES[1:4]
    assert agent.select(iter(NAMES[:4] * 2), exclude=NAMES[0]) == NAMES[1:4]
    assert agent.select(exclude=np.array(NAMES[3:] * 2)) == NAMES[:3]
    assert len({name for _ in range(20) for name in agent.select()}) > 20
    agent.add_arms(["new"])
    assert agent.select(exclude=NAMES[2:]) == [*NAMES[:2], "new"]
    agent.update({"new": 1})
    assert agent.statistics.sums.tolist() == [0] * N + [1]


def test_the_order_of_the_labels_does_not_steer_the_draws():
    one, other = shop(), shop()
    for _ in range(20):
        assert one.select(NAMES[:6]) == other.select(NAMES[5::-1])


@pytest.mark.parametrize(
    "form", [list, lambda row: row.astype(float), lambda row: np.repeat(row, 2)[::2]]
)
def test_an_observation_may_hold_any_kind_of_array(form):
    agent, twin = shop(), shop()
    observation = agent.problem.observation({"item 1": 1, "item 5": 0})
    agent.observe(observation)
    twin.observe({key: form(row) for key, row in observation.items()})
    assert_same_state(agent, twin)
    with pytest.raises(ValueError, match="observed"):
        agent.observe(observation | {"observed": observation["observed"] / 2})
    copied = copy.deepcopy(agent)
    copied.observe(agent.problem.observation({"item 7": 1}))
    assert (agent.statistics.sums[7], copied.statistics.sums[7]) == (0, 1)


@pytest.mark.parametrize(
    ("method", "given", "words"),
    [
        ("select", {"exclude": ["item 1", "itme 2"]}, "Did you mean 'item 2'"),
        ("select", {"exclude": [["item 1"]]}, "no unit named"),
        ("select", {"exclude": 3}, "Give a list"),
        ("select", {"exclude": NAMES[2:]}, "within the 2 available"),
        ("select", {"available": []}, "within the 0 available"),
        ("select", {"available": NAMES[:2] * 2}, "within the 2 available"),
        ("select", {"available": EVERY > 5}, "looks like a mask"),
        ("select", {"exclude": EVERY[1:] > 5}, "looks like a mask"),
        ("select", {"available": dict.fromkeys(NAMES, 2)}, "Give a list"),
        ("select", {"context": [1.0]}, "has none"),
        ("update", {"outcomes": {"item 1": 1, "itme 2": 0}}, "no arm named"),
        ("update", {"outcomes": {"item 1": 1, "item 2": 2}}, "outcome of 'item 2' is 2"),
        ("update", {"outcomes": {"item 1": np.inf}}, "outcome of 'item 1' is inf"),
        ("update", {"outcomes": {"item 1": "1"}}, "outcome of 'item 1' is '1'"),
        ("update", {"outcomes": pd.Series([1, 0], ["item 1"] * 2)}, "'item 1' twice"),
        ("update", {"outcomes": pd.Series([1, 0], ["item 1"] * 2), "played": []}, "twice"),
        ("update", {"outcomes": {"item 1": 1}, "played": 1 * (EVERY == 1)}, "looks like a mask"),
        ("update", {"outcomes": {"item 1": 1}, "played": 1}, "Give a list"),
        ("update", {"outcomes": [1, 0, 1]}, "Give a dict"),
        ("update", {"outcomes": {"item 1": 1}, "context": [1.0]}, "has none"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(method, given, words):
    agent, twin = shop(), shop()
    assert agent.select() == twin.select()
    with pytest.raises(ValueError, match=words):
        getattr(agent, method)(**given)
    assert_same_state(agent, twin)
    assert agent.select() == twin.select()


def test_threads_lose_no_feedback_and_keep_their_own_exclusions():
    agent = shop()

    def serve(start):
        for _ in range(300):
            chosen = agent.select(exclude=NAMES[start::4])
            assert not set(chosen) & set(NAMES[start::4])
            agent.update(dict.fromkeys(chosen, 1))

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
    assert agent.statistics.sums.sum() == 4 * 300 * K


def test_a_lazy_round_makes_no_array_as_long_as_the_arms():
    agent = shop(20_000)
    agent.update(dict.fromkeys(agent.select(exclude=NAMES), 1))
    tracemalloc.start()
    for step in range(20):
        agent.update(dict.fromkeys(agent.select(exclude=NAMES[step:])[:2], 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert not agent.statistics.any_pending  # which would cost a pass over the arms


class Follower(agents.Agent):
    """Plays the units with the largest context, and notes what it is told."""

    needs_context = True

    def choose(self):
        return self.masked_oracle.best(self.context.copy())

    def learn(self, units, arms, outcomes):
        self.told = units.tolist(), arms.tolist(), outcomes.tolist(), self.context.tolist()


def test_an_agent_of_your_own_gets_contexts_and_units_of_several_arms():
    agent = Follower(Problem(TopK(3, 1), unit_labels="abc", context_shape=3))
    assert agent.select(context=[1, 3, 2]) == ["b"]
    assert agent.select(exclude="b", context=[1, 3, 2]) == ["c"]
    agent.update({"a": 1}, context=[0, 0, 0])
    agent.update({"c": 1, "b": None}, context=[4, 5, 6])
    assert agent.told == ([1, 2], [2], [0, 0, 1], [4, 5, 6])
    with pytest.raises(ValueError, match=r"select\(context="):
        agent.select()
    with pytest.raises(ValueError, match=r"update\(outcomes, context="):
        agent.update({"a": 1})
    agent = Follower(Problem(TopK(2, 1), units=[[0, 1], [1, 2]], context_shape=2))
    agent.update({1: 1}, played=[1], context=[0, 0])
    assert agent.told[:3] == ([1], [1], [0, 1, 0])


def test_an_agent_of_your_own_can_read_the_availability_itself_and_is_held_to_it():
    class FirstOffered(Follower):
        needs_context, is_careless = False, False

        def reads_selectable(self):
            return True

        def choose(self):
            assert not self.masked_oracle.restricted
            is_limited = self.selectable.is_applied and not self.is_careless
            return np.array([self.selectable.mask.argmax() if is_limited else 0])

    agent = FirstOffered(Problem.from_labels("abc"))
    assert [agent.select(exclude="a"), agent.select(["c"]), agent.select()] == [["b"], ["c"], ["a"]]
    agent.is_careless = True
    with pytest.raises(ValueError, match="took 'a', which is unavailable"):
        agent.select(exclude="a")


def test_an_agent_that_overrides_act_and_observe_is_asked_through_them():
    class First(agents.Agent):
        def act(self, available=(1, 1, 1)):
            return np.eye(3, dtype=int)[np.argmax(available)]

        def observe(self, observation):
            self.told = observation["outcomes"].tolist()

    agent = First(Problem.from_labels("abc"))
    assert (agent.select(), agent.select(exclude=["a"])) == (["a"], ["b"])
    agent.update({"b": 1})
    assert agent.told == [0, 1, 0]


def test_a_slate_comes_in_order_and_an_item_is_excluded_from_every_position():
    agent = Follower(Problem(Slates(["a", "b", "c"], 2), context_shape=6))
    scores = [1, 2, 9, 3, 1, 8]
    assert agent.select(context=scores) == [("c", 1), ("a", 2)]
    assert agent.select(exclude=["c"], context=scores) == [("b", 1), ("a", 2)]
    assert agent.select(exclude=[("c", 1)], context=scores) == [("b", 1), ("c", 2)]
