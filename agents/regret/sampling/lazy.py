"""Exact Thompson sampling on top-k and partitions, at a cost that barely grows with the arms."""

import math

import numpy as np

from agents.regret.sampling.first_look import FirstLook
from agents.regret.sampling.posteriors import BetaPosterior, GaussianPosterior, Posterior
from agents.regret.sampling.tails import Tails
from agents.regret.sampling.timing_wheel import TimingWheel
from agents.selectable import Selectable
from combgym.checks import one_of
from combgym.compiled import Part, compiled, kernel
from combgym.indices import Indices, is_permutation, select_largest
from combgym.oracles import LinearOracle, MaskedOracle, Oracle
from combgym.structures import Partition, TopK
from combgym.structures.partition import groups_and_quotas
from combgym.totals import Totals

_PAYS_FROM = 3  # arms for each one that is expected to clear its bar
_FEW = 16  # if at most one arm in this many is named as available, those are simply drawn
_PATIENCE = 16  # idle wakes for each arm, after which a bar that exclusions lowered is set anew


@compiled
class LazySampler(Part):
    """Only draws above a bar can be among a group's best, so the other arms are not drawn.

    A group is one of a Partition, or all the arms of TopK, and its bar is a little below the
    draws that it last chose. Each arm is scheduled for the next round in which it might clear the
    bar. If too few do, the rest are drawn given that they did not, and the bar is set anew. A bar
    depends only on past rounds, and waits have no memory, so the actions are distributed as with
    plain draws.

    While `selectable` is applied, an unavailable arm that is due is passed over, and a new bar is
    placed among the available draws. The arms' draws are independent, so that too is exact.
    """

    posterior: Posterior
    solver: Oracle | FirstLook  # for a round under a mask
    statistics: Totals
    masked_oracle: MaskedOracle
    selectable: Selectable
    tails: Tails
    wheel: TimingWheel
    groups: np.ndarray
    members: np.ndarray  # the arms by group: group g has members[starts[g]:starts[g + 1]]
    shuffled: np.ndarray  # the same, in the order of the first look
    starts: np.ndarray
    slots: np.ndarray  # likewise, where each group's picks go in `chosen`
    ranks: np.ndarray  # how many of a group's arms should clear its bar
    cursors: np.ndarray  # how far the first look has gone through each group
    drawn: np.ndarray  # this round's arms with known scores, laid out like `members`
    scores: np.ndarray
    n_drawn: np.ndarray
    drawn_on: np.ndarray  # the round in which each arm's score was last known
    leaders: np.ndarray
    chosen: np.ndarray

    SCHEDULE = ("shuffled", "cursors", "tails", "wheel")
    state_fields = ("posterior", *SCHEDULE)

    def __init__(
        self, posterior: Posterior, solver: Oracle | FirstLook, selectable: Selectable
    ) -> None:
        groups, quotas = groups_and_quotas(solver.problem.structure)
        n, sizes = len(groups), np.bincount(groups)
        self.posterior, self.statistics, self.groups = posterior, posterior.statistics, groups
        self.solver, self.masked_oracle, self.selectable = solver, solver.masked, selectable
        self.tails, self.wheel = Tails(posterior, solver.problem.sign), TimingWheel(n)
        self.members = np.argsort(groups, kind="stable")
        self.shuffled = np.lexsort((posterior.rng.random(n), groups))
        self.starts, self.slots = np.cumsum([0, *sizes]), np.cumsum([0, *quotas])
        self.ranks, self.cursors = _ranks(sizes, quotas), np.zeros_like(sizes)
        self.drawn, self.scores = np.zeros(n, np.int64), np.zeros(n)
        self.n_drawn, self.drawn_on = np.zeros(len(sizes), np.int64), np.zeros(n, np.int64)
        self.leaders = np.zeros(self.ranks.max(), np.int64)
        self.chosen = np.zeros(quotas.sum(), np.int64)

    @kernel
    def sample(self, draws: np.ndarray, unseen: float) -> np.ndarray:
        """No draws yet, since `solve` makes the few that it needs. Under a mask it needs all."""
        return self.posterior.sample(draws, unseen) if self.masked_oracle.restricted else draws[:0]

    @kernel
    def update(self, arms: Indices, outcomes: np.ndarray) -> None:
        if self.posterior.update(arms, outcomes):
            self.wheel.end = 0  # every arm has changed, so the next round sets new bars
        for arm in arms:
            self.reschedule(arm)

    @kernel
    def solve(self, draws: np.ndarray) -> Indices:
        """The oracle's action for a result of `sample`."""
        if len(draws):
            return self.solver.solve(draws)
        selectable = self.selectable
        are_few = selectable.lists_available and _FEW * selectable.n_listed <= len(self.groups)
        if selectable.is_applied and are_few:
            return self.choose_among_listed()
        if self.posterior.is_flat and self.statistics.unseen > 0:
            chosen = self.first_look()
            if not (len(chosen) or selectable.is_applied):  # those left have results on their way
                chosen = self.statistics.first_look(self.masked_oracle)
            if len(chosen):
                return chosen
        due = self.wheel.advance()
        refit = self.wheel.now >= self.wheel.end
        if refit:  # posteriors narrow ever more slowly, so refits can grow ever rarer
            self.wheel.end = self.wheel.now + 8 + self.wheel.now // 4
        else:
            for arm in due:
                if self.offers(arm):
                    self.keep_score(arm, self.tails.wake(arm))
                self.wheel.schedule(arm, self.tails.wait(arm))
        for group in range(len(self.ranks)):
            if refit or not self.pick_best(group):
                self.draw_rest(group, refit)
                self.pick_best(group)
                self.set_bar(group)
            self.n_drawn[group] = 0
        return self.chosen

    @kernel
    def choose_among_listed(self) -> np.ndarray:
        """Plain draws of the available arms. The schedule stands still, and so stays valid."""
        for arm in self.selectable.listed[: self.selectable.n_listed]:
            self.keep_score(arm, self.tails.plain(arm))
        for group in range(len(self.ranks)):
            self.pick_best(group)
            self.n_drawn[group] = 0
        return self.chosen

    @kernel
    def offers(self, arm: int) -> bool:
        return not self.selectable.is_applied or self.selectable.mask[arm] == 1

    def can_fill_set(self) -> bool:
        """Whether each group has its quota of available arms, as `solve` assumes."""
        selectable = self.selectable
        if not selectable.is_known_to_fit:
            groups = self.groups[selectable.listed[: selectable.n_listed]]
            counts = np.bincount(groups, minlength=len(self.ranks))
            if not selectable.lists_available:
                counts = self.starts[1:] - self.starts[:-1] - counts
            selectable.is_known_to_fit = bool((counts >= self.slots[1:] - self.slots[:-1]).all())
        return selectable.is_known_to_fit

    @kernel
    def reschedule(self, arm: int) -> None:
        """Call when the arm's posterior or bar has changed."""
        self.tails.fit(arm)
        self.wheel.schedule(arm, self.tails.wait(arm))

    @kernel
    def keep_score(self, arm: int, score: float) -> None:
        """List an arm's draw among its group's, unless all that is known is that it missed."""
        if score > -math.inf:
            group = self.groups[arm]
            place = self.starts[group] + self.n_drawn[group]
            self.drawn[place], self.scores[place] = arm, score
            self.n_drawn[group] += 1
            self.drawn_on[arm] = self.wheel.now

    @kernel
    def pick_best(self, group: int) -> bool:
        """Pick the group's best known scores. True if no arm that missed the bar can beat them."""
        first, count = self.starts[group], self.n_drawn[group]
        picks = self.chosen[self.slots[group] : self.slots[group + 1]]
        if count < len(picks):
            return False
        select_largest(self.scores[first : first + count], picks)
        weakest = self.scores[first + picks[0]]
        for slot in range(len(picks)):
            picks[slot] = self.drawn[first + picks[slot]]
        return weakest >= self.tails.bars[picks[0]]

    @kernel
    def draw_rest(self, group: int, nothing_known: bool) -> None:
        """Complete the group's draw: all of it, or the arms that are known to miss the bar."""
        for arm in self.members[self.starts[group] : self.starts[group + 1]]:
            if not self.offers(arm):
                continue
            if nothing_known:
                self.keep_score(arm, self.tails.plain(arm))
            elif self.drawn_on[arm] != self.wheel.now:
                self.keep_score(arm, self.tails.below(arm))

    @kernel
    def set_bar(self, group: int) -> None:
        """Use the complete draw of this round to place the bar for the coming ones."""
        first, last, bar = self.starts[group], self.starts[group + 1], -math.inf
        count, idle = self.n_drawn[group], 0.0
        if self.ranks[group] < count:
            select_largest(self.scores[first : first + count], self.leaders[: self.ranks[group]])
            bar = self.scores[first + self.leaders[0]]
        for arm in self.members[first:last]:
            self.tails.bars[arm] = bar
            self.reschedule(arm)
            if not self.offers(arm):
                idle += min(self.tails.rates[arm], 1.0)
        if idle > 1:  # if those arms come back, the bar will be too low to save much
            rounds = 1 + int(_PATIENCE * len(self.groups) / idle)
            self.wheel.end = min(self.wheel.end, self.wheel.now + rounds)

    @kernel
    def first_look(self) -> np.ndarray:
        """Walk through each group's unseen arms. Empty once the walk has passed them all."""
        fresh = False
        for group in range(len(self.ranks)):
            first, last = self.starts[group], self.starts[group + 1]
            members, cursor = self.shuffled[first:last], self.cursors[group]
            while cursor < len(members) and (
                self.statistics.counts[members[cursor]] > 0 or not self.offers(members[cursor])
            ):
                cursor += 1
            fresh |= cursor < len(members)
            for slot in range(self.slots[group], self.slots[group + 1]):
                while not self.offers(members[cursor % len(members)]):
                    cursor += 1
                self.chosen[slot] = members[cursor % len(members)]
                cursor += 1
            self.cursors[group] = cursor
        return self.chosen if fresh else self.chosen[:0]

    def gather_unseen(self) -> None:
        """Put each group's unseen arms together, so that the first look fills actions with them."""
        arms = self.shuffled
        arms[:] = arms[np.lexsort((self.statistics.counts[arms] == 0, self.groups[arms]))]

    def after_load(self) -> None:
        is_grouped = (
            is_permutation(self.shuffled) and (np.diff(self.groups[self.shuffled]) >= 0).all()
        )
        if not is_grouped or self.cursors.min() < 0 or self.wheel.now < 0:
            raise ValueError("the lazy sampler's fields contradict each other")


