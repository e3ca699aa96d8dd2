"""Instances in which chance decides which arms are observed."""

from typing import Any

import numpy as np

from combgym.checks import real
from combgym.envs.builders.options import labelled_values
from combgym.instance import Instance
from combgym.io.tabs import Tabs
from combgym.problem import Problem
from combgym.rewards import Cascade, Influence
from combgym.structures import TopK
from combgym.units import Units


def cascade(means: Any = (0.2,) * 2 + (0.05,) * 14, k: int = 2, features: Any = None) -> Instance:
    """Rank k items for a user who reads down the list and stops at the first that attracts.

    The default is the first problem of Kveton et al. (2015).

    Action: an item for each of the positions 1 to k. A unit is labelled (item, position).
    Feedback: whether each item attracted, down to the first that did.
    Reward: 1 for a click, otherwise 0.

    Args:
        means: the chance that each item attracts, or a dict from names to chances.
        k: the length of the list.
        features: a row of numbers for each item, for LinTS.
    """
    items, values = labelled_values("means", means, features)
    return Instance(Cascade.problem(items, k, features), values)


def influence(
    graph: Any = None,
    k: int = 2,
    probability: str | float = "weighted-cascade",
    *,
    directed: bool | None = None,
    effort: int = 200,
    ends: Any = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Seed k nodes of a network so that word of mouth reaches the most: independent cascades.

    Each node that becomes active has one chance to activate the head of each of its edges. An
    undirected edge is two arms, one each way, and loops are dropped. Without `graph`, the network
    is the karate club of Zachary (1977). Expected rewards, and so regret, are estimates.

    Action: k of the nodes.
    Feedback: whether each edge out of an active node fired.
    Reward: how many nodes became active, the seeds included.

    Args:
        graph: a file, a NetworkX graph, a table of edges or the name of a built-in network.
        k: how many nodes to seed.
        probability: one number for every edge, the name of an edge attribute, or
            "weighted-cascade": 1 over the number of edges into the head.
        directed: false if each listed edge works both ways. By default a graph is what it says it
            is, and a list of edges that does not say is directed.
        effort: how long the oracle samples. Four times the effort halves its error.
        ends: the two columns that hold an edge's nodes, in a table.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    from combgym.io.graphs import load_graph

    if graph is None:
        import networkx as nx

        graph = nx.karate_club_graph()
    network = load_graph(graph, directed, ends, decimal, probability, one_way=True, tab=tab)
    network = network.to_directed()
    network = network.select(network.ends[:, 0] != network.ends[:, 1])
    if not len(network.ends):
        raise ValueError(f"{network.name} has only loops. Give an edge between two nodes.")
    nodes, (tails, heads), positions = network.nodes, network.ends.T, None
    if network.positions is not None:
        placed = zip(nodes, network.positions.tolist(), strict=True)
        positions = {node: (x, y) for node, (x, y) in placed if np.isfinite(x + y)}
    problem = Problem(
        TopK(len(nodes), k),
        Influence(heads, effort),
        units=Units.from_owners(tails, len(nodes)),
        unit_labels=nodes,
        arm_labels=network.edge_labels,
        positions=positions,
    )
    return Instance(problem, _probabilities(network, probability))


def _probabilities(network: Any, probability: Any) -> np.ndarray:
    heads = network.ends[:, 1]
    if not isinstance(probability, str):
        return np.full(len(heads), real("probability", probability, 0, 1))
    if probability.lower().replace("_", "-").replace(" ", "-") == "weighted-cascade":
        return 1 / np.bincount(heads)[heads]
    try:
        values = network.weights(probability)
    except ValueError as error:
        if network.attributes.find(probability) is not None:  # the column exists, with a bad cell
            raise
        raise ValueError(f"{error} probability may also be 'weighted-cascade'.") from None
    for edge in np.flatnonzero(~((values >= 0) & (values <= 1)))[:1]:
        seen = "missing" if np.isnan(values[edge]) else f"{values[edge]:g}"
        raise ValueError(
            f"In {network.name}, the {probability!r} of the edge {network.edges[edge]} is {seen}. "
            "Give a probability from 0 to 1."
        )
    return values
