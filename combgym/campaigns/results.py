"""What has been measured, trial by trial."""

import functools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    from combgym.totals import Totals

Well = tuple[int, int]  # an arm and a level


@dataclass(frozen=True)
class Results:
    """A row for each trial that has an entry, in the order of recording."""

    arms: np.ndarray
    values: np.ndarray  # NaN where it failed
    levels: np.ndarray  # an index into the levels of `across`
    records: np.ndarray  # the number of the `record` or `correct` that gave the value
    columns: dict[str, np.ndarray]  # the cells under each further heading, and under "sheet"

    def __len__(self) -> int:
        return len(self.arms)

    def select(self, rows: np.ndarray) -> Self:
        arrays = (array[rows] for array in (self.arms, self.values, self.levels, self.records))
        arms, values, levels, records = arrays
        columns = {heading: cells[rows] for heading, cells in self.columns.items()}
        return type(self)(arms, values, levels, records, columns)

    @functools.cached_property
    def worked(self) -> Self:
        return self.select(~np.isnan(self.values))

    def groups(self, *headings: str) -> np.ndarray:
        """For each row, a number from 0 that it shares with those alike under these headings."""
        cells = [self.columns[heading] for heading in headings if heading in self.columns]
        numbers: dict[tuple[str, ...], int] = {}
        rows = zip(*cells, strict=True) if cells else [()] * len(self)
        return np.array([numbers.setdefault(row, len(numbers)) for row in rows], np.int64)

    def n_conditions(self, blocks: list[str]) -> int:
        return len({*zip(self.arms, self.levels, self.groups(*blocks), strict=True)})

    def among(self, arms: np.ndarray) -> Self:
        """Those of some arms, given in ascending order, which are then numbered from 0."""
        kept = self.select(np.isin(self.arms, arms))
        return replace(kept, arms=np.searchsorted(arms, kept.arms))

    def totals(self, n_arms: int) -> "Totals":
        from combgym.totals import Totals  # it loads Numba, which `record` is spared

        worked = self.worked
        return Totals.of(worked.arms, worked.values, n_arms)

    def failures(self, n_arms: int) -> np.ndarray:
        return np.bincount(self.arms[np.isnan(self.values)], minlength=n_arms)
