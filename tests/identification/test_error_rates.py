"""The error rate where it is hardest: the wrong answer is worse than ε by only 1e-6."""

import functools
import math

import networkx as nx
import numpy as np
import pytest

import agents
import combgym
from combgym import Instance, Problem, make_env
from combgym.families import Bounded, Gaussian
from combgym.identification import ask
from combgym.structures import Explicit, Path, TopK

DELTA, HAIR = 0.25, 1e-6
FIVES = Explicit([range(5), range(5, 10)])


def most_errors(runs):
    """δ, and three standard errors."""
    return DELTA * runs + 3 * math.sqrt(DELTA * (1 - DELTA) * runs)


def round_robin(t, surprise):
    return t % len(surprise)


def cheat(t, surprise):
    """Plays the arm whose average least flatters the wrong answer, and so pauses the others."""
    return t if t < len(surprise) else surprise.argmin()


def errors(sampler, means, is_best, runs, rounds, family="gaussian", **options):
    """How many runs stop on a wrong answer. The agent only keeps the score."""
    problem = Problem(TopK(len(means), 1), family=Gaussian(1) if family == "gaussian" else family)
    rng, wrong = np.random.default_rng(0), 0
    means, eye = np.array(means), np.eye(len(means), dtype=np.int8)
    for _ in range(runs):
        agent = agents.SoftChallenger(problem, delta=DELTA, **options)
        counts, sums, shape = agent.statistics.counts, agent.statistics.sums, (rounds, len(means))
        draws = rng.normal(means, 1, shape) if family == "gaussian" else rng.random(shape) < means
        for t in range(rounds):
            surprise = (sums - counts * means) / np.sqrt(counts + 1e-9)
            played = eye[sampler(t, np.where(is_best, -surprise, surprise))]
            agent.observe({"played": played, "observed": played, "outcomes": draws[t]})
            if agent.done:
                wrong += not agent.rule.question.accepts(agent.recommend(), means)
                break
    return wrong


@pytest.mark.parametrize("sampler", [round_robin, cheat])
@pytest.mark.parametrize(
    ("family", "n", "epsilon"),
    [("gaussian", 2, 0), ("gaussian", 6, 0), ("gaussian", 6, 0.5), ("bernoulli", 4, 0)],
)
def test_one_best_arm_under_any_sampler(sampler, family, n, epsilon):
    means, is_best = 0.4 + (epsilon + HAIR) * np.eye(n)[0], np.eye(n)[0]
    assert errors(sampler, means, is_best, 120, 400, family, epsilon=epsilon) <= most_errors(120)


@pytest.mark.parametrize("epsilon", [0, 0.3])
@pytest.mark.parametrize("kind", [agents.SoftChallenger, agents.Uniform, agents.CombGame])
def test_one_best_arm_under_our_samplers(kind, epsilon):
    env = make_env(Instance(Problem(TopK(4, 2), family=Gaussian()), [epsilon + HAIR, 0, 0, 0]))
    agent = functools.partial(kind, delta=DELTA, epsilon=epsilon)
    final = combgym.identify(env, {"agent": agent}, seeds=200, max_rounds=3000).final
    assert (final.stopped & ~final.correct).sum() <= most_errors(200)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(TopK(2, 1), family="poisson"),
        Problem(TopK(2, 1), family="exponential"),
        Problem(TopK(2, 1), family=Bounded(0, 5)),
        Problem(
            Path(nx.cycle_graph(4).edges, 0, 2, directed=False), family=Bounded(0, 5), sense="min"
        ),
    ],
    ids=["poisson", "exponential", "skewed", "routes"],
)
def test_other_outcomes_under_the_cheat(problem, request):
    n, rng, wrong = problem.n_arms, np.random.default_rng(0), 0
    is_best = problem.structure.solve(-np.arange(n, dtype=float))
    lead = problem.sign * np.where(np.isin(np.arange(n), is_best), 1, -1)
    means = 1 + HAIR * lead
    draw = {"poisson": rng.poisson, "exponential": rng.exponential}.get(
        request.node.callspec.id, lambda mean, size: 5 * rng.beta(mean / 2, (5 - mean) / 2, size)
    )
    for _ in range(40):
        agent = agents.SoftChallenger(problem, answers="best-action", delta=DELTA)
        counts, sums = agent.statistics.counts, agent.statistics.sums
        for t in range(100):
            arm = cheat(t, -lead * (sums - counts * means) / np.sqrt(counts + 1e-9))
            new, only = draw(means[arm], 4), np.eye(n)[arm]
            agent.observe_totals(4 * only, new.sum() * only, variances=new.var() * only)
            if agent.done:
                wrong += not agent.rule.question.accepts(agent.recommend(), means)
                break
    assert wrong <= most_errors(40)


@pytest.mark.parametrize("sampler", [round_robin, cheat])
@pytest.mark.slow
def test_two_disjoint_answers_where_the_heuristic_fails(sampler):
    is_best = np.arange(10) < 5
    count = functools.partial(errors, sampler, HAIR * is_best, is_best, 100, 600, answers=FIVES)
    assert count(threshold="proven") <= most_errors(100)
    if sampler is cheat:
        assert count(threshold="heuristic") > most_errors(100)


def top_50_errors(gap, pauses, answers="top-50"):
    """Wrong stops in 20 runs at ε = 1. With `pauses`, an arm that flatters the wrong side lags."""
    means, rng, wrong = np.repeat([gap, 0], 50), np.random.default_rng(0), 0
    problem = Problem(TopK(100, 100), family=Gaussian(1))
    question = ask(problem, "top-50", 1.0)
    for _ in range(20):
        agent = agents.SoftChallenger(problem, answers=answers, epsilon=1, delta=DELTA)
        counts, sums, target = agent.statistics.counts, agent.statistics.sums, 1
        while not agent.done:
            flatters = np.where(means > 0, -1, 1) * (sums - counts * means) > 0
            new = np.where(pauses & flatters & (counts > target / 4), 0, target - counts)
            agent.observe_totals(new, rng.normal(new * means, np.sqrt(new)))
            target = math.ceil(1.5 * target)
        wrong += not question.accepts(agent.recommend(), means)
    return wrong


@pytest.mark.parametrize(("gap", "pauses"), [(0.95, False), (0.95, True), (0.1, True)])
def test_the_top_50_of_100_with_many_gaps_under_epsilon(gap, pauses):
    assert top_50_errors(gap, pauses) <= most_errors(20)


def test_judging_the_top_50_by_single_swaps_would_fail():
    assert top_50_errors(0.1, True, answers="each-top-50") > most_errors(20)
