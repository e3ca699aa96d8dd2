"""All that a learner may know."""

import collections
import copy
import functools
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from combgym.checks import array_of, bits, check_unlabelled, is_pandas, nearest, one_of, real, whole
from combgym.families import Family, make_family
from combgym.indices import Indices, mask_of
from combgym.io.labels import as_labels
from combgym.labelled import Labels, by_label, keys_of, labels_of, no_such, order_of, without_labels
from combgym.rewards import Linear, Reward
from combgym.structures import Structure, TopK
from combgym.structures.contract import check_own_structure
from combgym.structures.slates import Slates
from combgym.units import Units

_PLAIN_NUMBERS = frozenset({float, int, bool, np.float64, np.int64})


class PartialObservation(dict):
    """An observation, with what its arrays cannot tell: why some outcomes are missing.

    They may have failed, be late, or not have been played. The keys stay those of an environment.
    """

    failed: Indices  # the arms that were named with no outcome
    is_played_stated: bool  # if not, the played units are those that hold a named arm


class Problem:
    """A structure, a reward and a family of outcomes, without the true means.

    Args:
        structure: which sets of units are allowed.
        reward: how outcomes become a number; `Linear()` by default.
        family: a `Family`, or "bernoulli", "gaussian", "poisson" or "exponential".
        sense: "max", or "min" when outcomes are costs.
        units: the arm indices of each unit. By default each unit is one arm.
        unit_labels, arm_labels: your own names, in index order.
        features: a row of numbers for each arm, for agents such as LinTS.
        positions: an (x, y) for each node, when the labels are a graph's edges; for drawing.
        context_shape: that of the features shown before each round, if any: (d,) for one vector,
            or (arms, d) for a row for each arm.
        feature_names, context_names: the names of the columns of features and of contexts, by
            which a DataFrame's are matched. Those of `features` are its own by default.
    """

    def __init__(
        self,
        structure: Structure,
        reward: Reward | None = None,
        family: str | Family = "bernoulli",
        *,
        sense: str = "max",
        units: Units | Sequence[Sequence[int]] | None = None,
        unit_labels: Iterable[Hashable] | None = None,
        arm_labels: Iterable[Hashable] | None = None,
        features: Any = None,
        positions: Mapping[Hashable, tuple[float, float]] | None = None,
        context_shape: int | Sequence[int] | None = None,
        feature_names: Iterable[Hashable] | None = None,
        context_names: Iterable[Hashable] | None = None,
    ) -> None:
        if not isinstance(structure, Structure):
            raise ValueError(f"structure is {structure!r:.60}. Give one such as TopK(10, 3).")
        if not isinstance(reward, Reward | None):
            raise ValueError(f"reward is {reward!r:.60}. Give one such as Linear().")
        check_own_structure(structure)
        self.n_units = structure.n
        self.sense = one_of("sense", sense, ("max", "min"))
        self.sign = 1.0 if sense == "max" else -1.0
        if sense == "max" and not structure.any_sign:
            raise ValueError(
                f"Finding the heaviest set of {structure!r} is NP-hard. "
                "Use sense='min', a graph without cycles, or a list of routes."
            )
        undirected = getattr(structure, "directed", None) is False
        unit_labels = labels_of(units) if unit_labels is None else unit_labels
        self.units = _units(units, structure.n)
        self.n_arms = self.units.n_arms
        if self.units.single and unit_labels is None:
            unit_labels = arm_labels
        unit_labels = structure.default_labels() if unit_labels is None else unit_labels
        self.unit_labels = _labels("unit_labels", unit_labels, self.n_units)
        self.unit_index = Labels(self.unit_labels, undirected, _rows_of(unit_labels))
        if order_of("units", keys_of(units), self.unit_index) is not None:
            self.units = _units(self.by_unit("units", units), structure.n)
        if self.units.single and (arm_labels is None or arm_labels is unit_labels):
            self.arm_labels, self.arm_index = self.unit_labels, self.unit_index
        else:
            self.arm_labels = _labels("arm_labels", arm_labels, self.n_arms)
            self.arm_index = Labels(self.arm_labels, undirected, _rows_of(arm_labels))
        self.structure = structure.for_labels(self.unit_index)
        self.family = make_family(family).for_labels(self.arm_index).for_arms(self.n_arms)
        self.features: np.ndarray | None = None
        self.feature_names: list[Hashable] | None = None
        if features is not None:
            features = self.by_arm("features", features)
            self.features, self.feature_names = _features(features, feature_names, self.n_arms)
        elif feature_names is not None:
            raise ValueError("feature_names was given, but no features. Give both.")
        self.positions = None if positions is None else dict(positions)
        self.context_shape = _context_shape(context_shape, self.n_arms)
        self.context_names: list[Hashable] | None = None
        if context_names is not None:
            if self.context_shape is None:
                raise ValueError("context_names was given, but no context_shape. Give both.")
            self.context_names = _labels("context_names", context_names, self.context_shape[-1])
        self.reward = (Linear() if reward is None else reward).bind(self)

    @classmethod
    def from_labels(
        cls,
        labels: Iterable[Hashable],
        k: int = 1,
        *,
        family: str | Family = "bernoulli",
        sigma: Any = None,
        sense: str = "max",
        features: Any = None,
        context_shape: int | Sequence[int] | None = None,
        feature_names: Iterable[Hashable] | None = None,
        context_names: Iterable[Hashable] | None = None,
    ) -> Self:
        """Choose `k` of these candidates each round."""
        names: Any = labels if _rows_of(labels) is not None else list(labels)
        structure, family = TopK(len(names), k), make_family(family, sigma)
        return cls(
            structure,
            family=family,
            sense=sense,
            unit_labels=names,
            features=features,
            context_shape=context_shape,
            feature_names=feature_names,
            context_names=context_names,
        )

    @property
    def mean_range(self) -> tuple[float, float]:
        """The family's. On a structure with cycles, Dijkstra's algorithm also needs costs >= 0."""
        low, high = self.family.low, self.family.high
        return low if self.structure.any_sign else max(low, 0.0), high

    def by_arm(self, name: str, values: Any, **options: Any) -> Any:
        """`values` in the order of the arms, if it has labels. See `labelled.by_label`."""
        return by_label(name, values, self.arm_index, **options)

    def by_unit(self, name: str, values: Any, **options: Any) -> Any:
        """`values` in the order of the units, if it has labels. See `labelled.by_label`."""
        return by_label(name, values, self.unit_index, **options)

    def names(self, action: Any) -> list[Hashable]:
        """The labels of the units in a 0/1 action."""
        return [self.unit_labels[unit] for unit in np.flatnonzero(self.check_action(action))]

    def action(self, labels: Iterable[Hashable]) -> np.ndarray:
        """The 0/1 array that has these units switched on. One string is one label."""
        if isinstance(labels, str | bytes):
            if labels not in self.unit_index.places:
                raise ValueError(
                    f"There is no unit named {labels!r}. Give several labels as a list. "
                    f"{nearest(labels, self.unit_index.places)}"
                )
            labels = [labels]
        units = [_find("unit", label, self.unit_index.places) for label in labels]
        return mask_of(np.array(units, np.int64), self.n_units)

    def observation(
        self, outcomes: Mapping[Any, float | None], played: Any = None, context: Any = None
    ) -> dict[str, np.ndarray]:
        """What an agent's `observe` takes, from outcomes by arm label.

        None, NaN or NA stands for no outcome. `played` is a 0/1 action; by default, the units
        that hold the named arms. `context` is that of the round in which they were played.
        """
        named, measured = self.find_outcomes(outcomes)
        observed, values = np.zeros(self.n_arms, np.int8), np.zeros(self.n_arms)
        observed[list(measured)], values[list(measured)] = 1, list(measured.values())
        is_named, is_stated = mask_of(np.array(named, np.int64), self.n_arms), played is not None
        if played is None:
            played = mask_of(self.units.owners[is_named[self.units.arms] == 1], self.n_units)
        played = self.check_action(played, "played")
        observation = {"played": played, "observed": observed, "outcomes": values}
        is_whole = is_stated or observed[self.units.arms_in(played)].all()
        if len(measured) < len(named) or not is_whole:
            observation = partial = PartialObservation(observation)
            partial.failed, partial.is_played_stated = (
                np.flatnonzero(is_named > observed),
                is_stated,
            )
        if context is not None:
            checked = self.check_context(context)
            # Names that the problem does not know are left on, for the agent to match.
            has_names = self.context_names is None and self.context_names_in(context)
            observation["played_context"] = copy.deepcopy(context) if has_names else checked
        return observation

    def find_units(self, labels: Sequence[Hashable]) -> Indices:
        """The index of each label's unit. On slates, an item stands for all its positions."""
        index = self.unit_index.places
        try:
            return np.fromiter(map(index.__getitem__, labels), np.int64, len(labels))
        except (KeyError, TypeError):
            return np.array([unit for label in labels for unit in self._units_of(label)], np.int64)

    def _units_of(self, label: Hashable) -> Iterable[int]:
        slates = self.structure
        if isinstance(slates, Slates) and not _is_in(label, self.unit_index.places):
            item = _find("item", label, self._item_index)
            return range(item, self.n_units, len(slates.items))
        return [_find("unit", label, self.unit_index.places)]

    def find_outcomes(self, outcomes: Mapping[Any, Any]) -> tuple[list[int], dict[int, float]]:
        """The named arms, ascending; and by arm, the checked outcomes that are not missing.

        A Series can name an arm twice, as can both orders of an edge's ends. That is refused.
        """
        if not hasattr(outcomes, "items") or getattr(outcomes, "ndim", 1) > 1:
            raise ValueError(f"outcomes is {outcomes!r:.60}. Give a dict from label to outcome.")
        if is_pandas(outcomes) and len(outcomes) == self.n_arms:
            outcomes = dict(zip(self.arm_labels, self.by_arm("outcomes", outcomes), strict=True))
        index, (low, high) = self.arm_index.places, self._finite_range
        named, measured = set(), {}
        for label, outcome in outcomes.items():
            arm = index[label] if label in index else _find("arm", label, index)
            if arm in named:
                raise ValueError(
                    f"outcomes names {self.arm_labels[arm]!r} twice, but a round has one outcome "
                    "for an arm. Give the other in a call of its own."
                )
            named.add(arm)
            if type(outcome) in _PLAIN_NUMBERS and low <= outcome <= high:
                measured[arm] = float(outcome)
            elif not _is_missing(outcome):
                number = int(outcome) if isinstance(outcome, bool | np.bool_) else outcome
                measured[arm] = self.check_outcome(arm, number)
        return sorted(named), measured

    def check_action(self, action: Any, name: str = "The action") -> np.ndarray:
        """`action` as a new 0/1 array with an entry for each unit, allowed or not."""
        return bits(name, self.by_unit(name, action), self.n_units)

    def check_context(self, context: Any, names: Sequence[Hashable] | None = None) -> np.ndarray:
        """`context` as a new array of floats, if it has the right shape and is finite.

        Rows are matched with the arms' labels, and columns with `context_names`, or else with
        `names`. Where there are neither, the columns keep their order.
        """
        context = self._context_rows(context)
        if type(context) is not np.ndarray:
            names = self.context_names or names or _column_names(context)
            context = context if names is None else by_label("context", context, names, axis=1)
        return array_of("context", context, self.context_shape)

    def context_names_in(self, context: Any) -> list[Hashable] | None:
        """The names that this context gives to its features, in its own order, or None."""
        return _column_names(self._context_rows(context))

    def _context_rows(self, context: Any) -> Any:
        if self.context_shape is None:
            raise ValueError(
                "A context was given, but the problem has none. Give the Problem a context_shape."
            )
        if len(self.context_shape) == 2:
            return self.by_arm("context", context)
        is_one_row = is_pandas(context) and context.ndim == 2 and len(context) == 1
        return context.iloc[0] if is_one_row else context

    def check_outcome(self, arm: int, outcome: Any) -> float:
        """`outcome` as a float, if the family allows it."""
        name = f"The outcome of {self.arm_labels[arm]!r}"
        return real(name, outcome, self.family.low, self.family.high)

    @functools.cached_property
    def _finite_range(self) -> tuple[float, float]:
        return max(self.family.low, -sys.float_info.max), min(self.family.high, sys.float_info.max)

    @functools.cached_property
    def _item_index(self) -> dict[Hashable, int]:
        return {item: place for place, item in enumerate(getattr(self.structure, "items", ()))}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes, and its labels can be many

    def __repr__(self) -> str:
        parts = f"{self.structure!r}, {self.reward!r}, {self.family!r}"
        return f"Problem({parts}, sense={self.sense!r})"


