import csv
import math
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from combgym import Campaign
from combgym.campaigns import Receipt

NAMES = ["Pd(OAc)₂", "007", "=A1"]


def write(rows, name="filled.csv", header=("trial", "candidate", "value"), **dialect):
    with open(name, "w", newline="", encoding=dialect.pop("encoding", "utf-8")) as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return name


def filled(campaign, values=(12.5, "", 0)):
    return [list(row) for row in zip(campaign.next().trials, NAMES, values, strict=True)]


def values_of(campaign):
    return [None if math.isnan(value) else value for value in campaign.log().value]


def test_an_empty_cell_is_a_failure_and_a_zero_is_a_zero(campaign):
    assert campaign.record(write(filled(campaign))) == Receipt(measured=2, failed=1)
    assert campaign.log().state.tolist() == ["measured", "failed", "measured"]
    estimates = campaign.status().estimates
    assert estimates.loc["007", ["count", "failed"]].tolist() == [0, 1]
    assert estimates.loc["=A1", ["count", "mean"]].tolist() == [1, 0]


@pytest.mark.parametrize(
    "dialect",
    [
        {"delimiter": ";", "encoding": "utf-8-sig"},
        {"delimiter": "\t", "encoding": "utf-16"},
        {"quoting": csv.QUOTE_ALL, "header": ("Trial ", "CANDIDATE", "Result")},
        {"header": ("id", "what", "value")},
    ],
)
def test_a_sheet_as_a_spreadsheet_saves_it(campaign, dialect):
    rows = filled(campaign, ("12,5", "n/a", 0))
    rows[0][0], rows[1][1], rows[2][1] = rows[0][0].upper(), "7", "'=A1"
    campaign.record(write([rows[2], ["", "", ""], rows[0], rows[1]], **dialect))
    assert values_of(campaign) == [12.5, None, 0]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_the_written_sheet_reads_back_and_holds_no_formula(campaign, name):
    campaign.next(sheet=name)
    if name.endswith("csv"):
        text = Path(name).read_text(encoding="utf-8")
        assert '"\'=A1"' in text
        Path(name).write_text(text.replace(',""', ",12.5", 1), encoding="utf-8")
    else:
        book = openpyxl.load_workbook(name)
        assert [(c.value, c.data_type) for c in book.active["C"][1:]] == [(n, "s") for n in NAMES]
        book.active["D2"] = 12.5
        book.save(name)
    campaign.record(name)
    assert values_of(campaign) == [12.5, None, None]


@pytest.mark.parametrize(("style", "accepted"), [("0%", False), ('0.0"%"', True), ("0.00", True)])
def test_a_percentage_in_a_workbook_is_not_taken_for_a_fraction(campaign, style, accepted):
    campaign.next(sheet="sheet.xlsx")
    book = openpyxl.load_workbook("sheet.xlsx")
    book.active["D3"], book.active["D3"].number_format = 0.62, style
    book.save("sheet.xlsx")
    if accepted:
        assert campaign.record("sheet.xlsx").measured == 1
    else:
        with pytest.raises(ValueError, match="row 3 shows 62%"):
            campaign.record("sheet.xlsx")


def test_a_sheet_counts_once_in_any_form(campaign):
    rows = filled(campaign, (1 / 3, "", 0))
    campaign.record(write(rows))
    before = campaign.path.read_bytes()
    rows[0][2] = "0.3333333333"
    for copy in ("filled.csv", write(rows[::-1], "copy.csv"), campaign.log()):
        assert campaign.record(copy) == Receipt(repeated=3)
    assert campaign.path.read_bytes() == before


