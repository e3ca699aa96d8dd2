"""Which two columns of a table hold the ends of its edges, and whether it has a header."""

import itertools
import re
from collections.abc import Sequence

from combgym.io.files import SAMPLE
from combgym.io.headings import is_measure, words
from combgym.io.numerals import INFINITE, MISSING, is_number
from combgym.io.rows import key
from combgym.io.table import Table

ENDS = [
    ("source", "target"),
    ("from", "to"),
    ("tail", "head"),
    ("src", "dst"),
    ("origin", "destination"),
    ("u", "v"),
    ("node1", "node2"),
    ("init_node", "term_node"),
    ("FromNodeId", "ToNodeId"),
    ("left", "right"),
]
# Two headings that differ only in such a pair of words, as "from_stop" and "to_stop" do, are twins.
_DIRECTED = {
    *ENDS[:5],
    *[("start", "end"), ("origin", "dest"), ("source", "destination"), ("src", "dest")],
    *[("von", "nach"), ("sender", "receiver")],
}
_COUNTED = {("1", "2"), ("a", "b"), ("i", "j")}
_NOTES = {"note", "notes", "comment", "comments", "remark", "remarks", "type", "kind", "status"}
_SERIAL_NAMES = {"id", "no", "nr", "number", "index", "row", "fid"} | {
    noun + ending for noun in ("link", "edge", "arc") for ending in ("", "id", "no")
}
_WIDEST = 30  # the columns that are compared in pairs

Pair = tuple[int, int]


def familiar_ends(table: Table) -> tuple[str, str] | None:
    """The pair in `ENDS` that heads two columns, unless those cells are nodes."""
    pairs = [pair for pair in ENDS if all(table.find(name) is not None for name in pair)]
    pairs = [pair for pair in pairs if not _names_nodes(table, pair)]
    if len(pairs) > 1:
        first, second = ((table.column(a), table.column(b)) for a, b in pairs[:2])
        raise _question(table, "Two pairs are headed so.", first, second)
    return pairs[0] if pairs else None


def unfamiliar_ends(table: Table) -> tuple[Table, Pair]:
    """Columns with twin headings, or else the first two if no other pair could be the ends."""
    twins = _twins(table, _DIRECTED)
    if len(table.header) < 2 or not twins or _names_nodes(table, twins[0]):
        _refuse_matrix(table)
        if lacks_header(table, "ends"):
            table = table.without_header()
    if len(table.header) == 2:
        return table, next(iter(_twins(table, _DIRECTED)), (0, 1))
    possible = [c for c in range(min(len(table.header), _WIDEST)) if _could_hold_nodes(table, c)]
    directed, counted = (
        [pair for pair in _twins(table, kind) if set(pair) <= set(possible)]
        for kind in (_DIRECTED, _COUNTED)
    )
    twins = directed + [pair for pair in counted if not _is_numeric(table, pair[0])]
    named = [c for c in possible if key(table.header[c]) not in {"", "unnamed:0", *_SERIAL_NAMES}]
    for pair in directed + counted:
        if set(pair) == {0, 1} or (twins == [pair] and len(named) <= 3):
            return table, pair
    for column in (0, 1):
        if is_measure(table.header[column]) or has_fractions(table, column):
            others = [(possible[0], possible[1])] if len(possible) > 1 else []
            raise _question(table, f"{table.title(column)!r} seems to be a weight.", *others)
    if _starts_with_serials(table):
        raise _question(table, f"{table.title(0)!r} may only name the links.", (1, 2), (0, 1))
    if rival := _rival(table, possible, directed + counted):
        raise _question(table, "The first two are not the only pair that could.", rival, (0, 1))
    return table, (0, 1)


def lacks_header(table: Table, option: str, ends: Sequence[str | int] = (0, 1)) -> bool:
    """Whether a file's first row, which has no familiar names, is an edge and not a header.

    A row that could be either is refused. `option` is what names the columns of a header.
    """
    if not table.header_row:
        return False
    if _names_nodes(table, ends):
        return True
    if _twins(table, _DIRECTED) or any(None not in map(table.find, pair) for pair in ENDS):
        return False
    if any(any(map(is_number, cells[:SAMPLE])) for cells in table.columns):
        return False
    if table.separator == " ":
        return True
    headings = ",".join(table.header[table.column(end)] for end in ends)
    raise ValueError(
        f"{table.name}, row {table.header_row} could be a header or an edge. If it is a header, "
        f"set {option} to its headings {headings!r:.60}. If not, put a header above it."
    )


def has_fractions(table: Table, column: int) -> bool:
    """Whether a column holds numbers that are not all whole, which no names of nodes do."""
    cells = table.text(column)[:SAMPLE]
    return _is_numeric(table, column) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


