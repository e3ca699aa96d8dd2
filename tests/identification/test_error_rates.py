"""The error rate where it is hardest: the wrong answer is worse than ε by only a hair.

A rule seldom spends all of δ, so most instances would pass with any δ. These are ones on which it
spends much: the test of each fails if the agent is given δ = 0.999.
"""

import functools
import math

import numpy as np
import pytest
from scipy import optimize

import agents
import combgym
from combgym import Instance, Problem, make_env
from combgym.families import Bounded, Gaussian
from combgym.identification import StoppingRule, ask
from combgym.structures import Explicit, Path, TopK

DELTA, HAIR = 0.25, 1e-6
SMALL_DELTA = 0.05  # where the rule errs in less than a third of the runs, whatever δ is
FIVES = Explicit([range(5), range(5, 10)])
LOOKS = np.unique(np.geomspace(1, 1e7, 60).round())  # counts at which a user asks whether to stop


def most_errors(runs, delta=DELTA):
    """δ, and three standard errors."""
    return delta * runs + 3 * math.sqrt(delta * (1 - delta) * runs)


def evenly(behind, flattery):
    return behind


def cheat(behind, flattery):
    """Pauses the arms whose averages flatter the wrong answer, and samples one that does not."""
    return behind * ((flattery <= 0) | (flattery == flattery.min()))


def totals_of(family, rng, counts, means):
    """The sums of new outcomes, and their variances if those matter."""
    if family == "gaussian":
        return rng.normal(counts * means, np.sqrt(counts)), None
    if family == "poisson":
        return rng.poisson(counts * means), None
    if family == "exponential":
        return rng.gamma(counts, means), None
    high = 1 if family == "bernoulli" else 4  # a skewed outcome is 0 or 4, within bounds 0 and 5
    share = rng.binomial(counts.astype(int), means / high) / np.maximum(counts, 1)
    return high * share * counts, high**2 * share * (1 - share)


def errors(sampler, family, structure, is_best, runs, sense="max", **options):
    """How many runs ever stop on a wrong answer. The agent only keeps the score."""
    stated = {"gaussian": Gaussian(1), "skewed": Bounded(0, 5)}.get(family, family)
    problem = Problem(structure, family=stated, sense=sense)
    lead, rng, wrong = problem.sign * np.where(is_best, 1, -1), np.random.default_rng(0), 0
    means = 0.4 + lead * (options.get("epsilon", 0) / 2 + HAIR)
    for _ in range(runs):
        agent = agents.SoftChallenger(problem, **options)
        counts, sums = agent.statistics.counts, agent.statistics.sums
        for look in LOOKS:
            flattery = -lead * (sums - counts * means) / np.sqrt(counts + 1e-9)
            new = sampler(np.minimum(look - counts, counts // 2 + 1), flattery)
            total, variances = totals_of(family, rng, new, means)
            agent.observe_totals(new, total, variances=variances)
            if agent.done and not agent.rule.question.accepts(agent.recommend(), means):
                wrong += 1
                break
    return wrong


@pytest.mark.compiles
@pytest.mark.parametrize("sampler", [evenly, cheat])
@pytest.mark.parametrize(
    ("family", "epsilon"), [("gaussian", 0), ("gaussian", 0.001), ("bernoulli", 0)]
)
def test_one_best_arm_under_any_sampler(sampler, family, epsilon):
    wrong = errors(sampler, family, TopK(2, 1), [1, 0], 100, delta=DELTA, epsilon=epsilon)
    assert wrong <= most_errors(100)


@pytest.mark.parametrize(
    ("n", "epsilon", "share"), [(2, 0, 1), (6, 0, 0.55), (2, 0.01, 1), (6, 0.01, 1 / 5)]
)
def test_the_rule_spends_much_of_delta_and_no_more(n, epsilon, share):
    """The second arm is wrong by a hair, and the rest by far.

    Its `share` of δ is that of the runner-up in docs/stopping-rule.md or, with ε, an equal one.
    At each look the rule stops once that arm's lead passes a bar, so random walks give its error.
    """
    rule = StoppingRule(Problem(TopK(n, 1), family=Gaussian(1)), delta=DELTA, epsilon=epsilon)

    def margin(lead, count):
        standing = rule.standing(np.full(n, count), count * np.array([0, lead] + [-99] * (n - 2)))
        return standing.evidence - standing.threshold

    def bar(count):
        if margin(HAIR, count) > 0:
            return 0
        return optimize.brentq(margin, HAIR, 20 / math.sqrt(count), (count,), rtol=1e-3)

    steps = np.diff(LOOKS, prepend=0)
    noise = np.random.default_rng(0).normal(0, np.sqrt(2 * steps), (40_000, len(steps)))
    leads = noise.cumsum(axis=1) / LOOKS - epsilon
    rate = (leads > [bar(count) for count in LOOKS]).any(axis=1).mean()
    assert share * DELTA / 5 < rate <= share * DELTA


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("kind", "means", "epsilon"),
    [
        (agents.SoftChallenger, [HAIR, 0, -1], 0),
        (agents.Uniform, [HAIR, 0, -1], 0),
        (agents.CombGame, [HAIR, 0, -1], 0),
        (agents.SoftChallenger, [0.05 + HAIR, 0], 0.05),
    ],
)
def test_one_best_arm_under_our_samplers(kind, means, epsilon):
    problem = Problem(TopK(len(means), len(means) - 1), family=Gaussian(1))
    agent = functools.partial(kind, delta=SMALL_DELTA, epsilon=epsilon)
    final = combgym.identify(make_env(Instance(problem, means)), {"a": agent}, 150, 1000).final
    assert (final.stopped & ~final.correct).sum() <= most_errors(150, SMALL_DELTA)


@pytest.mark.parametrize("family", ["poisson", "exponential", "skewed"])
def test_other_outcomes_under_the_cheat(family):
    wrong = errors(cheat, family, TopK(2, 1), [1, 0], 40, delta=SMALL_DELTA)
    assert wrong <= most_errors(40, SMALL_DELTA)


def test_two_routes():
    routes = Path([(0, 1), (1, 2), (0, 3), (3, 2)], 0, 2, directed=False)
    options = {"answers": "best-action", "delta": 0.01}
    count = functools.partial(
        errors, structure=routes, is_best=[1, 1, 0, 0], sense="min", **options
    )
    assert sum(count(each, "skewed", runs=25) for each in (evenly, cheat)) <= most_errors(50, 0.01)


def test_two_disjoint_answers_where_the_heuristic_fails():
    def count(sampler, threshold):
        options = {"answers": FIVES, "delta": SMALL_DELTA, "threshold": threshold}
        return errors(sampler, "gaussian", TopK(10, 1), np.arange(10) < 5, 40, **options)

    most = most_errors(40, SMALL_DELTA)
    assert max(count(evenly, "proven"), count(cheat, "proven")) <= most < count(cheat, "heuristic")


def top_50_errors(gap, pauses, answers="top-50"):
    """Wrong stops in 20 runs at ε = 1. With `pauses`, an arm that flatters the wrong side lags.

    δ is shared among 10²⁹ answers and hardly matters. What is tested is that all are counted.
    """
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


@pytest.mark.compiles
@pytest.mark.parametrize(("gap", "pauses"), [(0.95, False), (0.95, True), (0.1, True)])
def test_the_top_50_of_100_with_many_gaps_under_epsilon(gap, pauses):
    assert top_50_errors(gap, pauses) <= most_errors(20)


@pytest.mark.compiles
def test_judging_the_top_50_by_single_swaps_would_fail():
    assert top_50_errors(0.1, True, answers="each-top-50") > most_errors(20)
