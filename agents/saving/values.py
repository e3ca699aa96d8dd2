"""Labels, options and problems as JSON, with their types kept and nothing left to evaluate."""

import contextlib
import math
from typing import Any

import numpy as np

from combgym import families, identification, rewards, structures
from combgym.checks import counts_from_zero, is_labelled, is_pandas
from combgym.problem import Problem

_CLASSES = {
    f"{module.__name__.removeprefix('combgym.')}.{name}": getattr(module, name)
    for module in (structures, rewards, families, identification)
    for name in module.__all__
    if hasattr(getattr(module, name), "definition")
}
_NAMES = {cls: name for name, cls in _CLASSES.items()}


class NotData(Exception):
    """The value is, or holds, a function or an object of the user's own."""


def encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON, in which an object is `{type: content}`. Arrays are put in `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (list, range):
        return [encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": encode(list(value), arrays)}
    if isinstance(value, frozenset):
        return {"frozenset": encode(list(value), arrays)}
    if is_pandas(value):  # a dict would lose which axis is which, and whether it names anything
        axes = [None if counts_from_zero(axis) else _axis(axis) for axis in value.axes]
        return {"pandas": encode([value.to_numpy(), *axes], arrays)}
    if is_labelled(value):
        return {"dict": encode([list(pair) for pair in value.items()], arrays)}
    if type(value) is Problem:
        return {"Problem": encode(_definition(value), arrays)}
    if type(value) in _NAMES:
        return {_NAMES[type(value)]: encode(value.definition(), arrays)}
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind in "biuf":
        arrays.append(array)
        return {"array": len(arrays) - 1}
    if hasattr(value, "__array__") and array.dtype.kind in "UO" and array.ndim:  # such as names
        return encode(array.tolist(), arrays)
    raise NotData(type(value).__name__)


def decode(value: Any, arrays: list[np.ndarray]) -> Any:
    """The inverse of `encode`. Problems and their parts pass their constructors' checks."""
    if isinstance(value, list):
        return [decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    content = decode(content, arrays)
    if kind == "array":
        return arrays[content]
    if kind == "pandas":
        import pandas as pd  # slow to import, and seldom needed

        values, *axes = content
        axes = [axis and _index(**axis) for axis in axes]
        return (pd.Series if len(axes) == 1 else pd.DataFrame)(values, *axes)
    if kind == "Problem":
        if content["structure"].n != len(content["unit_labels"]):
            raise ValueError("the labels do not fit the structure")
        for name, rows in content.pop("rows", {}).items():
            import pandas as pd

            content[name] = pd.Series(content[name], _index(**rows), object)
        return Problem(**content)
    if kind in _CLASSES:
        return _CLASSES[kind](**content)
    return {"float": float, "tuple": tuple, "frozenset": frozenset, "dict": dict}[kind](content)


def _axis(index: Any) -> dict[str, Any]:
    return {"keys": index.tolist(), "names": list(index.names)}


def _index(keys: list[Any], names: list[Any]) -> Any:
    import pandas as pd

    if len(names) > 1:
        return pd.MultiIndex.from_tuples(keys, names=names)
    return pd.Index(keys, name=names[0], tupleize_cols=False)


def _rows(problem: Problem) -> dict[str, Any] | None:
    """The index of the table that the labels came from, by which its other columns line up."""
    indexes, rows = {"unit_labels": problem.unit_index, "arm_labels": problem.arm_index}, {}
    if problem.arm_labels is problem.unit_labels:
        del indexes["arm_labels"]
    for name, labels in indexes.items():
        if labels.rows is not None:
            with contextlib.suppress(NotData):  # an index of dates must not prevent saving
                encode(axis := _axis(labels.rows), [])
                rows[name] = axis
    return rows or None


def _definition(problem: Problem) -> dict[str, Any]:
    names = ("context_shape", "feature_names", "context_names")
    optional = {name: getattr(problem, name) for name in names} | {"rows": _rows(problem)}
    units = problem.units
    lists = None if units.single else np.split(units.arms, units.starts[1:-1])
    return {
        "structure": problem.structure,
        "reward": problem.reward,
        "family": problem.family,
        "sense": problem.sense,
        "units": lists and [arms.tolist() for arms in lists],
        "unit_labels": problem.unit_labels,
        "arm_labels": None if problem.arm_labels is problem.unit_labels else problem.arm_labels,
        "features": problem.features,
        "positions": problem.positions,
    } | {name: value for name, value in optional.items() if value is not None}