def is_lazy(name: str | None, posterior: Posterior, oracle: Oracle) -> bool:
    """Whether the lazy sampler is asked for, or by default whether it applies and pays."""
    if name is not None and one_of("sampler", name, ("plain", "lazy")) == "plain":
        return False
    problem, structure = oracle.problem, oracle.problem.structure
    if not (
        isinstance(structure, TopK | Partition)
        and structure.is_matroid  # which it is not with `at_most`
        and isinstance(oracle, LinearOracle)
        and isinstance(posterior, BetaPosterior | GaussianPosterior)
        and problem.units.single
        and posterior.statistics.discount == 1
    ):
        if name is None:
            return False
        raise ValueError(
            "sampler='lazy' needs a linear reward on TopK or Partition, one arm to a unit, a Beta "
            "or Gaussian posterior, no discount and no `at_most`. Leave `sampler` out."
        )
    groups, quotas = groups_and_quotas(structure)
    return name is not None or _PAYS_FROM * _ranks(np.bincount(groups), quotas).sum() <= len(groups)


def _ranks(sizes: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """The quota and a margin, which grows with the cost of having to draw the whole group."""
    margin = np.sqrt(quotas) * np.log(sizes / quotas)
    return np.minimum(np.ceil(quotas + margin), sizes).astype(np.int64)
