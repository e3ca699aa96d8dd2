"""Structures on graphs too large for brute force, and their messages."""

import itertools
import math
import re

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from combgym.structures import (
    Explicit,
    Matching,
    Partition,
    Path,
    SpanningTree,
    acyclic_orientation,
    covering_routes,
)

SQUARE = [("a", "b"), ("b", "d"), ("a", "c"), ("c", "d"), ("b", "c")]
JOBS = [("Ana", "cut"), ("Ana", "weld"), ("Ben", "cut"), ("Ben", "weld")]


def weighted(graph, low, high, seed):
    """Whole weights, so that ties and zeros are common."""
    weights = np.random.default_rng(seed).integers(low, high, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=True)), "weight")
    return weights


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("directed", [True, False])
def test_paths_match_dijkstra(directed, seed):
    graph = nx.gnm_random_graph(150, 700, seed, directed)
    costs = weighted(graph, 0, 6, seed)
    action = Path(graph.edges, 0, 1, directed).best(-costs)
    assert action @ costs == nx.dijkstra_path_length(graph, 0, 1)


@pytest.mark.parametrize("seed", range(5))
def test_acyclic_paths_match_bellman_ford(seed):
    graph = nx.DiGraph(map(sorted, nx.gnm_random_graph(80, 600, seed).edges))
    costs = weighted(graph, -5, 6, seed)
    action = Path(graph.edges, 0, 79).best(-costs)
    assert action @ costs == nx.bellman_ford_path_length(graph, 0, 79)


@pytest.mark.parametrize("seed", range(5))
def test_trees_match_networkx(seed):
    graph = nx.connected_watts_strogatz_graph(120, 6, 0.3, seed=seed)
    scores = weighted(graph, -5, 6, seed)
    action = SpanningTree(graph.edges).best(scores)
    assert action @ scores == nx.maximum_spanning_tree(graph, algorithm="prim").size("weight")


@pytest.mark.parametrize("seed", range(10))
def test_sparse_matchings_match_the_blossom_algorithm(seed):
    graph = nx.bipartite.gnmk_random_graph(40, 35, 80, seed)
    scores = weighted(graph, -5, 6, seed)
    action, pairs = Matching(graph.edges).best(scores), nx.max_weight_matching(graph, True)
    assert action.sum() == len(pairs)
    assert action @ scores == sum(graph.edges[pair]["weight"] for pair in pairs)


@pytest.mark.parametrize("shape", [(25, 25), (10, 30), (30, 10)])
def test_dense_matchings_match_scipy(shape):
    scores = np.random.default_rng(0).normal(-1, 1, shape)
    matching = Matching((row, f"c{column}") for row, column in np.ndindex(shape))
    best = scores[linear_sum_assignment(scores, maximize=True)].sum()
    assert matching.best(scores.ravel()) @ scores.ravel() == pytest.approx(best)


def test_counts_match_known_numbers():
    assert SpanningTree(nx.complete_graph(7).edges).count() == 7**5  # Cayley's formula
    assert SpanningTree([(0, 1)] * 300 + [(1, 2)] * 2).count() == 600
    assert Matching(nx.complete_bipartite_graph(5, 6).edges).count() == math.perm(6, 5)
    assert Path(nx.grid_2d_graph(5, 5).edges, (0, 0), (4, 4), False).count() == 8512  # A007764
    lattice = nx.grid_2d_graph(31, 31).edges
    assert Path(lattice, (0, 0), (30, 30)).count() == math.comb(60, 30)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Partition(np.arange(2000) % 10, 50),
        lambda: Path(nx.grid_2d_graph(40, 40).edges, (0, 0), (39, 39), directed=False),
        lambda: SpanningTree(nx.grid_2d_graph(40, 40).edges),
        lambda: Matching(nx.complete_bipartite_graph(30, 30).edges),
    ],
)
def test_huge_sets_are_refused_but_can_be_stepped_through(make):
    structure = make()
    with pytest.raises(ValueError, match="more than 2,000 sets"):
        structure.enumerate(2000)
    first = {tuple(sorted(units)) for units in itertools.islice(structure.sets(), 3)}
    assert len(first) == 3
    assert all(structure.allows(np.array(units)) for units in first)


