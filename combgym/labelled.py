"""Values that are given by label, in a Series, a DataFrame or a dict, put in a problem's order."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from combgym.checks import counts_from_zero, has_labels, is_pandas, nearest

_REFUSE: Any = object()


class Labels(list):
    """Labels in order.

    Args:
        undirected: whether they are edges, which either order of the ends names.
        rows: the index of the table that they are a column of. Its other columns line up with them.
    """

    def __init__(
        self, labels: Iterable[Hashable] = (), undirected: bool = False, rows: Any = None
    ) -> None:
        super().__init__(labels)
        self.undirected, self.rows = undirected, rows

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # they never change, and can be many

    @functools.cached_property
    def places(self) -> dict[Hashable, int]:
        """The index of each label."""
        places = {label: place for place, label in enumerate(self)}
        if self.undirected:
            for place, label in enumerate(self):
                if isinstance(label, tuple) and len(label) >= 2:
                    places.setdefault((label[1], label[0], *label[2:]), place)
        return places


def by_label(
    name: str, values: Any, labels: Iterable[Hashable], *, missing: Any = _REFUSE, axis: int = 0
) -> Any:
    """`values` in the order of `labels`, if it is a Series, a DataFrame or a dict.

    Anything else comes back untouched, to be read by position, and so does a pandas object whose
    default index names nothing. An unknown or a repeated label is refused, and so is an omitted
    one, unless `missing` is the value that it stands for.

    `axis=1` matches a DataFrame's columns, a dict of columns, or each row in a list. A table comes
    back as a DataFrame whose other axis keeps its labels, for a second call; a Series or a flat
    dict, as a list.
    """
    if type(values) is np.ndarray:
        return values
    is_rows = axis and isinstance(values, list | tuple) and values and has_labels(values[0])
    if not (is_rows or has_labels(values)):
        return values
    known = labels if isinstance(labels, Labels) else Labels(labels)
    if is_rows:
        return [
            by_label(f"{name}[{place}]", row, known, missing=missing)
            for place, row in enumerate(values)
        ]
    if is_dict := isinstance(values, Mapping):
        keys, items = list(values), list(values.values())
    else:
        index = _index(values, axis)
        # Numbered columns are a table's rows only in a square, such as a covariance.
        may_be_rows = index.equals(values.index) or not counts_from_zero(index)
        if may_be_rows and _is_same_table(name, index, known):
            if not index.equals(known.rows):
                values = values.take(index.get_indexer(known.rows), axis=axis % values.ndim)
            return without_labels(values, axis)
        if _is_default(name, index, known):
            return values
        keys = index.tolist()
    sources = _sources(name, keys, known, may_omit=missing is not _REFUSE)
    if is_dict:
        return _stacked([items[source] if source >= 0 else missing for source in sources], axis)
    if values.ndim == 1:
        items = values.tolist()
        return [items[source] if source >= 0 else missing for source in sources]
    table = values.set_axis(range(len(keys)), axis=axis)
    table = table.reindex(sources, axis=axis, fill_value=None if missing is _REFUSE else missing)
    return table.set_axis(range(len(known)), axis=axis)


def labels_of(values: Any, axis: int = 0) -> list[Hashable] | None:
    """The labels that `values` carries, in its own order; None if it has only positions."""
    if isinstance(values, Mapping):
        return list(values)
    if not is_pandas(values):
        return None
    index = _index(values, axis)
    return None if counts_from_zero(index) else index.tolist()


def without_labels(values: Any, axis: int = 0) -> Any:
    """`values` in its own order, in the form that `by_label` gives."""
    if isinstance(values, Mapping):
        return _stacked(list(values.values()), axis)
    if not is_pandas(values):
        return values
    if values.ndim == 1:
        return values.tolist()
    return values.set_axis(range(values.shape[axis]), axis=axis)


def keys_of(values: Any, axis: int = 0) -> Any:
    """The positions in `values` under its labels; None if it cannot have any.

    Structures, rewards and sources are built before the problem that has the labels. They take
    their values `without_labels`, keep these keys, and later ask for the `order_of` them.
    """
    if isinstance(values, Mapping):
        return {key: place for place, key in enumerate(values)}
    if not is_pandas(values):
        return None
    import pandas as pd

    index = _index(values, axis)
    along = "columns" if axis and values.ndim == 2 else "rows"
    return pd.Series(range(len(index)), index.copy(), name=along)


def order_of(name: str, keys: Any, labels: Iterable[Hashable]) -> np.ndarray | None:
    """The positions that put values with these keys in the order of `labels`; None if they are."""
    if keys is None:
        return None
    if is_pandas(keys) and keys.name == "columns" and labels_of(keys) is None:
        labels = list(labels)  # numbered columns are not the rows of the labels' table
    order = np.array(by_label(name, keys, labels), np.int64)
    return None if np.array_equal(order, np.arange(len(order))) else order


def for_rows_of(name: str, values: Any, table: Any) -> Any:
    """`values`, which has an entry for each row of `table`, in the order of those rows."""
    if not (has_labels(values) and has_labels(table)):
        return without_labels(values)
    if is_pandas(values) and is_pandas(table) and values.index.equals(table.index):
        return without_labels(values)  # which may repeat labels, as after `concat`
    if labels_of(table) is None and set(labels_of(values) or ()) != set(range(len(table))):
        return without_labels(values)  # the table's rows have no names to match
    return by_label(name, values, table.index.tolist() if is_pandas(table) else table)


def no_such(what: str, label: Any, labels: Iterable[Hashable]) -> str:
    """The sentences that refuse an unknown label."""
    for other in labels:
        if isinstance(other, str) != isinstance(label, str) and str(other) == str(label):
            return (
                f"There is no {what} named {label!r}. Did you mean {other!r}? Text never matches a "
                f"number: convert the labels, as with .rename({type(other).__name__})."
            )
    return f"There is no {what} named {label!r}. {nearest(label, labels)}"


def _index(values: Any, axis: int) -> Any:
    return values.columns if values.ndim == 2 and axis else values.index


def _is_same_table(name: str, index: Any, labels: Labels) -> bool:
    """Whether this is the index of the table that the labels came from, in any order."""
    rows = labels.rows
    if rows is None or index.names != rows.names or len(index) != len(rows):
        return False
    if not (index.equals(rows) or (rows.is_unique and rows.isin(index).all())):
        return False
    keys = index.tolist()
    if rows.tolist() != labels and all(key in labels.places for key in keys):
        raise _ambiguous(name, keys, labels)
    return True


def _ambiguous(name: str, keys: list[Any], labels: Labels) -> ValueError:
    return ValueError(
        f"{name} has the index {keys!r:.40}, which may be its row numbers or the labels, whose "
        f"order is {labels!r:.40}. Pass its .to_numpy() for positions, or a dict for labels."
    )


def _is_default(name: str, index: Any, labels: Labels) -> bool:
    """Whether a pandas index only counts the rows.

    0, 1, 2, ... may be labels too. That matters only if the labels are those in another order.
    """
    if not counts_from_zero(index):
        return False
    size = len(index)
    are_labels = all(key in labels.places for key in range(size))
    if are_labels and (size != len(labels) or type(index).__name__ != "RangeIndex"):
        return False
    if size == len(labels) and (are_labels or all(str(k) in labels.places for k in range(size))):
        numbers = range(size) if are_labels else map(str, range(size))
        if labels != list(numbers):
            raise _ambiguous(name, list(range(size)), labels)
    return True


def _sources(name: str, keys: Sequence[Any], labels: Labels, may_omit: bool) -> list[int]:
    """For each label, its place among `keys`, or -1."""
    sources, places = [-1] * len(labels), labels.places
    for source, key in enumerate(keys):
        if (place := places.get(key)) is None:
            is_numbered = labels == list(range(len(labels))) and not isinstance(key, int)
            remedy = "Give the problem these labels. " if is_numbered else ""
            raise ValueError(
                f"{name} is matched by its labels. {no_such('entry', key, labels)} {remedy}"
                "Only a list or an array, such as .to_numpy() gives, is read by position."
            )
        if sources[place] >= 0:
            raise ValueError(f"{name} names {labels[place]!r} twice. Give each label once.")
        sources[place] = source
    if len(keys) < len(labels) and not may_omit:
        others = len(labels) - len(keys) - 1
        more = f" and {others:,} more" if others else ""
        raise ValueError(
            f"{name} leaves out {labels[sources.index(-1)]!r}{more}. Give a value for every label."
        )
    return sources


def _stacked(items: list[Any], axis: int) -> Any:
    """A dict's values as rows, or with `axis=1` as columns. Labels inside them are aligned."""
    is_columns = axis and any(hasattr(x, "__len__") and not isinstance(x, str) for x in items)
    if not (is_columns or any(map(has_labels, items))):
        return items
    import pandas as pd  # slow to import, and seldom needed

    table = pd.DataFrame(dict(enumerate(items)))
    return table if axis else table.T
