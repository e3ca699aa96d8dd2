"""Which arms keep failing, and so are set aside.

An arm fails when a round should have shown its outcome and does not. The failure is a strike only
if something has worked since the arm's last strike, so an outage of the whole rig counts once.
"""

import math

import numpy as np

from agents.feedback import FeedbackBuffer
from combgym.compiled import Part, compiled, kernel
from combgym.compiled.cache import is_ours
from combgym.problem import Problem
from combgym.rewards import Cascade
from combgym.units import Units

_CHANCE = 0.001  # a run of strikes that is less likely than this is not put down to bad luck
_LEAST_RATE = 0.25  # of random failures that is allowed for: it makes the shortest such run 5
_WAIT, _WAIT_IF_NEVER_WORKED = 25, 500  # rounds until the first retry
_SEEN, _FAILED = 1, 2
NEVER = 2**62


@compiled
class Failures(Part):
    """Each arm's record. A round costs time in its own arms only."""

    units: Units
    is_on: bool
    in_order: bool  # whether a click hides the arms after it
    first_wait: int  # of an arm that has never worked
    owed: np.ndarray  # the proposals that no report has answered
    successes: np.ndarray
    forgiven: np.ndarray  # the strikes that a success of the same arm has followed
    strikes: np.ndarray  # since the last success
    struck_at: np.ndarray  # the `clock` at the last strike
    silent_since: np.ndarray  # the `rounds` since which results may be on their way; or NEVER
    waits: np.ndarray  # how long it waits for a retry: above 0 if it is set aside
    due: np.ndarray  # the `clock` until which it is not played
    rounds: int
    clock: int  # the rounds in which something worked
    longest_delay: int  # of an outcome that came after its arm was reported as played
    n_successes: int
    n_forgiven: int
    review_at: int  # the `clock` from which the arms to avoid are out of date
    any_failed: bool
    marks: np.ndarray  # all 0 between rounds

    state_fields = (
        *("owed", "successes", "forgiven", "strikes", "struck_at", "silent_since", "waits", "due"),
        *("rounds", "clock", "longest_delay"),
    )

    def __init__(self, problem: Problem, identifies: bool) -> None:
        n, reward = problem.n_arms, problem.reward
        self.units, self.in_order = problem.units, isinstance(reward, Cascade)
        self.is_on = is_ours(type(reward).realise)  # a user's may hide any arm by design
        self.first_wait = 1 if identifies else _WAIT_IF_NEVER_WORKED  # `done` waits for retries
        self.owed, self.successes, self.forgiven, self.strikes = np.zeros((4, n), np.int64)
        self.struck_at, self.waits, self.due, self.marks = np.zeros((4, n), np.int64)
        self.silent_since, self.review_at = np.full(n, NEVER), NEVER

    @kernel
    def expect(self, unit: int) -> None:
        if self.units.single:  # among many arms, looking the unit up misses the cache twice
            self.owed[unit] += 1
            return
        for arm in self.units.of(unit):
            self.owed[arm] += 1

    @kernel
    def count(self, feedback: FeedbackBuffer) -> None:
        """Take in a round."""
        arms, marks = feedback.arm_list[: feedback.n_observed], self.marks
        failed, is_stated = feedback.failed_list[: feedback.n_failed], feedback.is_played_stated
        self.rounds += 1
        self.clock += len(arms) > 0
        for arm in failed:
            marks[arm] = _FAILED
        for arm in arms:
            if not self.owed[arm]:  # so it answers an earlier round
                self.longest_delay = max(self.longest_delay, self.rounds - self.silent_since[arm])
            self.succeed(arm, 1)
            marks[arm] = _SEEN
        is_read, played = True, feedback.unit_list
        for slot in range(feedback.n_played):
            held = played[slot : slot + 1] if self.units.single else self.units.of(played[slot])
            for arm in held:
                # In a log with a column for each arm, None only means that it was not played.
                if is_stated or (marks[arm] and self.owed[arm]):
                    self.owed[arm] = max(self.owed[arm] - 1, 0)
                    if is_read and marks[arm] != _SEEN:
                        self.fail(arm, marks[arm] != _FAILED, len(arms) > 0)
                if self.in_order and (marks[arm] != _SEEN or feedback.outcomes[arm] > 0):
                    is_read = False  # a lost outcome may have been a click too
        for listed in (arms, failed):
            for arm in listed:
                marks[arm] = 0

    @kernel
    def succeed(self, arm: int, times: int) -> None:
        """End the arm's run of failures. With no outcome, it is forgotten and not forgiven."""
        self.successes[arm] += times
        self.n_successes += times
        if not self.any_failed:  # among many arms, each array below costs a miss of the cache
            return
        forgiven = self.strikes[arm] if times else 0
        self.forgiven[arm] += forgiven
        self.n_forgiven += forgiven
        if self.waits[arm] or self.due[arm] > self.clock:
            self.review_at = 0
        self.strikes[arm] = self.due[arm] = self.waits[arm] = 0
        self.silent_since[arm] = NEVER

    @kernel
    def fail(self, arm: int, may_be_late: bool, others_worked: bool) -> None:
        self.any_failed = True
        if may_be_late:
            self.silent_since[arm] = min(self.silent_since[arm], self.rounds)
            if self.rounds - self.silent_since[arm] < 2 * self.longest_delay:
                return
        is_repeated = self.strikes[arm] > 0
        if not is_repeated or self.struck_at[arm] < self.clock:
            self.strikes[arm] += 1
            self.struck_at[arm] = self.clock
        if self.due[arm] > self.clock:  # no action fits without it, so this was no retry
            return
        if self.waits[arm] or self.is_failing(arm):
            first = _WAIT if self.successes[arm] else self.first_wait
            self.waits[arm] = max(2 * self.waits[arm], first)
            self.due[arm], self.review_at = self.clock + self.waits[arm], 0
        elif is_repeated and not others_worked:  # let others show that the rig works
            self.due[arm], self.review_at = self.clock + 1, 0

    @kernel
    def is_failing(self, arm: int) -> bool:
        """Whether its strikes are too many for the rate of random failures, its own or everyone's.

        Those rates leave out runs that have not ended, or dead arms would excuse each other.
        """
        forgiven, successes = self.forgiven[arm], self.successes[arm]
        rate = max(self.n_forgiven / max(self.n_forgiven + self.n_successes, 1), _LEAST_RATE)
        if successes:
            rate = max(rate, (forgiven + 1) / (forgiven + successes + 2))
        # A run can start after each success, so they share the chance: Σ 1 / n² is under 2.
        return rate ** self.strikes[arm] <= _CHANCE / (1.0 + successes) ** 2

    def credit(self, counts: np.ndarray) -> None:
        """Take in this many outcomes of each arm."""
        for arm in np.flatnonzero(counts).tolist():
            self.succeed(arm, math.ceil(counts[arm]))

    def after_load(self) -> None:
        if min(np.min(getattr(self, name)) for name in self.state_fields) < 0:
            raise ValueError("a count of failures is not one that outcomes could give")
        traces = [self.strikes, self.waits, self.due, self.silent_since < NEVER]
        self.any_failed = bool(np.any(traces))
        self.n_successes, self.n_forgiven = int(self.successes.sum()), int(self.forgiven.sum())
