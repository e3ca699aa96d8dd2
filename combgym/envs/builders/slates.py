"""Slates under the position-based click model, from attractions or from a table of ratings."""

from typing import Any

import numpy as np

from combgym.checks import reals, whole
from combgym.envs.builders.options import labelled_values, refuse_unused
from combgym.envs.builders.ratings import held_out_users
from combgym.instance import Instance
from combgym.io.bipartite import pairs_of_table
from combgym.io.tabs import Tabs
from combgym.labelled import by_label
from combgym.outcomes.slates import PositionBased
from combgym.problem import Problem
from combgym.structures.slates import Slates

_ATTRACTIONS = dict(
    zip("ABCDEFGHIJ", (0.15, 0.3, 0.05, 0.45, 0.1, 0.2, 0.35, 0.05, 0.7, 0.25), strict=True)
)
_TABULAR = (
    *("items", "n_features", "held_out", "split_seed", "unit", "target", "value"),
    *("layout", "transpose", "scale", "repeats", "decimal", "tab"),
)


def slate(
    data: Any = None,
    k: int | None = None,
    *,
    attractions: Any = None,
    position_effects: Any = None,
    known: bool = True,
    items: Any = None,
    n_features: int | None = None,
    held_out: float = 0.5,
    split_seed: int = 0,
    unit: str | None = None,
    target: str | None = None,
    value: str | float | None = None,
    layout: str | None = None,
    transpose: bool = False,
    scale: str | float | None = "max",
    repeats: str | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Show k items in order, where some positions are looked at more often than others.

    This is the position-based model (Lagrée, Vernade and Cappé 2016): an item is clicked with its
    attraction times its position's effect. With `data`, each round draws a user, whose ratings
    are the attractions; an item that the user did not rate has none. The `context` then holds
    features of the user. Regret is against the best slate for each round's user.

    Action: an (item, position) pair for each position, with no item twice.
    Feedback: a click or none on each pair, but not whether it was looked at.
    Reward: the number of clicks.

    Args:
        data: ratings, as a table with a row for each, or a matrix of items × users.
        k: how many positions; by default one for each of `position_effects`, or 3.
        attractions: without `data`, a probability for each item, or a dict of them by name.
        position_effects: the chance that each position is looked at, or a dict of them by
            position from 1; 1, 1/2, 1/3 ... by default.
        known: whether the problem tells agents the position effects.
        items: with `data`, the candidates: their names, or how many of the most rated (20).
        n_features: with `data`, how many features a context has (5); 0 for no context.
        held_out: the share of users who are played. The others' ratings fit the features.
        split_seed: decides which users those are.
        unit: the column of items, in a table with a row for each rating.
        target: the column of users.
        value: the column of ratings, or one number for every row.
        layout: "matrix" or "rows", for a table that could be either.
        transpose: exchange items and users.
        scale: how ratings become probabilities, as for PMC-v0; by default, over the largest.
        repeats: "mean" or "sum", to merge a user's several ratings of one item.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    for name, flag in (("known", known), ("transpose", transpose)):
        if flag not in (True, False):
            raise ValueError(f"{name} is {flag!r}. Give True or False.")
    if data is None:
        refuse_unused(slate, locals(), "needs a table of ratings as data", *_TABULAR)
        names, table = _fixed(_ATTRACTIONS if attractions is None else attractions)
        contexts = None
    elif attractions is not None:
        raise ValueError("Both data and attractions say how attractive the items are. Give one.")
    else:
        pairs = pairs_of_table(data, unit, target, value, layout, decimal, tab, transpose)
        items, n_features = 20 if items is None else items, 5 if n_features is None else n_features
        names, _, table, contexts = held_out_users(
            pairs, items, n_features, held_out, split_seed, scale, repeats
        )
    if k is None:
        is_listed = np.iterable(position_effects)
        k = len(labelled_values("position_effects", position_effects)[1]) if is_listed else 3
    k = whole("k", k, 1, len(names))
    effects = 1 / np.arange(1, k + 1) if position_effects is None else position_effects
    effects = by_label("position_effects", effects, range(1, k + 1))
    effects = reals("position_effects", effects, k, 0, 1, "(]")
    slates = Slates(names, k, effects if known else None)
    shape = None if contexts is None else contexts.shape[1:]
    problem = Problem(slates, context_shape=shape)
    return Instance(problem, PositionBased(table, effects, contexts))


def _fixed(attractions: Any) -> tuple[list[Any], np.ndarray]:
    names, values = labelled_values("attractions", attractions)
    return names, reals("attractions", values, None, 0, 1)
