"""What the structures whose units are a graph's edges share."""

import functools
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from combgym.checks import nearest
from combgym.io.labels import as_label
from combgym.labelled import Labels, by_label, labels_of
from combgym.structures.base import Structure

Edge = tuple[Hashable, Hashable]


class Graph:
    """Edges with their nodes numbered: edge `i` joins `nodes[tails[i]]` and `nodes[heads[i]]`.

    An edge may have a third entry, such as the key of a parallel edge, which is ignored.
    """

    def __init__(self, edges: Iterable[Any]) -> None:
        if isinstance(edges, str) or not isinstance(edges, Iterable):
            raise ValueError(f"edges is {edges!r:.60}. Give a list of (u, v) pairs.")
        self.edges = [_edge(place, edge) for place, edge in enumerate(edges)]
        if not self.edges:
            raise ValueError("edges is empty. Give a list of (u, v) pairs.")
        self.nodes = list(dict.fromkeys(node for edge in self.edges for node in edge))
        ends = np.array([(self.index[u], self.index[v]) for u, v in self.edges], np.int64)
        self.tails, self.heads = ends[:, 0].copy(), ends[:, 1].copy()

    @functools.cached_property
    def index(self) -> dict[Hashable, int]:
        return {node: number for number, node in enumerate(self.nodes)}

    def find(self, what: str, node: Any) -> int:
        """The number of a node that a user named."""
        node = as_label(node)
        if node not in self.index:
            raise ValueError(f"The {what} {node!r} is on no edge. {nearest(node, self.nodes)}")
        return self.index[node]

    def neighbours(self) -> list[list[int]]:
        """The nodes next to each, whichever way the edges point."""
        lists: list[list[int]] = [[] for _ in self.nodes]
        for tail, head in zip(self.tails.tolist(), self.heads.tolist(), strict=True):
            lists[tail].append(head)
            lists[head].append(tail)
        return lists


class EdgeSets(Structure):
    """A structure in which unit `i` is edge `i` of `graph`."""

    def __init__(self, graph: Graph, max_size: int) -> None:
        super().__init__(len(graph.edges), max_size)
        self.graph, self.edges = graph, graph.edges

    def by_unit(self, name: str, values: Any, axis: int = 0) -> Any:
        """Units that go by their numbers can also be named as edges."""
        keys = None if type(values) is np.ndarray else labels_of(values, axis)
        labels = keys and (self._problem_labels or self._own_labels())
        if keys and labels and isinstance(keys[0], tuple) and not isinstance(labels[0], tuple):
            edges = Labels(self.edges, getattr(self, "directed", None) is False)
            return by_label(name, values, edges, axis=axis)
        return super().by_unit(name, values, axis)

    def definition(self) -> dict[str, Any]:
        return {"edges": [list(edge) for edge in self.edges]}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.graph.nodes)} nodes, {self.n} edges)"


def adjacency(owners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`starts` and `order` such that `order[starts[v]:starts[v + 1]]` are the items `v` owns."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=size))])
    return starts, np.argsort(owners, kind="stable")


def _edge(place: int, edge: Any) -> Edge:
    if not isinstance(edge, tuple | list | np.ndarray) or len(edge) not in (2, 3):
        raise ValueError(f"edges[{place}] is {edge!r:.60}. Give a pair of nodes, (u, v).")
    return as_label(edge[0]), as_label(edge[1])
