"""The rows of a text file or workbook: its separator, and which row is the header."""

import csv
import io
import re
import statistics
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from combgym.io.files import SAMPLE, check_cells, suffix
from combgym.io.numerals import is_number
from combgym.io.workbooks import Row

_COMMENT = re.compile(r"[#%]+(\s|$)|```")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_FAMILIAR = re.compile(r"[#%](source|from\w*|src|tail|u|node\w*|unit)", re.IGNORECASE)  # a heading
_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".npy", ".npz", ".pkl", ".zip"}


class Grid(NamedTuple):
    """The rows that are not empty, and the separator, which is "" for a workbook."""

    rows: list[Row]
    separator: str
    percentages: frozenset[tuple[int, float]] = frozenset()


def key(name: object) -> str:
    """A column's or an attribute's name without case, spaces and underscores."""
    return re.sub(r"[\s_]+|^#", "", unicodedata.normalize("NFC", str(name))).casefold()


def is_comment(cells: tuple[str, ...]) -> bool:
    """Whether a row opens with "# " or the like. A lone "#" may head a column of numbers."""
    return bool(_COMMENT.match(cells[0])) and not (len(cells[0]) == 1 and any(cells[1:]))


def is_text_file(path: Path) -> bool:
    return suffix(path) not in {".xlsx", ".xlsm", *_OTHER_FORMATS}


def check_format(path: Path) -> None:
    if suffix(path) in _OTHER_FORMATS:
        raise ValueError(f"{path} is in a format that is not read. Save it as CSV or xlsx.")


def split_text(path: Path, text: str, expected: set[str], separator: str | None) -> Grid:
    text = unicodedata.normalize("NFC", text).replace("\0", "")
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    separator = separator or find_separator(path, text, expected)
    check_cells(path, text.count(separator) + max(text.count("\n"), text.count("\r")))
    if separator == " ":
        text = _with_hashtags(path, text)
    rows: list[Row] = []
    try:
        rows.extend(_split(text, separator, strict=True))
    except csv.Error as error:
        raise ValueError(
            f"{path}, row {rows[-1][0] + 1 if rows else 1} cannot be split into cells: {error}. "
            "Look for a stray quotation mark."
        ) from None
    return Grid(rows, separator)


def find_separator(path: Path, text: str, expected: set[str]) -> str:
    if declared := _DECLARED.match(text):
        return declared[1]
    if re.search(r"(?m)^\w++::\w++::", text[:1000]):  # as in MovieLens
        return "::"
    candidates = "\t;,|" if suffix(path) in (".csv", ".tsv") else "\t;,| "
    return max(candidates, key=lambda mark: _fit(text[:1_000_000], mark, expected))


def find_header(rows: list[Row], expected: set[str]) -> int:
    """The row that has the most expected names, or else the first as wide as the table."""
    sample = [cells for _, cells in rows[:SAMPLE]]
    widths = [_width(cells) for cells in sample if not is_comment(cells)] or [0]
    usual = statistics.median_high(widths)
    wide = (i for i, cells in enumerate(sample) if _width(cells) >= usual and not is_comment(cells))
    first = next(wide, 0)
    if first and any(map(is_number, sample[first])) and rows[first - 1][0] + 1 == rows[first][0]:
        # The first full row holds numbers, so the row just above it may be a header that leaves
        # some columns unnamed. It is taken as one if more than half of its cells are filled.
        above = sample[first - 1]
        first -= 2 * sum(map(bool, above)) > max(usual, 2) and not is_comment(above)
    hits = [_hits(cells, expected) for cells in sample]
    best = max(range(len(sample)), key=lambda i: (hits[i], i == first))
    if any(map(is_number, sample[best])):  # a row of data, whose labels happen to be such names
        return first
    if hits[best] > 1:
        return best
    # One expected name could also be a title or a label. Its row counts as the header only if
    # it follows an empty row, or if no numbers come before it.
    after_gap = rows[best][0] > rows[best - 1][0] + 1
    after_words = not any(is_number(cell) for cells in sample[first:best] for cell in cells)
    return best if best > first and (after_gap or after_words) else first


