"""The stopping and sampling rules, against brute force and in replays."""

import math
from bisect import bisect
from functools import partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from combgym.campaigns.names import read_route
from combgym.campaigns.plan import Plan
from combgym.campaigns.stopping import procedure_of
from combgym.campaigns.stopping.forecast import forecast
from combgym.totals import Totals

SETTINGS = {"route": None, "k": 1, "best": 1, "goal": "identify", "sense": "max", "low": 0}
SETTINGS |= {"high": 1, "sigma": None, "delta": 0.1, "epsilon": 0, "seed": 0, "tag": "t"}
GAUSSIAN = {"low": None, "high": None, "sigma": 0.3}
BOTH_RULES = pytest.mark.parametrize("name", ["betting", "joint"])


def plan_of(size, **settings):
    return Plan(**{"names": list(map(str, range(size)))} | SETTINGS | settings)


def route_plan(graph, source, target, **settings):
    names, route = read_route(graph, source, target, None)
    return plan_of(0, **{"names": names, "route": route, "sense": "min"} | settings)


def replay(plan, draw, rounds, sheets=400):
    size, arms, values = len(plan.names), np.zeros(0, int), np.zeros(0)
    for _ in range(sheets):
        rule = procedure_of(plan, Totals.of(arms, values, size))
        if (verdict := rule.verdict()).settled:
            break
        new = np.concatenate(rule.allocate(rounds, np.ones(size, bool), np.zeros(size, int)))
        arms, values = np.append(arms, new), np.append(values, draw(new))
    return verdict, np.bincount(arms, minlength=size)


@given(st.integers(0, 10**6), st.booleans(), st.integers(1, 3), st.sampled_from([0, 0.05]))
def test_evidence_is_a_tight_lower_bound_over_all_pairs(seed, gaussian, best, epsilon):
    rng = np.random.default_rng(seed)
    means = np.sort(rng.uniform(0.1, 0.9, 5))[::-1]
    sample = Totals.from_means(rng.integers(1, 300, 5), means, means * (1 - means) * rng.random(5))
    plan = plan_of(5, best=best, epsilon=epsilon, **(GAUSSIAN if gaussian else {}))
    rule, (leaders, others) = procedure_of(plan, sample), np.split(np.arange(5), [best])
    points = np.linspace(-1, 2, 3000) if gaussian else np.linspace(0, 1 - epsilon, 3000)
    above = rule.capital.log_capital(leaders, points)
    below = rule.capital.negated().log_capital(others, -points - epsilon)
    least = min((ours + theirs).min() for ours in above for theirs in below)
    assert least - 0.1 - 0.02 * abs(least) < rule.evidence(leaders, others)[0] <= least + 1e-9


@pytest.mark.parametrize("noise", [{}, GAUSSIAN], ids=["bounds", "sigma"])
@BOTH_RULES
def test_errors_stay_within_delta_in_the_worst_case(noise, name):
    """The first arm is wrong by a hair more than ε, and the user looks as the counts double.

    While the averages lie about ½, a look settles on that arm once its lead passes a bar.
    """
    plan = plan_of(2, k=2, delta=0.05, epsilon=0.005, rule=name, **noise)
    counts, means = 2 ** np.arange(1, 19), np.array([[0.4974], [0.5026]])

    def is_settled(count, lead):
        seen = np.array([1 + lead, 1 - lead]) / 2
        sample = Totals.from_means(
            np.full(2, count), seen, np.full(2, 0.09) if noise else seen * (1 - seen)
        )
        return procedure_of(plan, sample).verdict().settled

    def bar(count):
        leads = np.linspace(0, min(1, 8 / math.sqrt(count)), 64)[1:]
        return np.append(leads, np.inf)[bisect(leads, False, key=partial(is_settled, count))]

    rng, new, size = np.random.default_rng(0), np.diff(counts, prepend=0), (20_000, 2, len(counts))
    sums = (
        rng.normal(new * means, 0.3 * new**0.5, size) if noise else rng.binomial(new, means, size)
    )
    leads = (sums[:, 0] - sums[:, 1]).cumsum(axis=1) / counts
    assert 0 < (leads >= [bar(count) for count in counts]).any(axis=1).mean() <= 0.05


@pytest.mark.parametrize("sense", ["max", "min"])
@pytest.mark.parametrize(("k", "best"), [(1, 1), (3, 1), (2, 3)])
@BOTH_RULES
def test_effort_goes_to_the_close_pair(name, sense, k, best):
    means = np.array([0.9] * (best - 1) + [0.6, 0.55] + [0.2] * 6)
    truth, rng = means if sense == "max" else 1 - means, np.random.default_rng(0)
    plan = plan_of(len(means), k=k, best=best, sense=sense, rule=name)
    verdict, counts = replay(plan, lambda arms: rng.beta(4 * truth[arms], 4 - 4 * truth[arms]), 50)
    assert verdict.settled
    assert sorted(verdict.leader) == list(range(best))
    assert verdict.rival.tolist() == [best]
    assert counts[best - 1 : best + 1].min() > 3 * counts[-6:].mean()


