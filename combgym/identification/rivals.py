"""The leading answer, and a table of the answers that could overtake it."""

import math
from typing import ClassVar

import numpy as np

from combgym.compiled import Part, kernel, required
from combgym.compiled.part import Names
from combgym.identification.evidence import Evidence
from combgym.identification.glr import GLR
from combgym.identification.question import Question
from combgym.indices import holds_sets, mask_of, sort_small
from combgym.structures import Structure
from combgym.units import Units


class Rivals(Part):
    """The leader, which is the best answer under `glr.means`, and the answers that rival it.

    After writing the means, call `follow`. After `glr.weigh`, `closest` gives the least evidence.
    A row of the table holds the arms in which a rival differs from the leader, and for each its
    gain: what the rival gains on the leader when that arm's mean rises by 1.
    """

    structure: Structure
    units: Units
    glr: GLR
    sign: float
    scores: np.ndarray
    leader_list: np.ndarray
    leader_size: int
    leads: np.ndarray  # the leader as a 0/1 mask
    changes: int  # how often the leader has changed
    arms: np.ndarray
    gains: np.ndarray
    sizes: np.ndarray
    values: np.ndarray  # each row's evidence at the last `sweep`
    count: int
    nearest: int  # the row with the least of it, or -1
    certain: bool  # whether the last `closest` ruled out every answer that is not in the table
    net: np.ndarray  # all 0 between calls

    state_fields: ClassVar[Names] = ("leader_list", "leader_size", "changes")

    def __init__(self, question: Question, glr: GLR, rows: int) -> None:
        self.structure, self.units, self.sign = question.structure, question.units, question.sign
        self.glr, self.certain, n = glr, True, self.structure.n
        self.scores, self.leads = np.zeros(n), np.zeros(n, np.int8)
        self.leader_list = np.zeros(self.structure.max_size, np.int64)
        self.arms = np.zeros((rows, question.distance), np.uint32)
        self.gains, self.sizes = np.zeros(self.arms.shape), np.zeros(rows, np.int64)
        self.values, self.net = np.zeros(rows), np.zeros(self.units.n_arms)

    def after_load(self) -> None:
        size, n = np.array([self.leader_size]), self.structure.n
        if not (
            holds_sets(self.leader_list[None], size, n) and self.structure.allows(self.leader())
        ):
            raise ValueError("the leader is not an answer")
        self.leads[:] = mask_of(self.leader(), n)
        self.relist()

    def answer(self, row: int) -> np.ndarray:
        """The units of a rival."""
        raise NotImplementedError

    @required
    def relist(self) -> None:
        """Fill the table for a new leader."""
        raise NotImplementedError

    @kernel
    def retire(self) -> None:
        """The leader is about to be replaced."""

    @kernel
    def closest(self, cutoff: float, effort: int) -> float:
        """`search` for the least GLR."""
        return self.search(self.glr, cutoff, effort)

    @kernel
    def search(self, evidence: Evidence, cutoff: float, effort: int) -> float:
        """The least evidence against any rival, whose row becomes `nearest`.

        Where rivals must be searched for, `effort` limits that. A finite `cutoff` asks only on
        which side of it the least evidence lies.
        """
        return self.sweep(evidence)

    @kernel
    def refresh(self, rounds: float) -> float:
        """`closest` for a sampler, which can make do with an occasional search."""
        return self.sweep(self.glr)

    @kernel
    def follow(self) -> None:
        """Find the leader under the present means."""
        self.units.add_up(self.glr.means, self.sign, self.scores)
        chosen = self.structure.solve(self.scores)
        if self.is_leader(chosen):
            return
        for unit in self.leader():
            self.leads[unit] = 0
        self.retire()
        for slot in range(len(chosen)):
            self.leader_list[slot], self.leads[chosen[slot]] = chosen[slot], 1
        self.leader_size, self.changes = len(chosen), self.changes + 1
        sort_small(self.leader_list[: self.leader_size])
        self.relist()

    @kernel
    def leader(self) -> np.ndarray:
        """The leader's units, ascending."""
        return self.leader_list[: self.leader_size]

    @kernel
    def is_leader(self, answer: np.ndarray) -> bool:
        shared = 0
        for unit in answer:
            shared += int(self.leads[unit])
        return shared == len(answer) == self.leader_size

    @kernel
    def contrast(self, row: int, added: np.ndarray, dropped: np.ndarray) -> None:
        """Write the row of the rival that has the units `added` in place of those `dropped`."""
        size = 0
        for unit in added:
            for arm in self.units.of(unit):
                self.net[arm] += self.sign
        for unit in dropped:
            for arm in self.units.of(unit):
                self.net[arm] -= self.sign
        for units in (added, dropped):
            for unit in units:
                for arm in self.units.of(unit):
                    if self.net[arm] != 0:
                        self.arms[row, size], self.gains[row, size] = arm, self.net[arm]
                        self.net[arm] = 0.0
                        size += 1
        self.sizes[row] = size

    @kernel
    def measure(self, evidence: Evidence, row: int) -> float:
        """The evidence against one rival."""
        size = self.sizes[row]
        return evidence.measure(self.arms[row][:size], self.gains[row][:size])

    @kernel
    def respond(self, row: int) -> np.ndarray:
        """Set `glr.alternative` for one rival, and return the arms that this concerns."""
        arms, gains = self.arms[row][: self.sizes[row]], self.gains[row][: self.sizes[row]]
        self.values[row] = self.glr.measure(arms, gains)
        self.glr.respond(arms, gains)
        return arms

    @kernel
    def sweep(self, evidence: Evidence) -> float:
        """The least evidence against a rival in the table."""
        least, nearest, values = math.inf, -1, self.values[: self.count]
        evidence.measure_rows(self.arms, self.gains, self.sizes, values)
        for row in range(len(values)):
            if values[row] < least:
                least, nearest = values[row], row
        self.nearest = nearest
        return least
