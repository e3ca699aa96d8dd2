"""Noticing that a plate or a day went together with particular candidates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.campaigns.results import Results

# Correlations that earn a warning. Adaptive plates favour the leaders, which alone earns none.
_AMONG_ALL, _BETWEEN_LEADERS = 0.85, 0.55


def is_confounded(groups: Any, blocks: Any, correlation: float = _AMONG_ALL) -> bool:
    """Whether the largest canonical correlation of two labellings is this high, and not by chance.

    It is 1 if some groups were measured only in blocks of their own.
    """
    from scipy.special import chdtrc

    (rows, row), (columns, column) = (np.unique(x, return_inverse=True) for x in (groups, blocks))
    if min(len(rows), len(columns)) < 2 or len(rows) * len(columns) > 10**6:
        return False
    counts = np.zeros((len(rows), len(columns)))
    np.add.at(counts, (row, column), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(row)
    residuals = (counts - expected) / np.sqrt(expected)
    by_chance = chdtrc((len(rows) - 1) * (len(columns) - 1), (residuals**2).sum())
    return bool(by_chance < 0.05 and np.linalg.norm(residuals, 2) >= correlation * len(row) ** 0.5)


def confounding(plan: Plan, results: Results, leaders: Sequence[int]) -> list[str]:
    """A warning for each kind of block that is confounded. `leaders` includes the runner-up."""
    assert plan.screen is not None
    screen, arms, warnings = plan.screen, results.arms, []
    levels, leading = np.array(screen.candidates)[arms].T, np.isin(arms, leaders)
    groupings = dict(zip(screen.factors, levels, strict=True)) | {"candidate": arms}
    for heading in plan.blocks:
        blocks = results.groups(heading)
        found = [name for name, groups in groupings.items() if is_confounded(groups, blocks)]
        if is_confounded(arms[leading], blocks[leading], _BETWEEN_LEADERS):
            found.append("leading candidates")
        if found:
            warnings.append(
                f"The {heading} is confounded with the {found[0]}, so the data can hardly tell "
                f"their effects apart. Measure the leaders side by side, in the same {heading}."
            )
    return warnings