@BOTH_RULES
def test_a_tie_is_settled_only_with_epsilon(name):
    sample = Totals.from_means(np.array([10**6, 10**6]), np.array([0.5, 0.5]), np.array([0.1, 0.1]))
    rule = procedure_of(plan_of(2, rule=name), sample)
    assert not rule.verdict().settled
    assert forecast(rule, rule.verdict()) == (None, None, None)
    assert procedure_of(plan_of(2, epsilon=0.01, rule=name), sample).verdict().settled


def test_rounds_left_allows_for_a_sigma_beside_bounds():
    plan, means = plan_of(4, k=2, rule="joint", sigma=0.05), np.array([0.4, 0.45, 0.5, 0.55])
    counts, guess, rounds = np.full(4, 20), None, 0
    while not (
        rule := procedure_of(plan, Totals.from_means(counts, means, 0 * means + 0.0016))
    ).is_settled():
        guess = guess or forecast(rule, rule.verdict())
        sets = rule.allocate(8, np.ones(4, bool), np.zeros(4, int))
        counts, rounds = counts + np.bincount(np.concatenate(sets), minlength=4), rounds + 8
    assert 0.67 < guess[1] / rounds < 1.5


@pytest.mark.parametrize("route", [False, True])
@BOTH_RULES
def test_rounds_left_is_within_a_factor_of_two_when_the_averages_hold(route, name):
    plan = route_plan(nx.cycle_graph(4), 0, 2, rule=name) if route else plan_of(4, k=2, rule=name)
    means, sent = np.array([0.5, 0.47, 0.45, 0.4]), np.zeros(4, int)
    guess, rounds = None, 0
    while (
        not (rule := procedure_of(plan, Totals.from_means(sent + 200, means, means / 8)))
        .verdict()
        .settled
    ):
        guess = guess or forecast(rule, rule.verdict())
        sets = rule.allocate(100, np.ones(4, bool), np.zeros(4, int))
        sent, rounds = sent + np.bincount(np.concatenate(sets), minlength=4), rounds + 100
    assert 0.5 < guess[1] / rounds < 2
    assert guess[0] < rounds < (guess[2] or math.inf)


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_a_route_is_settled_exactly_when_brute_force_says_so(seed, acyclic, gaussian):
    rng, graph = np.random.default_rng(seed), nx.wheel_graph(5)
    graph = nx.DiGraph(list(graph.edges)) if acyclic else graph
    noise = GAUSSIAN if gaussian else {}
    plan = route_plan(graph, 0, 3, epsilon=rng.choice([0, 0.2]), **noise)
    counts = rng.choice([0, 5, 2000], 8, p=[0.05, 0.1, 0.85])
    means = rng.uniform(0.1, 0.9, 8) * (counts > 0)
    rule = procedure_of(plan, Totals.from_means(counts, means, means * (1 - means) / 4))
    verdict, limits = rule.verdict(), rule.intervals
    index = {frozenset(map(int, edge)): arm for arm, edge in enumerate(plan.route["edges"])}
    routes = [{index[frozenset(e)] for e in path} for path in nx.all_simple_edge_paths(graph, 0, 3)]
    known = [route for route in routes if counts[list(route)].all()]
    leader = min(known, key=lambda route: means[list(route)].sum(), default=set())
    assert set(verdict.leader) == leader
    doubt = max(
        limits.upper[list(route - leader)].sum() - limits.lower[list(leader - route)].sum()
        for route in routes
        if route != leader
    )
    assert verdict.settled == (bool(leader) and doubt <= plan.epsilon)


@pytest.mark.parametrize("noise", [{}, GAUSSIAN], ids=["bounds", "sigma"])
@BOTH_RULES
def test_the_best_route_is_found_among_cycles(name, noise):
    graph, rng = (
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3)),
        np.random.default_rng(0),
    )
    graph.add_edge(4, "dead end")
    plan = route_plan(graph, 0, 8, rule=name, **noise)
    means = rng.uniform(0.1, 0.9, len(plan.names))
    verdict, counts = replay(plan, lambda arms: rng.beta(4 * means[arms], 4 - 4 * means[arms]), 200)
    costs = nx.Graph(
        [(u, v, {"weight": w}) for (u, v), w in zip(plan.route["edges"], means, strict=True)]
    )
    assert verdict.settled
    assert math.isclose(means[verdict.leader].sum(), nx.dijkstra_path_length(costs, "0", "8"))
    assert counts[plan.names.index("4 -- dead end")] == 0
