"""Each structure against a list of its sets that NetworkX or itertools makes."""

import itertools
import json
import math
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from combgym.structures import (
    Constraints,
    Explicit,
    Knapsack,
    Matching,
    Partition,
    Path,
    SpanningTree,
    acyclic_orientation,
    covering_routes,
)


def edge_lists(nodes, most):
    node = st.integers(0, nodes - 1)
    return st.lists(st.tuples(node, node), min_size=1, max_size=most)


def subsets(n):
    return (c for size in range(n + 1) for c in itertools.combinations(range(n), size))


def multigraph(edges, directed=False):
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_edges_from((u, v, unit, {}) for unit, (u, v) in enumerate(edges))
    return graph


def routes_of(edges, directed, source=0, target=1):
    graph = multigraph(edges, directed)
    graph.add_nodes_from([source, target])
    paths = nx.all_simple_edge_paths(graph, source, target)
    return {tuple(sorted(unit for *_, unit in path)) for path in paths}


def check(structure, allowed):
    n, rng = structure.n, np.random.default_rng(0)
    assert sorted(tuple(sorted(units)) for units in structure.sets()) == sorted(allowed)
    assert structure.count() == len(allowed) == len(structure.enumerate())
    assert structure.count(len(allowed) - 1) >= len(allowed)
    assert max(map(len, allowed)) <= structure.max_size

    for scores in [np.zeros(n), *rng.integers(-2, 3, (6, n)), *rng.normal(size=(6, n))]:
        scores = scores if structure.any_sign else -abs(scores)
        chosen = np.flatnonzero(structure.best(scores))
        assert tuple(chosen) in allowed
        assert scores[chosen].sum() == pytest.approx(max(scores[list(s)].sum() for s in allowed))

    near = {tuple(sorted({*units} ^ {u})) for units in sorted(allowed)[:5] for u in range(n)}
    for units in subsets(n) if n <= 7 else allowed | near:
        assert structure.allows(np.array(units, np.int64)) == (units in allowed)
        assert (structure.why_not(np.isin(range(n), units)) is None) == (units in allowed)

    cover = {tuple(units) for units in structure.cover()}
    assert cover <= allowed
    assert set().union(*cover) == set().union(*allowed)
    widest = max(len({*one} ^ {*other}) for one in allowed for other in allowed)
    assert math.sqrt(widest) <= structure.diameter

    rebuilt = type(structure)(**json.loads(json.dumps(structure.definition())))
    for twin in (rebuilt, pickle.loads(pickle.dumps(structure))):
        assert twin == structure
        assert np.array_equal(twin.best(scores), structure.best(scores))


@given(st.lists(st.sampled_from(["a", "b", (0, 1), 1, 0]), min_size=1, max_size=8), st.data())
def test_partition(groups, data):
    quotas = {g: data.draw(st.integers(1, groups.count(g))) for g in dict.fromkeys(groups)}
    allowed = {
        units
        for units in subsets(len(groups))
        if all(sum(groups[unit] == g for unit in units) == quota for g, quota in quotas.items())
    }
    check(Partition(groups, quotas), allowed)


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=7), st.data())
def test_partition_with_limits(groups, data):
    quotas = {g: data.draw(st.integers(int(g == groups[0]), 4)) for g in dict.fromkeys(groups)}
    allowed = {
        units
        for units in subsets(len(groups))
        if all(sum(groups[unit] == g for unit in units) <= quota for g, quota in quotas.items())
    }
    check(Partition(groups, quotas, at_most=True), allowed)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=7), st.integers(0, 20), st.data())
def test_knapsack(costs, budget, data):
    step = data.draw(st.sampled_from([1, 0.1, 1 / 3, math.pi, 1e-200, 1e200]))
    budget = max(budget, min(costs))
    allowed = {units for units in subsets(len(costs)) if sum(costs[u] for u in units) <= budget}
    check(Knapsack([cost * step for cost in costs], budget * step), allowed)


