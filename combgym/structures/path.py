"""The routes between two nodes."""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from combgym.checks import reals
from combgym.compiled import compiled, kernel, threads
from combgym.structures.arcs import Arcs, Routes
from combgym.structures.base import ENUMERATION_LIMIT
from combgym.structures.graph import Edge, EdgeSets, Graph
from combgym.structures.orientation import one_way_ranks, ranks

_ROUTES_SEARCHED = 20_000


@compiled
class Path(EdgeSets):
    """The edges of a route from `source` to `target` that visits no node twice.

    `edges` lists (u, v) pairs, which may be parallel. Unless `directed`, each is one unit that can
    be crossed either way. Where routes can meet no cycle, scores may have any sign. Otherwise the
    heaviest route is NP-hard to find: `any_sign` is false, and scores are minus the costs for
    Dijkstra's algorithm. `acyclic_orientation` and `covering_routes` lift that restriction.
    """

    tails: np.ndarray
    heads: np.ndarray
    directed: bool
    arcs: Arcs
    degrees: np.ndarray  # this and the next are all 0 between calls
    links: np.ndarray  # the exclusive or of the chosen edges at each node

    def __init__(
        self, edges: Iterable[Any], source: Hashable, target: Hashable, directed: bool = True
    ) -> None:
        graph = Graph(edges)
        start, goal = graph.find("source", source), graph.find("target", target)
        self.source, self.target, size = graph.nodes[start], graph.nodes[goal], len(graph.nodes)
        if start == goal:
            raise ValueError(f"The source and the target are both {source!r}. Give two nodes.")
        if directed not in (True, False):
            raise ValueError(f"directed is {directed!r:.60}. Give True or False.")
        self.tails, self.heads, self.directed = graph.tails, graph.heads, directed
        steps = np.array([graph.tails, graph.heads, np.arange(len(graph.edges))])
        steps = steps if directed else np.hstack([steps, steps[[1, 0, 2]]])
        self.arcs = arcs = Arcs(steps, size, start, goal)
        if not len(arcs.units):
            raise ValueError(
                f"No path leads from {self.source!r} to {self.target!r}"
                f"{' along the directions of the edges' if directed else ''}. Choose other ends."
            )
        self.any_sign = arcs.acyclic
        ones = np.ones(len(graph.edges))
        super().__init__(graph, len(arcs.heaviest(ones) if arcs.acyclic else set(arcs.tails)))
        self.degrees, self.links = np.zeros((2, size), np.int64)

    def best(self, scores: Any) -> np.ndarray:
        scores = reals("scores", self.by_unit("scores", scores), self.n)
        if not self.any_sign and scores.max() > 0:
            raise ValueError(
                f"The edge {self.edges[scores.argmax()]!r} has the score {scores.max():g}, but the "
                "heaviest path in a graph with cycles is NP-hard to find. Give scores of at most "
                "0, or use acyclic_orientation or covering_routes."
            )
        return super().best(scores)

    @kernel
    def solve(self, scores: np.ndarray) -> np.ndarray:
        """The units in order of travel. With cycles, a positive score counts as 0."""
        if self.arcs.acyclic:
            return self.arcs.heaviest(scores)
        return self.arcs.cheapest(scores, self.arcs.source, self.arcs.target)

    @kernel
    def allows(self, units: np.ndarray) -> bool:
        degrees, links = self.degrees, self.links
        for unit in units:
            for end in (self.tails[unit], self.heads[unit]):
                degrees[end] += 1
                links[end] ^= unit
        node, last, steps = self.arcs.source, 0, 0
        while node != self.arcs.target and degrees[node] == (2 if steps else 1):
            last ^= links[node]
            if self.directed and self.tails[last] != node:
                break
            node = self.tails[last] + self.heads[last] - node
            steps += 1
        for unit in units:
            for end in (self.tails[unit], self.heads[unit]):
                degrees[end] = links[end] = 0
        return node == self.arcs.target and steps == len(units)

    def why_not(self, action: Any) -> str | None:
        left = set(np.flatnonzero(self.check_action(action)).tolist())
        exits: dict[Hashable, list[int]] = {}
        for unit in sorted(left):
            for end in set(self.edges[unit][: 1 if self.directed else 2]):
                exits.setdefault(end, []).append(unit)
        opening = f"The action is not a path from {self.source!r} to {self.target!r}:"
        node = self.source
        while node != self.target:
            onward = [unit for unit in exits.get(node, ()) if unit in left]
            if not onward:
                return f"{opening} it stops at {node!r}. Add an edge that leads on from there."
            if len(onward) > 1:
                return f"{opening} it forks at {node!r}. Keep one edge that leads on from there."
            left.remove(onward[0])
            tail, head = self.edges[onward[0]]
            node = head if tail == node else tail
        if left:
            return f"{opening} the edge {self.edges[min(left)]!r} is off the route. Drop it."
        return None

    def cover(self) -> list[np.ndarray]:
        """Routes that hold every edge that any route holds.

        In a directed graph with cycles, whether any route holds an edge is NP-complete. There the
        cover is complete up to 20,000 routes, and beyond that a heuristic may miss an edge.
        """
        forward, missing, routes = self._forward(), np.ones(self.n), []
        while missing[route := forward.heaviest(missing)].any():
            routes.append(np.sort(route))
            missing[route] = 0
        if self.directed and not self.any_sign:
            for units in self._detours(missing):
                if missing[units].any():
                    routes.append(np.sort(units))
                    missing[units] = 0
        return routes

    def _detours(self, missing: np.ndarray) -> Iterator[list[int]]:
        """Routes that may hold a `missing` edge, which the caller strikes off as it goes."""
        for unit in self.arcs.units.tolist():
            if missing[unit]:
                yield self._through(unit, 0.9 * missing - 1)
        if missing[self.arcs.units].any():
            yield from map(list, itertools.islice(self.sets(), _ROUTES_SEARCHED))

    def _through(self, unit: int, scores: np.ndarray) -> list[int]:
        """A route through an edge, if the best way to it or from it leaves room for the other."""
        arcs = self.arcs
        legs = [(arcs.source, int(self.tails[unit])), (int(self.heads[unit]), arcs.target)]
        for first, second in (legs, legs[::-1]):
            route, taken = [unit], np.array(second)
            for start, goal in (first, second):
                with threads.TURN:
                    arcs.barred[taken] = 1
                    try:
                        leg = arcs.cheapest(scores, start, goal)
                    finally:
                        arcs.barred[:] = 0
                if start != goal and not len(leg):
                    break
                route, taken = route + leg.tolist(), np.append(self.heads[leg], start)
            else:
                return route
        return []

    def _forward(self, lengths: Any = 1) -> Arcs:
        """Arcs without a cycle, among them those of the shortest route under `lengths`."""
        arcs, scores = self.arcs, -reals("lengths", self.by_unit("lengths", lengths), self.n, low=0)
        if arcs.acyclic:
            return arcs
        spine = [arcs.source]
        for unit in self.solve(scores):
            spine.append(int(self.tails[unit] + self.heads[unit]) - spine[-1])
        orders = [ranks(self.graph.neighbours(), spine)]
        if self.directed:
            orders.append(one_way_ranks(arcs.starts.tolist(), arcs.heads.tolist(), spine))
        return max(map(self._ascending, orders), key=lambda kept: len(kept.units))

    def _ascending(self, rank: np.ndarray) -> Arcs:
        """The arcs of the routes along which `rank` rises."""
        arcs = self.arcs
        ahead = (rank[arcs.tails] >= 0) & (rank[arcs.tails] < rank[arcs.heads])
        steps = np.array([arcs.tails, arcs.heads, arcs.units])[:, ahead]
        return Arcs(steps, len(rank), arcs.source, arcs.target)

    @property
    def diameter(self) -> float:
        return math.sqrt(min(2 * self.max_size, len(np.unique(self.arcs.units))))

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        at_least = self._forward().count_acyclic()
        if self.any_sign or at_least > limit:
            return at_least
        return Routes(self.arcs).skip(min(limit + 1, 2**62))

    def sets(self) -> Iterator[Sequence[int]]:
        routes = Routes(self.arcs)
        while routes.skip(1):
            yield routes.current()

    def definition(self) -> dict[str, Any]:
        ends = {"source": self.source, "target": self.target, "directed": self.directed}
        return super().definition() | ends

    def __repr__(self) -> str:
        return f"Path({self.source!r} to {self.target!r}, {self.n} edges)"


