"""Values that are given by label, in a Series, a DataFrame or a dict, put in a problem's order."""

import functools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from combgym.checks import counts_from_zero, is_pandas, nearest

_REFUSE: Any = object()


class Labels(list):
    """Labels in order. If they are `undirected` edges, either order of the ends names an edge."""

    def __init__(self, labels: Iterable[Hashable] = (), undirected: bool = False) -> None:
        super().__init__(labels)
        self.undirected = undirected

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

    `axis=1` matches a DataFrame's columns, or a dict of columns. A table comes back as a DataFrame
    whose other axis keeps its labels, for a second call; a Series or a flat dict, as a sequence.
    """
    is_dict = isinstance(values, Mapping)
    if not (is_dict or is_pandas(values)):
        return values
    known = labels if isinstance(labels, Labels) else Labels(labels)
    if is_dict:
        keys, items = list(values), list(values.values())
    else:
        index = values.columns if values.ndim == 2 and axis else values.index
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
    index = values.columns if values.ndim == 2 and axis else values.index
    return None if counts_from_zero(index) else index.tolist()


def no_such(what: str, label: Any, labels: Iterable[Hashable]) -> str:
    """The sentences that refuse an unknown label."""
    for other in labels:
        if isinstance(other, str) != isinstance(label, str) and str(other) == str(label):
            return (
                f"There is no {what} named {label!r}. Did you mean {other!r}? Text never matches a "
                f"number: convert the labels, as with .rename({type(other).__name__})."
            )
    return f"There is no {what} named {label!r}. {nearest(label, labels)}"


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
            raise ValueError(
                f"{name} is numbered 0, 1, ..., which may be its positions or the labels, whose "
                f"order is {labels!r:.60}. Pass its .to_numpy() for positions, or a dict, such as "
                "its .to_dict(), for labels."
            )
    return True


def _sources(name: str, keys: Sequence[Any], labels: Labels, may_omit: bool) -> list[int]:
    """For each label, its place among `keys`, or -1."""
    sources, places = [-1] * len(labels), labels.places
    for source, key in enumerate(keys):
        if (place := places.get(key)) is None:
            raise ValueError(
                f"{name} is matched by its labels. {no_such('entry', key, labels)} "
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
    is_nested = any(isinstance(item, Mapping) or is_pandas(item) for item in items)
    if not (is_nested or (axis and any(hasattr(item, "__len__") for item in items))):
        return items
    import pandas as pd  # slow to import, and seldom needed

    table = pd.DataFrame(dict(enumerate(items)))
    return table if axis else table.T
