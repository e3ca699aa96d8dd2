"""Batches of candidates, answered from a table of real measurements."""

import logging
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from combgym.checks import reals
from combgym.envs.builders.noise import deviations
from combgym.envs.builders.options import round_bounds
from combgym.envs.builders.thin_tables import warn_if_thin
from combgym.families import Bernoulli, Bounded, Family, Gaussian, Replay
from combgym.instance import Instance
from combgym.io.headings import is_identifier, is_measure
from combgym.io.labels import numbered
from combgym.io.numerals import MISSING, is_number
from combgym.io.rows import key
from combgym.io.table import BY_POSITION, Table, read_table
from combgym.io.tabs import Tabs
from combgym.problem import Problem

_ARM_NAMES = ("arm", "candidate")
_VALUE_NAMES = ("value", "mean")
_SD_NAMES = ("sd", "std", "stdev")


def batch_experiment(
    data: Any = None,
    arm: str | Sequence[str] | None = None,
    value: str | Sequence[str] | None = None,
    k: int = 2,
    *,
    sd: str | float | None = None,
    counts: str | Mapping[str, float] | None = None,
    trials: str | None = None,
    bounds: Sequence[float] | None = None,
    sense: str = "max",
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Test k candidates a round, and get the results from a table of real measurements.

    A table with a row for each measurement is replayed: testing a candidate draws one of its rows,
    with replacement. A table with a row for each candidate needs `sd`, `counts` or `trials`.
    Without `data`, there are 30 synthetic yields for each of eight recipes.

    Action: k of the candidates.
    Feedback: a measurement of each chosen candidate, in the table's own units.
    Reward: their sum.

    Args:
        data: a table of measurements, or a summary of them.
        arm: the column that names the candidate, or several whose combination does.
        value: the column of measurements, or several of replicates; or the column of means
            (with `sd`) or of successes (with `trials`).
        k: how many candidates to test each round.
        sd: the column of standard deviations, or one number. Outcomes are then Gaussian.
        counts: the columns that count each outcome, as {"bad": 1, "good": 2} or "bad:1,good:2".
        trials: the column that counts the trials. Outcomes are then 0 or 1.
        bounds: the least and greatest possible measurement; by default, round numbers around them.
        sense: "max", or "min" when a low value is good.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    kinds = {"sd": sd, "counts": counts, "trials": trials}
    if len(given := [name for name, option in kinds.items() if option is not None]) > 1:
        raise ValueError(f"{' and '.join(given)} describe different tables. Set only one.")
    levels = None if counts is None else _levels(counts)
    expect = [*(_parts(arm) or _ARM_NAMES), *(levels or _parts(value) or _VALUE_NAMES), trials]
    data, by_tab = _recipes() if data is None else data, "tab" in map(key, _parts(arm))
    table = read_table(data, expect, decimal=decimal, tab=tab, tab_column=by_tab)
    if table.header_row and _lacks_header(table, _parts(arm), list(levels or _parts(value))):
        table = table.without_header()
        logging.getLogger("combgym").info(
            "Read %s: %s rows; no header", table.name, f"{len(table):,}"
        )
    factors = _columns(table, "arm", arm, _ARM_NAMES)
    columns = _columns(table, "value", list(levels) if levels else value, _VALUE_NAMES)
    if not (factors and columns):
        factors, columns = _one_each(table, factors, columns)
    if len(columns) > 1 and given and not levels:
        raise ValueError(f"With {given[0]}, value is one column. Leave it out to replay several.")
    if set(factors) & set(columns):
        raise ValueError(f"arm and value are the same column of {table.name}. Name both.")
    table = _complete_rows(table, factors, columns)
    names = [table.labels(factor) for factor in factors]
    labels, arms = numbered(names[0] if len(names) == 1 else zip(*names, strict=True), table.name)
    if not given and len(labels) == len(table) * len(columns):
        if (found := table.one_of("the standard deviation", _SD_NAMES, "sd")) is None:
            raise ValueError(
                f"{table.name} has one row for each candidate, so it does not show the noise. "
                "Set sd to a column or a number, or set counts or trials."
            )
        sd = table.header[found]

    family: Family
    truth: Any
    seen = None  # candidates, values, and how often each candidate gave its value
    if sd is not None:
        _require_one_row_each(table, labels, arms)
        family, truth = Gaussian(deviations(table, sd, "sd")), table.numbers(columns[0])
    elif trials is not None:
        successes, tries = _successes(table, columns[0], trials, arms)
        family, truth = Bernoulli(), successes / tries
        seen = _cells(np.array([1.0, 0.0]), np.column_stack([successes, tries - successes]))
    else:
        low, high = (-math.inf, math.inf) if bounds is None else reals("bounds", bounds, 2)
        if levels is None:
            cells = table.matrix(columns, missing=True, low=low, high=high)
            values, arms = cells[~np.isnan(cells)], arms[np.nonzero(~np.isnan(cells))[0]]
            order = np.argsort(arms, kind="stable")
            truth = Replay(np.split(values[order], np.cumsum(np.bincount(arms))[:-1]))
            seen = arms, values, np.ones(len(values))
        else:
            values, tallies = np.array(list(levels.values())), _tallies(table, columns, arms)
            truth, seen = Replay([values] * len(labels), list(tallies)), _cells(values, tallies)
        if bounds is None:
            low, high = (values.min(), values.max()) if levels else round_bounds(values)
        family = Bounded(low, high)
    instance = Instance(Problem.from_labels(labels, k, family=family, sense=sense), truth)
    if seen is not None:
        warn_if_thin(*seen, instance.problem.sign)
    return instance


def _lacks_header(table: Table, arms: list[str], values: list[str]) -> bool:
    """Whether a column of values starts with a number that no option takes for its name."""
    if not values:
        return len(table.header) == 2 and is_number(table.header[1])
    return table.by_position(*arms, *values) and any(
        is_number(table.header[table.column(name)]) for name in values
    )


def _parts(option: Any) -> list[str]:
    """The names in a list, or in text that separates them by commas."""
    if isinstance(option, list | tuple):
        return [str(name) for name in option]
    return [] if option is None else str(option).split(",")


def _columns(table: Table, role: str, option: Any, familiar: Sequence[str]) -> list[int]:
    """The columns that an option names; else the one with a familiar name; else none."""
    if isinstance(option, str) and table.find(option) is not None:
        return [table.column(option)]
    if names := _parts(option):
        return [table.column(name) for name in names]
    found = table.one_of(f"the {role}", familiar, role)
    if found is None and len(table.header) != 2:
        header = ", ".join(map(repr, table.header[:20]))
        if table.header_row and any(map(is_number, table.header)):
            header += f". If that row is not a header: {BY_POSITION.lower()}"
        raise ValueError(f"Set {role} to one of the columns of {table.name}: {header}.")
    return [] if found is None else [found]


def _one_each(table: Table, factors: list[int], columns: list[int]) -> tuple[list[int], list[int]]:
    """Of just two columns, that of the candidates and that of the values."""
    if factors or columns:
        value = columns[0] if columns else 1 - factors[0]
    else:
        cells = [[cell for cell in table.text(c) if cell.casefold() not in MISSING] for c in (0, 1)]
        numeric = [c for c in (0, 1) if 2 * sum(map(is_number, cells[c])) > len(cells[c])]
        measures = [c for c in numeric if is_measure(table.header[c])]
        # Where both are numbers, candidates come first, and repeat more than their measurements.
        if (
            len(numeric) == 2
            and measures != [1]
            and (measures == [0] or len(set(cells[0])) > len(set(cells[1])))
        ):
            raise ValueError(
                f"Both columns of {table.name} hold numbers, so either could name the candidates. "
                f"Set arm to {table.title(0)!r} or to {table.title(1)!r}."
            )
        value = 0 if numeric == [0] else 1
    if not columns and is_identifier(table.header[value]):
        raise ValueError(
            f"In {table.name}, the column {table.title(value)!r} seems to be an id or a code. "
            "Set value to it if it holds the measurements."
        )
    return factors or [1 - value], columns or [value]


def _levels(counts: Any) -> dict[str, float]:
    try:
        if isinstance(counts, str):
            counts = dict(item.rsplit(":", 1) for item in counts.split(","))
        levels = {name: float(outcome) for name, outcome in counts.items()}
    except (AttributeError, TypeError, ValueError, OverflowError):
        levels = {}
    if len(set(levels.values())) < 2:
        raise ValueError(
            f"counts is {counts!r:.60}. Give two or more columns, each with the outcome that "
            "it counts, such as 'bad:1,fair:2,good:3'."
        )
    return levels


def _complete_rows(table: Table, factors: list[Any], columns: list[Any]) -> Table:
    """Without failed measurements and control wells, which have no value or no candidate."""
    keep = ~np.isnan(table.matrix(columns, missing=True)).all(axis=1)
    for factor in factors:
        keep &= np.array(list(map(bool, table.text(factor))))
    if not keep.any():
        raise ValueError(f"No row of {table.name} has both a candidate and a value. Fill them in.")
    if not keep.all():
        warnings.warn(
            f"Left out {(~keep).sum():,} of {len(keep):,} rows, which lack a candidate or a "
            f"value. The first is {table.where(int(keep.argmin()))}.",
            stacklevel=3,
        )
    return table.select(keep)


def _require_one_row_each(table: Table, labels: list[Any], arms: np.ndarray) -> None:
    for row in np.flatnonzero(arms != np.arange(len(arms)))[:1]:
        raise ValueError(
            f"{table.where(row)} repeats the candidate {labels[arms[row]]!r:.60}. "
            "Give each one mean, or leave out sd to replay the rows."
        )


def _tallies(table: Table, columns: list[Any], arms: np.ndarray) -> np.ndarray:
    """Candidates × columns of counts, with a candidate's rows added together."""
    counts = np.nan_to_num(table.matrix(columns, missing=True, low=0))
    tallies = np.column_stack([np.bincount(arms, column) for column in counts.T])
    for row in np.flatnonzero(tallies.sum(axis=1)[arms] == 0)[:1]:
        raise ValueError(f"{table.where(row)} counts no measurement. Delete the row.")
    return tallies


def _cells(values: np.ndarray, tallies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The candidate, the value and the count of each cell of a table of candidates × values."""
    arms, columns = np.nonzero(tallies)
    return arms, values[columns], tallies[arms, columns]


def _successes(table: Table, value: Any, trials: str, arms: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each candidate's successes, and its trials."""
    successes, tries = table.matrix([value, trials], low=0).T
    for row in np.flatnonzero(successes > tries)[:1]:
        raise ValueError(
            f"{table.where(row)} has {successes[row]:g} successes in {tries[row]:g} trials. "
            "Check value and trials."
        )
    return np.bincount(arms, successes), _tallies(table, [trials], arms)[:, 0]


def _recipes() -> dict[str, Any]:
    means = np.repeat([0.45, 0.62, 0.3, 0.7, 0.55, 0.38, 0.66, 0.5], 30)
    yields = 100 * np.random.default_rng(0).beta(8 * means, 8 * (1 - means))
    return {"candidate": np.repeat([f"recipe {name}" for name in "ABCDEFGH"], 30), "value": yields}
