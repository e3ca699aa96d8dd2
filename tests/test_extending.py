"""The plain Python parts of docs/extending.md, with built-in parts that the page does not try."""

import itertools
import re
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import combgym
from agents import BGCTS, CTS, CUCB, ESCB, KLCUCB, CTSGreedy, Random
from combgym.structures import TopK


@pytest.fixture(scope="module")
def page():
    text = (Path(__file__).parents[1] / "docs" / "extending.md").read_text(encoding="utf-8")
    names = {"__name__": "manual"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    return SimpleNamespace(**names)


def regrets(env, agents):
    results = combgym.simulate(env, agents | {"random": Random}, rounds=600, seeds=2)
    assert not results.final.compiled.any()
    regret = results.final.groupby("agent").regret.mean()
    return regret.drop("random") / regret["random"]


def test_a_structure_gets_everything_from_best(page):
    shift = page.Shift(6, 3)
    allowed = [[0, 1, 2], [1, 2, 3], [2, 3, 4], [3, 4, 5]]
    assert sorted(shift.enumerate().tolist()) == allowed
    assert set(np.concatenate(shift.cover())) == set(range(6))
    page.env.reset(seed=0)
    for action in itertools.product([0, 1], repeat=6):
        observation, *_, info = page.env.step(action)
        assert info["repaired"] == (np.flatnonzero(action).tolist() not in allowed)
        assert np.flatnonzero(observation["played"]).tolist() in allowed


def test_agents_learn_on_that_structure(page):
    agents = {a.__name__: a for a in (CTS, CUCB, KLCUCB, ESCB, BGCTS)}
    assert regrets(page.env, agents).max() < 0.5


@pytest.mark.parametrize("reward", ["AllWork", "UntilFailure"])
def test_a_reward_pays_its_value_and_is_learnt(page, reward):
    problem = combgym.Problem(TopK(6, 2), getattr(page, reward)())
    env = combgym.make_env(combgym.Instance(problem, page.means))
    env.reset(seed=0)
    steps = [env.step(problem.action([3, 4])) for _ in range(2000)]
    # Four standard errors of a share of 2,000 are at most 0.045.
    assert np.mean([step[1] for step in steps]) == pytest.approx(0.7 * 0.8, abs=0.045)
    seen = np.mean([step[0]["observed"][4] for step in steps])
    assert seen == pytest.approx(1 if reward == "AllWork" else 0.7, abs=0.045)
    agents = {"greedy": CTSGreedy, "exact": partial(CTS, oracle="exact"), "ucb": KLCUCB}
    assert regrets(env, agents).max() < 0.3


def test_the_rule_of_thumb_is_drawn_to_the_first_hour(page):
    agent = partial(CTS, oracle=page.around_the_peak)
    plays = combgym.simulate(page.env, {"peak": agent}, rounds=500, seeds=10).plays["peak"]
    assert plays[:, 0].mean() > 100
    assert plays[:, 4].mean() < 100  # the best shift ends there