def _width(cells: tuple[str, ...]) -> int:
    """The number of filled cells. The first always counts, since a matrix leaves it empty."""
    return 1 + sum(map(bool, cells[1:]))


def _hits(cells: tuple[str, ...], expected: set[str]) -> int:
    return len(expected.intersection(map(key, cells[:SAMPLE])))


def _numbered(rows: Iterable[Iterable[str]]) -> Iterator[Row]:
    for number, row in enumerate(rows, start=1):
        if any(cells := tuple(map(str.strip, row))):
            yield number, cells


def _split(text: str, separator: str, strict: bool) -> Iterator[Row]:
    if separator == "::":  # the csv module takes one character
        text, separator = text.replace("::", "\x1f"), "\x1f"
    lines: Iterable[str] = io.StringIO(text, newline=None)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
        lines = ("" if line.startswith(("#", "%")) else line for line in lines)
    return _numbered(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def _fit(text: str, separator: str, expected: set[str]) -> tuple[int, float]:
    """How well a separator yields the expected names, rows of one width, and numbers."""
    try:
        rows = [cells for _, cells in islice(_split(text, separator, strict=False), SAMPLE)]
    except csv.Error:
        return 0, 0
    rows = [cells for cells in rows if not is_comment(cells)]
    split = [cells for cells in rows if len(cells) > 1]
    width = statistics.mode([len(cells) for cells in reversed(split)] or [0])
    even = [cells for cells in split if len(cells) == width]
    score = len(even) + sum(any(map(is_number, cells)) for cells in even)
    hits = max((_hits(cells, expected) for cells in split), default=0)
    if separator == " ":  # labels and titles hold spaces too, so a space must win clearly
        return hits * (hits > 1), 0.75 * score * (2 * len(even) > len(rows))
    return hits, score * (3 * len(even) >= len(rows))


def _with_hashtags(path: Path, text: str) -> str:
    """Spaced text in which a row that starts with a name such as #tea is no longer a comment.

    It is a name if such names occur in other columns too. Otherwise it is a comment, unless it
    fits among the rows and what follows the # is no known name: that could be either.
    """
    if not re.search(r"(?m)^[ \t]*[#%]\w", text):
        return text
    lines = [line.strip() for line in io.StringIO(text, newline=None)]
    plain = [line.split() for line in lines if line and line[0] not in "#%"]
    width = statistics.mode([len(cells) for cells in plain] or [0])
    has_tags = any(re.match(r"[#%]\w", cell) for cells in plain for cell in cells[1:width])
    known, below_data = {cell for cells in plain for cell in cells}, False
    shapes = {tuple(map(is_number, cells)) for cells in plain[:SAMPLE]}
    for i, line in enumerate(lines):
        cells = line.split()
        if len(cells) == width and re.fullmatch(r"[#%]\w(.*[^:])?", cells[0] if cells else ""):
            if _FAMILIAR.fullmatch(cells[0]) and not (below_data or any(map(is_number, cells))):
                continue
            if has_tags:
                lines[i] = '"{}"'.format(cells[0].replace('"', '""')) + line[len(cells[0]) :]
            elif _could_be_data(cells, known, shapes):
                raise ValueError(
                    f"{path}, row {i + 1} is {line!r:.60}, which could be a comment or data. Put "
                    f"a space after the {line[0]} of a comment, or quotation marks around a name."
                )
        below_data |= line[:1] not in "#%"
    return "\n".join(lines)


def _could_be_data(cells: list[str], known: set[str], shapes: set[tuple[bool, ...]]) -> bool:
    """Whether a row that starts with # is neither prose nor a row that was commented out."""
    shape = tuple(map(is_number, cells))
    if cells[0][1:] in known or is_number(cells[0][1:]) or shape not in shapes:
        return False
    return any(shape) or not known.isdisjoint(cells[1:])
