"""A graph as the readers deliver it: named nodes, edges in order, and their attributes."""

import numbers
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from combgym.checks import nearest, real
from combgym.io.files import SAMPLE
from combgym.io.headings import is_identifier, is_measure
from combgym.io.labels import numbered
from combgym.io.numerals import is_number
from combgym.io.table import Table

EARTH_RADIUS_KM = 6371.0088
MAX_LONE_NODES = 1_000_000


@dataclass(frozen=True)
class Network:
    """Nodes under the user's names, and edges as pairs of positions in `nodes`.

    Parallel edges and loops are kept. `zones` are nodes where a route may start or end, but
    which it may not pass through. `positions` has NaN for a node without coordinates.
    """

    name: str
    nodes: list[Hashable] = field(repr=False)
    ends: np.ndarray = field(repr=False)  # edges × 2
    directed: bool
    attributes: Table = field(repr=False)  # a row for each edge of the source
    records: np.ndarray = field(repr=False)  # edges × 2: its row, or the two rows merged into it
    usual_weight: str | int | None = None  # the column that stands in for "weight"
    positions: np.ndarray | None = field(default=None, repr=False)  # nodes × 2
    geographic: bool = False  # positions are (longitude, latitude)
    sides: np.ndarray | None = field(default=None, repr=False)  # true where `bipartite` is 1
    zones: frozenset[int] = field(default=frozenset(), repr=False)
    ids: dict[str, int] = field(default_factory=dict, repr=False)  # the file's own, if it has names
    listed: bool = False  # read from a list of edges, whose two columns may be two sides
    states_direction: bool = False  # such a list says that it is directed
    two_sided: bool = False  # such a list says that each column numbers its own nodes
    guesses: tuple[str, ...] = field(default=(), repr=False)  # how such a list was understood
    weight_doubt: str = field(default="", repr=False, kw_only=True)  # why none stands in for it

    @property
    def edges(self) -> list[tuple[Hashable, Hashable]]:
        """Each edge as the names of its ends."""
        return [(self.nodes[u], self.nodes[v]) for u, v in zip(*self.ends.T.tolist(), strict=True)]

    @property
    def edge_labels(self) -> list[tuple[Hashable, ...]]:
        """`edges`, made distinct: parallel edges are (u, v), (u, v, 2), (u, v, 3) and so on."""
        seen: dict[tuple[Hashable, Hashable], int] = {}
        labels: list[tuple[Hashable, ...]] = []
        for edge in self.edges:
            seen[edge] = times = seen.get(edge, 0) + 1
            labels.append(edge if times == 1 else (*edge, times))
        return labels

    def node(self, name: Any) -> int:
        """The position of a node: by its name, by how that is spelt, by its id, or in any case."""
        if name in self.nodes:
            return self.nodes.index(name)
        wanted = _spelling(name)
        spellings = [_spelling(node) for node in self.nodes]
        if wanted in spellings:
            return spellings.index(wanted)
        if wanted in self.ids:
            return self.ids[wanted]
        alike = [i for i, text in enumerate(spellings) if text.casefold() == wanted.casefold()]
        if len(alike) == 1:
            return alike[0]
        longer = [text for text in spellings if wanted.casefold() in text.casefold()]
        raise ValueError(f"{self.name} has no node {name!r}. {nearest(name, longer or spellings)}")

    def weights(self, weight: str | float = "weight") -> np.ndarray:
        """A number for each edge, NaN where it has none or an infinite one.

        `weight` is an attribute, "coordinates" for the length of the edge, or one number for all.
        If no attribute is called "weight", that name stands for the format's usual weight, or
        failing that for the coordinates.
        """
        if isinstance(weight, numbers.Real):
            return np.full(len(self.ends), real("weight", weight))
        if not isinstance(weight, str):
            raise ValueError(
                f"weight is {weight!r:.60}. Give the name of an attribute, or a number."
            )
        if (column := self.weight_column(weight)) is not None:
            values = self.attributes.without_infinities([column]).numbers(column, missing=True)
            return (values[self.records] / 2).sum(axis=1)
        if weight == "weight" and self.weight_doubt:
            raise ValueError(
                f"The edges of {self.name} have no 'weight', and {self.weight_doubt}. "
                "Set weight to the one that you mean, or set weight=1 for all."
            )
        if weight in ("weight", "coordinates") and self.positions is not None:
            return _lengths(self.positions[self.ends], self.geographic)
        known = [name for name in self.attributes.header if name]
        known += ["coordinates"] * (self.positions is not None)
        hint = f"{nearest(weight, known)} Or set" if known else "Set"
        raise ValueError(f"The edges of {self.name} have no {weight!r}. {hint} weight=1 for all.")

    def weight_column(self, weight: str) -> int | None:
        """The position among the attributes of the one that `weight` stands for."""
        column = self.attributes.find(weight)
        if column is None and weight == "weight" and self.usual_weight is not None:
            return self.attributes.column(self.usual_weight)
        return column

    def weighted(
        self, weight: str | float = "weight", missing: str | float | None = None
    ) -> tuple["Network", np.ndarray]:
        """The network and its weights. Edges with none take `missing`: a number, or "drop"."""
        values = self.weights(weight)
        absent = np.isnan(values)
        if missing == "drop":
            if absent.all():
                raise ValueError(f"No edge of {self.name} has a {weight!r}. Choose another weight.")
            return self.select(~absent), values[~absent]
        if missing is not None:
            return self, np.where(absent, real("missing, unless 'drop',", missing), values)
        if absent.any():
            raise ValueError(
                f"{self.name} has no {weight!r} for {absent.sum():,} of {len(values):,} edges, "
                f"such as {self.edges[absent.argmax()]}. Set missing to 'drop' or to a number."
            )
        return self, values

    def select(self, keep: np.ndarray) -> "Network":
        """The edges that a mask or a list of positions picks, with all the nodes."""
        return replace(self, ends=self.ends[keep], records=self.records[keep])

    def with_numbered_nodes(self, count: int, first: int) -> "Network":
        """The network with the nodes that have no edge, if its nodes are numbered from `first`."""
        check_node_count(self.name, count, len(self.ends))
        numbers_, known = [str(first + i) for i in range(count)], set(self.nodes)
        if not known.issubset(numbers_):
            return self
        return replace(self, nodes=self.nodes + [node for node in numbers_ if node not in known])

    def with_sides_apart(self) -> "Network":
        """An undirected network in which tails and heads that share a name are different nodes."""
        if not len(np.intersect1d(*self.ends.T)):
            return replace(self, directed=False)
        names = (name for u, v in self.edges for name in (f"left {u}", f"right {v}"))
        nodes, ends = numbered(names, self.name)
        return replace(self, nodes=nodes, ends=ends.reshape(-1, 2), directed=False)

    def to_directed(self) -> "Network":
        """An undirected edge becomes two, one each way."""
        if self.directed:
            return self
        ends = np.hstack([self.ends, self.ends[:, ::-1]]).reshape(-1, 2)
        return replace(self, ends=ends, records=self.records.repeat(2, axis=0), directed=True)

    def to_undirected(self) -> "Network":
        """Two opposite edges become one, whose weight is the mean of theirs."""
        if not self.directed:
            return self
        unpaired: defaultdict[tuple[int, int], deque[int]] = defaultdict(deque)
        records, keep = self.records.copy(), np.ones(len(self.ends), dtype=bool)
        for edge, (u, v) in enumerate(self.ends.tolist()):
            if opposite := unpaired.get((v, u)):
                records[opposite.popleft(), 1] = records[edge, 0]
                keep[edge] = False
            else:
                unpaired[u, v].append(edge)
        return replace(self, records=records, directed=False).select(keep)


