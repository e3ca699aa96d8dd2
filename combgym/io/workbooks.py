"""The cells of an xlsx workbook."""

import contextlib
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from combgym.io.files import SAMPLE, TooLargeError, check_cells, check_size, read_bytes, reason

Row = tuple[int, tuple[str, ...]]  # its number as a spreadsheet shows it, and its cells
Percentages = set[tuple[int, float]]  # the row and the value of each cell that is shown as one

_LAST_ROW = 1_048_576
# In a number format: quoted text, a colour or locale, and a character that is escaped or pads.
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].')


def read_workbook(
    path: Path, choose: Callable[[dict[str, list[Row]]], list[str]]
) -> dict[str, tuple[list[Row], Percentages]]:
    """The filled rows of the visible tabs that `choose` picks from the first rows of each."""
    import openpyxl

    content = io.BytesIO(read_bytes(path))
    with _reading(path), zipfile.ZipFile(content) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
        if not sheets:
            raise ValueError("it has no visible sheet")
        samples = {name: [*islice(_rows(path, s, set()), SAMPLE)] for name, s in sheets.items()}
    tabs, count = {}, 0
    for name in choose(samples):
        percentages: Percentages = set()
        with _reading(path):
            rows = list(_rows(path, sheets[name], percentages))
        check_cells(path, count := count + sum(len(cells) for _, cells in rows))
        tabs[name] = rows, percentages
    return tabs


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except TooLargeError:
        raise
    except Exception as error:  # zipfile and openpyxl let through whatever damage provokes
        raise ValueError(
            f"{path} is not a readable workbook: {reason(error)}. Save it again."
        ) from None


def _is_percentage(number_format: str, value: float) -> bool:
    """Whether a format shows this value times 100. Its second section is for negative values."""
    if "%" not in number_format:
        return False
    sections = _LITERAL.sub("", number_format).split(";")
    has_conditions = re.search(r"\[[<>=]", number_format)
    return "%" in ("".join(sections) if has_conditions else sections[:2][-1 if value < 0 else 0])


def _rows(path: Path, sheet: Any, percentages: Percentages) -> Iterator[Row]:
    sheet.reset_dimensions()  # or each row is padded to the farthest cell that has a format
    count = 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if number > _LAST_ROW:
            raise ValueError(f"it has a row beyond {_LAST_ROW:,}")
        if not row:
            continue
        count += len(row)
        check_cells(path, count)
        filled = [cell for cell in row if cell.value is not None]
        cells = [""] * (filled[-1].column if filled else 0)
        for cell in filled:
            cells[cell.column - 1] = unicodedata.normalize("NFC", str(cell.value)).strip()
            if (
                cell.data_type == "n"
                and cell.value
                and _is_percentage(cell.number_format, cell.value)
            ):
                percentages.add((number, cell.value))
        if any(cells):
            yield number, tuple(cells)