def test_routes_cover_a_two_way_grid_but_not_a_dead_end():
    grid = nx.grid_2d_graph(5, 5)
    edges = [*grid.edges, ((2, 2), "yard")]
    routes = covering_routes(edges, (0, 0), (4, 4), directed=False)
    assert set().union(*routes) == set(range(len(edges) - 1))


def test_one_way_streets_keep_a_good_share_of_their_links():
    # As in Manhattan, neighbouring streets run opposite ways. No orientation can keep them all.
    grid = nx.grid_2d_graph(13, 13).edges
    edges = [(u, v) if u[int(u[0] != v[0])] % 2 == 0 else (v, u) for u, v in grid]
    assert len(acyclic_orientation(edges, (0, 0), (12, 12))) > len(edges) / 3


def test_with_cycles_a_positive_score_is_refused_or_counts_as_zero():
    path = Path(SQUARE, "a", "d", directed=False)
    scores = np.array([-1, -1, 9, -3, -1.5])
    with pytest.raises(ValueError, match=r"\('a', 'c'\) has the score 9.*NP-hard"):
        path.best(scores)
    assert path.solve(scores).tolist() == [0, 1]


def test_integer_group_names_are_their_own_indices():
    partition = Partition([1, 1, 1, 0, 0], quotas=[1, 2])
    assert partition.groups.tolist() == [1, 1, 1, 0, 0]
    assert partition.best([3, 2, 1, 0, 1]).tolist() == [1, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("structure", "action", "reason"),
    [
        (lambda: Path(SQUARE, "a", "d"), [1, 0, 0, 0, 0], "stops at 'b'"),
        (lambda: Path(SQUARE, "a", "d"), [1, 1, 0, 0, 1], "forks at 'b'"),
        (lambda: Path(SQUARE, "a", "d"), [1, 1, 0, 1, 0], r"\('c', 'd'\) is off the route"),
        (lambda: SpanningTree(SQUARE), [1, 0, 1, 0, 1], r"\('b', 'c'\) closes a cycle"),
        (lambda: SpanningTree(SQUARE), [1, 1, 0, 0, 0], "nothing joins 'a' and 'c'"),
        (lambda: Matching(JOBS), [1, 0, 1, 0], "share the node 'cut'"),
        (lambda: Matching(JOBS), [1, 0, 0, 0], "1 of the 2 pairs"),
        (lambda: Partition(["x", "x", "y"]), [1, 1, 1], "takes 2 from the group 'x'"),
        (lambda: Explicit([[0, 1], [2]]), [1, 0, 0], r"nearest has the units \[0, 1\]"),
    ],
)
def test_reasons_use_the_users_names(structure, action, reason):
    assert re.search(reason, structure().why_not(action))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Path(SQUARE, "d", "a"), "No path leads from 'd' to 'a' along"),
        (lambda: Path(SQUARE, "a", "a"), "both 'a'"),
        (lambda: Path([("Paris", "Lyon")], "Pariss", "Lyon"), "Did you mean 'Paris'"),
        (lambda: Path(SQUARE, "a", "d", "no"), "directed is 'no'"),
        (lambda: Path([], 0, 1), "edges is empty"),
        (lambda: Path(["ab"], "a", "b"), r"edges\[0\] is 'ab'"),
        (lambda: SpanningTree([(0, 1), (2, 3)]), "nothing joins 0 and 2"),
        (lambda: SpanningTree([(0, math.nan)]), "nan cannot be a name"),
        (lambda: Matching(SQUARE), "not bipartite"),
        (lambda: Matching([(0, 0), (0, 1)]), "different names"),
        (lambda: Matching(3), "edges is 3"),
        (lambda: Partition([]), "number of units is 0"),
        (lambda: Partition(["x", "y"], 2), "quota of 'x' is 2"),
        (lambda: Partition(["x", "y"], {"x": 1}), "quotas leaves out 'y'"),
        (lambda: Partition(["x"], {"z": 1}), "no entry named 'z'"),
        (lambda: Partition(["x"], [1, 1]), "quotas has 2 entries"),
        (lambda: Explicit([]), "sets is empty"),
        (lambda: Explicit([[0, 1, 1]]), "not a 0/1 array"),
        (lambda: Explicit([[0], [3]], n=3), r"sets\[1\] is 3"),
        (lambda: Explicit([0, 1]), r"sets\[0\] is 0"),
    ],
)
def test_bad_arguments_are_refused_in_words(make, message):
    with pytest.raises(ValueError, match=message):
        make()
