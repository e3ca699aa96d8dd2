"""The rivals in any structure: a working set, and a branch and bound that covers the rest."""

import math

import numpy as np

from combgym.compiled import compiled, kernel
from combgym.identification.bounds import Bounds
from combgym.identification.evidence import Evidence
from combgym.identification.glr import GLR
from combgym.identification.question import Question
from combgym.identification.rivals import Rivals
from combgym.indices import holds_sets, sort_small

FULL_EFFORT = 200_000  # branches
_SLACK = 1e-7  # rivals that are closer by less than this share are not worth finding
_TRIES = 6  # multipliers for one branch
_REFRESH = 1.05  # a sampler searches whenever the rounds have grown by this factor


@compiled
class Search(Rivals):
    """The table holds the closest rivals met so far; its last row is for the one being tried.

    Branching is Lawler's: every other answer of a branch lacks a first unit of the answer found,
    or has them all and more.
    """

    bounds: Bounds
    answers: np.ndarray  # each row's units, ascending
    lengths: np.ndarray
    trail: np.ndarray  # the fixed units, in the order of fixing
    depth: int
    fork: np.ndarray  # the answer to branch on
    fork_size: int
    least: float
    hint: float  # the multiplier of the closest rival
    hint_term: int
    box: float  # the evidence is confined to below this
    due: float  # the round of a sampler's next search

    growing_fields = ("answers", "lengths", "values")
    state_fields = (*growing_fields, "count", "due")

    def __init__(self, question: Question, glr: GLR) -> None:
        n, size = question.structure.n, question.structure.max_size
        rows = min(question.n_rivals, max(2 * n, 64), 512) + 2
        super().__init__(question, glr, rows)
        if question.by_swaps:  # then `distance` covers only the swaps
            self.arms = np.zeros((rows, self.units.n_arms), np.uint32)
            self.gains = np.zeros(self.arms.shape)
        self.bounds = Bounds(question)
        self.answers, self.lengths = np.zeros((rows, size), np.int64), np.zeros(rows, np.int64)
        self.trail, self.fork = np.zeros(n, np.int64), np.zeros(size, np.int64)

    def after_load(self) -> None:
        rows = len(self.lengths)
        is_valid = holds_sets(self.answers, self.lengths, self.structure.n)
        is_valid = is_valid and 0 <= self.count < rows == len(self.values)
        if not (is_valid and all(self.structure.allows(self.answer(r)) for r in range(self.count))):
            raise ValueError("the rivals are not answers")
        self.arms = np.zeros((rows, self.arms.shape[1]), np.uint32)
        self.gains, self.sizes = np.zeros(self.arms.shape), np.zeros(rows, np.int64)
        super().after_load()

    @kernel
    def answer(self, row: int) -> np.ndarray:
        return self.answers[row][: self.lengths[row]]

    @kernel
    def retire(self) -> None:
        if self.leader_size:
            self.write(len(self.lengths) - 1, self.leader())
            self.keep(0.0)

    @kernel
    def relist(self) -> None:
        listed, self.count = self.count, 0
        for row in range(listed):
            if not self.is_leader(self.answer(row)):
                self.write(self.count, self.answer(row))
                self.contrast(self.count, self.answer(self.count), self.leader())
                self.values[self.count] = self.values[row]
                self.count += 1

    @kernel
    def refresh(self, rounds: float) -> float:
        effort = 0
        if rounds >= self.due or not self.count:
            effort = min(4 * max(self.leader_size, 1) + int(rounds * (_REFRESH - 1)), FULL_EFFORT)
            self.due = rounds * _REFRESH
        return self.closest(math.inf, effort)

    @kernel
    def search(self, evidence: Evidence, cutoff: float, effort: int) -> float:
        self.least, self.certain, self.hint = self.sweep(evidence), False, 1.0
        enough = 0.0 if math.isinf(cutoff) else cutoff
        if effort == 0 or self.least <= enough:
            self.certain = self.least <= enough
            return self.least
        if self.nearest >= 0:
            self.measure(evidence, self.nearest)
            self.hint = evidence.multiplier
        self.hint_term, self.box = evidence.term, math.nan
        # A first pass over the leader's own branches finds a close rival, which prunes the second.
        for deep in (False, True):
            is_open = self.split(self.leader())
            while effort > 0 and self.least > enough and (is_open or self.backtrack()):
                effort -= 1
                is_open = not self.can_prune(evidence, cutoff) and deep
                is_open = is_open and self.split(self.fork[: self.fork_size])
            self.certain = self.least <= enough or effort > 0
            while self.depth:
                self.depth -= 1
                self.bounds.fixed[self.trail[self.depth]] = 0
        return self.least

    @kernel
    def split(self, answer: np.ndarray) -> bool:
        """Fix the units of `answer`. True if a larger answer remains, which is the next branch."""
        fixed = self.bounds.fixed
        for unit in answer:
            if not fixed[unit]:
                fixed[unit], self.trail[self.depth] = 1, unit
                self.depth += 1
        # Under costs of at least 0, an answer with more units is never the closer rival.
        if len(answer) == self.structure.max_size or not self.bounds.any_sign:
            return False
        unit = self.bounds.extra_unit()
        if unit >= 0:
            fixed[unit], self.trail[self.depth] = 1, unit
            self.depth += 1
        return unit >= 0

    @kernel
    def backtrack(self) -> bool:
        """Move to the next branch, by barring the last unit that was required."""
        fixed = self.bounds.fixed
        while self.depth and fixed[self.trail[self.depth - 1]] < 0:
            self.depth -= 1
            fixed[self.trail[self.depth]] = 0
        if self.depth:
            fixed[self.trail[self.depth - 1]] = -1
        return self.depth > 0

    @kernel
    def can_prune(self, evidence: Evidence, cutoff: float) -> bool:
        """Whether a multiplier shows that this branch has no closer rival. If not, set `fork`."""
        bounds = self.bounds
        multiplier, lowest, heading, turns = self.hint, math.inf, 0.0, 0
        evidence.term = self.hint_term
        for attempt in range(_TRIES):
            bar = min(self.least * (1 - _SLACK), cutoff * (1 + _SLACK))
            if not self.box <= 2 * bar:
                self.box = bar
                evidence.confine(bar)
            answer = bounds.relax(evidence, self.leads, multiplier)
            if bounds.is_empty or (bounds.bound >= bar and math.isfinite(self.box)):
                return True
            value, own = self.try_answer(evidence, answer), evidence.multiplier
            if value < lowest or attempt == 0:
                lowest, self.fork_size = value, len(answer)
                for slot in range(len(answer)):
                    self.fork[slot] = answer[slot]
            is_rival = not self.is_leader(answer)
            if value < self.least and is_rival:
                self.least, self.hint, self.nearest = value, own, self.keep(value)
                self.hint_term = evidence.term
            elif is_rival:
                self.keep(value)
            side = 1.0 if own > multiplier or math.isinf(value) else -1.0
            turns, heading = turns + (side == -heading), side
            if value == 0 or turns == 2:
                break
            # Go just far enough for the bound on this answer, were it a parabola, to pass the bar.
            height = value + evidence.penalty
            room = (
                math.sqrt(max(1 - (bar + evidence.penalty) / height, 0.0))
                if math.isfinite(value)
                else 0.0
            )
            multiplier = own * (1 - 0.9 * side * room) if own > 0 else 4 * multiplier
        return False

    @kernel
    def try_answer(self, evidence: Evidence, answer: np.ndarray) -> float:
        """The evidence against `answer`, which goes into the last row unless it is the leader."""
        trial = len(self.lengths) - 1
        if self.is_leader(answer):
            return 0.0
        self.write(trial, answer)
        self.contrast(trial, self.answer(trial), self.leader())
        return self.measure(evidence, trial)

    @kernel
    def write(self, row: int, answer: np.ndarray) -> None:
        self.lengths[row] = len(answer)
        for slot in range(len(answer)):
            self.answers[row, slot] = answer[slot]
        sort_small(self.answers[row][: len(answer)])

    @kernel
    def keep(self, value: float) -> int:
        """Copy the last row into the table, over the farthest rival if need be. Return its row."""
        trial, place = len(self.lengths) - 1, 0
        answer = self.answer(trial)
        for row in range(self.count):
            slot = 0
            while slot < len(answer) and self.answers[row, slot] == answer[slot]:
                slot += 1
            if slot == len(answer) == self.lengths[row]:
                return row
            if self.values[row] > self.values[place]:
                place = row
        if self.count < trial:
            place = self.count
            self.count += 1
        elif value >= self.values[place]:
            return -1
        self.write(place, answer)
        self.values[place], self.sizes[place] = value, self.sizes[trial]
        for slot in range(self.sizes[trial]):
            self.arms[place, slot] = self.arms[trial, slot]
            self.gains[place, slot] = self.gains[trial, slot]
        return place