@pytest.mark.parametrize("seed", range(8))
def test_constraints(seed):
    rng = np.random.default_rng(seed)
    matrix, step = rng.integers(-2, 4, (3, 6)), [1, 0.1, 1e-12, 1e18][seed % 4]
    totals = matrix @ rng.permutation([1, 1, 1, 0, 0, 0])
    low, high = totals - rng.choice([0, 2, np.inf], 3), totals + rng.choice([0, 2, np.inf], 3)
    sums = {units: matrix[:, list(units)].sum(axis=1) for units in subsets(6)}
    allowed = {units for units, total in sums.items() if ((low <= total) & (total <= high)).all()}
    check(Constraints(matrix * step, low * step, high * step), allowed)


@given(st.lists(st.sets(st.integers(0, 5), min_size=1), min_size=1, max_size=9))
def test_explicit(sets):
    check(Explicit(sets, 7), {tuple(sorted(units)) for units in sets})


@settings(max_examples=200)
@given(edge_lists(5, 9))
def test_spanning_tree(edges):
    graph = multigraph(edges)
    if len(graph) == 1 or not nx.is_connected(graph):
        with pytest.raises(ValueError, match="tree"):
            SpanningTree(edges)
        return
    allowed = set()
    for units in itertools.combinations(range(len(edges)), len(graph) - 1):
        part = multigraph([edges[unit] for unit in units])
        if len(part) == len(graph) and nx.is_tree(part):
            allowed.add(units)
    check(SpanningTree(edges), allowed)


@settings(max_examples=200)
@given(edge_lists(5, 10), st.integers(0, 1023))
def test_matching(pairs, flips):
    edges = [(u, f"job {v}")[:: 1 if flips >> i & 1 else -1] for i, (u, v) in enumerate(pairs)]
    disjoint = [
        units
        for units in subsets(len(edges))
        if len({node for unit in units for node in edges[unit]}) == 2 * len(units)
    ]
    check(Matching(edges), {units for units in disjoint if len(units) == len(disjoint[-1])})


def networks():
    """Hypothesis's own lists seldom join the two ends by more than a route or two."""
    for seed in range(300):
        rng = np.random.default_rng(seed)
        nodes = rng.integers(2, 10)
        pairs = rng.integers(0, nodes, (rng.integers(nodes, 2 * nodes + 4), 2))
        yield [tuple(pair) for pair in pairs.tolist()]


@pytest.mark.parametrize("kind", ["directed", "undirected", "acyclic"])
def test_path(kind):
    directed, checked = kind != "undirected", 0
    for edges in networks():
        if kind == "acyclic":
            edges = [tuple(sorted(edge, key=lambda v: 99 if v == 1 else v)) for edge in edges]
        if allowed := routes_of(edges, directed):
            path = Path(edges, 0, 1, directed)
            assert path.any_sign or kind != "acyclic"
            check(path, allowed)
            checked += len(allowed) > 1
        else:
            with pytest.raises(ValueError, match=r"No path leads|is on no edge"):
                Path(edges, 0, 1, directed)
    assert checked > 50


@pytest.mark.parametrize("directed", [True, False])
def test_networks_become_structures_that_take_any_sign(directed):
    for edges in networks():
        if not (allowed := routes_of(edges, directed)):
            continue
        usable, lengths = set().union(*allowed), np.random.default_rng(0).random(len(edges))
        routes = covering_routes(edges, 0, 1, directed)
        assert set(map(tuple, routes)) <= allowed
        assert set().union(*routes) == usable
        assert min(map(len, routes)) == min(map(len, allowed))

        links = acyclic_orientation(edges, 0, 1, directed, lengths)
        units = list(links)
        assert nx.is_directed_acyclic_graph(multigraph(links.values(), directed=True))
        assert Path(links.values(), 0, 1).any_sign
        kept = {tuple(units[i] for i in route) for route in routes_of(links.values(), True)}
        assert kept <= allowed
        assert min(allowed, key=lambda route: lengths[list(route)].sum()) in kept
        assert set().union(*kept) == set(units)
        assert directed or set(units) == usable