def test_a_sheet_may_be_completed_later(campaign):
    half, whole = write(filled(campaign), "half.csv"), write(filled(campaign, (12.5, 7, 0)))
    campaign.record(half)
    assert campaign.record(whole) == Receipt(measured=1, repeated=2)
    assert campaign.record(half) == Receipt(repeated=3)
    assert values_of(campaign) == [12.5, 7, 0]


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (1, "Pt", "names 'Pt', which is not in this campaign"),
        (1, "Ni, dry", "names 'Ni, dry', but the trial .* is of '=A1'"),
        (2, 100.5, r"is 100.5. Give a number in \[0, 100\]"),
        (2, -1, "is -1"),
        (2, "inf", "is inf"),
        (2, "spilt", "holds 'spilt', which is not a number"),
        (2, "62%", "holds '62%'"),
        (2, "#DIV/0!", "holds '#DIV/0!'"),
        (0, "other-3", "has the trial 'other-3'"),
        (0, "{tag}-99", "never proposed"),
        (0, "{tag}-0", "never proposed"),
        (0, "{tag}-1", "repeats the trial of filled.csv, row 2"),
    ],
)
def test_one_bad_cell_rejects_the_whole_sheet(campaign, column, cell, message):
    rows = filled(campaign)
    rows[2][column] = str(cell).format(tag=rows[0][0].split("-")[0])
    before = campaign.path.read_bytes()
    with pytest.raises(ValueError, match=f"filled.csv, row 4.*{message}"):
        campaign.record(write(rows))
    assert campaign.path.read_bytes() == before


def test_values_beside_their_column_are_not_taken_for_failures(campaign):
    rows = [[trial, name, "", 5] for trial, name, _ in filled(campaign)]
    with pytest.raises(ValueError, match=r"row 2.*Move the values"):
        campaign.record(write(rows, header=("trial", "candidate", "value", "")))


def test_another_campaigns_sheet_is_refused(campaign):
    other = Campaign.new("other", campaign.names, 3, low=0, high=100)
    campaign.next()
    with pytest.raises(ValueError, match="Check that the sheet is this campaign's"):
        campaign.record(write(filled(other)))


def test_corrections_are_asked_for_and_appended(campaign):
    first, second = write(filled(campaign), "first.csv"), write(filled(campaign, (21.5, "", "")))
    campaign.record(first)
    with pytest.raises(ValueError, match=r"row 2 has 21.5, but .* was recorded as 12.5"):
        campaign.record(second)
    assert campaign.record(second, correct=True) == Receipt(corrected=2, repeated=1)
    assert campaign.record(first) == Receipt(repeated=3)  # the old sheet undoes nothing
    assert values_of(campaign) == [21.5, None, None]
    trial = campaign.log().trial[0]
    assert campaign.correct(trial, 12.5) == Receipt(corrected=1)
    history = campaign.log(history=True).query("trial == @trial")
    assert history.value.tolist() == [12.5, 21.5, 12.5]
    assert history.state.tolist() == ["replaced", "replaced", "measured"]
    assert history.source.tolist() == ["first.csv", "filled.csv", "correction"]
    assert campaign.status().estimates.loc["Pd(OAc)₂", ["count", "mean"]].tolist() == [1, 12.5]
    for wrong, value in [("12", 1), (trial, 101), (trial, "1")]:
        with pytest.raises(ValueError, match=r"not a trial|The value is"):
            campaign.correct(wrong, value)


def test_a_dict_fills_the_open_trials_and_is_always_new(campaign):
    for _ in range(3):
        results = dict.fromkeys(campaign.next().names, 1)
        assert campaign.record(results) == Receipt(measured=3)
    assert campaign.record(results) == campaign.record(results) == Receipt(measured=3)
    assert campaign.record(pd.Series({"007": None, "=A1": True})) == Receipt(measured=1, failed=1)
    assert campaign.log().sheet.count() == 9
    assert campaign.status().pending == 0
    for bad in ({"007": 1, "Pt": 1}, {"007": "1"}, {"007": 101}, [1, 2, 3], None):
        with pytest.raises(ValueError, match=r"Give|Choose|Did you"):
            campaign.record(bad)
    assert campaign.status().measured == 16


