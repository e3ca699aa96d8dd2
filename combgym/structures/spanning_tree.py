"""The spanning trees of a graph."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from combgym.compiled import compiled, kernel, threads
from combgym.structures.base import ENUMERATION_LIMIT
from combgym.structures.graph import EdgeSets, Graph
from combgym.structures.heap import Heap


@compiled
class SpanningTree(EdgeSets):
    """Edges that connect all the nodes without a cycle. The oracle is Kruskal's algorithm.

    `edges` lists (u, v) pairs, whose direction is ignored. They may be parallel.
    """

    tails: np.ndarray
    heads: np.ndarray
    parents: np.ndarray  # a disjoint-set forest; a root holds minus the size of its set
    heap: Heap
    chosen: np.ndarray

    is_matroid = True
    directed = False

    def __init__(self, edges: Iterable[Any]) -> None:
        graph = Graph(edges)
        nodes = graph.nodes
        if len(nodes) < 2:
            raise ValueError(f"The graph has only the node {nodes[0]!r}. A tree needs two.")
        super().__init__(graph, min(len(nodes) - 1, len(graph.edges)))
        self.tails, self.heads, self.parents = graph.tails, graph.heads, np.full(len(nodes), -1)
        self.heap, self.chosen = Heap(self.n), np.zeros(self.max_size, np.int64)
        if len(self.solve(np.zeros(self.n))) < len(nodes) - 1:
            raise ValueError(
                f"The graph has no spanning tree: nothing joins {self._apart()}. "
                "Add an edge, or keep one connected component."
            )

    @kernel
    def solve(self, scores: np.ndarray) -> np.ndarray:
        self.parents[:] = -1
        self.heap.size = size = 0
        for unit in range(self.n):
            self.heap.push(-scores[unit], unit)
        while size < self.max_size and self.heap.size:
            unit = self.heap.pop()
            if self.join(unit):
                self.chosen[size] = unit
                size += 1
        return self.chosen[:size]

    @kernel
    def allows(self, units: np.ndarray) -> bool:
        return len(units) == self.max_size and self.first_cycle(units) < 0

    @kernel
    def first_cycle(self, units: np.ndarray) -> int:
        """The first of these edges that closes a cycle, or -1."""
        self.parents[:] = -1
        for unit in units:
            if not self.join(unit):
                return unit
        return -1

    @kernel
    def join(self, unit: int) -> bool:
        """Merge the sets at the ends of an edge. False if they were one already."""
        large, small = self.root(self.tails[unit]), self.root(self.heads[unit])
        if large == small:
            return False
        if self.parents[large] > self.parents[small]:
            large, small = small, large
        self.parents[large] += self.parents[small]
        self.parents[small] = large
        return True

    @kernel
    def root(self, node: int) -> int:
        while self.parents[node] >= 0:
            node = self.parents[node]
        return node

    def why_not(self, action: Any) -> str | None:
        units = np.flatnonzero(self.check_action(action))
        opening = "The action is not a spanning tree:"
        with threads.TURN:
            if (unit := self.first_cycle(units)) >= 0:
                return f"{opening} the edge {self.edges[unit]!r} closes a cycle. Drop it."
            if len(units) < self.max_size:
                return f"{opening} nothing joins {self._apart()}. Add edges until all are joined."
        return None

    def _apart(self) -> str:
        """Two nodes that the last forest left apart."""
        one, other = np.flatnonzero(self.parents < 0)[:2]
        return f"{self.graph.nodes[one]!r} and {self.graph.nodes[other]!r}"

    @property
    def diameter(self) -> float:
        return math.sqrt(2 * min(self.max_size, self.n - self.max_size))

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        # One tree and a few more edges usually pass the limit, and their matrix stays sparse.
        tree = self.solve(np.zeros(self.n))
        others, extra = np.setdiff1d(np.flatnonzero(self.tails != self.heads), tree), 64
        while (log := self._log_count(np.append(tree, others[:extra]))) < math.log(limit + 1):
            if extra >= len(others):
                return round(math.exp(log))
            extra *= 4
        return limit + 1

    def _log_count(self, units: np.ndarray) -> float:
        """Kirchhoff's theorem: the trees within these edges number a minor of their Laplacian."""
        from scipy.sparse import coo_array, csgraph, linalg

        ends, size = (self.tails[units], self.heads[units]), len(self.parents)
        links = coo_array((np.ones(len(units)), ends), (size, size))
        minor = csgraph.laplacian(links + links.T).tocsc()[1:, 1:]
        return float(np.log(np.abs(linalg.splu(minor).U.diagonal())).sum())

    def sets(self) -> Iterator[Sequence[int]]:
        # Lawler's partition: each branch keeps the tree's first few free edges and bars the next.
        pending = [np.zeros(self.n)]
        while pending:
            fixed = pending.pop()
            tree = self.solve(fixed)
            marks = fixed[tree]
            if marks.min() >= 0:
                yield tree.tolist()
                for unit in tree[marks == 0]:
                    pending.append(fixed.copy())
                    pending[-1][unit], fixed[unit] = -1, 1
