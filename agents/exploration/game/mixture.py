"""Weights on actions, and their running sum, at a cost that does not grow with the support."""

import numpy as np

from agents.exploration.game.action_table import ActionTable, lengthened
from combgym.compiled import Part, compiled, kernel

NOTHING = 1e-30  # a weight below this becomes 0, long before it is a slow subnormal number
MANY = 2  # as `n_changed`: any share may have changed


@compiled
class Mixture(Part):
    """An action's weight is `shares` · `scale`, and its sum is `offsets` + `shares` · `elapsed`.

    So shrinking every weight, or adding every weight to its sum, changes one number. The sum runs
    over all rounds, whichever copy of the learner was active.
    """

    actions: ActionTable
    shares: np.ndarray
    offsets: np.ndarray
    stored: np.ndarray  # the weights of the learner's other copies, a column each
    scale: float
    elapsed: float  # the sum of `scale` over the rounds since `normalise`
    decay: float  # the share of the weight that the last `shrink` took
    n_changed: int  # how many shares have changed since tracking last looked
    last_changed: int  # the last of them

    growing_fields = ("shares", "offsets", "stored")
    state_fields = (*growing_fields, "scale", "elapsed", "decay", "n_changed", "last_changed")

    def __init__(self, actions: ActionTable, copies: int) -> None:
        self.actions, self.scale, self.n_changed, size = actions, 1.0, MANY, actions.size
        self.shares, self.offsets = np.full(size, 1 / size), np.zeros(size)
        self.stored = np.zeros((size, copies))

    def reserve(self, rounds: int) -> None:
        room = self.actions.reserve(rounds)
        if room > len(self.shares):
            self.shares, self.offsets = (
                lengthened(self.shares, room),
                lengthened(self.offsets, room),
            )
            self.stored = lengthened(self.stored, room)

    def after_load(self) -> None:
        arrays = self.shares, self.offsets, self.stored
        fits = all(len(a) == len(self.actions.members) and np.isfinite(a).all() for a in arrays)
        if not (fits and 0 <= self.last_changed < self.actions.size and self.scale > 0):
            raise ValueError("the learner's weights do not fit its actions")

    @kernel
    def shrink(self, decay: float) -> None:
        self.scale, self.decay = self.scale * (1 - decay), decay
        if self.scale < 1e-6:  # any smaller, and the sums would lose digits
            self.normalise()

    @kernel
    def add(self, row: int, weight: float) -> None:
        self.shares[row] += weight / self.scale
        self.offsets[row] -= weight / self.scale * self.elapsed
        self.n_changed, self.last_changed = self.n_changed + 1, row

    @kernel
    def normalise(self) -> None:
        """Make `shares` the weights themselves, free to be overwritten. Visits every action."""
        shares, offsets = self.shares[: self.actions.size], self.offsets
        scale, elapsed = self.scale, self.elapsed
        for row in range(len(shares)):
            offsets[row] += shares[row] * elapsed
            shares[row] = shares[row] * scale if shares[row] > NOTHING else 0.0
        self.scale, self.elapsed, self.n_changed = 1.0, 0.0, MANY

    @kernel
    def exchange(self, old: int, new: int) -> None:
        """Store the weights as those of the copy `old`, and take up those of `new`."""
        self.normalise()
        weights = self.shares[: self.actions.size]
        for row in range(len(weights)):
            self.stored[row, old] = weights[row]
            weights[row] = self.stored[row, new]
