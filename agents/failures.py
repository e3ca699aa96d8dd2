"""Which arms keep failing, and so are set aside.

An arm fails when a round should have shown its outcome and does not. The failure is a strike only
if something has worked since the arm's last strike, so an outage of the whole rig counts once.
"""

import numpy as np

from agents.feedback import FeedbackBuffer
from combgym.compiled import Part, compiled, kernel
from combgym.compiled.cache import is_ours
from combgym.indices import Indices
from combgym.problem import Problem
from combgym.rewards import Cascade
from combgym.units import Units

_CHANCE = 0.001  # a run of strikes that is less likely than this is not put down to bad luck
_LEAST_RATE = 0.25  # of random failures that is allowed for: it makes the shortest such run 5
_WAIT, _WAIT_IF_NEVER_WORKED = 25, 500  # rounds until the first retry


@compiled
class Failures(Part):
    """Each arm's record. A round costs time in its own arms and in those that are `watched`."""

    units: Units
    is_on: bool
    in_order: bool  # whether a click hides the arms after it
    successes: np.ndarray
    forgiven: np.ndarray  # the strikes that a success of the same arm has followed
    misses: np.ndarray  # the failures since the last success
    strikes: np.ndarray  # those of them that count
    struck_at: np.ndarray  # the `clock` at the last strike
    missing_since: np.ndarray  # the `rounds` at the first miss
    due: np.ndarray  # the `clock` until which the arm is not played
    waits: np.ndarray  # how long it last had to wait for a retry
    tolerated: np.ndarray  # the rate of random failures above which its strikes are plausible
    rounds: int
    clock: int  # the rounds in which something worked
    longest_delay: int  # in rounds, of an outcome that came after its arm was reported as played
    n_successes: int
    n_forgiven: int
    aside: np.ndarray  # a 0/1 mask
    barred: np.ndarray  # likewise: the arms that are not `due`
    watched: np.ndarray  # the first `n_watched` are the arms that may be either
    n_watched: int
    is_watched: np.ndarray
    has_changed: bool  # whether one of the two masks has
    marks: np.ndarray  # all 0 between rounds

    state_fields = (
        *("successes", "forgiven", "misses", "strikes", "struck_at", "missing_since", "due"),
        *("waits", "tolerated", "rounds", "clock", "longest_delay"),
    )

    def __init__(self, problem: Problem) -> None:
        n, reward = problem.n_arms, problem.reward
        self.units, self.in_order = problem.units, isinstance(reward, Cascade)
        self.is_on = is_ours(type(reward).realise)  # a user's may hide any arm by design
        self.successes, self.forgiven, self.misses, self.strikes = np.zeros((4, n), np.int64)
        self.struck_at, self.missing_since, self.due, self.waits = np.zeros((4, n), np.int64)
        self.aside, self.barred, self.is_watched, self.marks = np.zeros((4, n), np.int8)
        self.tolerated, self.watched = np.ones(n), np.zeros(n, np.int64)

    @kernel
    def count(self, feedback: FeedbackBuffer) -> None:
        """Take in a round."""
        units, marks = feedback.unit_list[: feedback.n_played], self.marks
        arms = feedback.arm_list[: feedback.n_observed]
        self.rounds += 1
        self.clock += len(arms) > 0
        for arm in arms:
            marks[arm] = 1
        is_read = True
        for unit in units:
            for arm in self.units.of(unit):
                if marks[arm]:
                    marks[arm] = 2  # observed in the round in which it was played
                elif is_read:
                    self.fail(arm, len(arms) > 0)
                if self.in_order and (not marks[arm] or feedback.outcomes[arm] > 0):
                    is_read = False  # a lost outcome may have been a click too
        for arm in arms:
            if self.misses[arm]:
                if marks[arm] == 1:
                    delay = self.rounds - self.missing_since[arm]
                    self.longest_delay = max(self.longest_delay, delay)
                self.forgiven[arm] += self.strikes[arm]
                self.n_forgiven += self.strikes[arm]
                self.clear(arm)
            self.successes[arm] += 1
            marks[arm] = 0
        self.n_successes += len(arms)
        self.review()

    @kernel
    def fail(self, arm: int, others_worked: bool) -> None:
        if not self.misses[arm]:
            self.missing_since[arm] = self.rounds
        if not self.misses[arm] or self.struck_at[arm] < self.clock:
            self.strikes[arm] += 1
            self.struck_at[arm] = self.clock
        self.misses[arm] += 1
        if self.rounds - self.missing_since[arm] > 2 * self.longest_delay:  # else it may be late
            # A run can start after each success, so they share the chance: Σ 1 / n² is under 2.
            chance = _CHANCE / (1.0 + self.successes[arm]) ** 2
            self.tolerated[arm] = chance ** (1.0 / self.strikes[arm])
        if self.is_failing(arm) and self.due[arm] <= self.clock:
            first = _WAIT if self.successes[arm] else _WAIT_IF_NEVER_WORKED
            self.waits[arm] = max(2 * self.waits[arm], first)
            self.due[arm] = self.clock + self.waits[arm]
        elif self.misses[arm] > 1 and not others_worked:  # let others show that the rig works
            self.due[arm] = max(self.due[arm], self.clock + 1)
        if self.misses[arm] > 1 and not self.is_watched[arm]:
            self.watched[self.n_watched], self.is_watched[arm] = arm, 1
            self.n_watched += 1

    @kernel
    def is_failing(self, arm: int) -> bool:
        """Whether its strikes are too many for the rate of random failures, its own or everyone's.

        Those rates leave out runs that have not ended, or dead arms would excuse each other.
        """
        rate = max(self.n_forgiven / max(self.n_forgiven + self.n_successes, 1), _LEAST_RATE)
        if self.successes[arm]:
            forgiven = self.forgiven[arm]
            rate = max(rate, (forgiven + 1) / (forgiven + self.successes[arm] + 2))
        return rate <= self.tolerated[arm] < 1

    @kernel
    def clear(self, arm: int) -> None:
        self.misses[arm] = self.strikes[arm] = self.due[arm] = self.waits[arm] = 0
        self.tolerated[arm] = 1.0

    @kernel
    def review(self) -> None:
        """Update the two masks. An arm comes back if random failures turn out to be common."""
        listed, self.n_watched = self.watched[: self.n_watched], 0
        for arm in listed:
            is_aside = self.is_failing(arm)
            if self.aside[arm] and not is_aside:
                self.due[arm] = self.waits[arm] = 0
            is_barred = self.due[arm] > self.clock
            self.has_changed |= is_aside != self.aside[arm] or is_barred != self.barred[arm]
            self.aside[arm], self.barred[arm] = is_aside, is_barred
            self.is_watched[arm] = self.misses[arm] > 1
            self.watched[self.n_watched] = arm
            self.n_watched += int(self.is_watched[arm])

    def forget(self, arms: Indices) -> None:
        """End these arms' runs of failures."""
        for arm in arms.tolist():
            self.clear(arm)
        self.review()

    def after_load(self) -> None:
        counts = [self.successes, self.forgiven, self.misses, self.strikes, self.due, self.waits]
        if np.min(counts) < 0 or (self.strikes[self.misses > 0] == 0).any():
            raise ValueError("a count of failures is not one that outcomes could give")
        self.n_successes, self.n_forgiven = int(self.successes.sum()), int(self.forgiven.sum())
        listed = np.flatnonzero(self.misses > 1)
        self.watched[: len(listed)], self.n_watched = listed, len(listed)
        self.review()
