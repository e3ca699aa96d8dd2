"""Routes, matchings and spanning trees on a user's graph."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from combgym.checks import real
from combgym.envs.builders.noise import usual_sigma
from combgym.envs.builders.routes import endpoints, restricted
from combgym.families import Family, make_family
from combgym.instance import Instance
from combgym.io.bipartite import network_of_matrix
from combgym.io.graphs import load_graph
from combgym.io.network import Network
from combgym.io.tabs import Tabs
from combgym.labelled import Labels, by_label
from combgym.problem import Problem
from combgym.structures import Matching, SpanningTree, Structure

_Built = TypeVar("_Built")


def routing(
    graph: Any = "Abilene",
    source: Any = None,
    target: Any = None,
    weight: str | float = "weight",
    family: str | Family = "gaussian",
    sigma: Any = None,
    *,
    routes: str | int = "all",
    lengths: str | float = 1,
    missing: str | float | None = None,
    directed: bool | None = None,
    ends: Sequence[str] | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Send traffic from a source to a target along the route with the least total delay.

    Action: the edges of one route, each labelled (u, v).
    Feedback: the delay of each edge on the route, in the units of `weight`.
    Reward: minus their sum.

    Args:
        graph: a NetworkX graph, a file, a table of edges, or the name of a built-in network.
        source: where routes start; by default, a node that is many hops from the target.
        target: where routes end; by default, the node most hops from the source.
        weight: the mean delays: an edge attribute, "coordinates", or one number for all.
        family: "gaussian", "exponential", "poisson" or "bernoulli".
        sigma: Gaussian noise, as a number or an attribute; by default a quarter of the mean weight.
        routes: "all", "acyclic" for one-way links without a cycle, "covering" for a list that
            crosses every usable link, or a number of shortest routes.
        lengths: an attribute, known in advance, that says which routes are short; by default hops.
        missing: a number for the edges that have no weight, or "drop" to remove them.
        directed: whether edges are one-way, if not as the source has them.
        ends: the two columns of nodes, in a table of edges.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    network, structure = _on_weighted_edges(
        _without_loops(load_graph(graph, directed, ends, decimal, weight, tab=tab)),
        weight,
        missing,
        lambda kept: restricted(kept, *endpoints(kept, source, target), routes, lengths),
    )
    return _instance(network, structure, weight, missing, family, sigma, "min")


def matching(
    graph: Any = None,
    weight: str | float = "weight",
    family: str | Family = "gaussian",
    sigma: Any = None,
    sense: str = "max",
    *,
    matrix: bool = False,
    missing: str | float | None = None,
    directed: bool | None = None,
    ends: Sequence[str] | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Pair workers with jobs, as many as possible, so that the total weight is greatest or least.

    Without `graph`, five workers have synthetic aptitudes for five jobs.

    Action: a largest set of edges that share no node, each labelled (u, v).
    Feedback: the outcome of each chosen edge, in the units of `weight`.
    Reward: their sum, or minus their sum if `sense` is "min".

    Args:
        graph: a bipartite graph: from NetworkX, a file or a table of edges.
        weight: the mean outcomes: an edge attribute, "coordinates", or one number for all.
        family: "gaussian", "exponential", "poisson" or "bernoulli".
        sigma: Gaussian noise, as a number or an attribute; by default a quarter of the mean weight.
        sense: "max", or "min" when outcomes are costs.
        matrix: whether `graph` is a table of workers × jobs, in which an empty cell is no edge.
        missing: a number for the edges that have no weight, or "drop" to remove them.
        directed: True if the two columns of a table are the two sides even where they share names.
        ends: the two columns of nodes, in a table of edges.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    if matrix not in (True, False):
        raise ValueError(f"matrix is {matrix!r}. Give True or False.")
    if graph is None:
        aptitudes = np.random.default_rng(0).random(25).round(2)
        graph = [(f"worker {i // 5 + 1}", f"job {i % 5 + 1}", x) for i, x in enumerate(aptitudes)]
    if matrix:
        network, directed = network_of_matrix(graph, decimal, tab), True
    else:
        network = load_graph(graph, directed, ends, decimal, weight, tab=tab)
    shared = np.intersect1d(*network.ends.T) if network.listed else []
    if len(shared) and directed is None:
        raise ValueError(
            f"{network.name} has {network.nodes[shared[0]]!r} in both columns. Set directed=True "
            "if the columns are the two sides, or directed=False if a name is always one node."
        )
    apart = bool(len(shared) and directed)
    network = (network if apart else network.to_undirected()).weighted(weight, missing)[0]
    edges = [(("left", u), ("right", v)) if apart else (u, v) for u, v in network.edges]
    return _instance(network, Matching(edges), weight, missing, family, sigma, sense)


def spanning_tree(
    graph: Any = "Abilene",
    weight: str | float = "weight",
    family: str | Family = "gaussian",
    sigma: Any = None,
    sense: str = "max",
    *,
    missing: str | float | None = None,
    ends: Sequence[str] | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Connect all the nodes of a network by the tree whose total weight is greatest or least.

    Directions are ignored, and two opposite edges count as one with the mean of their weights.

    Action: the edges of a spanning tree, each labelled (u, v).
    Feedback: the outcome of each edge of the tree, in the units of `weight`.
    Reward: their sum, or minus their sum if `sense` is "min".

    Args:
        graph: a NetworkX graph, a file, a table of edges, or the name of a built-in network.
        weight: the mean outcomes: an edge attribute, "coordinates", or one number for all.
        family: "gaussian", "exponential", "poisson" or "bernoulli".
        sigma: Gaussian noise, as a number or an attribute; by default a quarter of the mean weight.
        sense: "max", or "min" when outcomes are costs.
        missing: a number for the edges that have no weight, or "drop" to remove them.
        ends: the two columns of nodes, in a table of edges.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    whole = _without_loops(load_graph(graph, False, ends, decimal, weight, tab=tab))
    network, structure = _on_weighted_edges(
        whole, weight, missing, lambda kept: (kept, SpanningTree(kept.edges))
    )
    if len(lost := np.setdiff1d(whole.ends, network.ends)):
        warnings.warn(
            f"Dropping the edges without a weight left {len(lost):,} of the nodes out of the "
            f"tree, such as {whole.nodes[lost[0]]!r}. To keep them, set missing to a number.",
            stacklevel=2,
        )
    return _instance(network, structure, weight, missing, family, sigma, sense)


def _on_weighted_edges(
    network: Network, weight: Any, missing: Any, build: Callable[[Network], _Built]
) -> _Built:
    """`build` of the edges that `missing` keeps. If it fails for lack of the others, say so."""
    kept = network.weighted(weight, missing)[0]
    try:
        return build(kept)
    except ValueError as error:
        if len(kept.ends) == len(network.ends):
            raise
        try:
            build(network)
        except ValueError:
            raise error from None
    absent = np.isnan(network.weights(weight))
    raise ValueError(
        f"Dropping the edges that have no {weight!r} cut {network.name} apart. They are "
        f"{absent.sum():,} of {len(absent):,}, such as {network.edges[absent.argmax()]}. "
        "Set missing to a number instead."
    )


def _without_loops(network: Network) -> Network:
    keep = network.ends[:, 0] != network.ends[:, 1]
    if not keep.any():
        raise ValueError(f"{network.name} has only loops. Give an edge between two nodes.")
    return network.select(keep)


def _instance(
    network: Network,
    structure: Structure,
    weight: str | float,
    missing: str | float | None,
    family: str | Family,
    sigma: Any,
    sense: str,
) -> Instance:
    means, labels = network.weighted(weight, missing)[1], network.edge_labels

    def require(name: str, values: np.ndarray, low: float, high: float, ends: str) -> None:
        for edge in (values.argmin(), values.argmax()):
            real(f"The {name} of {labels[edge]}", values[edge], low, high, ends)

    if isinstance(sigma, str):
        sigma = network.weights(sigma)
        require("sigma", sigma, 0, np.inf, "(]")
    elif sigma is None and str(family).lower() == "gaussian":
        sigma = usual_sigma(means)
    sigma = by_label("sigma", sigma, Labels(labels, undirected=not network.directed))
    family = make_family(family, sigma)
    require(
        "weight", means, family.low if structure.any_sign else max(family.low, 0), family.high, "[]"
    )
    problem = Problem(
        structure, family=family, sense=sense, unit_labels=labels, positions=_sketch(network)
    )
    return Instance(problem, means)


def _sketch(network: Network) -> dict[Any, tuple[float, float]] | None:
    """Each node's rank along each axis, to draw by. Coordinates would show agents the means."""
    used = np.unique(network.ends)
    if network.positions is None or np.isnan(network.positions[used]).any():
        return None
    xs, ys = (
        np.searchsorted(np.sort(axis), axis) / len(used) for axis in network.positions[used].T
    )
    return {
        network.nodes[node]: (float(x), float(y)) for node, x, y in zip(used, xs, ys, strict=True)
    }
