"""One reader for every graph: a NetworkX graph, a file, a table, or a built-in network."""

import contextlib
import functools
import importlib.resources
import json
import logging
import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from combgym.checks import nearest
from combgym.io.dimacs import PROBLEM, read_dimacs
from combgym.io.edge_lists import read_edge_list
from combgym.io.files import read_text, reason, suffix
from combgym.io.markup import read_markup
from combgym.io.matrix_market import BANNER, read_matrix_market
from combgym.io.network import Network
from combgym.io.preambles import as_stated, leading_comments
from combgym.io.rows import is_text_file, key
from combgym.io.table import Table, check_decimal, refuse_tab
from combgym.io.tabs import Tabs
from combgym.io.tntp import read_tntp

GRAPH_FORMATS = (".gml", ".graphml", ".xml")

# The first row that NetworkX's write_edgelist writes: two nodes and a dict.
_WITH_DICT = re.compile(r"\s*+[^\r\n{]*?([ ,;\t])\{(?:\}|['\"][^\r\n]*\})[ \t]*(?:[#\r\n]|$)")
_DEGREES = re.compile(r"epsg:+(4326|4269|4258)\b|longlat|crs84|^wgs ?84$", re.IGNORECASE)
_log = logging.getLogger("combgym")


def read_graph(
    graph: Any,
    directed: bool | None = None,
    *,
    ends: Sequence[str | int] | None = None,
    decimal: str | None = None,
    one_way: bool = False,
    tab: Tabs = None,
) -> Network:
    """Read a NetworkX graph, a graph's file, a table of edges, or a topohub name.

    `directed=True` turns an undirected edge into two, and `False` merges opposite edges. Without
    `directed`, a table that does not say which it is counts as directed if it lists some pair
    both ways, or if `one_way` is true. `ends` names its two columns of nodes, `decimal` its
    decimal mark, and `tab` a workbook's tabs, as for `read_table`. How a file was understood is
    logged to "combgym", at the level INFO.
    """
    return load_graph(graph, directed, ends, decimal, one_way=one_way, tab=tab)


def load_graph(
    graph: Any,
    directed: bool | None,
    ends: Sequence[str | int] | None,
    decimal: str | None,
    weight: Any = None,
    one_way: bool = False,
    tab: Tabs = None,
) -> Network:
    """`read_graph`, whose line in the log also names the column that `weight` stands for."""
    if directed not in (None, True, False):
        raise ValueError(f"directed is {directed!r:.60}. Give True or False.")
    check_decimal(decimal)
    if not isinstance(graph, str | os.PathLike):
        refuse_tab("the graph", tab)
    elif is_text_file(Path(graph)):
        refuse_tab(graph, tab)
    is_file = False
    if hasattr(graph, "is_multigraph"):
        network = _from_networkx(graph, "The graph", use_labels=False)
    elif isinstance(graph, str | os.PathLike):
        path = Path(os.path.expanduser(graph))
        is_file = bool(path.suffix) or (os.path.exists(path) and not os.path.isdir(path))
        network = (
            _from_file(path, ends, decimal, tab) if is_file else _from_topohub(path.as_posix())
        )
    else:
        network = read_edge_list(graph, ends, decimal)
    if not len(network.ends):
        raise ValueError(f"{network.name} has no edges. Give a graph with at least one.")
    if network.two_sided and not directed:
        network = network.with_sides_apart()
    elif directed is not None:
        network = network.to_directed() if directed else network.to_undirected()
    elif network.listed and not (one_way or network.states_direction):
        u, v = network.ends[network.ends[:, 0] != network.ends[:, 1]].T
        size = len(network.nodes)
        network = replace(network, directed=bool(np.isin(u * size + v, v * size + u).any()))
    if is_file:
        _log.info("Read %s: %s", network.name, _summary(network, weight))
    return network


def _summary(network: Network, weight: Any) -> str:
    kind = "one-way" if network.directed else "two-way"
    links = f"{len(network.ends):,} {kind} link{'s' * (len(network.ends) > 1)}"
    parts = [f"{len(network.nodes):,} nodes, {links}", *network.guesses]
    if isinstance(weight, str):
        if (column := network.weight_column(weight)) is not None:
            parts.append(f"weight {network.attributes.header[column]}")
        elif weight in ("weight", "coordinates") and network.positions is not None:
            parts.append(f"weight from coordinates{', in km' * network.geographic}")
    return "; ".join(parts)


def network_names() -> list[str]:
    """The names of the built-in networks, such as "topozoo/Abilene" and "sndlib/germany50"."""
    return list(_built_in())


@functools.cache
def _built_in() -> dict[str, Path]:
    folder = Path(str(importlib.resources.files("topohub"))) / "data"
    paths = sorted(folder.rglob("*.json"))
    return {path.relative_to(folder).as_posix().removesuffix(".json"): path for path in paths}


def _from_file(
    path: Path, ends: Sequence[str | int] | None, decimal: str | None, tab: Tabs
) -> Network:
    if suffix(path) == ".tntp":
        return read_tntp(path)
    if suffix(path) in GRAPH_FORMATS:
        return _from_networkx(read_markup(path), str(path), use_labels=True)
    if not is_text_file(path):
        return read_edge_list(path, ends, decimal, tab=tab)
    text = read_text(path)
    if BANNER.match(text):
        return read_matrix_market(path, text)
    if problem := PROBLEM.match(text):
        return read_dimacs(path, text, problem)
    comments = leading_comments(text)
    if first := _WITH_DICT.match(text[len(comments) : len(comments) + 10_000]):
        return as_stated(_from_dicts(path, text[len(comments) :], first[1]), comments)
    return as_stated(read_edge_list(path, ends, decimal, text), comments)


