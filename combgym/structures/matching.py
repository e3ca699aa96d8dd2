"""The largest matchings of a bipartite graph."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from combgym.compiled import compiled, kernel, threads
from combgym.structures.assignments import Assignments, left_side, rows_and_columns
from combgym.structures.base import ENUMERATION_LIMIT
from combgym.structures.graph import EdgeSets, Graph, adjacency
from combgym.structures.heap import Heap

_DWARFS = 16


@compiled
class Matching(EdgeSets):
    """As many edges as possible, no two of which share a node, in a bipartite graph.

    Only matchings of the largest size are allowed, so every worker who can have a job gets one,
    even at a negative score, and the cheapest matching is not the empty one. To let a node stay
    idle, give it an edge to a partner of its own.

    `edges` lists (u, v) pairs in either direction. They may be parallel. The two sides are found
    from the graph, so they need different names.
    """

    # A row is a node that each matching uses. Arc `a` offers `columns[a]` through `units[a]`.
    tails: np.ndarray
    heads: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    units: np.ndarray
    heap: Heap
    held: np.ndarray  # the arc of each row
    holder: np.ndarray  # the row of each column, or -1
    prices: np.ndarray
    distances: np.ndarray
    via: np.ndarray
    marks: np.ndarray  # in the search from row r: 2r + 1 once reached, 2r + 2 once settled
    settled: np.ndarray
    chosen: np.ndarray
    barred: np.ndarray  # scores for a second search

    def __init__(self, edges: Iterable[Any]) -> None:
        graph = Graph(edges)
        self.is_left = left_side(graph)
        units, rows, columns = rows_and_columns(graph, self.is_left)
        super().__init__(graph, int(rows.max()) + 1)
        self.tails, self.heads, size = graph.tails, graph.heads, len(graph.nodes)
        self.starts, order = adjacency(rows, self.max_size)
        self.units, self.rows, self.columns = units[order], rows[order], columns[order]
        self.heap, self.prices, self.distances = Heap(len(units)), np.zeros(size), np.zeros(size)
        self.holder, self.via, self.marks, self.settled = np.zeros((4, size), np.int64)
        self.held, self.chosen = np.zeros((2, self.max_size), np.int64)
        self.barred = np.zeros(self.n)

    @kernel
    def solve(self, scores: np.ndarray) -> np.ndarray:
        """An edge that dwarfs the result, yet is not in it, fits into no good matching.

        It still entered the prices, whose rounding may have hidden the small scores. So it is
        barred, and the search runs again.
        """
        while True:
            self.assign(scores)
            size = highest = 0.0
            for unit in self.chosen:
                size += abs(scores[unit])
            for unit in self.units:
                highest = max(highest, scores[unit])
            if not _DWARFS * size < highest < math.inf:
                return self.chosen
            for unit in range(self.n):
                is_barred = scores[unit] > max(highest / _DWARFS, size)
                self.barred[unit] = -3 * highest * self.max_size if is_barred else scores[unit]
            scores = self.barred

    @kernel
    def assign(self, scores: np.ndarray) -> None:
        """Successive shortest augmenting paths, with costs that prices keep from being negative."""
        self.holder[:] = -1
        self.prices[:] = 0
        self.marks[:] = 0
        for first in range(self.max_size):
            column, row = self.search(first, scores), -1
            while row != first:
                arc = self.via[column]
                row = self.rows[arc]
                self.holder[column], column = row, self.columns[self.held[row]]
                self.held[row] = arc
        for row in range(self.max_size):
            self.chosen[row] = self.units[self.held[row]]

    @kernel
    def search(self, first: int, scores: np.ndarray) -> int:
        """Dijkstra's algorithm from a new row to the nearest free column, which it returns."""
        marks, distances, prices = self.marks, self.distances, self.prices
        reached, done = 2 * first + 1, 2 * first + 2
        row, offset, count, column = first, 0.0, 0, 0
        self.heap.size = 0
        while row >= 0:
            for arc in range(self.starts[row], self.starts[row + 1]):
                other = self.columns[arc]
                distance = offset + prices[other] - scores[self.units[arc]]
                if marks[other] < reached or (marks[other] < done and distance < distances[other]):
                    marks[other], distances[other], self.via[other] = reached, distance, arc
                    self.heap.push(distance, other)
            column = self.heap.pop()
            while marks[column] == done:
                column = self.heap.pop()
            marks[column], self.settled[count], row = done, column, self.holder[column]
            count += 1
            if row >= 0:
                offset = distances[column] - prices[column] + scores[self.units[self.held[row]]]
        for other in self.settled[:count]:
            prices[other] += distances[column] - distances[other]
        return column

    @kernel
    def allows(self, units: np.ndarray) -> bool:
        self.marks[:] = 0
        for unit in units:
            if self.marks[self.tails[unit]] or self.marks[self.heads[unit]]:
                return False
            self.marks[self.tails[unit]] = self.marks[self.heads[unit]] = 1
        return len(units) == self.max_size

    def why_not(self, action: Any) -> str | None:
        units = np.flatnonzero(self.check_action(action)).tolist()
        users: dict[Any, int] = {}
        for unit in units:
            for node in self.edges[unit]:
                if users.setdefault(node, unit) != unit:
                    return (
                        f"The action is not a matching: the edges {self.edges[users[node]]!r} and "
                        f"{self.edges[unit]!r} share the node {node!r}. Drop one of the two."
                    )
        if len(units) < self.max_size:
            return (
                f"The action makes {len(units)} of the {self.max_size} pairs that are possible. "
                "Choose a matching of the largest size."
            )
        return None

    @property
    def diameter(self) -> float:
        return math.sqrt(2 * min(self.max_size, len(self.units) - self.max_size))

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        return self._assignments().skip(min(limit + 1, 2**62))

    def sets(self) -> Iterator[Sequence[int]]:
        assignments = self._assignments()
        while assignments.skip(1):
            yield self.units[assignments.held].tolist()

    def _assignments(self) -> Assignments:
        with threads.TURN:
            self.solve(np.zeros(self.n))
            return Assignments(self.starts, self.rows, self.columns, self.held, self.holder)
