"""A user's table as rounds: the context of each, and an outcome for every arm."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from combgym.checks import is_pandas
from combgym.envs.builders.arm_tables import (
    arm_columns,
    arm_labels,
    column_names,
    is_index,
    named_columns,
    without_index,
)
from combgym.envs.builders.options import labels_among
from combgym.io.files import check_cells
from combgym.io.headings import is_total, mentions_total
from combgym.io.labels import numbered
from combgym.io.table import read_table
from combgym.io.tabs import Tabs
from combgym.io.totals import adds_up, sum_of_others
from combgym.labelled import by_label, labels_of

Rounds = tuple[Sequence[Hashable], np.ndarray, np.ndarray, Sequence[Hashable] | None]


def read_rounds(
    data: Any,
    features: Any,
    outcomes: Any,
    label: Any,
    decimal: Any,
    tab: Tabs,
    low: float,
    high: float,
) -> Rounds:
    """The arms' names, the contexts, rounds × arms of outcomes, and the features' names, if any."""
    if data is None:
        if label is not None or any(_is_absent(part) for part in (features, outcomes)):
            raise ValueError(
                "There is no `data` to take columns from. Give a table as `data`, or give both "
                "`features` and `outcomes` as arrays with a row for each round."
            )
        return _from_arrays(features, outcomes, decimal, tab, low, high)

    expect = [*column_names("features", features), *column_names("outcomes", outcomes), label]
    table = read_table(data, expect, decimal=decimal, tab=tab, tab_column=False)
    if (outcomes is None) == (label is None):
        raise ValueError(
            "Set either outcomes, to a column for each arm, or label, to one column of classes. "
            f"{table.name} has the columns {', '.join(map(repr, table.header[:20]))}."
        )
    if table.has_numbers_for_header() and table.by_position(*filter(None, expect)):
        table = table.without_header()
    results = (
        [table.column(label)] if outcomes is None else named_columns(table, "outcomes", outcomes)
    )
    if features is None:
        # A column without a heading, among others that have one, is an index that pandas wrote.
        named = [i for i, name in enumerate(table.header) if name] or range(len(table.header))
        shown = [i for i in named if i not in results and not is_index(table, i)]
    else:
        shown = named_columns(table, "features", features)
    if not shown or not results:
        raise ValueError(
            f"Name at least one column of features and one of outcomes in {table.name}."
        )
    for column in set(shown) & set(results):
        raise ValueError(
            f"{table.title(column)!r} is both a feature and an outcome, which would show the "
            "agent the answer. Take it out of features."
        )
    try:
        contexts = table.matrix(shown)
    except ValueError as error:
        hint = " If that column is no feature, name the others in `features`."
        raise ValueError(f"{error}{hint if features is None else ''}") from None
    titles = [table.title(column) for column in shown]
    names = (
        titles if arm_labels(table, shown) == titles and len(set(titles)) == len(titles) else None
    )
    values = None if outcomes is None else table.matrix(results, low=low, high=high)
    for title, column in zip(titles, contexts.T, strict=True) if features is None else ():
        is_sum = values is not None and _is_sum(values, column, title)
        if is_total(title) or is_sum:
            raise ValueError(
                f"In {table.name}, the column {title!r} seems to add up the outcomes, which would "
                "give them away. Delete the totals, or name the features."
            )
    if values is None:
        arms, classes = numbered(table.labels(results[0]), table.name)
        check_cells(f"{table.name}, with a column for each class,", len(classes) * len(arms))
        return arms, contexts, 1.0 * (classes[:, None] == np.arange(len(arms))), names
    arms = [table.title(column) for column in results]
    return arms, contexts, values, names


def _is_sum(outcomes: np.ndarray, column: np.ndarray, title: str) -> bool:
    if mentions_total(title):
        return adds_up(outcomes, column)
    return sum_of_others(np.column_stack([outcomes, column])) == outcomes.shape[1]


def _from_arrays(
    features: Any, outcomes: Any, decimal: Any, tab: Tabs, low: float, high: float
) -> Rounds:
    if is_pandas(features) and is_pandas(outcomes) and not features.index.equals(outcomes.index):
        rounds = labels_of(outcomes) or labels_among(len(outcomes), features)
        features = by_label("features", features, rounds)
    names = labels_of(features, axis=1) if is_pandas(features) and features.ndim == 2 else None
    table = read_table(without_index(outcomes), decimal=decimal, tab=tab, tab_column=False)
    table = replace(table, name="outcomes")
    if table.has_numbers_for_header():
        table = table.without_header()
    arms = arm_columns(table, "give a table as `data`, and name its arms in `outcomes`")
    values = table.matrix(arms, low=low, high=high)
    try:
        contexts = np.array(features, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(
            f"features is {features!r:.60}. Give an array of numbers, with a row for each round."
        ) from None
    contexts = contexts[:, None] if contexts.ndim == 1 else contexts
    if contexts.shape[:-1] not in (values.shape[:1], values.shape) or not contexts.size:
        raise ValueError(
            f"features has shape {contexts.shape}, and outcomes {values.shape}. Give features as "
            "rounds × features, or as rounds × arms × features."
        )
    for place in np.argwhere(~np.isfinite(contexts))[:1]:
        raise ValueError(
            f"features{place.tolist()} is {contexts[tuple(place)]}. Fill it in or delete the round."
        )
    return arm_labels(table, arms), contexts, values, names


def _is_absent(array: Any) -> bool:
    """Whether this is nothing, or names of columns."""
    is_listed = isinstance(array, list | tuple) and all(isinstance(item, str) for item in array)
    return array is None or isinstance(array, str) or is_listed