def test_rows_that_were_never_run_are_no_failures(campaign):
    rows = [["007", 30], ["007", ""], ["=A1", "PENDING"], ["not yet ordered", "pending"]]
    assert campaign.record(write(rows, header=("name", "value"))) == Receipt(measured=1, unrun=3)
    assert campaign.record(pd.Series({"007": 5, "=A1": math.nan})) == Receipt(measured=1, unrun=1)
    sheet = campaign.next().frame().assign(value=[1, "PENDING", ""])
    assert campaign.record(sheet) == Receipt(measured=1, failed=1, unrun=1)
    campaign.export("log.csv", history=True)
    assert campaign.record("log.csv") == Receipt(repeated=4, unrun=1)
    assert campaign.log().state.value_counts().to_dict() == {
        "measured": 3,
        "failed": 1,
        "pending": 1,
    }


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx"])
def test_further_columns_are_kept_with_their_trials_and_exported(campaign, name):
    sheet = campaign.next().frame().assign(value=[1, 2, 3], source="Acme", Lot=["=1+1", "", "07"])
    campaign.record(sheet)
    assert campaign.record(sheet.assign(Lot=["=1+1", "late", "07"])) == Receipt(repeated=3, noted=1)
    campaign.record(pd.DataFrame({"name": ["007"], "value": 4, " lot": "x\x07"}))
    log = campaign.log()
    assert log.Lot.tolist() == ["=1+1", "late", "07", "x\ufffd"]
    assert log["source (noted)"].tolist()[:3] == ["Acme"] * 3
    campaign.export(name)
    assert campaign.record(name) == Receipt(repeated=4)
    other = Campaign.new("other", campaign.names, sigma=1)
    other.record(log.drop(columns="trial"))
    assert other.log()[["value", "Lot"]].equals(log[["value", "Lot"]])


def test_the_value_is_not_guessed_among_columns(campaign):
    table = pd.DataFrame({"candidate": NAMES, "measurement": [60, 40, 20], "result": [1, 0, 0]})
    with pytest.raises(ValueError, match=r"'measurement' or 'result'.*value="):
        campaign.record(table)
    campaign.record(table, value="measurement")
    campaign.record(campaign.next().frame().assign(value=7, result="ok"))
    assert values_of(campaign) == [60, 40, 20, 7, 7, 7]


def test_further_tabs_are_asked_about(campaign):
    with pd.ExcelWriter("days.xlsx") as book:
        for tab in ("Monday", "Tuesday"):
            pd.DataFrame({"name": ["007"], "value": 1}).to_excel(book, sheet_name=tab, index=False)
    with pytest.raises(ValueError, match=r"'Monday', 'Tuesday'.*tab"):
        campaign.record("days.xlsx")
    assert campaign.record("days.xlsx", tab="all") == Receipt(measured=2)
    assert campaign.log().tab.tolist() == ["Monday", "Tuesday"]


AWKWARD = ["+/- serum", "=x", "@home", "# of cells", "name", "label", "link", "total", "tab"]
AWKWARD += ["column 1", "a;b", 'say "x"', "1", "'quoted", "Ünï", "% DMSO", "from", "a / b"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("text", AWKWARD)
def test_a_campaign_reads_its_own_sheet_and_export(tmp_path, text, suffix):
    levels = [*AWKWARD, "NA", "nan?", "TRUE", "#N/A", "1,5", 0.1 + 0.2, 1e-7, -1]
    campaign = Campaign.new(tmp_path / "c", factors={text: levels, "dose": [1]}, k=60, seed=0)
    campaign.next(sheet=(path := tmp_path / f"sheet.{suffix}"))
    assert campaign.record(path) == Receipt(failed=60)
    campaign.export(path, replace=True)
    assert campaign.record(path) == Receipt(repeated=60)


def test_names_that_differ_only_in_case_are_not_guessed(tmp_path):
    campaign = Campaign.new(tmp_path / "c", ["Co", "CO"], sigma=1)
    campaign.record({"CO": 1})
    with pytest.raises(ValueError, match="'co', which is not in this campaign"):
        campaign.record({"co": 1})
    assert campaign.log().candidate.tolist() == ["CO"]


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx"])
def test_an_export_agrees_with_the_log(campaign, name):
    campaign.record(write(filled(campaign)))
    campaign.export(name)
    assert campaign.record(name) == Receipt(repeated=3)
    with pytest.raises(ValueError, match="exists"):
        campaign.export(name)
    campaign.export(name, replace=True, history=True)
