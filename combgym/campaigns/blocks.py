"""Blocks, such as plates or days: which columns could be one, and the results without its effect.

The model is value = the candidate's mean + the block's effect + noise, fitted by least squares.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from combgym.campaigns.plan import SHEET, Plan
from combgym.campaigns.results import Results
from combgym.totals import Totals

_FALSE_ALARM = 0.005  # the chance, at one look, of finding an effect in a column that has none
_LARGE = 10  # the trials of an average block, from which its effect is known well enough to remove
_BLOCK_HEADING = re.compile(
    r"(.* )?(plate|tray|day|week|date|batch|block|run)s? ?(id|no|nr|number|name|code|barcode)? ?"
)


@dataclass(frozen=True)
class Adjustment:
    """Results that worked, less the effects of their blocks."""

    results: Results
    groups: np.ndarray
    p_value: float  # of the F-test that the blocks have no effect; NaN if nothing can tell

    @classmethod
    def of(cls, plan: Plan, results: Results, *headings: str) -> "Adjustment":
        groups = results.groups(*headings)
        if not groups.any():
            return cls(results, groups, math.nan)
        effects, p_value = _fit(_wells(results), groups, results.values)
        values = np.clip(results.values - effects + effects.mean(), *plan.accepted)
        return cls(replace(results, values=values), groups, p_value)

    def totals(self, n_arms: int) -> Totals:
        """A trial counts only as far as its block holds other arms to compare it with."""
        arms, totals = self.results.arms, self.results.totals(n_arms)
        cells = _numbered(arms + n_arms * self.groups)
        alike = np.bincount(cells)[cells] / np.bincount(self.groups)[self.groups]
        if_balanced = np.maximum(1 - totals.counts / len(arms), 1e-9)
        counts = np.minimum(np.bincount(arms, 1 - alike, n_arms) / if_balanced, totals.counts)
        return Totals.from_means(np.where(counts < 1, 0, counts), totals.means, totals.variances)

    def links_all(self) -> bool:
        """Whether all arms can be compared through blocks that they share, directly or not."""
        return not _components(_numbered(self.results.arms), self.groups).any()


class Suspect(NamedTuple):
    heading: str
    adjustment: Adjustment
    is_shown: bool  # whether the data show it to have an effect


def suspects(plan: Plan, results: Results) -> Iterator[Suspect]:
    """Each undeclared column that may be a block.

    Unless it has an effect, it must be headed as a block, or have large ones that span candidates.
    """
    wells = _wells(results)
    for heading in [*(h for h in results.columns if h != SHEET), SHEET]:
        groups, is_named = results.groups(heading), names_a_block(heading)
        if heading in plan.blocks + plan.notes or not groups.any():
            continue
        cells, n_groups = len(np.unique(wells * len(groups) + groups)), groups.max() + 1
        is_property = cells == wells.max() + 1
        is_signal = heading != SHEET and _is_signal(heading, results, wells, groups)
        if n_groups == len(groups) or (not is_named and (is_property or is_signal)):
            continue
        adjustment = Adjustment.of(plan, results, heading)
        is_shown = adjustment.p_value < _FALSE_ALARM
        is_large = len(groups) >= _LARGE * n_groups and heading != SHEET
        if is_shown or (is_large and (is_named or cells > n_groups)):
            yield Suspect(heading, adjustment, is_shown)


def names_a_block(heading: str) -> bool:
    """As "plate", "PlateID" and "run date" do, and "run time" does not."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
    return bool(_BLOCK_HEADING.fullmatch(words))


def _wells(results: Results) -> np.ndarray:
    """A number from 0 for each combination of an arm and a level."""
    return _numbered(results.arms * (results.levels.max(initial=0) + 1) + results.levels)


def _numbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _residuals(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values less the averages of their groups."""
    return values - (np.bincount(groups, values) / np.bincount(groups))[groups]


def _components(wells: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The connected component of each well and then of each block, where trials link the two."""
    from scipy.sparse import coo_array, csgraph

    size = wells.max() + groups.max() + 2
    ends = (wells.astype(np.int32), (wells.max() + 1 + groups).astype(np.int32))
    links = coo_array((np.ones(len(wells)), ends), (size, size))
    return csgraph.connected_components(links, directed=False)[1]


def _fit(wells: np.ndarray, groups: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, float]:
    """Each trial's block effect, and the p-value. What cannot be told apart goes to the wells."""
    from scipy.sparse.linalg import LinearOperator, lsqr
    from scipy.special import fdtrc

    within, weights = _residuals(wells, values), np.bincount(groups) ** -0.5
    n_effects = len(weights) - _components(wells, groups).max() - 1
    if not (n_effects and (scale := np.linalg.norm(within)) > 1e-12 * np.linalg.norm(values)):
        return np.zeros(len(values)), math.nan
    design = LinearOperator(
        (len(values), len(weights)),
        matvec=lambda effects: _residuals(wells, (weights * effects.ravel())[groups]),
        rmatvec=lambda errors: weights * np.bincount(groups, _residuals(wells, errors.ravel())),
        dtype=float,
    )
    solution, _, _, left, *_ = lsqr(design, within / scale, atol=1e-9, btol=1e-9, iter_lim=500)
    freedom, unexplained = len(values) - wells.max() - 1 - n_effects, max(left**2, 1e-18)
    ratio = (1 - unexplained) / unexplained * freedom / n_effects
    p_value = float(fdtrc(n_effects, freedom, ratio)) if freedom > 0 else math.nan
    return scale * (weights * solution)[groups], p_value


def _is_signal(heading: str, results: Results, wells: np.ndarray, groups: np.ndarray) -> bool:
    """Whether a column is a result itself: the value in other terms, a verdict on it, or a reading.

    This is a heuristic.
    """
    values, n_groups = results.values, groups.max() + 1
    if np.std(_residuals(groups, values)) <= 1e-9 * np.std(values):
        return True
    order = np.argsort(values, kind="stable")
    if len(cuts := np.flatnonzero(np.diff(groups[order]))) == n_groups - 1:
        # The groups are ranges of the value. A large effect would leave a gap between them.
        noise = np.std(_residuals(_numbered(wells * n_groups + groups), values))
        ends = np.searchsorted(values[order], values[order][cuts] + [[-noise / 2], [noise / 2]])
        if (ends[1] - ends[0]).sum() >= max(0.08 * len(values), 4):
            return True
    try:
        numbers = np.array(
            [cell.replace(",", ".") or 0 for cell in results.columns[heading]], float
        )
    except ValueError:
        return False
    # Blocks are few, or come in runs of rows. A reading changes from row to row, with the value.
    changes = np.count_nonzero(np.diff(groups))
    is_scattered = n_groups**2 > max(len(groups), 25) and changes > len(groups) / 2
    ranks = _numbered(numbers)
    return bool(is_scattered and np.ptp(ranks) and abs(np.corrcoef(ranks, values)[0, 1]) > 0.5)
