"""What every reward offers, with defaults that need only its expected value."""

import copy
import math
from typing import Any, ClassVar, Self, cast

import numpy as np

from combgym.checks import index, indices, reals, vector
from combgym.compiled import Part, checks_arguments_of, compiled, kernel, required
from combgym.indices import Indices
from combgym.labelled import by_label, without_labels
from combgym.oracles import Oracle
from combgym.protocols import ProblemView, Round
from combgym.units import Units


class Reward(Part):
    """How outcomes become a number. `chosen` is always an array of unit indices.

    A subclass needs only `value`: as a kernel, if it is compiled. The defaults reveal every arm of
    the chosen units and apply `value` to the outcomes, which is right for a multilinear reward.
    """

    units: Units
    _added: np.ndarray  # the first `_n_added` are the set that a greedy oracle has so far
    _n_added: int

    #: The range of means in which a higher one never lowers the reward. UCB agents clip to it.
    monotone_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    #: The share of the optimum that the default oracle is known to reach.
    approximation = 1.0
    #: Whether expected rewards are Monte Carlo estimates.
    is_estimated = False
    _shares_buffers = True
    _problem_labels = cast(Any, None)  # an annotation would make it a field of kernels

    def bind(self, problem: ProblemView) -> Self:
        """A copy for this problem. Subclasses refuse a problem that makes no sense for them."""
        bound = copy.copy(self)
        bound.units, bound._problem_labels = problem.units, problem.arm_index
        bound._added, bound._n_added = np.zeros(problem.structure.max_size + 1, np.int64), 0
        return bound

    def definition(self) -> dict[str, Any]:
        """The constructor's arguments, as plain numbers and lists."""
        return {}

    @required
    def value(self, chosen: Indices, means: np.ndarray) -> float:
        """The expected reward."""
        raise NotImplementedError

    @kernel
    def realise(self, chosen: Indices, world: Round) -> float:
        """Play a round: call `world.reveal(arm)` for each arm that is seen; return the reward."""
        for unit in chosen:
            for arm in self.units.of(unit):
                world.reveal(arm)
        return self.value(chosen, world.outcomes)

    def evaluator(self, means: np.ndarray) -> Any:
        """A part whose kernel `value(chosen)` is the expected reward under these means."""
        return _Evaluator(self, means)

    def solver(self, problem: ProblemView, rng: np.random.Generator) -> Oracle | None:
        """An exact oracle that lists no actions, if this reward has one."""
        return None

    def greedy_is_exact(self, problem: ProblemView) -> bool:
        """Whether greedy choice always finds what `solver` does."""
        return False

    def lipschitz(self) -> float:
        """B in |r(S, μ) - r(S, μ')| <= B Σ |μ_a - μ'_a|, summed over the arms that S can see."""
        raise ValueError(f"{type(self).__name__} states no Lipschitz constant. Define lipschitz().")

    # The greedy oracles build a set one unit at a time through the next four methods.

    @kernel
    def prepare(self, means: np.ndarray, rng: np.random.Generator) -> bool:
        """Get ready to search under `means`. True if gains can only shrink as the set grows."""
        return False

    @kernel
    def clear(self) -> None:
        """Start from the empty set."""
        self._n_added = 0

    @kernel
    def gain(self, unit: int, means: np.ndarray) -> float:
        """What `unit` would add to the set so far."""
        added, size = self._added, self._n_added
        added[size] = unit
        before = self.value(added[:size].copy(), means) if size else 0.0
        return self.value(added[: size + 1].copy(), means) - before

    @kernel
    def add(self, unit: int, means: np.ndarray) -> None:
        """Add `unit` to the set so far."""
        self._added[self._n_added] = unit
        self._n_added += 1

    def _bound_units(self) -> Units:
        if "units" not in vars(self):
            raise ValueError(f"{self!r} is not part of a problem yet. Use problem.reward.")
        return self.units

    def _checked_means(self, means: Any) -> np.ndarray:
        n_arms = self._bound_units().n_arms
        if type(means) is not np.ndarray:  # an interpreted greedy oracle asks once for each unit
            means = by_label("means", means, self._problem_labels)
        return vector("means", means, n_arms)

    @checks_arguments_of("value")
    def _check_set(self, chosen: Any, means: Any) -> tuple[Indices, np.ndarray]:
        units = self._bound_units()
        return indices("chosen", chosen, len(units)), self._checked_means(means)

    @checks_arguments_of("realise")
    def _check_round(self, chosen: Any, world: Round) -> tuple[Indices, Round]:
        return indices("chosen", chosen, len(self._bound_units())), world

    @checks_arguments_of("prepare")
    def _check_means(self, means: Any, rng: Any) -> tuple[np.ndarray, Any]:
        return self._checked_means(means), rng

    @checks_arguments_of("gain", "add")
    def _check_unit(self, unit: Any, means: Any) -> tuple[int, np.ndarray]:
        units = self._bound_units()
        return index("The unit", unit, len(units)), self._checked_means(means)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def require_probabilities(reward: Reward, problem: ProblemView) -> None:
    """Refuse a problem whose arms are not events that are good to have."""
    name, family = type(reward).__name__, problem.family
    if (family.low, family.high) != (0, 1):
        raise ValueError(f"{name} needs probabilities, not {family!r}. Use Bernoulli arms.")
    if problem.sense != "max":
        raise ValueError(f"{name} cannot be minimised. Use sense='max'.")


def edge_ends(name: str, values: Any) -> np.ndarray:
    """The node that each arm leads to, for a reward whose arms are edges."""
    nodes = reals(name, without_labels(values), low=0, high=10**8)
    if (nodes % 1).any():
        raise ValueError(f"{name} holds {nodes[nodes % 1 > 0][0]}. Give whole indices.")
    return nodes.astype(np.int64)


def require_edges_in_units(reward: Reward, n_edges: int, units: Units) -> None:
    """Refuse units that do not share out the edges, each to the node that it leaves."""
    if not n_edges == len(units.arms) == units.n_arms:
        raise ValueError(
            f"{type(reward).__name__} has {n_edges:,} edges, but the units hold "
            f"{len(units.arms):,} arms. Put each edge in exactly one unit: the one that it leaves."
        )


@compiled
class _Evaluator(Part):
    reward: Reward
    means: np.ndarray

    def __init__(self, reward: Reward, means: np.ndarray) -> None:
        self.reward, self.means = reward, means

    @kernel
    def value(self, chosen: Indices) -> float:
        return self.reward.value(chosen, self.means)
