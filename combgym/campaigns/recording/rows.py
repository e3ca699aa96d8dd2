"""Reading results: the rows of a filled sheet, of any table of names and values, or of a dict."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from combgym.campaigns.names import END_COLUMNS, LABEL_COLUMNS, name_column
from combgym.campaigns.plan import Plan
from combgym.campaigns.sheets import EXPORT_COLUMNS
from combgym.campaigns.storage.log import NO_NOTES, Notes
from combgym.checks import real
from combgym.io.export import inert, restored
from combgym.io.labels import tidy
from combgym.io.rows import key
from combgym.io.table import Table, read_table
from combgym.io.tabs import Tabs

VALUE_COLUMNS = ("value", "result", "outcome", "measurement")
MAX_NOTES = 1_000  # further columns of one table

Label = str | Sequence[str] | None  # the columns that name each row


class Row(NamedTuple):
    """A reported result. It has a trial, a label or both; `value` is None if there is none."""

    where: str
    trial: int | None
    label: Any
    value: float | None
    level: str | None = None
    notes: Notes = NO_NOTES
    was_run: bool = True  # which makes a missing value a failure


def open_sheet(
    data: Any,
    plan: Plan,
    label: Label = None,
    value: str | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
) -> Table:
    ends = [name for pair in END_COLUMNS for name in pair]
    headings = ["trial", *LABEL_COLUMNS, *ends, *VALUE_COLUMNS, *_listed(label), value]
    headings += [*plan.headings, *map(inert, plan.headings)]
    table = read_table(data, headings, decimal=decimal, tab=tab)
    return dataclasses.replace(table, header=[restored(heading) for heading in table.header])


def rows_of_table(
    table: Table, plan: Plan, label: Label = None, value: str | None = None
) -> list[Row]:
    trial_column, label_columns = _trial_column(table, plan), _label_columns(table, plan, label)
    if trial_column is None and not label_columns:
        raise _no_column(table, plan.noun, "label")
    level_columns = _all_of(table, plan.screen.across if plan.screen else [])
    value_column = _value_column(table, value, is_sheet=trial_column is not None)
    values, states = _values(table, value_column, plan)
    used = {trial_column, value_column, *label_columns, *level_columns}
    rows = []
    for place, (text, name, level, number, state, notes) in enumerate(
        zip(
            [""] * len(table) if trial_column is None else table.text(trial_column),
            _joined(table, label_columns, plan.directory.joined),
            _joined(table, level_columns, plan.level_directory.joined),
            values,
            states,
            _notes(table, used, plan, is_sheet=trial_column is not None),
            strict=True,
        )
    ):
        where, trial = table.where(place), plan.trial_number(text)
        if text and trial is None:
            raise ValueError(
                f"{where} has the trial {text!r:.40}, but this campaign's look like "
                f"{plan.trial_id(1)!r}. Check that the sheet is this campaign's; to count rows "
                "as new measurements, clear their trial."
            )
        if not (text or name or math.isnan(number)):
            raise ValueError(f"{where} has a value but no {plan.noun}. Name it or delete the row.")
        if (text or name) and state != "replaced":
            outcome = None if math.isnan(number) else number
            was_run = outcome is not None or state == "failed" or (bool(text) and not state)
            rows.append(Row(where, trial, name or None, outcome, level or None, notes, was_run))
    return rows


def rows_of_mapping(values: Mapping[Any, Any], plan: Plan) -> list[Row]:
    """None is a failure. NaN, the empty cell of a Series, is one only if a sheet asked for it."""
    if needed := [*(plan.screen.across if plan.screen else ()), *plan.block_columns]:
        raise ValueError(f"A dict cannot give the {needed[0]}. Record a sheet or a DataFrame.")
    rows = []
    for label, given in values.items():
        value = checked(f"The value of {label!r:.60}", given, plan)
        rows.append(Row("The dict", None, label, value, was_run=given is None or value is not None))
    return rows


def checked(name: str, value: Any, plan: Plan) -> float | None:
    """A value given in Python. None and NaN are failed measurements."""
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return None
    return real(name, int(value) if isinstance(value, bool | np.bool_) else value, *plan.accepted)


def _listed(label: Any) -> list[Any]:
    return [] if label is None else [*label] if np.ndim(label) else [label]


def _joined(table: Table, columns: list[int], join: Any) -> list[str]:
    """The name that these columns make up in each row; empty if it has none."""
    return [join(row) for row in zip(*map(table.text, columns), strict=True)] or [""] * len(table)


def _all_of(table: Table, headings: Sequence[str]) -> list[int]:
    """These columns, if the table has any of them."""
    has_any = any(table.find(heading) is not None for heading in headings)
    return [table.column(heading) for heading in headings] if has_any else []


def _label_columns(table: Table, plan: Plan, label: Label) -> list[int]:
    if named := _listed(label):
        return list(dict.fromkeys(map(table.column, named)))
    if plan.screen is not None and (factors := _all_of(table, plan.screen.factors)):
        return factors
    if (usual := name_column(table, plan.noun, "label")) is not None:
        return [usual]
    for pair in END_COLUMNS if plan.route is not None else ():
        if len(ends := [c for c in map(table.find, pair) if c is not None]) == 2:
            return ends
    return []


def _trial_column(table: Table, plan: Plan) -> int | None:
    """The column of trial ids, found by content so that a renamed one cannot hide repeats."""
    columns = range(len(table.header))
    holders = (c for c in columns if any(map(plan.trial_number, table.text(c))))
    return found if (found := table.find("trial")) is not None else next(holders, None)


def _value_column(table: Table, value: str | None, is_sheet: bool) -> int:
    """On a sheet, the column that it was written with goes before any that were added."""
    if value is not None:
        return table.column(value)
    own = table.find("value") if is_sheet else None
    found = table.one_of("the value", VALUE_COLUMNS, "value") if own is None else own
    if found is None:
        raise _no_column(table, "value", "value")
    if not any(table.text(found)):
        for column, heading in enumerate(table.header):
            if (not heading or key(heading) in VALUE_COLUMNS) and any(table.text(column)):
                row = next(row for row, cell in enumerate(table.text(column)) if cell)
                raise ValueError(
                    f"{table.where(row, column)} is filled in, but the column "
                    f"{table.header[found]!r} is empty. Move the values there."
                )
    return found


def _values(table: Table, column: int, plan: Plan) -> tuple[list[float], list[str]]:
    """Each row's value or NaN, and its state if an export or the word PENDING gives one."""
    states = table.text("state") if _is_export(table) else [""] * len(table)
    if (cells := table.columns[column]).dtype == object:
        is_pending = np.array([cell.casefold() == "pending" for cell in cells])
        states = np.where(is_pending, "pending", states).tolist()
        columns = [*table.columns]
        columns[column] = np.where(is_pending, "", cells)
        table = dataclasses.replace(table, columns=columns)
    values = table.numbers(column, True, *plan.accepted).tolist()
    _refuse_percentages(table, values, plan)
    return values, states