def problem_of(source: Any) -> Problem:
    """The problem of an environment, wrapped or not; or `source` itself if it is one."""
    problem = getattr(source.unwrapped, "problem", None) if hasattr(source, "unwrapped") else source
    if not isinstance(problem, Problem):
        raise ValueError(
            f"Expected a combgym environment or a Problem, got {type(source).__name__}. "
            "Use gymnasium.make(id), or instance.problem for an Instance."
        )
    return problem


def _units(units: Any, n: int) -> Units:
    if units is None:
        return Units.one_arm_each(n)
    made = units if isinstance(units, Units) else Units.from_lists(without_labels(units))
    if len(made) != n:
        raise ValueError(f"units has {len(made):,} entries. Give one for each of {n:,} units.")
    return made


def _labels(name: str, labels: Iterable[Hashable] | None, size: int) -> list[Hashable]:
    if labels is None:
        return list(range(size))
    listed = as_labels(labels)
    if len(listed) != size:
        raise ValueError(f"{name} has {len(listed):,} entries. Give {size:,}.")
    for label, times in collections.Counter(listed).most_common(1):
        if times > 1:
            raise ValueError(f"The label {label!r} appears {times} times. Make each one unique.")
    return listed


def _rows_of(labels: Any) -> Any:
    return labels.index.copy() if is_pandas(labels) and labels.ndim == 1 else None


