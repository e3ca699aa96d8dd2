"""The lazy sampler's actions are distributed as Thompson sampling's."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from scipy import stats

import combgym
from agents import CTS
from agents.regret.sampling.lazy import LazySampler
from combgym import Problem
from combgym.structures import Partition, TopK

N, DRAWS = 60, 30_000
STRUCTURES = {"top-k": lambda: TopK(N, 3), "partition": lambda: Partition(np.arange(N) % 2)}


def numpy_picks(structure, posterior, sense, counts, sums, available):
    """How often each arm is picked under plain draws."""
    rng, size = np.random.default_rng(1), (4 * DRAWS, N)
    if posterior == "beta":
        draws = rng.beta(1 + sums, 1 + counts - sums, size)
    else:
        draws = rng.normal(sums / counts, counts**-0.5, size)
    scores = np.where(available, draws if sense == "max" else -draws, -np.inf)
    if isinstance(structure, TopK):
        picks = np.argpartition(scores, -3)[:, -3:]
    else:
        picks = [2 * scores[:, group::2].argmax(axis=1) + group for group in (0, 1)]
    return np.bincount(np.ravel(picks), minlength=N)


@pytest.mark.compiles
@pytest.mark.parametrize("sense", ["max", "min"])
@pytest.mark.parametrize("posterior", ["beta", "gaussian"])
@pytest.mark.parametrize("name", STRUCTURES)
def test_frequencies_after_late_feedback_and_between_masked_rounds(name, posterior, sense):
    rng, structure = np.random.default_rng(0), STRUCTURES[name]()
    agent = CTS(Problem(structure, sense=sense), seed=0, posterior=posterior, sampler="lazy")
    means, rates = rng.uniform(0.2, 0.8, N), rng.uniform(0.01, 0.4, N) ** 2
    counts, sums = np.zeros(N), np.zeros(N)
    for step in range(300):  # feedback on arms that it did not propose
        agent.act()
        seen = (rng.random(N) < rates) | (step == 0)
        outcomes = seen * (rng.random(N) < means)
        agent.observe({"played": seen, "observed": seen, "outcomes": outcomes})
        counts, sums = counts + seen, sums + outcomes
    mask, free, masked = np.arange(N) % 3 > 0, np.zeros(N), np.zeros(N)
    for step in range(DRAWS):
        free += agent.act()
        if step % 10 == 0:
            masked += agent.act(available=mask)
    assert not masked[~mask].any()
    for ours, available in ((free, True), (masked, mask)):
        table = np.array([ours, numpy_picks(structure, posterior, sense, counts, sums, available)])
        rare = table.sum(axis=0) < 200
        table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1)])
        assert stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue > 1e-3


@pytest.mark.compiles
@pytest.mark.parametrize("posterior", ["beta", "gaussian"])
def test_regret_matches_the_plain_sampler(posterior):
    env = gymnasium.make("TopK-v0", means=np.linspace(0.1, 0.9, 150), k=4)
    agents = {name: partial(CTS, posterior=posterior, sampler=name) for name in ("plain", "lazy")}
    final = combgym.simulate(env, agents, rounds=500, seeds=200).final
    assert stats.ttest_ind(*(runs.regret for _, runs in final.groupby("agent"))).pvalue > 1e-3


@pytest.mark.parametrize("posterior", ["beta", "gaussian"])
@pytest.mark.parametrize(("n", "k"), [(1, 1), (4, 4), (5, 4), (40, 1), (41, 3)])
def test_actions_stay_feasible_at_the_extremes(n, k, posterior):
    env = gymnasium.make("TopK-v0", means=np.arange(n) % 2, k=k, on_infeasible="raise")
    agent = CTS(env, seed=0, posterior=posterior, sampler="lazy")
    env.reset(seed=0)
    for _ in range(200):
        agent.observe(env.step(agent.act())[0])
    assert env.unwrapped.instance.value(agent.recommend()) == env.unwrapped.instance.best.value


@pytest.mark.parametrize(("n", "k", "lazy"), [(10_000, 10, True), (5, 2, False), (100, 50, False)])
def test_it_is_chosen_when_it_pays(n, k, lazy):
    assert isinstance(CTS(Problem(TopK(n, k))).sampler, LazySampler) == lazy