def _is_export(table: Table) -> bool:
    return {*EXPORT_COLUMNS, "sheet", "round"} <= set(map(key, table.header))


def _notes(table: Table, used: set[int | None], plan: Plan, is_sheet: bool) -> list[Notes]:
    """Each row's further cells. A heading that the export has for its own gets "(noted)"."""
    own = {"round"} if is_sheet else set()
    if _is_export(table):
        own = {plan.noun, "round", *EXPORT_COLUMNS} | ({"sheet"} if is_sheet else set())
    taken = {"trial", "sheet", "round", plan.noun, "value", *EXPORT_COLUMNS}
    taken |= {key(heading) for heading in plan.headings if heading not in plan.blocks}
    columns = {}
    for column, heading in enumerate(table.header):
        if column in used or key(heading) in own or _is_row_numbers(table, column):
            continue
        heading = _printable(table.title(column))
        while key(heading) in taken:
            heading += " (noted)"
        taken.add(key(heading))
        columns[heading] = table.text(column)
    if _is_export(table) and not is_sheet:  # rows of no sheet are grouped by how they came
        origins = zip(*map(table.text, ("sheet", "source", "recorded")), strict=True)
        columns["sheet (noted)"] = [sheet or f"{source} {time}" for sheet, source, time in origins]
    if len(columns) > MAX_NOTES:
        raise ValueError(f"{table.name} has {len(columns):,} further columns. Keep {MAX_NOTES:,}.")
    rows = zip(*columns.values(), strict=True) if columns else [()] * len(table)
    return [{h: _printable(c) for h, c in zip(columns, row, strict=True) if c} for row in rows]


def _is_row_numbers(table: Table, column: int) -> bool:
    """Whether this is the index that pandas writes, which changes when rows are sorted."""
    is_unnamed = re.fullmatch(r"(Unnamed: \d+)?", table.header[column])
    return bool(is_unnamed) and column == 0 and all(map(str.isdigit, table.text(column)))


def _printable(cell: str) -> str:
    """On one line, and without the characters that a workbook cannot hold."""
    return re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", tidy(restored(cell)))


def _refuse_percentages(table: Table, values: list[float], plan: Plan) -> None:
    """Excel holds a typed 62% as 0.62, which would pass for a very poor yield on a scale of 100."""
    scale = plan.sigma if plan.high is None else plan.high
    if scale is not None and scale <= 1:
        return
    for place, value in enumerate(values):
        if (table.rows[place], value) in table.percentages:
            raise ValueError(
                f"{table.where(place)} shows {100 * value:g}%, which the workbook holds as "
                f"{value:g}. Format the column as a number, and type the one that you mean."
            )


def _no_column(table: Table, name: str, option: str) -> ValueError:
    return ValueError(
        f"{table.name} has no column {name!r}. Rename one, or set {option} to one of "
        f"{', '.join(map(repr, table.header[:20]))}."
    )
