import itertools

import gymnasium
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from combgym.datasets import network_names
from combgym.envs.builders.graph_problems import matching, routing, spanning_tree


def random_graph(seed, directed=False):
    """Connected, with parallel edges, loops and weights of 0."""
    rng = np.random.default_rng(seed)
    graph = nx.MultiDiGraph(nx.cycle_graph(7)) if directed else nx.MultiGraph(nx.cycle_graph(7))
    graph.add_edges_from(rng.integers(7, size=(8, 2)).tolist())
    for *_, data in graph.edges(data=True):
        data.update(weight=int(rng.integers(5)), km=rng.random())
    return graph


def best_of(instance):
    return instance.problem.names(instance.best.action)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_routes_agree_with_networkx(seed, directed):
    graph = random_graph(seed, directed)
    shortest = nx.shortest_path_length(graph, 0, 3, "weight")
    assert routing(graph, "0", 3).best.value == -shortest
    assert routing(graph, 0, 3, routes="acyclic", lengths="weight").best.value == -shortest

    paths = nx.all_simple_edge_paths(graph, 0, 3)
    expected = sorted(sum(graph.edges[edge]["km"] for edge in path) for path in paths)[:4]
    listed = routing(graph, 0, 3, "km", routes=4, lengths="km")
    totals = [listed.means[list(units)].sum() for units in listed.problem.structure.sets()]
    assert sorted(totals) == pytest.approx(expected)


@pytest.mark.parametrize("routes", ["acyclic", "covering", 5])
def test_restricted_routes_suit_identification_and_ignore_the_truth(routes):
    graph = random_graph(0)
    first, second = (routing(graph, 0, 3, name, routes=routes).problem for name in ("weight", "km"))
    assert (first.structure, first.unit_labels) == (second.structure, second.unit_labels)
    assert first.structure.any_sign
    assert set(itertools.chain(*first.structure.sets())) == set(range(first.n_units))
    for units in first.structure.sets():
        route = nx.Graph([first.unit_labels[unit][:2] for unit in units])
        assert nx.shortest_path_length(route, 0, 3) == len(units)


def test_zones_are_not_driven_through(tmp_path):
    links = [(1, 4, 1), (4, 2, 1), (2, 5, 1), (4, 5, 9), (5, 3, 1)]
    rows = "".join(f"{u} {v} 900 1 {minutes} ;\n" for u, v, minutes in links)
    (tmp_path / "a_net.tntp").write_text("<FIRST THRU NODE> 4\n" + rows)
    assert best_of(routing(tmp_path / "a_net.tntp", 1, 3)) == [("1", "4"), ("4", "5"), ("5", "3")]
    assert routing(tmp_path / "a_net.tntp", 1, 2).best.value == -2
    assert routing(tmp_path / "a_net.tntp").problem.structure.target == "3"


def test_the_problem_does_not_reveal_lengths():
    problems = []
    for far in (3, 3.3):
        graph = nx.path_graph(3)
        nx.set_node_attributes(graph, {0: (0, 0), 1: (0, 4), 2: (far, 8)}, "pos")
        instance = routing(graph)
        assert instance.means == pytest.approx([4, np.hypot(far, 4)])
        problems.append((instance.problem.positions, instance.problem.family.definition()))
    assert problems[0] == problems[1]


def test_noise_and_gaps_in_a_table():
    links = pd.DataFrame({"from": ["a", "b", "a"], "to": ["b", "c", "c"], "ms": [1, 2, None]})
    assert best_of(routing(links, "a", "c", missing="drop")) == [("a", "b"), ("b", "c")]
    assert best_of(routing(links, "a", "c", missing=2.5, family="exponential")) == [("a", "c")]
    noisy = routing(links.assign(sd=[3, 4, 5]), "a", "c", "ms", sigma="sd", missing="drop")
    assert noisy.problem.family.sigma.tolist() == [3, 4]


@pytest.mark.parametrize("sense", ["max", "min"])
def test_matchings_agree_with_scipy(sense):
    costs = np.random.default_rng(0).integers(4, size=(4, 5))
    total = costs[linear_sum_assignment(costs, maximize=sense == "max")].sum()
    rows = pd.DataFrame([(*cell, cost) for cell, cost in np.ndenumerate(costs)])
    for instance in (
        matching(costs, matrix=True, sense=sense),
        matching(rows, directed=True, sense=sense),
        matching(
            nx.Graph([(u, f"job {v}", {"weight": w}) for u, v, w in rows.values]), sense=sense
        ),
    ):
        assert (instance.problem.n_arms, abs(instance.best.value)) == (20, total)
    with pytest.raises(ValueError, match="'0' in both columns"):
        matching(rows)
    with pytest.raises(ValueError, match="looks like a matrix"):
        matching(costs / 8)


@pytest.mark.parametrize("seed", range(5))
def test_trees_agree_with_networkx(seed):
    graph = random_graph(seed)
    assert spanning_tree(graph).best.value == nx.maximum_spanning_tree(graph).size("weight")
    least = nx.minimum_spanning_tree(graph).size("weight")
    assert spanning_tree(graph, sense="min").best.value == -least


@pytest.mark.parametrize("name", network_names()[::40])
def test_built_in_networks_load(name):
    assert gymnasium.make("Routing-v0", graph=name).unwrapped.instance.best.value < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "Seatle"}, "Did you mean 'Seattle'"),
        ({"source": "Denver", "target": "denver"}, "both 'Denver'"),
        ({"weight": "latency"}, "have no 'latency'"),
        ({"weight": -1}, r"The weight of \('New York', 'Chicago'\) is -1"),
        ({"family": "bernoulli"}, r"The weight of .* is 263.4. Give a number in \[0, 1\]"),
        ({"family": "poisson", "sigma": 1}, "leave sigma out"),
        ({"routes": "acylic"}, "Did you mean 'acyclic'"),
        ({"routes": 10**6}, "from 1 to 1,000"),
        ({"missing": "zero"}, "missing, unless 'drop',"),
        ({"graph": nx.Graph([(0, 1), (2, 3)]), "source": 0, "target": 3, "weight": 1}, "No path"),
        ({"graph": nx.DiGraph([(0, 1)]), "source": 1, "weight": 1}, "No edge leads from 1"),
        ({"graph": nx.Graph([(0, 0)]), "weight": 1}, "only loops"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        routing(**options)