def acyclic_orientation(
    edges: Iterable[Any],
    source: Hashable,
    target: Hashable,
    directed: bool = True,
    lengths: Any = 1,
) -> dict[int, Edge]:
    """One-way links without a cycle, each on a route: a dict from edge index to (from, to).

    `Path(links.values(), source, target)` then takes scores of any sign. It has fewer routes than
    the network, but keeps the shortest under `lengths`. Of an undirected network it keeps every
    link that is on any route; of a directed one with cycles, those that a heuristic order allows.
    """
    path = Path(edges, source, target, directed)
    arcs, nodes = path._forward(lengths), path.graph.nodes
    steps = sorted(zip(arcs.units.tolist(), arcs.tails, arcs.heads, strict=True))
    return {unit: (nodes[tail], nodes[head]) for unit, tail, head in steps}


def covering_routes(
    edges: Iterable[Any], source: Hashable, target: Hashable, directed: bool = True
) -> list[list[int]]:
    """Routes for `Explicit`, as edge indices: the one with the fewest links, and `Path.cover`.

    A link that no route can cross, such as one into a dead end, is in none of them.
    """
    path = Path(edges, source, target, directed)
    routes = [np.sort(path.solve(-np.ones(path.n))), *path.cover()]
    return [list(route) for route in dict.fromkeys(tuple(route.tolist()) for route in routes)]
