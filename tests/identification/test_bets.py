"""The capitals are fair, and the evidence is their least product, against SciPy."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import agents
from combgym import Problem
from combgym.families import Bernoulli, Bounded, Gaussian
from combgym.identification import Betting, GaussianMixture, Rule, StoppingRule, ask
from combgym.identification.bets import ExponentialMixture, PoissonMixture, bets_for, gaussian
from combgym.identification.capital import with_idle_share
from combgym.identification.criteria import rank_weights
from combgym.structures import Explicit, Matching, Path, TopK
from combgym.totals import Totals

SIGMA = np.array([0.5, 1.0, 2.0])


def evidence_of(problem, counts, means, epsilon=0.0, variances=0.0):
    counts, means = np.array(counts, float), np.array(means, float)
    totals = Totals.from_means(counts, means, variances)
    question = ask(problem, Explicit([[0], range(1, problem.n_arms)]), epsilon)
    return bets_for(problem.family).evidence(question, totals, 10.0)


def integrated(term, count, distance):
    """ln ∫ exp(θ N d - N θ² / 2) dN(θ; s, 1 / ρ), for a distance d in units of σ."""
    shift, precision = gaussian.SHIFTS[term], (2 / gaussian.SHIFTS[term]) ** 2

    def log_height(theta):
        prior = (math.log(precision / 2 / math.pi) - precision * (theta - shift) ** 2) / 2
        return count * (theta * distance - theta**2 / 2) + prior

    peak = optimize.minimize_scalar(lambda theta: -log_height(theta), (0, shift))
    ends = peak.x + np.array([-10, 10]) / math.sqrt(count + precision)
    area = integrate.quad(lambda theta: math.exp(log_height(theta) + peak.fun), *ends)[0]
    return math.log(area) - peak.fun


@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_the_closed_form_is_the_least_product_of_the_integrals(epsilon):
    counts, means, gains = np.array([40, 15, 90]), np.array([1.9, 0.4, 0.2]), np.array([-1.0, 1, 2])
    evidence = evidence_of(Problem(TopK(3, 1), family=Gaussian(SIGMA)), counts, means, epsilon)

    def least(term):
        def total(free):  # the leader's null is the one at which the rival wins by ε
            nulls = np.array([gains[1:] @ free - epsilon, *free])
            distances = np.sign(gains) * (nulls - means) / SIGMA
            return sum(map(integrated, [term] * 3, counts, distances))

        return optimize.minimize(total, means[1:], method="BFGS", options={"gtol": 1e-4}).fun

    found = evidence.log_evidence(np.arange(3), gains)
    log_weights = np.log(gaussian.WEIGHTS / gaussian.WEIGHTS.sum())
    terms = [least(term) for term in range(7)]
    assert (evidence.terms - log_weights)[:7] == pytest.approx(terms, abs=1e-5)
    assert found == pytest.approx(special.logsumexp(evidence.terms))


def capital(rule, count, mean, variance, null, side):
    return math.exp(rule.log_capital(0, float(count), float(mean), float(variance), null, side))


@pytest.mark.parametrize("side", [-1.0, 1.0])
@pytest.mark.parametrize("count", [1, 4])
class TestTheExpectedCapitalIsAtMostOne:
    """It is exactly 1 where no bound is involved, so a factor lost either way shows."""

    def test_gaussian(self, count, side):
        rule, law = GaussianMixture(2.0), stats.norm(1, 2 / math.sqrt(count))
        assert 0.9 < law.expect(lambda m: capital(rule, count, m, 0, 1.0, side), lb=-25, ub=27) <= 1

    def test_poisson(self, count, side):
        sums = np.arange(60)
        capitals = [capital(PoissonMixture(), count, s / count, 0, 0.05, side) for s in sums]
        assert stats.poisson(0.05 * count).pmf(sums) @ capitals == pytest.approx(1)

    def test_exponential(self, count, side):
        rule, law = ExponentialMixture(), stats.gamma(count, scale=3 / count)
        means = np.geomspace(1e-9, 1e5, 1500)
        logs = [rule.log_capital(0, count, mean, 0.0, 3.0, side) for mean in means]
        total = integrate.simpson(np.exp(logs + law.logpdf(means)) * means, x=np.log(means))
        assert total == pytest.approx(1, abs=1e-4)

    @pytest.mark.parametrize(
        ("values", "chances", "least"),
        [([-1, 3], [0.8, 0.2], 1 - 1e-12), ([-1, 0.5, 3], [0.2, 0.7, 0.1], 0.5)],
    )
    def test_bounded(self, count, side, values, chances, least):
        rule, total, mean = Betting(-1, 3), 0.0, float(np.dot(values, chances))
        for picks in map(list, itertools.product(range(len(values)), repeat=count)):
            sample, chance = np.array(values)[picks], np.prod(np.array(chances)[picks])
            total += chance * capital(rule, count, sample.mean(), sample.var(), mean, side)
        assert least < total <= 1 + 1e-12


def test_the_betting_capital_never_exceeds_that_of_the_real_outcomes():
    rule, rng = Betting(0, 10), np.random.default_rng(0)
    for _ in range(50):
        sample, null = 10 * rng.beta(*rng.uniform(0.3, 9, 2), 30), rng.uniform(0.5, 9.5)
        growth = np.log1p(np.outer(rule.fractions, sample / null - 1)).sum(axis=1)
        exact = special.logsumexp(growth + rule.log_weights)
        assert rule.log_capital(0, 30.0, sample.mean(), sample.var(), null, 1.0) <= exact + 1e-9


@pytest.mark.parametrize("epsilon", [0, 0.05])
@pytest.mark.parametrize(
    ("family", "counts", "means", "variances"),
    [
        ("bernoulli", [300, 200], [0.6, 0.4], [0.24, 0.24]),
        ("bernoulli", [12, 9], [1, 0], [0, 0]),
        ("bernoulli", [5000, 3000], [0.01, 0], [0.0099, 0]),
        ("bernoulli", [3, 2], [2 / 3, 0.5], [2 / 9, 0.25]),
        (Bounded(0, 1000), [300, 4000], [9, 4], [1, 0.5]),
        (Bounded(0, 1), [10**6, 10**6], [0.5, 0.4995], [0.01, 0.01]),
        ("poisson", [100, 150], [3, 2], [3, 2]),
        ("poisson", [20, 15], [1.5, 0], [1, 0]),
        ("exponential", [200, 150], [2, 1.2], [4, 1]),
        ("exponential", [6, 4], [50, 1], [900, 1]),
    ],
)
def test_tables_fall_just_short_of_the_least_product(family, counts, means, variances, epsilon):
    problem = Problem(TopK(2, 1), family=family)
    evidence, rule = (
        evidence_of(problem, counts, means, epsilon, variances),
        bets_for(problem.family),
    )

    def total(null):
        leader = rule.log_capital(0, counts[0], means[0], variances[0], null, 1.0)
        rival = rule.log_capital(1, counts[1], means[1], variances[1], null + epsilon, -1.0)
        return with_idle_share(leader) + with_idle_share(rival)

    grid = np.linspace(1e-9, min(2 * means[0], problem.family.high - epsilon), 41)
    start = min(range(1, 40), key=lambda place: total(grid[place]))
    near = grid[start - 1], grid[start + 1]
    least = optimize.minimize_scalar(total, bounds=near, options={"xatol": 1e-9}).fun
    found = evidence.log_evidence(np.arange(2), np.array([-1.0, 1.0]))
    if least < 30:  # past twice what the rule asks for, the tables end
        assert least - 0.3 - 0.02 * abs(least) < found
    assert min(least - 1, 25) < found <= least + 1e-6
    assert evidence.upper_bound(np.arange(2), np.array([-1.0, 1.0]), math.inf) >= found


LATTICE = list(nx.grid_2d_graph(3, 3).edges)


@pytest.mark.parametrize("family", [Gaussian(0.5), "bernoulli", "exponential"], ids=str)
@pytest.mark.parametrize(
    ("structure", "units", "epsilon"),
    [
        (Path(LATTICE, (0, 0), (2, 2)), None, 0),
        (Path(LATTICE, (0, 0), (2, 2), directed=False), None, 0.05),
        (Matching(itertools.product("abc", "wxyz")), None, 0),
        (TopK(6, 3), None, 0.1),
        (Explicit([[0, 1], [1, 2], [3], [0, 3]]), [[0, 1], [1, 2], [3], [1, 4, 5]], 0),
    ],
    ids=["lattice", "cycles", "matching", "top-3", "shared-arms"],
)
def test_the_certificate_agrees_with_brute_force(structure, units, epsilon, family):
    problem, rng = (
        Problem(structure, family=family, sense="min", units=units),
        np.random.default_rng(1),
    )
    holds = np.zeros((structure.n, problem.n_arms))
    holds[problem.units.owners, problem.units.arms] = 1
    answers = np.array([holds[list(units)].sum(axis=0) for units in structure.sets()])
    rule, verdicts = StoppingRule(problem, answers="best-action", epsilon=epsilon), []
    means = rng.uniform(0.02, 0.9, problem.n_arms)
    for scale in (30, 1000, 10**6):
        counts = np.ceil(scale * rng.uniform(0.2, 1, problem.n_arms))
        totals = Totals.from_sums(problem, counts, counts * means)
        standing = rule.standing(counts, counts * means)
        bets = bets_for(problem.family, by_swaps=False)
        evidence = bets.evidence(rule.question, totals, standing.threshold)
        gains = answers[(answers @ means).argmin()] - answers
        least = min(evidence.measure(np.flatnonzero(c), c[c != 0]) for c in gains if c.any())
        assert standing.threshold == pytest.approx(math.log((len(answers) - 1) / 0.1))
        assert standing.evidence == pytest.approx(least, rel=1e-6)
        agent = agents.Uniform(problem, answers="best-action", epsilon=epsilon)
        agent.observe_totals(counts, counts * means)
        assert agent.done == standing.done == (least > standing.threshold)
        verdicts.append(standing.done)
    assert verdicts[::2] == [False, True]


def test_ranked_shares_by_hand():
    problem, counts = Problem(TopK(5, 1), family=Gaussian(1.0)), np.array([400.0, 300, 90, 80, 70])
    weights, verdicts = rank_weights(4), set()
    assert weights.sum() == pytest.approx(1)
    for lead in np.linspace(0.3, 1, 15):
        means = np.array([lead, 0.1, 0, 0, 0])
        evidence = evidence_of(problem, counts, means)
        logs = [evidence.log_evidence(np.array([0, a]), np.array([-1.0, 1])) for a in range(1, 5)]
        margins = np.sort(np.exp(logs)).cumsum() * 0.1 * weights / np.arange(1, 5)
        standing = StoppingRule(problem).standing(counts, counts * means)
        assert standing.evidence == pytest.approx(
            max(standing.threshold + np.log(margins.min()), 0)
        )
        verdicts.add((standing.done, bool(margins.min() > 1), bool(margins[0] > 1)))
    assert verdicts == {(False, False, False), (False, False, True), (True, True, True)}


def test_ranked_shares_are_not_used_with_an_epsilon():
    standing = StoppingRule(Problem(TopK(30, 1)), epsilon=0.01).standing([1] * 30, [0] * 30)
    assert standing.threshold == pytest.approx(math.log(29 / 0.1))


def test_outcomes_that_vary_little_stop_sooner_if_their_squares_are_given():
    rule, counts, means = StoppingRule(Problem(TopK(2, 1), family=Bounded(0, 100))), 200, [60, 55]
    totals = [counts] * 2, counts * np.array(means)
    assert not rule.standing(*totals).done
    assert rule.standing(*totals, squares=counts * (np.square(means) + 4)).done
    with pytest.raises(ValueError, match=r"squares\[0\] is 4, less than"):
        rule.standing(*totals, squares=4)


def test_an_agent_tracks_the_variance_however_the_outcomes_come():
    problem, values = Problem(TopK(1, 1), family=Bounded(0, 9)), np.array([1.0, 4, 2, 8, 5])
    agent = agents.Uniform(problem)
    for value in values[:3]:
        agent.observe(problem.observation({0: value}))
    agent.observe_totals(2, values[3:].sum(), squares=values[3:] @ values[3:])
    assert agent.statistics.variances[0] == pytest.approx(values.var())


def test_each_top_k_gives_every_arm_its_own_epsilon():
    problem, means = Problem(TopK(4, 1), family=Gaussian(1.0)), np.array([1, 1, 0.93, 0.93])
    for answers, is_right in (("each-top-2", True), ("top-2", False)):
        assert ask(problem, answers, 0.1).accepts([0, 0, 1, 1], means) == is_right
    assert not ask(problem, "each-top-2", 0.05).accepts([1, 0, 1, 0], means)


def test_a_users_function_and_a_users_rule():
    class OneBet(Rule):
        def log_capital(self, arm, count, mean, variance, null, side):
            return count * (0.5 * side * (mean - null) - 0.5**2 / 2)

    problem, totals = Problem(TopK(2, 1), family=Gaussian(1)), ([64, 64], [64, 0])
    standing = StoppingRule(problem, threshold=lambda t, delta: t * delta).standing(*totals, 150)
    assert (standing.evidence, standing.threshold, standing.done) == (16, 15, True)
    standing = StoppingRule(problem, threshold=OneBet()).standing(*totals)
    assert 15.8 < standing.evidence < 16  # 64 (½ - 2 · ⅛), less the idle shares
    with pytest.raises(ValueError, match=r"threshold\(1, delta\) is nan"):
        StoppingRule(problem, threshold=lambda t, delta: math.nan)


def test_bets_are_refused_where_they_would_not_be_fair():
    problem = Problem.from_labels("ab", family="gaussian", sigma=1)
    for threshold, remedy in [(Betting(0, 1), "Bounded"), (Rule(), "log_capital"), (abs, "delta")]:
        with pytest.raises(ValueError, match=remedy):
            agents.StoppingRule(problem, threshold=threshold)


def test_an_unknown_variance_is_the_worst():
    unbounded = Totals.from_sums(Problem(TopK(2, 1), family=Gaussian()), [3, 0], [1, 0])
    assert unbounded.deviations.tolist() == [math.inf, 0]
    coins = Totals.from_sums(Problem(TopK(2, 1), family=Bernoulli()), 10, [9, 1], [8.1, 0.1])
    np.testing.assert_allclose(coins.deviations, 0.9)


@pytest.mark.parametrize("rule", [Betting(-1, 2), GaussianMixture(0.5, 0.9)])
def test_an_agent_is_saved_with_its_built_in_rule(rule, tmp_path):
    agent = agents.SoftChallenger(Problem.from_labels("ab"), threshold=rule)
    agent.observe_totals(50, [40, 10])
    agent.save(tmp_path / "a")
    assert agents.load(tmp_path / "a").standing().evidence == agent.standing().evidence > 0
