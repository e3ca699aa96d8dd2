"""The contract of a source of outcomes: what the world does each round."""

import copy
import math
from typing import Any, ClassVar, Self, cast

import numpy as np

from combgym.checks import array_of, has_labels, one_of, reals
from combgym.compiled import Part, compiled, kernel
from combgym.compiled.cache import is_ours
from combgym.labelled import keys_of, labels_of, order_of, without_labels
from combgym.outcomes.redraw import Redraw


@compiled
class Source(Part):
    """Where outcomes come from. `Instance` takes one in place of means. See docs/worlds/sources.md.

    A subclass writes `begin_round`, to move the means, show a context or draw the arms jointly;
    or `draw`; or both. Each episode plays a fresh copy, so a source may keep state.

    Args:
        means: each arm's mean; where means move, a typical value, which `Instance.means` reports.
        context: an array of the problem's `context_shape`, if it has one.
    """

    means: np.ndarray  # those of the coming round
    context: Any  # what the agent sees of the coming round
    family: Any  # the problem's, in the copy that an episode plays

    #: What regret is measured against: the best action of each "round"; the best fixed action in
    #: "hindsight"; or the best action for means that are "fixed".
    regret_against = "round"
    #: How many rounds it can serve.
    rounds = math.inf
    #: The attributes that never change, which episodes therefore share: large tables, say.
    shared_fields: ClassVar[tuple[str, ...]] = ()
    # The `keys_of` what was given by label for the arms, and for the rows and columns of contexts.
    _arm_keys = _row_keys = _column_keys = cast(Any, None)
    _played_problem = cast(Any, None)  # in the copy that an episode plays

    def __init__(self, means: Any, context: Any = None) -> None:
        self.means, self.family = reals("means", without_labels(means)), None
        plain = without_labels(rows := without_labels(context), axis=1)
        self.context = None if context is None else array_of("context", plain)
        if has_labels(means):
            self._arm_keys = keys_of(means)
        if has_labels(context) and self.context.ndim == 2:
            self._row_keys, self._column_keys = keys_of(context), keys_of(rows, axis=1)
        elif has_labels(context):
            self._column_keys = keys_of(context)

    @kernel
    def begin_round(self, t: int, rng: np.random.Generator) -> None:
        """Write the `means` and the `context` of round `t`, which counts from 1, in place.

        What the agent plays does not disturb `rng`, so under one seed all agents meet one world.
        """

    @kernel
    def draw(self, arm: int, mean: float, rng: np.random.Generator) -> float:
        """The arm's outcome in this round. It is asked for only if the arm is observed."""
        return self.family.draw(arm, mean, rng)

    def check(self, problem: Any) -> None:
        """Optional: refuse, by raising ValueError, a problem that this source does not fit."""

    def redrawn(self, redraw: Redraw, low: float, high: float) -> "Source":
        """The source of a new episode under `redraw=`. Means must lie from `low` to `high`."""
        source = self.copy()
        source.means = redraw.values(self.means, low, high)
        return source

    def copy(self) -> Self:
        """A copy that has only the `shared_fields` in common with this source."""
        shared = (getattr(self, name) for name in self.shared_fields)
        return copy.deepcopy(self, {id(value): value for value in shared})

    def for_episode(self, problem: Any) -> Self:
        """The copy that an episode of `problem` plays."""
        source = self.copy()
        source.context = np.zeros(0) if self.context is None else source.context
        source.family, source._played_problem = problem.family, problem
        return source

    def _labels_in(self, problem: Any) -> Any:
        """The labels that `_arm_keys` are matched with."""
        return problem.arm_index

    def _for_labels(self, problem: Any) -> Self:
        """This source, with what was given by label in the problem's order."""
        if self._arm_keys is None and self._row_keys is None and self._column_keys is None:
            return self
        name, names = type(self).__name__.strip("_"), problem.context_names
        arms = order_of(f"The argument of {name}", self._arm_keys, self._labels_in(problem))
        rows = order_of(f"The context of {name}", self._row_keys, problem.arm_index)
        columns = names and order_of(f"The context of {name}", self._column_keys, names)
        if not is_ours(type(self)) and any(o is not None for o in (arms, rows, columns)):
            raise ValueError(
                f"{name} was given labels in another order than the problem's, and its own "
                "attributes may follow either. Give them in the problem's order."
            )
        source = self.copy() if arms is None else self._with_arms(arms)
        if rows is not None:
            source.context = source.context[rows]
        if columns is not None:
            source._order_features(columns)
        if names is not None:  # else a hook's named contexts are matched with the first
            source._column_keys = None
        source._arm_keys = source._row_keys = None
        return source

    def _with_arms(self, order: np.ndarray) -> Self:
        """A copy whose arm `i` has the outcomes of arm `order[i]`."""
        source = self.copy()
        source.means = self.means[order]
        return source

    def _order_features(self, order: np.ndarray) -> None:
        self.context = self.context.take(order, axis=-1)

    @property
    def has_hook(self) -> bool:
        """Whether it has a `begin_round` of its own."""
        return type(self).begin_round is not Source.begin_round

    @property
    def is_independent(self) -> bool:
        """Whether it is known to draw each arm alone, about a fixed mean, and for ever."""
        is_endless = self.context is None and self.rounds == math.inf
        return is_endless and not self.has_hook and is_ours(type(self).draw)

    def __setattr__(self, name: str, value: Any) -> None:
        """A hook in plain Python may assign new means or a new context of the same shape."""
        state = vars(self)
        if name in ("means", "context") and name in state and state.get("family") is not None:
            title, problem = f"{type(self).__name__}.{name}", self._played_problem
            if name == "means":
                value = problem.by_arm(title, value) if problem else value
            elif has_labels(value) and problem:
                names = problem.context_names or labels_of(self._column_keys)
                value = problem.check_context(value, names)
            value = array_of(title, value, state[name].shape)
        super().__setattr__(name, value)


def fitted(source: Source, problem: Any) -> Source:
    """The source in the problem's order, unless it breaks the contract or does not fit."""
    name = type(source).__name__
    if "context" not in vars(source):
        raise ValueError(f"{name} has no means. Call super().__init__(means) in its constructor.")
    one_of(f"{name}.regret_against", source.regret_against, ("round", "hindsight", "fixed"))
    shape = None if source.context is None else source.context.shape
    if shape != problem.context_shape:
        raise ValueError(
            f"The context of {name} has the shape {shape}, but the problem's context_shape is "
            f"{problem.context_shape}. Give Problem(..., context_shape={shape})."
        )
    source = source._for_labels(problem)
    source.check(problem)
    return source
