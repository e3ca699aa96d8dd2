"""Tables for a spreadsheet: the sheet to fill in, and the export of the log."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from combgym.campaigns.plan import Plan
from combgym.campaigns.results import Well
from combgym.campaigns.storage.log import Log
from combgym.io.atomic import replacing
from combgym.io.export import write_csv

if TYPE_CHECKING:
    import pandas as pd

EXPORT_COLUMNS = ("state", "recorded", "source")  # those that no sheet has


@dataclass(frozen=True)
class Sheet:
    """What to measure next: a row for each trial. `repeated` if it had been proposed before."""

    number: int
    trials: list[str]
    rounds: list[int]
    names: list[str]
    noun: str
    repeated: bool
    columns: dict[str, list[str]] = field(default_factory=dict)  # as `describe` gives them

    @property
    def sets(self) -> list[list[str]]:
        """The names, round by round."""
        sets: list[list[str]] = [[] for _ in range(max(self.rounds))]
        for round_, name in zip(self.rounds, self.names, strict=True):
            sets[round_ - 1].append(name)
        return sets

    def frame(self) -> "pd.DataFrame":
        """The rows with an empty column `value`, to fill in and give to `record`."""
        import pandas as pd

        described = self.columns or {self.noun: self.names}
        columns = {"trial": self.trials, "round": self.rounds, **described}
        return pd.DataFrame(columns | {"value": math.nan})


def describe(plan: Plan, wells: Sequence[Well]) -> dict[str, list[Any]]:
    """The columns that say what each trial is, and empty ones for its blocks."""
    screen, columns = plan.screen, dict[str, list[Any]]()
    if screen is None or not screen.factors:
        columns[plan.noun] = [plan.names[arm] for arm, _ in wells]
    if screen is not None:
        rows = [[*screen.candidates[arm], *screen.levels[level]] for arm, level in wells]
        chosen = enumerate([*screen.factors, *screen.across])
        columns |= {heading: [row[i] for row in rows] for i, heading in chosen}
    return columns | {heading: [None] * len(wells) for heading in plan.block_columns}


def listing(plan: Plan, log: Log, history: bool) -> "pd.DataFrame":
    """A row for each trial; with `history`, also one for each value that was replaced."""
    import pandas as pd

    rows: list[tuple[Any, ...]] = []
    for number, trial in log.trials.items():
        entries = list(zip(trial.values, trial.records, strict=True))
        for value, record in entries[:-1] if history else ():
            rows.append(
                (number, trial.sheet, trial.round, value, "replaced", *log.records[record][:2])
            )
        value, record = entries[-1] if entries else (None, 0)
        state = "failed" if value is None else "measured"
        if not entries:
            state = "cancelled" if number in log.cancelled else "pending"
        when = log.records.get(record, (None, None))[:2]
        rows.append((number, trial.sheet, trial.round, value, state, *when))
    frame = pd.DataFrame(rows, columns=["trial", "sheet", "round", "value", *EXPORT_COLUMNS])
    frame = frame.astype({"sheet": "Int64", "round": "Int64", "value": float})
    numbers = frame.trial.tolist()
    wells = [log.well(number) for number in numbers]
    what = {plan.noun: [plan.names[arm] for arm, _ in wells]} | describe(plan, wells)
    notes = {h: [log.notes.get(number, {}).get(h) for number in numbers] for h in log.headings}
    what |= {heading: notes.pop(heading) for heading in plan.block_columns}
    frame["trial"] = [plan.trial_id(number) for number in numbers]
    parts = [frame.iloc[:, :3], pd.DataFrame(what), frame.iloc[:, 3:], pd.DataFrame(notes)]
    return pd.concat(parts, axis=1)


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise ValueError(f"Cannot write {path}. Give a name that ends in .csv or .xlsx.")
    if not path.parent.is_dir():
        raise ValueError(f"There is no folder {str(path.parent)!r}. Create it first.")


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    """Write CSV or a workbook, in which names stay text whatever they look like."""
    if path.suffix.lower() == ".csv":
        write_csv(frame, path)
        return
    import openpyxl

    book = openpyxl.Workbook()
    page = book.worksheets[0]
    page.freeze_panes = "A2"
    for column, (name, values) in enumerate(frame.items(), 1):
        cells = [name, *values.astype(object).where(values.notna(), None)]
        for row, value in enumerate(cells, 1):
            cell = page.cell(row, column, value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
        widest = max(len(str(value)) for value in cells)
        page.column_dimensions[cell.column_letter].width = min(max(widest + 2, 10), 60)
    with replacing(path, fsync=True) as file:
        book.save(content := io.BytesIO())  # on a full disk, it would leave its archive open
        file.write(content.getbuffer())
