"""The layout of a campaign with a budget: its factors, and the levels to average over."""

import itertools
import math
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from combgym.campaigns.names import JOINT, is_table, loose, numeric, read_candidates
from combgym.checks import whole
from combgym.io.export import restored
from combgym.io.labels import tidy
from combgym.io.table import Table, read_table
from combgym.io.tabs import Tabs

MAX_CANDIDATES, MAX_LEVELS, MAX_COLUMNS = 5_000, 1_000, 10
MAX_CONDITIONS = 5_000  # of a candidate, a level and blocks; the model's cost is cubic in them

# The headings that sheets, exports and `record` already use.
_TAKEN = {"trial", "sheet", "round", "value", "state", "recorded", "source", "candidate"}
_TAKEN |= {"result", "outcome", "measurement"}


@dataclass(frozen=True)
class Screen:
    """What a campaign tells BayesChallenger."""

    budget: int | None
    factors: list[str]
    candidates: list[list[str]]  # each candidate's level of each factor
    across: list[str]
    levels: list[list[str]]  # the combinations of `across` over which a candidate is averaged

    def __post_init__(self) -> None:
        if self.budget is not None:
            object.__setattr__(self, "budget", whole("budget", self.budget))
        _check_size("candidates", len(self.candidates), MAX_CANDIDATES)
        _check_size("levels to average across", len(self.levels), MAX_LEVELS)
        for text in {*itertools.chain(*self.candidates, *self.levels)}:
            _check_printable(text)

    @property
    def level_names(self) -> list[str]:
        return [JOINT.join(level) for level in self.levels]


def check_headings(factors: list[str], across: list[str], blocks: list[str]) -> None:
    """The further columns of a sheet must be told apart from each other and from its own."""
    seen = set(_TAKEN)
    for kind, headings in {"factors": factors, "across": across, "blocks": blocks}.items():
        _check_size(f"columns of {kind}", len(headings), MAX_COLUMNS)
        for heading in headings:
            _check_printable(heading)
            if (key := re.sub(r"[\W_]", "", heading.casefold())) in seen or not key:
                raise ValueError(f"A sheet cannot have a further column {heading!r}. Rename it.")
            seen.add(key)


def read_screen(
    candidates: Any, column: Any, factors: Any, across: Any, budget: int | None, tab: Tabs = None
) -> tuple[list[str], Screen]:
    """The candidates' names and the layout, from the arguments of `Campaign.new`."""
    wanted = [c for c in (factors, across) if not isinstance(c, Mapping) for c in listed(c)]
    table = read_table(candidates, wanted, tab=tab) if is_table(candidates) and wanted else None
    if factors is None:
        names = read_candidates(candidates, column, tab)
        headings, rows = list[str](), [list[str]() for _ in names]
    elif column is not None or (isinstance(factors, Mapping) and candidates is not None):
        raise ValueError("The factors make up the candidates. Leave out candidates and column.")
    else:
        headings, rows = _combinations("factors", factors, table, MAX_CANDIDATES)
        names = [JOINT.join(row) for row in rows]
    if across is None:
        over, levels = list[str](), [list[str]()]
    else:
        over, levels = _combinations("across", across, table, MAX_LEVELS)
    return names, Screen(budget, headings, rows, over, levels)


def listed(names: Any) -> list[str]:
    """None, one name or several, as a list. A float keeps the 15 digits that a spreadsheet does."""
    is_several = isinstance(names, Iterable) and not isinstance(names, str)
    given = [] if names is None else names if is_several else [names]
    return [tidy(float(f"{x:.15g}") if isinstance(x, float) else x) for x in given]


def as_known(levels: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """The levels, with each number spelt as it first was, in `known` or among themselves."""
    known = list(known)
    exact, first = set(known), {numeric(level): level for level in reversed(known)}
    return [x if x in exact else first.setdefault(numeric(x), x) for x in levels]


def _combinations(
    option: str, given: Any, table: Table | None, most: int
) -> tuple[list[str], list[list[str]]]:
    """Headings, and every combination of their levels or those that the table has."""
    headings = listed(given)
    if not headings:
        raise ValueError(f"{option} is empty. Name a column, or leave it out.")
    if isinstance(given, Mapping):
        levels = [as_known(listed(each)) for each in given.values()]
        for heading, each in zip(headings, levels, strict=True):
            if "nan" in each or not each or len(set(each)) < len(each):
                raise ValueError(f"{heading!r} has the levels {each!r:.80}. Name each level once.")
        _check_size(f"combinations of {option}", math.prod(map(len, levels)), most)
        return headings, [list(row) for row in itertools.product(*levels)]
    if table is None:
        raise ValueError(
            f"{option} names {headings[0]!r} without its levels. Give them, or a table of "
            "candidates that has such a column."
        )
    rows = list(zip(*(table.text(table.column(heading)) for heading in headings), strict=True))
    for place, row in enumerate(rows):
        if any(row) and not all(row):
            raise ValueError(
                f"{table.where(place, headings[row.index('')])} is empty. If that is a level, "
                "give it a name, such as 'none'. Otherwise delete such rows."
            )
    filled = table.select(np.array([all(row) for row in rows], bool))
    cells = (filled.labels(filled.column(heading)) for heading in headings)
    columns = [as_known(tidy(restored(cell)) for cell in column) for column in cells]
    for column in columns:
        first: dict[str, str] = {}
        for level in dict.fromkeys(column):
            if (other := first.setdefault(loose(level), level)) != level:
                warnings.warn(f"{other!r} and {level!r} count as two levels.", stacklevel=4)
    complete = dict.fromkeys(zip(*columns, strict=True))
    if not complete:
        raise ValueError(f"No row of {table.name} has all of {option}. Fill in their levels.")
    return headings, [list(row) for row in complete]


def _check_printable(text: str) -> None:
    if not 0 < len(text) <= 1000 or not text.isprintable():
        raise ValueError(f"{text!r:.60} cannot be a name. Use 1 to 1,000 printable characters.")


def _check_size(what: str, size: int, most: int) -> None:
    if size > most:
        raise ValueError(f"There are {size:,} {what}. Give this kind of campaign at most {most:,}.")
