import zipfile

import openpyxl
import pytest
from openpyxl.worksheet._read_only import ReadOnlyWorksheet

import combgym
from combgym.cli import specs
from combgym.datasets import read_table
from combgym.envs.ids import builder


def test_a_formatted_cell_in_the_far_corner_costs_one_row(tmp_path, monkeypatch):
    campaign = combgym.Campaign.new(tmp_path / "c", ["a", "b"], low=0, high=100)
    book = openpyxl.Workbook()
    for row in (["candidate", "value"], ["a", 61]):
        book.active.append(row)
    book.active["XFD1048576"].number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    iter_rows = ReadOnlyWorksheet.iter_rows

    def counted(*arguments, **options):
        cells = 0
        for row in iter_rows(*arguments, **options):
            cells += len(row)
            assert cells < 20_000
            yield row

    monkeypatch.setattr(ReadOnlyWorksheet, "iter_rows", counted)
    assert campaign.record(tmp_path / "t.xlsx").measured == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'<row r="2"', b'<row r="99999999999999"'),
        (b't="n"', b't="s"'),
        (b't="n"', b's="99" t="n"'),
        (b'state="visible"', b'state="hidden"'),
        (b"<v>61", b"<v>x"),
    ],
)
def test_a_damaged_workbook_is_refused_by_name(tmp_path, old, new):
    book = openpyxl.Workbook()
    for row in (["candidate", "value"], ["a", 61]):
        book.active.append(row)
    book.save(tmp_path / "good.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "good.xlsx") as good,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(old, new))
    with pytest.raises(ValueError, match=r"t.xlsx is not a readable workbook"):
        read_table(tmp_path / "t.xlsx")


def workbook(path, **tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


MONDAY = [["candidate", "value"], ["a", 60], ["b", 50]]
EXPECT = ["candidate", "value", "result"]


@pytest.mark.parametrize("expect", [EXPECT, []])
@pytest.mark.parametrize(
    "tuesday",
    [
        [["candidate", "value"], ["a", 10]],
        [["Day 2"], [], ["Value", "Candidate"], [10, "a"], [None, None, None]],
        [["candidate", "note", "value"], ["a", "cloudy", 10]],
    ],
)
def test_tabs_with_the_same_columns_are_asked_about_or_read_together(tmp_path, tuesday, expect):
    path = workbook(tmp_path / "t.xlsx", Notes=[["Ask Ann"]], Monday=MONDAY, Tuesday=tuesday)
    with pytest.raises(ValueError, match=r"2 tabs: 'Monday', 'Tuesday'. Set tab"):
        read_table(path, expect)
    for tab in ("all", ["Monday", "Tuesday"], "monday, tuesday"):
        table = read_table(path, expect, tab=tab)
        assert table.labels("candidate") == ["a", "b", "a"]
        assert table.numbers("value").tolist() == [60, 50, 10]
        assert table.text("tab") == ["Monday", "Monday", "Tuesday"]
    alone = read_table(path, expect, tab="Tuesday")
    assert (alone.numbers("value").tolist(), alone.find("tab")) == ([10], None)


@pytest.mark.parametrize(
    "other",
    [MONDAY[:1], [["candidate"], ["a"]], [["candidate", "price"], ["a", 3]], [["Made by", "Ann"]]],
)
def test_a_tab_that_holds_something_else_is_passed_over(tmp_path, other):
    path = workbook(tmp_path / "t.xlsx", Other=other, Monday=MONDAY)
    for tab in (None, "all"):
        assert read_table(path, EXPECT, tab=tab).numbers("value").tolist() == [60, 50]


def test_tabs_without_a_header_lose_no_row(tmp_path):
    path = workbook(tmp_path / "t.xlsx", One=[["a", 1], ["b", 2]], Two=[["c", 3], ["d", 4]])
    with pytest.raises(ValueError, match="Set tab"):
        read_table(path)
    table = read_table(path, tab="all", tab_column=False).without_header()
    assert (table.labels(0), table.numbers(1).tolist()) == (list("abcd"), [1, 2, 3, 4])


def test_a_message_names_the_tab_and_its_row(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Monday=MONDAY, Tuesday=[MONDAY[0], ["a", "lost"]])
    table = read_table(path, tab="all")
    with pytest.raises(ValueError, match="tab 'Tuesday', row 2, column 'value' holds 'lost'"):
        table.select(table.rows == 2).numbers("value")


@pytest.mark.parametrize(
    ("tab", "message"),
    [
        ("Mnday", "no visible tab 'Mnday'.*Monday"),
        (["Monday", "Prices"], "have different columns"),
        ([], "tab is empty"),
        ("all", "could mean that one or every one"),
    ],
)
def test_a_wrong_choice_of_tabs_is_refused(tmp_path, tab, message):
    path = workbook(tmp_path / "t.xlsx", Monday=MONDAY, All=MONDAY, Prices=[["x", "y"], ["p", 1]])
    with pytest.raises(ValueError, match=message):
        read_table(path, EXPECT, tab=tab)


def test_only_a_workbook_has_tabs():
    with pytest.raises(ValueError, match="is no workbook"):
        read_table({"a": [1]}, tab="Monday")


def test_two_synonyms_are_asked_about():
    table = read_table({"name": ["a"], "Measurement": [60], "result": [1]})
    assert table.one_of("the value", ["value", "result", "Result"], "value=") == 2
    assert table.one_of("the value", ["value"], "value=") is None
    with pytest.raises(ValueError, match=r"'Measurement' or 'result'.*value='Measurement'"):
        table.one_of("the value", ["result", "measurement"], "value=")


@pytest.mark.parametrize(
    ("number_format", "value", "is_percentage"),
    [
        ('0%" yield"', 0.5, True),
        ('"yield "0.0%', 0.5, True),
        ('0" "%', 0.5, True),
        (r"0%\ \y", 0.5, True),
        (r"0\\%", 0.5, True),
        ("[Red]0%;0", 0.5, True),
        ("0%;0", -0.5, False),
        ("0%", -0.5, True),
        ("[>1]0;0%", 0.5, True),
        ('0"%"', 50, False),
        ('0" % of yield"', 50, False),
        (r"0\%", 50, False),
        ("0.0_%", 50, False),
    ],
)
def test_a_format_is_a_percentage_only_by_a_bare_sign(
    tmp_path, number_format, value, is_percentage
):
    book = openpyxl.Workbook()
    for row in (["value"], [value]):
        book.active.append(row)
    book.active["A2"].number_format = number_format
    book.save(tmp_path / "t.xlsx")
    assert bool(read_table(tmp_path / "t.xlsx").percentages) == is_percentage


def test_percentages_among_plain_numbers_or_on_a_scale_of_100_are_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["mixed", "share"], [0.62, 0.5], [58, 0.25]):
        book.active.append(row)
    for cell in ("A2", "B2", "B3"):
        book.active[cell].number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.numbers("share").tolist() == [0.5, 0.25]
    with pytest.raises(ValueError, match="row 2 shows 62%"):
        table.numbers("mixed")
    with pytest.raises(ValueError, match="row 2 shows 50%"):
        table.numbers("share", high=100)


EDGES = (["source", "target", "weight"], ["a", "b", 0.5], ["b", "c", 0.25])
PAIRS = (["unit", "target", "value"], ["a", "x", 0.5], ["b", "y", 0.25])


@pytest.mark.parametrize(
    ("env_id", "rows", "options", "means"),
    [
        ("Routing-v0", EDGES, {}, [0.5, 0.25]),
        ("SpanningTree-v0", EDGES, {}, [0.5, 0.25]),
        ("Influence-v0", EDGES, {"probability": "weight"}, [0.5, 0.25]),
        ("Matching-v0", PAIRS, {}, [0.5, 0.25]),
        ("Matching-v0", ([None, "x"], ["a", 0.5], ["b", 0.25]), {"matrix": True}, [0.5, 0.25]),
        ("PMC-v0", PAIRS, {}, [0.5, 0.25]),
        ("BatchExperiment-v0", (["dish", "mass"], ["a", 5], ["b", 2]), {"sd": 1}, [5, 2]),
        ("BatchExperiment-v0", (["value"], [5], [2]), {"sd": 1, "arm": "tab"}, [5, 2]),
        ("ProteinDesign-v0", (["mutant", "score"], ["A1C", 5], ["A1D", 2]), {}, [5, 2]),
        ("Correlated-v0", (["a", "b"], [0.5, 1], [0.25, 0]), {}, [0.375, 0.5]),
        ("Adversarial-v0", (["a", "b"], [0.5, 1], [0.25, 0]), {}, [0.375, 0.5]),
        ("Contextual-v0", (["x", "a"], [7, 0.5], [8, 1]), {"outcomes": "a"}, [0.75]),
    ],
)
def test_every_world_asks_about_tabs_and_takes_them_all(tmp_path, env_id, rows, options, means):
    path = workbook(tmp_path / "t.xlsx", One=rows[:2], Two=rows[::2])
    options = {"graph" if rows is EDGES or "Matching" in env_id else "data": path, **options}
    with pytest.raises(ValueError, match="Set tab"):
        builder(env_id)(**options)
    assert builder(env_id)(tab="all", **options).means.tolist() == means


def test_a_tab_keeps_its_spelling_on_the_command_line():
    assert specs.parse_settings("PMC-v0", ["tab=1.10"]) == {"tab": "1.10"}
    assert specs.parse_settings("PMC-v0", ["tab=['a,b']"]) == {"tab": ["a,b"]}
