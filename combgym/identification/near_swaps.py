"""The rivals of a large top-k or partition: a table of the near swaps, and a scan of the rest."""

import math

import numpy as np

from combgym.compiled import compiled, kernel
from combgym.identification.evidence import Evidence
from combgym.identification.glr import GLR
from combgym.identification.question import Question, most_arms
from combgym.identification.swaps import Swaps, groups_of

MOST_SCANNED = 100_000_000
_BANDS, _BAND_WIDTH = 128, 0.25  # of the GLR above the least, in which rows are counted


@compiled
class NearSwaps(Swaps):
    """A row for each unit: outsiders face their group's weakest leader, and leaders its strongest
    outsider. One more row holds the closest swap that the last scan found.

    For Gaussian arms, the least GLR in this table is at most twice the least of all, which is good
    enough to sample by. `refresh` depends on the present means alone, so there is nothing to save.
    """

    groups: np.ndarray
    weakest: np.ndarray  # for each group, its leader with the lowest score; or -1
    strongest: np.ndarray  # and its outsider with the highest
    listed: int  # the rows of near swaps. The next is the scan's, and the one after is for trials.
    is_kept: bool  # whether the scan's row holds a swap of the present leader
    focus: int  # how many rows a sampler needs: several for each arm of an action
    bands: np.ndarray

    def __init__(self, question: Question, glr: GLR) -> None:
        if question.n_rivals > MOST_SCANNED:
            raise ValueError(
                f"An answer of {question.structure!r} can have {question.n_rivals:,} rivals, more "
                f"than the limit of {MOST_SCANNED:,}. Ask for a smaller set."
            )
        super().__init__(question, glr, question.structure.n + 2)
        self.groups = groups_of(self.structure)
        self.weakest, self.strongest = np.full((2, self.groups.max() + 1), -1)
        self.focus = 256 + 4 * most_arms(question.problem.units, question.actions.max_size)
        self.bands = np.zeros(_BANDS + 1, np.int64)

    @kernel
    def relist(self) -> None:
        self.find_borderline()
        self.list_near()
        self.is_kept = False

    @kernel
    def refresh(self, rounds: float) -> float:
        """Rows well past the `focus` closest get an infinite value, so that samplers skip them."""
        self.update_table()
        least, values, bands = self.sweep(self.glr), self.values[: self.count], self.bands
        if math.isinf(least):
            return least
        for band in range(len(bands)):
            bands[band] = 0
        for row in range(len(values)):
            bands[int(min((values[row] - least) / _BAND_WIDTH, _BANDS))] += 1
        width, inside = 0, 0
        while width < _BANDS and inside < self.focus:
            width, inside = width + 1, inside + bands[width]
        bar = least + width * _BAND_WIDTH
        for row in range(len(values)):
            values[row] = values[row] if values[row] <= bar else math.inf
        return least

    @kernel
    def search(self, evidence: Evidence, cutoff: float, effort: int) -> float:
        """Exact, whatever the effort. It scans only if no row of the table settles the matter."""
        self.update_table()
        self.count += self.is_kept
        least = self.sweep(evidence)
        if least <= (0.0 if math.isinf(cutoff) else cutoff) or self.nearest < 0:
            return least
        trial = self.listed + 1
        for dropped in self.leader():
            for added in range(len(self.leads)):
                if not self.leads[added] and self.groups[added] == self.groups[dropped]:
                    self.write(trial, added, dropped)
                    value = self.measure(evidence, trial)
                    if value < least:
                        least, self.nearest, self.is_kept = value, self.listed, True
                        self.write(self.listed, added, dropped)
                        self.values[self.listed], self.count = value, trial
        return least

    @kernel
    def update_table(self) -> None:
        if self.find_borderline():
            self.list_near()
        self.count = self.listed

    @kernel
    def find_borderline(self) -> bool:
        """Set `weakest` and `strongest`, and say whether either has changed."""
        scores, leads, groups, moved = self.scores, self.leads, self.groups, False
        weakest, strongest = self.weakest, self.strongest
        for unit in range(len(scores)):
            holders, side = (weakest, -1.0) if leads[unit] else (strongest, 1.0)
            holder = holders[groups[unit]]
            if holder < 0 or leads[holder] != leads[unit]:
                ahead = 1.0
            else:
                ahead = side * (scores[unit] - scores[holder])
            if ahead > 0 or (ahead == 0 and unit < holder):
                holders[groups[unit]], moved = unit, True
        return moved

    @kernel
    def list_near(self) -> None:
        self.count = 0
        for unit in range(len(self.leads)):
            weakest, strongest = self.weakest[self.groups[unit]], self.strongest[self.groups[unit]]
            if weakest >= 0 and strongest >= 0:
                if not self.leads[unit]:
                    self.add(unit, weakest)
                elif unit != weakest:  # that pair has the strongest outsider's row
                    self.add(strongest, unit)
        self.listed = self.count