def _column_names(table: Any) -> list[Hashable] | None:
    is_rows = isinstance(table, list | tuple) and len(table) > 0
    names = labels_of(table[0] if is_rows else table, axis=1)
    return None if names is None else as_labels(names)


def _features(features: Any, names: Any, n_arms: int) -> tuple[np.ndarray, list[Hashable] | None]:
    names = _column_names(features) if names is None else as_labels(names)
    if names is not None:
        features = by_label("features", features, _labels("features", names, len(names)), axis=1)
    for part in features if isinstance(features, list | tuple) else [features]:
        check_unlabelled("features", part)
    try:
        matrix = np.array(features, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise ValueError(
            f"features is {features!r:.60}. Give a row of numbers for each of {n_arms} arms."
        ) from None
    if matrix.ndim != 2 or len(matrix) != n_arms or matrix.size == 0:
        raise ValueError(
            f"features has shape {matrix.shape}. Give a row for each of {n_arms} arms."
        )
    for arm, column in np.argwhere(~np.isfinite(matrix))[:1]:
        real(f"features[{arm}, {column}]", matrix[arm, column])
    return matrix, None if names is None else _labels("feature_names", names, matrix.shape[1])


def _context_shape(shape: Any, n_arms: int) -> tuple[int, ...] | None:
    if shape is None:
        return None
    sizes = tuple(whole("context_shape", size) for size in np.ravel(shape).tolist())
    if not sizes or sizes[:-1] not in ((), (n_arms,)):
        raise ValueError(
            f"context_shape is {shape!r:.40}. Give (d,) for one vector of d features, or "
            f"({n_arms}, d) for a row for each arm."
        )
    return sizes


def _is_missing(value: Any) -> bool:
    """None, NaN, or the NA of pandas."""
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ == "NAType"


def _is_in(label: Any, index: dict[Hashable, int]) -> bool:
    try:
        return label in index
    except TypeError:  # a list, say, which no label is
        return False


def _find(what: str, label: Hashable, index: dict[Hashable, int]) -> int:
    if not _is_in(label, index):
        raise ValueError(no_such(what, label, index))
    return index[label]
