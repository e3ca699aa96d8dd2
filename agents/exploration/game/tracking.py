"""From a learner's weights to one action a round."""

import math

import numpy as np

from agents.exploration.game.action_table import ActionTable, lengthened
from agents.exploration.game.mixture import MANY, Mixture
from combgym.checks import one_of
from combgym.compiled import Part, compiled, kernel
from combgym.oracles import MaskedOracle


@compiled
class Tracking(Part):
    """Plays the action with the largest target / plays; among unplayed ones, the largest target.

    The target is the sum of the action's weights so far ("c"), or its present weight ("d").
    Plays are proposals, so tracking moves on whether or not feedback has come.

    The leaves of a binary tree bound these ratios for some rounds to come, and each node holds
    the larger of its children's bounds. The search then looks at few actions, and is still exact.
    """

    actions: ActionTable
    mixture: Mixture
    masked_oracle: MaskedOracle
    cumulative: bool
    plays: np.ndarray
    opened: int  # every action before this one has been played
    tree: np.ndarray
    leaves: int
    horizon: float  # the bounds hold while the mixture's `elapsed` is no larger
    stack: np.ndarray

    state_fields = ("plays", "opened", "leaves", "horizon")
    growing_fields = ("plays",)

    def __init__(self, mixture: Mixture, masked_oracle: MaskedOracle, kind: str) -> None:
        self.actions, self.mixture, self.masked_oracle = mixture.actions, mixture, masked_oracle
        self.cumulative = one_of("tracking", kind, ("c", "d")) == "c"
        self.plays, self.tree = np.zeros(self.actions.size), np.zeros(4 * self.actions.size)
        self.stack = np.zeros(64, np.int64)

    def reserve(self, rounds: int) -> None:
        """Follow the table of actions, after the learner has made room in it."""
        room = len(self.actions.members)
        if room > len(self.plays):
            self.plays, self.tree = lengthened(self.plays, room), lengthened(self.tree, 4 * room)

    def after_load(self) -> None:
        size = self.actions.size
        if len(self.plays) != len(self.actions.members) or not 0 <= self.opened <= size:
            raise ValueError("the counts of plays do not fit the learner's actions")
        self.tree = np.zeros(4 * len(self.plays))
        if self.leaves >= size:
            self.build_tree(self.horizon)
        else:  # the next round builds it anyway
            self.leaves = 0

    @kernel
    def next_of_opening(self) -> int:
        """The next available action of the opening, in which each is played once; or -1."""
        while self.opened < self.actions.opening_size and self.plays[self.opened]:
            self.opened += 1
        for row in range(self.opened, self.actions.opening_size):
            if not self.plays[row] and self.masked_oracle.offers(self.actions.units_of(row)):
                self.plays[row] += 1
                self.mixture.offsets[row] += 1
                self.mixture.n_changed = MANY
                return row
        return -1

    @kernel
    def track(self) -> int:
        """The action to play for the present weights; -1 if none that has weight is available."""
        mixture = self.mixture
        mixture.elapsed += mixture.scale  # adds the present weights to their sums
        is_stale = mixture.n_changed >= MANY or mixture.elapsed > self.horizon
        if is_stale or self.actions.size > self.leaves:
            self.build_tree(self.next_horizon())
        elif mixture.n_changed:
            self.update_leaf(mixture.last_changed)
        mixture.n_changed, row = 0, self.search()
        if row >= 0:
            self.plays[row] += 1
            self.update_leaf(row)
        return row

    @kernel
    def ratio(self, row: int, elapsed: float) -> float:
        target = self.mixture.shares[row]
        if self.cumulative:
            target = self.mixture.offsets[row] + target * elapsed
        return target / max(self.plays[row], 1e-100)

    @kernel
    def next_horizon(self) -> float:
        """How long new bounds should hold. Looking further makes them looser, but last longer."""
        mixture, ahead = self.mixture, 0.0
        if mixture.n_changed < MANY:  # a learner that has changed many will probably do so again
            ahead = min(math.sqrt(self.actions.size), 1 / max(mixture.decay, 1e-9))
        return mixture.elapsed + ahead * mixture.scale if self.cumulative else math.inf

    @kernel
    def build_tree(self, horizon: float) -> None:
        tree, size, leaves = self.tree, self.actions.size, 1
        while leaves < size:
            leaves *= 2
        for row in range(size):
            tree[leaves + row] = self.ratio(row, horizon)
        for row in range(size, leaves):
            tree[leaves + row] = 0.0
        self.leaves, self.horizon = leaves, horizon
        while leaves > 1:
            leaves //= 2
            parents, children = tree[leaves : 2 * leaves], tree[2 * leaves : 4 * leaves]
            for node in range(leaves):
                parents[node] = max(children[2 * node], children[2 * node + 1])

    @kernel
    def update_leaf(self, row: int) -> None:
        node, bound = self.leaves + row, self.ratio(row, self.horizon)
        while node:
            self.tree[node] = bound
            node, bound = node >> 1, max(bound, self.tree[node ^ 1])

    @kernel
    def search(self) -> int:
        """Depth first, the larger bound first, skipping any that the best so far beats."""
        tree, stack, leaves = self.tree, self.stack, self.leaves
        chosen, largest, stack[0], depth = -1, 0.0, 1, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if tree[node] <= largest:
                continue
            while node < leaves:
                node = 2 * node + int(tree[2 * node + 1] > tree[2 * node])
                stack[depth] = node ^ 1
                depth += int(tree[node ^ 1] > largest)
            row = node - leaves
            ratio = self.ratio(row, self.mixture.elapsed)
            if ratio > largest and self.masked_oracle.offers(self.actions.units_of(row)):
                chosen, largest = row, ratio
        return chosen
