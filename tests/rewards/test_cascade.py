import itertools

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import combgym
from agents import CTSGreedy, Random
from combgym.oracles import make_oracle
from combgym.rewards import Cascade
from combgym.structures import Matching, TopK

MEANS = {"a": 0.1, "b": 0.5, "c": 0.3, "d": 0.0}


def test_the_user_reads_down_to_the_first_click():
    env = gymnasium.make("Cascade-v0", means=MEANS, k=3).unwrapped
    action = env.problem.action([("c", 1), ("a", 2), ("b", 3)])
    env.reset(seed=0)
    endings = {(0, 0, 1, 0): 0, (1, 0, 1, 0): 0, (1, 1, 1, 0): 0}
    clicks = 0
    for _ in range(4000):
        observation, reward, *_ = env.step(action)
        endings[tuple(observation["observed"])] += 1
        assert reward == observation["outcomes"].sum() <= 1
        clicks += reward
    assert env.instance.value(action) == pytest.approx(1 - 0.7 * 0.9 * 0.5)
    # Four standard errors of a share of 4,000 are at most 0.032.
    assert clicks / 4000 == pytest.approx(0.685, abs=0.032)
    assert np.divide(list(endings.values()), 4000) == pytest.approx([0.3, 0.07, 0.63], abs=0.032)


@given(st.lists(st.sampled_from([0, 0.1, 0.2, 0.5, 0.9]), min_size=3, max_size=5), st.data())
def test_the_oracle_matches_brute_force_and_ranks_best_first(means, data):
    n, k = len(means), data.draw(st.integers(1, 3))
    problem = Cascade.problem(range(n), k)
    oracle = make_oracle(problem, "greedy")
    listed = [means[item] for item, _ in problem.names(oracle(means))]
    assert listed == sorted(means, reverse=True)[:k]

    barred = data.draw(st.sets(st.sampled_from(problem.unit_labels), max_size=n - 1))
    lists = [
        items
        for items in itertools.permutations(range(n), k)
        if not barred & set(zip(items, itertools.count(1)))
    ]
    with oracle.masked.only(1 - problem.action(barred)):
        items = tuple(item for item, _ in problem.names(oracle(means)))
    missed = 1 - np.array(means)
    assert items in lists
    assert missed[list(items)].prod() == pytest.approx(min(missed[list(i)].prod() for i in lists))


def test_an_item_that_is_out_of_stock_leaves_the_rest_in_order():
    problem = Cascade.problem(MEANS, 3)
    oracle = make_oracle(problem)
    with oracle.masked.only([item != "b" for item, _ in problem.unit_labels]):
        assert problem.names(oracle(list(MEANS.values()))) == [("c", 1), ("a", 2), ("d", 3)]


def test_thompson_sampling_learns_the_list():
    env = gymnasium.make("Cascade-v0", means=pd.Series(MEANS))
    results = combgym.simulate(env, {"cts": CTSGreedy, "random": Random}, rounds=1000, seeds=3)
    regret = results.final.groupby("agent").regret
    assert regret.max()["cts"] < 0.15 * regret.min()["random"]
    for run in results.runs:
        assert results.problem.names(run.recommendation) == [("b", 1), ("c", 2)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make("Cascade-v0", k=17), "k is 17"),
        (lambda: gymnasium.make("Cascade-v0", means=[0.5, 2]), r"means\[1\] is 2"),
        (lambda: Cascade.problem(range(2000), 501), "more than 1,000,000 units"),
        (lambda: combgym.Problem(TopK(3, 2), Cascade()), r"Cascade.problem\(items, k\)"),
        (lambda: combgym.Problem(Matching([(0, 1), (2, 3)]), Cascade()), "each position"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