def _from_dicts(path: Path, text: str, separator: str) -> Network:
    """Rows such as A B {'weight': 1}. NetworkX reads each dict as a literal, and runs nothing."""
    import networkx as nx

    lines = [line for line in map(str.strip, text.splitlines()) if line and line[:2] != "# "]
    lines = [re.sub(r"(?<=\})\s*#[^}]*$", "", line) for line in lines]
    delimiter = None if separator == " " else separator
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = nx.parse_edgelist(lines, None, delimiter, nx.MultiDiGraph)
        if graph.number_of_edges() != len(lines):
            raise ValueError("a row has one cell")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a valid NetworkX edge list: {reason(error)}. "
            "Write it with write_weighted_edgelist or write_graphml."
        ) from None
    return replace(_from_networkx(graph, str(path), use_labels=False), listed=True)


def _from_topohub(name: str) -> Network:
    import networkx as nx

    paths = _built_in()
    found = [full for full in paths if name in (full, full.partition("/")[2])]
    found = found or [full for full in paths if f"/{full}".lower().endswith(f"/{name}".lower())]
    if len(found) != 1:
        short = [full.partition("/")[2] for full in paths]
        hint = nearest(name, found or (paths if "/" in name else short))
        raise ValueError(f"{name!r} is neither a file nor one built-in network. {hint}")
    # topohub.get leaves its file open, and decodes it in the locale's encoding.
    graph = nx.node_link_graph(json.loads(paths[found[0]].read_bytes()), edges="edges")
    network = _from_networkx(graph, found[0], use_labels=True)
    # Only some collections hold degrees in `pos`, but `dist` is always the length in kilometres.
    geographic = found[0].startswith(("topozoo", "backbone", "caida"))
    return replace(network, usual_weight="dist", geographic=geographic)


@dataclass(frozen=True)
class _Attributes(Table):
    """The attributes of a graph's edges, in which a message names the edge and not a row."""

    edges: Sequence[Any] = field(default=(), repr=False)

    def where(self, row: int, column: str | int | None = None) -> str:
        name = "" if column is None else f", attribute {self.header[self.column(column)]!r}"
        return f"{self.name}, edge {self.edges[row]}{name}"


def _from_networkx(graph: Any, name: str, use_labels: bool) -> Network:
    index = {node: position for position, node in enumerate(graph)}
    details = [{_key(k): v for k, v in data.items()} for _, data in graph.nodes(data=True)]
    nodes = _names(list(graph), details) if use_labels else list(graph)
    edges = list(graph.edges(data=True))
    ends = np.array([(index[u], index[v]) for u, v, _ in edges], dtype=np.int64).reshape(-1, 2)
    defaults = graph.graph.get("edge_default")
    defaults = defaults if isinstance(defaults, dict) else {}
    header = list(dict.fromkeys([*defaults, *(k for *_, data in edges for k in data)]))
    columns = [_column([data.get(k, defaults.get(k)) for *_, data in edges]) for k in header]
    rows = np.arange(len(edges))
    labels = [(nodes[u], nodes[v]) for u, v in ends.tolist()]
    positions, geographic = _positions(details, str(graph.graph.get("crs", "")))
    usual = [k for k in header if use_labels and k == "value"] + [
        k for k in header if _key(k) == "length"
    ]
    sides = [data.get("bipartite") for data in details]
    return Network(
        name=name,
        nodes=nodes,
        ends=ends,
        directed=graph.is_directed(),
        attributes=_Attributes(name, [str(k) for k in header], columns, rows, edges=labels),
        records=rows.repeat(2).reshape(-1, 2),
        usual_weight=usual[0] if len(usual) == 1 else None,
        weight_doubt=f"it could be {' or '.join(map(repr, usual))}" if len(usual) > 1 else "",
        positions=positions,
        geographic=geographic,
        sides=np.array(sides, dtype=bool) if all(side in (0, 1) for side in sides) else None,
        ids={str(node): position for node, position in index.items()} if use_labels else {},
    )


_key = functools.lru_cache(maxsize=1024)(key)


def _column(values: list[Any]) -> np.ndarray:
    if all(value is None or isinstance(value, int | float | np.number) for value in values):
        with contextlib.suppress(OverflowError):
            return np.array(values, dtype=np.float64)
    return np.array(["" if value is None else str(value).strip() for value in values], dtype=object)


def _names(ids: list[Any], details: list[dict[str, Any]]) -> list[Any]:
    """Each node's label, or its id if it has none. Nodes that share a label also show their id."""
    labels = [str(data.get("label", data.get("name", ""))).strip() for data in details]
    names = [
        unicodedata.normalize("NFC", label or str(node))
        for node, label in zip(ids, labels, strict=True)
    ]
    counts = Counter(names)
    pairs = zip(names, ids, strict=True)
    return [name if counts[name] == 1 else f"{name} ({node})" for name, node in pairs]


def _positions(details: list[dict[str, Any]], crs: str) -> tuple[np.ndarray | None, bool]:
    """The nodes' coordinates, and whether their names or the graph's `crs` make them degrees."""
    for axes in (("longitude", "latitude"), ("lon", "lat"), ("lng", "lat"), ("x", "y"), None):
        points = np.full((len(details), 2), np.nan)
        for point, data in zip(points, details, strict=True):
            try:
                point[:] = [data[axis] for axis in axes] if axes else data["pos"]
            except (KeyError, TypeError, ValueError, OverflowError):
                continue
        points[np.isinf(points)] = np.nan
        if not np.isnan(points).all():
            return points, (axes is not None and axes[0] != "x") or bool(_DEGREES.search(crs))
    return None, False
