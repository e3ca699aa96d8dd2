"""The 0/1 solutions of linear constraints."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from combgym.checks import has_labels, is_pandas, reals
from combgym.indices import Indices, mask_of
from combgym.labelled import by_label, for_rows_of, keys_of, without_labels
from combgym.structures.base import ENUMERATION_LIMIT, Structure
from combgym.structures.milp import milp

_MOST_UNITS = 100_000
_MOST_SECONDS = 60  # for one call of the solver
_MOST_NEAR_MISSES = 50
_MOST_LISTING_WORK = 2 * 10**9  # roughly bytes handled, which takes a few seconds
_ROUNDING = 1e-12
# HiGHS takes totals within 1e-6 as equal, so the largest score is scaled to about 2 to this power.
_SCORE_BITS = 24


class _ListingStalled(ValueError):
    """Listing the sets has taken all the work that it is allowed."""


class Constraints(Structure):
    """Any 0/1 array x with `low` <= `A` @ x <= `high`, row by row.

    The oracle is `scipy.optimize.milp`, run to optimality. It takes milliseconds, and runs on this
    structure are not compiled. A row may miss a bound by one part in 10¹² of the terms in its sum.

    Args:
        A: a row for each constraint and a column for each unit, dense or sparse. The columns of a
            DataFrame, or the labels within each row, are matched with the problem's unit labels.
        low, high: one number, or one for each row. None or an infinity leaves that side open.
            A Series or a dict is matched with the labels of the rows of `A`.
    """

    def __init__(self, A: Any, low: Any = None, high: Any = None) -> None:
        A = _table(A)
        self._unit_keys = keys_of(A, axis=1) if is_pandas(A) else None
        self.A = _matrix(A)
        rows, n = self.A.shape
        if low is None and high is None:
            raise ValueError("low and high are both None. Give a bound on at least one side.")
        self.low = _bounds("low", low, A, rows, -math.inf)
        self.high = _bounds("high", high, A, rows, math.inf)
        for row in np.flatnonzero(self.low > self.high)[:1]:
            raise ValueError(
                f"Row {row} has low {self.low[row]:g} above high {self.high[row]:g}, so no set "
                "meets it. Swap them, or widen one."
            )
        super().__init__(n)
        self._sizes, self._scaled = abs(self.A), _scaled(self.A, self.low, self.high)
        self.max_size = len(self.solve(np.ones(n)))
        if not self.max_size:
            raise ValueError("The constraints allow nothing but the empty set. Loosen a bound.")

    def _reorder(self, order: np.ndarray) -> None:
        Constraints.__init__(self, self.A[:, order], self.low, self.high)

    def solve(self, scores: np.ndarray) -> Indices:
        scores = reals("scores", self.by_unit("scores", scores), self.n)
        costs = -np.ldexp(scores, _SCORE_BITS - math.frexp(np.abs(scores).max())[1])
        limits = [self._scaled]
        for _ in range(_MOST_NEAR_MISSES):
            found = milp(
                costs,
                integrality=1,
                bounds=(0, 1),
                constraints=limits,
                options={"mip_rel_gap": 0, "time_limit": _MOST_SECONDS, "presolve": False},
            )
            if found.status == 2:
                raise ValueError(
                    "No set of units meets all the constraints. Loosen a bound, or drop a row."
                )
            if found.status != 0:
                raise ValueError(
                    f"The best set of {self!r} was not proved within {_MOST_SECONDS} seconds: "
                    f"{found.message} Use fewer units or simpler constraints."
                )
            units = np.flatnonzero(found.x > 0.5)
            if self.allows(units):
                return units
            # The solver forgives a miss of about a millionth. Rule out this one set, and ask again.
            limits.append((2.0 * mask_of(units, self.n)[None] - 1, -math.inf, len(units) - 1))
        raise ValueError(
            f"Many sets miss a bound of {self!r} by too little for the solver to tell. Round the "
            "coefficients and the bounds to fewer digits."
        )

    def allows(self, units: Indices) -> bool:
        return not self._breaks(mask_of(units, self.n)).any()

    def _breaks(self, actions: np.ndarray) -> np.ndarray:
        """Whether a 0/1 array, or each of a stack of them, breaks each row."""
        totals, slack = (self.A @ actions.T).T, _ROUNDING * (self._sizes @ actions.T).T
        return (totals + slack < self.low) | (totals - slack > self.high)

    def why_not(self, action: Any) -> str | None:
        action = self.check_action(action)
        for row in np.flatnonzero(self._breaks(action))[:1]:
            total, low, high = (self.A @ action)[row], self.low[row], self.high[row]
            side, bound = ("at least", low) if total < low else ("at most", high)
            return (
                f"The action gives row {row} of the constraints a total of {total:.15g}. Choose "
                f"units that make it {'exactly' if low == high else side} {bound:.15g}."
            )
        return None

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        """As for any structure; but also above `limit` where the sets are too hard to list."""
        try:
            return super().count(limit)
        except _ListingStalled:
            return limit + 1

    def enumerate(self, limit: int = ENUMERATION_LIMIT) -> np.ndarray:
        super().count(limit)  # this one says so if the sets are too hard to list, not too many
        return super().enumerate(limit)

    def sets(self) -> Iterator[Sequence[int]]:
        """Decide one unit at a time, for a block of partial sets at once, without the solver.

        A partial set is dropped once the units that are left cannot bring some row within bounds.
        """
        columns, rows = self.A.tocsc(), len(self.low)
        slack = 2 * _ROUNDING * self._sizes.sum(axis=1)
        # Each partial set carries the least and the most that each row can still come to.
        least = self.A.minimum(0).sum(axis=1) - slack
        most = self.A.maximum(0).sum(axis=1) + slack
        pending = [(0, np.zeros((1, self.n), np.int8), least[None], most[None])]
        block, work = max(2**26 // (self.n * (self.n + 16 * rows)), 1), 0
        while pending:
            unit, masks, least, most = pending.pop()
            if (work := work + masks.size + 4 * least.nbytes + 30_000) > _MOST_LISTING_WORK:
                raise _ListingStalled(
                    f"The sets of {self!r} are too hard to list. Use a method that needs only the "
                    "linear oracle."
                )
            if unit == self.n:
                for mask in masks[~self._breaks(masks).any(axis=1)]:
                    yield np.flatnonzero(mask).tolist()
                continue
            column, entries = np.zeros(rows), slice(*columns.indptr[unit : unit + 2])
            column[columns.indices[entries]] = columns.data[entries]
            up, down = np.maximum(column, 0), np.minimum(column, 0)
            least, most = np.vstack([least - down, least + up]), np.vstack([most - up, most + down])
            masks = np.vstack([masks, masks])
            masks[len(masks) // 2 :, unit] = 1
            alive = np.flatnonzero(((least <= self.high) & (most >= self.low)).all(axis=1))
            for start in reversed(range(0, len(alive), block)):
                part = alive[start : start + block]
                pending.append((unit + 1, masks[part], least[part], most[part]))

    def definition(self) -> dict[str, Any]:
        entries = self.A.tocoo()
        places = [entries.row.tolist(), entries.col.tolist()]
        matrix = {"shape": list(entries.shape), "places": places, "values": entries.data.tolist()}
        return {"A": matrix, "low": self.low.tolist(), "high": self.high.tolist()}

    def __repr__(self) -> str:
        rows = len(self.low)
        return f"Constraints({rows} row{'s' * (rows > 1)} on {self.n} units)"


def _table(given: Any) -> Any:
    """`A` as a DataFrame if it has labels in any form, and otherwise as it is."""
    from scipy import sparse

    rows = given if isinstance(given, list | tuple) else [given]
    if sparse.issparse(given):  # a dok_array is a dict too
        return given.tocoo()
    is_definition = isinstance(given, Mapping) and given.keys() == {"shape", "places", "values"}
    if is_definition or hasattr(given, "columns") or not any(map(has_labels, rows)):
        return given
    import pandas as pd  # slow to import, and seldom needed

    names = None
    if isinstance(given, Mapping) and not all(map(np.isscalar, given.values())):
        names, rows = pd.Index(list(given), tupleize_cols=False), list(given.values())
    if not any(map(has_labels, rows)):
        return pd.DataFrame(_matrix(rows).toarray(), names)
    first = next(filter(has_labels, rows))
    units = first.index if is_pandas(first) else pd.Index(list(first), tupleize_cols=False)
    rows = [by_label(f"Row {i} of A", row, units.tolist()) for i, row in enumerate(rows)]
    return pd.DataFrame(_matrix(rows).toarray(), names, units)


def _matrix(given: Any) -> Any:
    """`A` as a new CSR array of floats. `definition` gives it as a dict of its entries."""
    from scipy import sparse

    try:
        if isinstance(given, Mapping):
            entries = sparse.coo_array((given["values"], given["places"]), given["shape"], float)
        else:
            is_sparse = sparse.issparse(given)
            entries = given if is_sparse else np.atleast_2d(np.array(given, np.float64))
            entries = sparse.coo_array(entries, dtype=float, copy=True)
        rows, n = entries.shape
    except (TypeError, ValueError, KeyError, OverflowError):
        raise ValueError(
            f"A is {given!r:.60}. Give rows of equal length, with a number for each unit."
        ) from None
    if not (0 < rows <= _MOST_UNITS and 0 < n <= _MOST_UNITS):
        raise ValueError(f"A has shape {(rows, n)}. Give 1 to {_MOST_UNITS:,} rows and columns.")
    for place in np.flatnonzero(~np.isfinite(entries.data))[:1]:
        raise ValueError(
            f"A[{entries.row[place]}, {entries.col[place]}] is {entries.data[place]}. "
            "Give a finite number."
        )
    matrix = entries.tocsr()
    matrix.eliminate_zeros()
    return matrix


def _bounds(name: str, given: Any, table: Any, rows: int, unbounded: float) -> np.ndarray:
    """One side's bound on each row."""
    if is_pandas(table):
        given = for_rows_of(name, given, table)
    else:
        given = by_label(name, given, range(rows))
    bounds = np.array(without_labels(given), object)
    is_open = np.equal(bounds, None) | np.equal(bounds, unbounded)  # type: ignore[call-overload]
    return np.where(is_open, unbounded, reals(name, np.where(is_open, 0, bounds).tolist(), rows))


def _scaled(matrix: Any, low: np.ndarray, high: np.ndarray) -> tuple[Any, Any, Any]:
    """The same constraints with coefficients around 1, since HiGHS's tolerances are absolute."""
    scaled, shifts = matrix.copy(), np.zeros(len(low), np.int64)
    for row, sizes in enumerate(np.split(np.abs(matrix.data), matrix.indptr[1:-1])):
        if len(sizes):
            smallest, largest = math.frexp(sizes.min())[1], math.frexp(sizes.max())[1]
            shifts[row] = -max((smallest + largest) // 2, largest - 20)
    scaled.data = np.ldexp(matrix.data, np.repeat(shifts, np.diff(matrix.indptr)))
    return scaled.tocsc(), np.ldexp(low, shifts), np.ldexp(high, shifts)
