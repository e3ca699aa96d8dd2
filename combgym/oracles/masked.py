"""A structure's linear oracle, with random ties and with units that can be unavailable."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from combgym.checks import bits, vector
from combgym.compiled import Part, checks_arguments_of, compiled, jit, kernel
from combgym.indices import Indices
from combgym.structures import Structure, TopK

# The sizes of noise that are tried in turn. The first is relative to the largest score, and so
# parts any two totals; the others are relative to each unit's own.
_NOISES = (1e-9, 1e-9, 1e-11, 1e-13, 1e-14)

NOT_A_NUMBER = (
    "An oracle was given a score that is NaN. Look for 0 / 0, as for an arm with no outcome yet, "
    "or for the root or the logarithm of a negative number."
)


@compiled
class MaskedOracle(Part):
    """Finds the allowed set of `available` units that has the largest total score."""

    structure: Structure
    rng: np.random.Generator
    available: np.ndarray
    restricted: bool  # whether any unit is unavailable
    any_sign: bool
    is_top_k: bool
    exact: np.ndarray  # the scores, with those of unavailable units too low to be chosen
    noisy: np.ndarray

    state_fields = ("rng",)

    def __init__(self, structure: Structure, rng: np.random.Generator) -> None:
        self.structure, self.rng, self.any_sign = structure, rng, structure.any_sign
        self.is_top_k = type(structure) is TopK
        self.exact, self.noisy = np.zeros((2, structure.n))
        self.available = np.ones(structure.n, np.int8)

    @kernel
    def best(self, scores: np.ndarray) -> Indices:
        """The best set for a score on each unit. Ties break at random, and inf comes first."""
        return self.solve(scores, True)

    @kernel
    def best_not_empty(self, scores: np.ndarray) -> Indices:
        """`best` or, if that is empty, a largest set: an empty round measures nothing."""
        chosen = self.best(scores)
        if len(chosen):
            return chosen
        for unit in range(len(self.exact)):
            self.exact[unit] = 1.0
        return self.solve(self.exact, True)

    @kernel
    def random(self) -> Indices:
        """The best set for random scores: uniform on TopK and Partition, not on every graph."""
        for unit in range(len(self.exact)):
            self.exact[unit] = self.rng.random() - (0.5 if self.any_sign else 1.0)
        return self.solve(self.exact, False)

    @kernel
    def solve(self, scores: np.ndarray, may_tie: bool) -> Indices:
        """`best`, which can skip the random tie-break if the scores are continuous draws.

        Slight noise breaks ties in any structure, but could also reorder totals that differ. So
        the set that it gives is kept only if it is as good as the best one without noise.
        """
        exact, noisy = self.exact, self.noisy
        if len(scores) != len(exact):
            raise ValueError("The scores have the wrong length. Give one for each unit.")
        if self.any_sign and not (may_tie or self.restricted):
            return self.structure.solve(scores)
        largest = self.prepare(scores)
        if not (may_tie or _has_zero(exact)):  # draws tie only where they were clipped to 0
            return self.structure.solve(exact)
        high, low = (0.0, 0.0) if self.is_top_k else _total(exact, self.structure.solve(exact))
        for attempt, noise in enumerate(_NOISES):
            least = _least_size(exact) if attempt else largest
            for unit in range(len(exact)):
                size = max(abs(exact[unit]), least)
                noisy[unit] = exact[unit] - noise * size * self.rng.random()
            chosen = self.structure.solve(noisy)
            if self.is_top_k:  # which can be checked without solving twice
                is_best = _are_largest(exact, chosen)
            else:
                chosen_high, chosen_low = _total(exact, chosen)
                is_best = (chosen_high - high) + (chosen_low - low) >= 0
            if is_best:
                return chosen
        return self.structure.solve(exact)

    @kernel
    def prepare(self, scores: np.ndarray) -> float:
        """Fill `exact`, and return the size of the largest score; 1 if all are 0."""
        exact, largest, is_finite = self.exact, 0.0, True
        for unit in range(len(exact)):
            exact[unit] = scores[unit]
            is_finite &= math.isfinite(scores[unit])
        if not is_finite:
            replace_infinities(exact)
        for unit in range(len(exact)):
            exact[unit] = exact[unit] if self.any_sign else min(exact[unit], 0.0)
            largest = max(largest, abs(exact[unit]))
        largest = largest if largest > 0 else 1.0
        for unit in range(len(exact) if self.restricted else 0):
            if not self.available[unit]:  # worse than all that the other units can make up
                exact[unit] = -3 * largest * self.structure.max_size
        return largest

    @kernel
    def offers(self, units: Indices) -> bool:
        """Whether all these units are available."""
        offered = True
        if self.restricted:
            for unit in units:
                offered &= self.available[unit] == 1
        return offered

    @kernel
    def restrict(self, available: np.ndarray) -> None:
        """Until the next call, avoid the units with a 0. Some action must fit within the rest."""
        restricted = False
        for unit in range(len(self.available)):
            self.available[unit] = available[unit]
            restricted |= available[unit] == 0
        self.restricted = restricted

    @contextlib.contextmanager
    def only(self, available: Any) -> Iterator[None]:
        """Within this block, avoid the units whose entry in `available` is 0."""
        self.narrow(as_mask(self.structure.by_unit("available", available), self.structure.n))
        try:
            yield
        finally:
            self.widen()

    def narrow(self, mask: np.ndarray) -> None:
        """Until `widen`, keep to a result of `as_mask`. It is refused if no action fits."""
        restricted = 0 in mask.tobytes()
        if restricted and 0 in mask[self.structure.solve(mask - 1.0)].tobytes():
            raise ValueError(
                f"No action of {self.structure!r} fits within the {mask.sum():,} available "
                "units. Make more of them available."
            )
        self.available[:], self.restricted = mask, restricted

    def widen(self) -> None:
        self.available.fill(1)
        self.restricted = False

    @checks_arguments_of("best", "best_not_empty")
    def _check_scores(self, scores: Any) -> tuple[np.ndarray]:
        return (vector("scores", self.structure.by_unit("scores", scores), len(self.exact)),)


def as_mask(available: Any, n: int) -> np.ndarray:
    """`available` as `n` zeros and ones of type int8: itself, if it is that already."""
    is_bytes = type(available) is np.ndarray and available.dtype.char in "b?"
    # On a few units, methods of bytes take a tenth of the time of NumPy's reductions.
    if is_bytes and available.shape == (n,) and not available.tobytes().translate(None, b"\0\1"):
        return available.astype(np.int8, copy=False)
    return bits("available", available, n)


@jit
def replace_infinities(scores: np.ndarray) -> None:
    """Oracles add scores up, so an infinite one becomes one that outweighs all the finite."""
    total = 0.0
    for score in scores:
        if math.isnan(score):
            raise ValueError(NOT_A_NUMBER)
        total += abs(score) if math.isfinite(score) else 0.0
    for place in range(len(scores)):
        if math.isinf(scores[place]):
            scores[place] = math.copysign(2 * total + 1, scores[place])


@jit
def _total(scores: np.ndarray, units: Indices) -> tuple[float, float]:
    """A set's total score as a sum and its rounding error (Knuth's two-sum)."""
    total = error = 0.0
    for unit in units:
        before, total = total, total + scores[unit]
        added = total - before
        error += (before - (total - added)) + (scores[unit] - added)
    return total, error


@jit
def _are_largest(scores: np.ndarray, units: Indices) -> bool:
    least, left_out = math.inf, 0
    for unit in units:
        least = min(least, scores[unit])
    for unit in range(len(scores)):
        left_out += scores[unit] > least
    for unit in units:
        left_out -= scores[unit] > least
    return left_out == 0


@jit
def _least_size(scores: np.ndarray) -> float:
    """The size of the smallest score that is not 0, by which those that are 0 get their noise."""
    least = math.inf
    for score in scores:
        if score != 0:
            least = min(least, abs(score))
    return least if least < math.inf else 1.0


@jit
def _has_zero(scores: np.ndarray) -> bool:
    found = False
    for score in scores:
        found |= score == 0
    return found
