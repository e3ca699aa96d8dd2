"""Files that hold several tables, as instruments export them."""

import itertools

from combgym.io.workbooks import Row


def refuse_sections(path: str, rows: list[Row], header: int, too_long: int | None) -> None:
    """Refuse a file of several sections. `too_long` numbers a row that is wider than the header.

    Such a row may also hold a separator without quotation marks, which calls for other advice.
    """
    plates = [top[0] for top, below in itertools.pairwise(rows) if _starts_plate(top[1], below[1])]
    if len(plates) > 1 or (plates and too_long and plates[0] != rows[header][0]):
        raise ValueError(
            f"{path} is laid out in sections, with the grid of a plate at row {plates[0]}. Copy "
            "the readings to a table with one header and a row for each well, which names what "
            "was in the well and gives its value."
        )
    if too_long is None:
        return
    pairs = itertools.pairwise(rows[header:])
    starts = [row for above, row in pairs if above[0] + 1 < row[0] <= too_long]
    has_other_section = any(len(cells) != len(rows[header][1]) for _, cells in starts)
    if has_other_section or len({len(cells) for _, cells in rows[header:]}) > 3:
        raise ValueError(
            f"{path} seems to hold several tables, as an instrument's export does: row {too_long} "
            f"does not fit under row {rows[header][0]}. Copy the one that you need, with its "
            "header, to a file of its own."
        )


def _starts_plate(top: tuple[str, ...], below: tuple[str, ...]) -> bool:
    """Whether the columns are numbered from 1, above the plate's row A."""
    return below[0] == "A" and [cell.lstrip("0") for cell in top[1:7]] == list("123456")
