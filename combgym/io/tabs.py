"""Which tabs of a workbook hold the table."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from combgym.checks import nearest
from combgym.io.numerals import is_number
from combgym.io.rows import Grid, find_header, key
from combgym.io.workbooks import Row, read_workbook

Tabs = str | Sequence[str] | None  # a name, several, or "all"


class _Outline(NamedTuple):
    """What the first rows of a tab show of its table."""

    headings: set[str]
    numeric: set[str]  # the headings above numbers
    hits: int  # how many of the headings were expected
    width: int
    has_rows: bool
    is_bare: bool  # its first row seems to be data


def read_tabs(path: Path, expected: set[str], tab: Tabs) -> dict[str, Grid]:
    """The rows of the tabs that `tab` names, or else of the only one with the expected columns."""
    tabs = read_workbook(path, lambda samples: _choose(path, samples, expected, tab))
    return {name: Grid(rows, "", frozenset(shown)) for name, (rows, shown) in tabs.items()}


def starts_with_data(header: Sequence[str], below: set[str], expected: set[str]) -> bool:
    """Whether a supposed header has no corner or expected name, and numbers or names from below."""
    if not header[0] or expected.intersection(map(key, header)):
        return False
    return any(is_number(cell) or cell in below for cell in header if cell)


def _choose(path: Path, samples: dict[str, list[Row]], expected: set[str], tab: Tabs) -> list[str]:
    outlines = {name: _outline(rows, expected) for name, rows in samples.items() if rows}
    is_all = isinstance(tab, str) and tab == "all"
    if tab is not None and not is_all:
        names = _named(path, list(samples), tab)
        for name in names:
            if name not in outlines:
                raise ValueError(f"{path}, tab {name!r} is empty. Set tab to another.")
            if name != names[0] and not _alike(outlines[names[0]], outlines[name]):
                raise ValueError(
                    f"In {path}, the tabs {names[0]!r} and {name!r} have different columns. "
                    "Head them alike, or set tab to one of them."
                )
        return names
    if not outlines:
        return list(samples)[:1]
    best = max(outlines.values(), key=lambda o: (o.hits, o.has_rows, o.width > 1))
    names = [n for n, o in outlines.items() if o is best or (o.has_rows and _alike(best, o))]
    if len(names) > 1 and not is_all:
        raise ValueError(
            f"{path} has the same columns in {len(names)} tabs: "
            f"{', '.join(map(repr, names[:20]))}. Set tab to one of them, to several, or to 'all'."
        )
    if len(names) > 1 and (merged := [name for name in names if key(name) == "all"]):
        raise ValueError(
            f"{path} has a tab {merged[0]!r}, so tab='all' could mean that one or every one. "
            f"Set tab to a list of names, such as {merged}."
        )
    return names


def _named(path: Path, known: list[str], tab: object) -> list[str]:
    """The tabs in a list, or in text that separates them by commas."""
    if isinstance(tab, str) or not isinstance(tab, Iterable):
        tab = [tab] if key(tab) in map(key, known) else str(tab).split(",")
    names = []
    for name in map(str, tab):
        found = [name] if name in known else [each for each in known if key(each) == key(name)]
        if len(found) != 1:
            raise ValueError(f"{path} has no visible tab {name!r:.60}. {nearest(name, known)}")
        names += found
    if not names:
        raise ValueError("tab is empty. Name at least one, or set it to 'all'.")
    return list(dict.fromkeys(names))


def _outline(rows: list[Row], expected: set[str]) -> _Outline:
    header, *body = (cells for _, cells in rows[find_header(rows, expected) :])
    pairs = [pair for cells in body for pair in zip(header, cells, strict=False) if pair[0]]
    headings = {key(cell) for cell in header if cell}
    hits = len(headings & expected)
    is_bare = starts_with_data(header, {cell for _, cell in pairs}, expected)
    numeric = {key(top) for top in {top for top, cell in pairs if is_number(cell)}}
    return _Outline(headings, numeric, hits, len(header), bool(body) or is_bare, is_bare)


def _alike(best: _Outline, other: _Outline) -> bool:
    """Whether `other` could as well be the table, though it may add or lack a column of notes."""
    if best.is_bare and other.is_bare and best.width == other.width:
        return True
    if best.headings == other.headings or other.hits >= max(best.hits, 2):
        return True
    shared = best.headings & other.headings
    is_most = 2 * len(shared) > min(len(best.headings), len(other.headings))
    # A tab that only lists the names in another has none of its numbers.
    return is_most and bool(shared & best.numeric or other.hits >= best.hits > 0)
