"""Probabilistic maximum coverage on a user's table or bipartite graph."""

import numbers
import os
from pathlib import Path
from typing import Any

import numpy as np

from combgym.checks import is_pandas, one_of, real, reals
from combgym.instance import Instance
from combgym.io.bipartite import Pairs, pairs_of_network, pairs_of_table
from combgym.io.files import suffix
from combgym.io.graphs import GRAPH_FORMATS, read_graph
from combgym.io.headings import is_measure
from combgym.io.numerals import is_number
from combgym.io.table import read_table
from combgym.io.tabs import Tabs
from combgym.labelled import by_label, labels_of
from combgym.problem import Problem
from combgym.rewards import Coverage
from combgym.structures import TopK
from combgym.units import Units


def coverage(
    data: Any = None,
    k: int = 2,
    *,
    unit: str | None = None,
    target: str | None = None,
    value: str | float | None = None,
    layout: str | None = None,
    transpose: bool = False,
    scale: str | float | None = None,
    repeats: str | None = None,
    weights: Any = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Place k adverts so that they reach the most users: probabilistic maximum coverage.

    Each edge from a unit (a page, a film, a plant) to a target (a user, a pollinator) fires with
    its own probability. Without `data`, the units are the 14 events that 18 women attended in
    Davis, Gardner and Gardner (1941), and a woman with n events is reached by each with 1/n.

    Action: k of the units.
    Feedback: whether each edge of the chosen units fired.
    Reward: the total weight of the targets that at least one edge reached.

    Args:
        data: a table of units × targets, a table with a row for each edge, or a bipartite graph.
        k: how many units to choose.
        unit: the column of units, in a table of edges.
        target: the column of targets, in a table of edges.
        value: the column or edge attribute that holds the values, or one number for every edge.
        layout: "matrix" or "rows", for a table that could be either.
        transpose: exchange units and targets.
        scale: how values become probabilities. A number, or "max", divides them; "unit" and
            "target" take each as a share of that node's total; "poisson" gives 1 - exp(-value).
        repeats: "mean" or "sum", to merge edges that are listed more than once.
        weights: the targets' weights, as a list, a dict by name, or a table of two columns.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    if transpose not in (True, False):
        raise ValueError(f"transpose is {transpose!r}. Give True or False.")
    if data is None:
        import networkx as nx

        data, value, scale = nx.davis_southern_women_graph(), value or 1, scale or "target"
        transpose = not transpose  # in this graph the first side is the women, our targets
    is_path = isinstance(data, str | os.PathLike)
    if hasattr(data, "is_multigraph") or (is_path and suffix(Path(data)) in GRAPH_FORMATS):
        network = read_graph(data, tab=tab)
        pairs = pairs_of_network(*network.weighted("weight" if value is None else value))
        pairs = pairs.transposed() if transpose else pairs
    else:
        pairs = pairs_of_table(data, unit, target, value, layout, decimal, tab, transpose)
    pairs = merged_edges(pairs, repeats)
    units, targets = pairs.ends.T
    problem = Problem(
        TopK(len(pairs.left), k),
        Coverage(targets, _target_weights(weights, pairs.right, decimal)),
        units=Units.from_owners(units, len(pairs.left)),
        unit_labels=pairs.left,
        arm_labels=pairs.labels,
    )
    return Instance(problem, edge_probabilities(pairs, scale))


def merged_edges(pairs: Pairs, repeats: str | None) -> Pairs:
    """The edges, each once, with those of a unit side by side, which the oracles read fastest."""
    codes = pairs.ends[:, 0] * len(pairs.right) + pairs.ends[:, 1]
    _, first, edge, times = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    if repeats is not None:
        one_of("repeats", repeats, ("mean", "sum"))
    elif len(first) < len(codes):
        again = int((first[edge] != np.arange(len(codes))).argmax())
        raise ValueError(
            f"{pairs.where(again)} repeats the edge {pairs.labels[again]}. "
            "Keep one, or set repeats to 'mean' or 'sum'."
        )
    totals = np.bincount(edge, pairs.values)
    return pairs._replace(
        ends=pairs.ends[first],
        values=totals / times if repeats == "mean" else totals,
        where=lambda edge: pairs.where(first[edge]),
    )


def edge_probabilities(pairs: Pairs, scale: str | float | None) -> np.ndarray:
    values = pairs.values
    for edge in np.flatnonzero(values < 0)[:1]:
        raise ValueError(f"{pairs.where(edge)} has the value {values[edge]:g}. Give 0 or more.")
    divisor: Any = 1.0
    if isinstance(scale, numbers.Real):
        divisor = real("scale", scale, 0, ends="(]")
    elif scale is not None:
        rule = one_of("scale", scale, ("max", "unit", "target", "poisson"))
        if rule == "poisson":
            return -np.expm1(-values)
        nodes = pairs.ends[:, int(rule == "target")]
        divisor = values.max() if rule == "max" else np.bincount(nodes, values)[nodes]
    shares = np.divide(values, divisor, out=np.zeros(len(values)), where=values > 0)
    for edge in np.flatnonzero(shares > 1)[:1]:
        raise ValueError(
            f"{pairs.where(edge)} has the value {values[edge]:g}, which gives a probability "
            f"above 1. Set scale to a number of at least {values.max():g} to divide by, "
            "or to 'max', 'unit', 'target' or 'poisson'."
        )
    return shares


def _target_weights(weights: Any, targets: list[Any], decimal: str | None) -> np.ndarray:
    if is_pandas(weights) and weights.ndim == 2 and weights.shape[1] == 1:
        weights = weights.iloc[:, 0]
    if isinstance(weights, str | os.PathLike) or hasattr(weights, "columns"):
        table = read_table(
            weights, ("target", "weight"), decimal=decimal, tab="all", tab_column=False
        )
        if table.header_row and any(map(is_number, table.header)):
            table = table.without_header()
        if len(table.header) != 2:
            raise ValueError(
                f"{table.name} is not a table of weights. Give columns target, weight."
            )
        is_first = table.find("target") == 1 or is_measure(table.header[0])
        column = 0 if is_first and not is_measure(table.header[1]) else 1
        weights = dict(zip(table.labels(1 - column), table.numbers(column, low=0), strict=True))
        if len(weights) < len(table):
            raise ValueError(f"{table.name} lists a target twice. Give each one weight.")
    if labels_of(weights) is not None and len(texts := list(map(str, targets))) == len(set(texts)):
        # A table's names are read as text, so 7 and "7" are one target.
        import pandas as pd

        names, values = zip(*weights.items(), strict=True) if len(weights) else ((), ())
        weights, targets = pd.Series(values, list(map(str, names)), object), texts
    weights = by_label("weights", weights, targets)
    return reals("weights", 1 if weights is None else weights, len(targets), low=0)
