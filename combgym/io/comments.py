"""Comments that follow an edge on its line."""

import io
import itertools
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from combgym.io.numerals import is_number
from combgym.io.rows import find_separator

_HAS_MARK = re.compile(r"(?m)^[ \t]*+[^#%\s][^#%\r\n]*+[#%]|^[#%]\w\S*+[ \t][^#\r\n]*+#")
_TWO_CELLS = re.compile(r"[^\s,;|:][\s,;|:]++[^\s,;|:]")
_MARK = re.compile(r'"[^"]*"|(?P<mark>(?<=[\s,;|])#|(?<=\d)#(?!\d)|(?<=\s)%(?=\s*\w))')


def without_trailing_comments(path: Path, text: str, expected: set[str]) -> str:
    """The text without what follows a # or % behind a whole edge.

    Names keep theirs, as #tea, C# and "Gate #3" do, and so does a heading such as "# of trips".
    """
    if "#" not in text and "%" not in text:
        return text
    text = io.StringIO(text, newline=None).read()
    if not _HAS_MARK.search(text):
        return text
    lines = text.split("\n")
    # A comment may hold commas, so the separator is judged from what comes before any mark.
    bare = [line[: next(_marks(line), None)] for line in lines]
    separator = find_separator(path, "\n".join(bare), expected)

    def cells_of(part: str) -> list[str]:
        part = re.sub(r'"[^"]*"', "name", part)
        cells = part.split(None if separator == " " else separator)
        return [cell.strip() for cell in cells]

    def width_of(cells: list[str]) -> int:
        return len(cells) - (cells[-1:] == [""])

    rows = [
        (part, line) for part, line in zip(bare, lines, strict=True) if width_of(cells_of(part)) > 1
    ]
    rows = [(part, line) for part, line in rows if not line.lstrip().startswith(("#", "%"))]
    whole = [cells_of(line) for part, line in rows if part == line]
    if not whole:
        whole = [cells_of(line) for _, line in rows]
        # Where every row has a mark, it may open a column, such as one of colours like #ff0000.
        is_column = all(part.endswith(separator) for part, _ in rows) and separator != " "
        is_column &= any(line[len(part) + 1 :][:1].isalnum() for part, line in rows)
        if not is_column or len(set(map(len, whole))) > 1:
            whole = [cells_of(part) for part, _ in rows]
    width = statistics.mode([width_of(cells) for cells in reversed(whole)] or [2])
    known = {cell for cells in whole for cell in cells}

    def is_comment(before: str, rest: str) -> bool:
        cells, is_spaced = cells_of(before), bool(re.match(r"[#%]+\s+\D", rest))
        if width_of(cells) < 2 or (rest[0] == "%" and separator not in " \t"):
            return False
        if width_of(cells) < width:
            return separator == " " and not rest[1:2].strip()
        if not cells[-1] or is_number(cells[-1]):
            return True
        return before[-1].isspace() and (separator == " " or is_spaced or cells[-1] in known)

    for i, line in enumerate(lines):
        for start in _marks(line):
            if is_comment(line[:start], line[start:]):
                lines[i] = line[:start].rstrip()
                break
    return "\n".join(lines)


def _marks(line: str) -> Iterator[int]:
    """The first few places, behind two cells and outside quotes, where a comment could start."""
    found = (match.start() for match in _MARK.finditer(line) if match["mark"])
    return (start for start in itertools.islice(found, 20) if _TWO_CELLS.search(line, 0, start))