def network_of_table(table: Table, tail: int, head: int) -> Network:
    """A directed edge for each row. The other columns are its attributes."""
    pairs = zip(table.labels(tail), table.labels(head), strict=True)
    nodes, ends = numbered((node for pair in pairs for node in pair), table.name)
    others = [i for i in range(len(table.header)) if i not in (tail, head)]
    attributes = replace(
        table,
        header=[table.title(i) for i in others],
        columns=[table.columns[i] for i in others],
        places=tuple(map(table.place, others)),
    )
    numeric = [i for i in range(len(others)) if any(map(is_number, attributes.text(i)[:SAMPLE]))]
    measures = [i for i in numeric if not _identifies(table, others[i])]
    titles = " or ".join(repr(attributes.header[i]) for i in (measures or numeric)[:15])
    doubt = f"it could be {titles}" if measures else f"{titles} seems to be an id or a code"
    return Network(
        name=table.name,
        nodes=nodes,
        ends=ends.reshape(-1, 2),
        directed=True,
        attributes=attributes,
        records=np.arange(len(table)).repeat(2).reshape(-1, 2),
        usual_weight=measures[0] if len(measures) == 1 else None,
        listed=True,
        weight_doubt=doubt if numeric else "",
    )


def _identifies(table: Table, column: int) -> bool:
    """Whether a column's numbers are names: by its heading, by zeros in front, or by counting."""
    heading, cells = table.header[column], table.text(column)
    if is_measure(heading):
        return False
    if is_identifier(heading) or any(re.fullmatch(r"0\d+", cell) for cell in cells[:SAMPLE]):
        return True
    # Few weights may well be 1, 2, 3, above all under a short heading such as w, or under none.
    fewest = 4 if len(heading) > 1 else 10
    if len(cells) < fewest or not (cells[0].isdecimal() and len(cells[0]) < 19):
        return False
    return all(cell == str(i) for i, cell in enumerate(cells, int(cells[0])))


def check_node_count(name: str, n_nodes: int, n_edges: int) -> None:
    if n_nodes > 2 * n_edges + MAX_LONE_NODES:
        raise ValueError(
            f"{name} states {n_nodes:,} nodes, of which over {MAX_LONE_NODES:,}, the limit, have "
            "no edge. Correct the count."
        )


def _spelling(name: Any) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip()


def _lengths(points: np.ndarray, geographic: bool) -> np.ndarray:
    """Straight lengths of edges × ends × (x, y), or great-circle kilometres by the haversine."""
    if not geographic:
        return np.linalg.norm(points[:, 0] - points[:, 1], axis=1)
    angles = np.radians(points)
    across, up = np.sin((angles[:, 0] - angles[:, 1]) / 2).T ** 2
    haversine = up + np.cos(angles[:, :, 1]).prod(axis=1) * across
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