def _question(table: Table, cause: str, *pairs: Pair) -> ValueError:
    choices = " or to ".join(repr(",".join(map(table.title, pair))) for pair in pairs)
    choices = choices or f"two of {', '.join(map(repr, table.header[:15]))}"
    return ValueError(
        f"Which columns of {table.name} hold the nodes? {cause} Set ends to {choices}; "
        "or head those two alone 'source' and 'target'."
    )


def _twins(table: Table, endings: set[tuple[str, str]]) -> list[Pair]:
    headings = enumerate(map(words, table.header[:_WIDEST]))
    return [
        (i, j)
        for (i, one), (j, other) in itertools.permutations(headings, 2)
        if len(one) == len(other)
        and len(differing := [(a, b) for a, b in zip(one, other, strict=True) if a != b]) == 1
        and differing[0] in endings
        and not one[0].isdecimal()
    ]


def _is_numeric(table: Table, column: int) -> bool:
    cells = table.text(column)[:SAMPLE]
    return all(is_number(cell) or cell.casefold() in MISSING | INFINITE for cell in cells)


def _could_hold_nodes(table: Table, column: int) -> bool:
    heading = table.header[column]
    if is_measure(heading) or key(heading) in _NOTES or has_fractions(table, column):
        return False
    return 2 * table.text(column).count("") < len(table)  # a few gaps are refused later, by row


def _rival(table: Table, possible: list[int], twins: list[Pair]) -> Pair | None:
    """Another pair of columns that looks as much like the ends as the first two do."""
    cells = {column: table.text(column) for column in {0, 1, *possible}}
    names = {column: set(each) for column, each in cells.items()}
    texts = {column for column in cells if not _is_numeric(table, column)}
    has_header = any(table.header) and table.header[0] != "0"

    def overlap(pair: Pair) -> float:
        one, other = (names[column] for column in pair)
        return len(one & other) / len(one | other)

    own = overlap((0, 1))
    pairs = itertools.combinations(possible, 2)
    for pair in sorted(pairs, key=lambda pair: (-overlap(pair), pair[1] - pair[0])):
        loops = sum(a == b for a, b in zip(cells[pair[0]], cells[pair[1]], strict=True))
        if pair == (0, 1) or 10 * loops > len(table):
            continue
        if texts.issuperset(pair):
            if overlap(pair) > own or not own:
                return pair
        elif texts.isdisjoint(pair) and not texts.issuperset((0, 1)):
            if has_header and (pair in twins or overlap(pair) > own):
                return pair
            # Without a header, two nodes and then a weight is the custom, so more must be amiss.
            if not own and overlap(pair) >= 1 / 3 and len(table) > 2:
                return pair
    return None


def _starts_with_serials(table: Table) -> bool:
    """Whether the first column never repeats, while the next two look like nodes."""
    is_array = not table.header_row and table.header[0] == "0"
    if is_array or len(set(first := table.text(0))) < len(first) or is_measure(table.header[2]):
        return False
    second, third = set(table.text(1)), set(table.text(2))
    if key(table.header[0]) in _SERIAL_NAMES:
        return bool(second & third) or len(table.header) > 3
    counts_up = any(first == [str(i + start) for i in range(len(first))] for start in (0, 1))
    if not any(map(is_number, third)) or not second & set(first):
        return 2 * len(second & third) >= len(third) > 1
    return len(table.header) > 3 and counts_up and 2 * len(second & third) >= len(third) > 1


def _refuse_matrix(table: Table) -> None:
    """A matrix is a square array, or has an empty corner, or a node such as 0.5."""
    cells = table.text(min(1, len(table.header) - 1))[:SAMPLE]
    fractions = all(map(is_number, cells)) and any(
        re.search(r"^-?0[.,]\d*[1-9]", cell) for cell in cells
    )
    square = len(table) > 2 and table.header == [str(row) for row in range(len(table))]
    if square or len(table.header) < 2 or not table.header[0] or fractions:
        raise ValueError(
            f"{table.name} looks like a matrix. Give a row for each edge, with the columns "
            "'source' and 'target' or those that ends names; for a matching, you can set "
            "matrix=True."
        )


def _names_nodes(table: Table, ends: Sequence[str | int]) -> bool:
    """Whether the supposed headings are nodes: one recurs below, or their row holds a number."""
    columns = [table.column(end) for end in ends]
    return bool(table.header_row) and (
        any(is_number(cell) or cell.lower() in INFINITE for cell in table.header)
        or any(table.header[top] in table.columns[end] for top in columns for end in columns)
    )
