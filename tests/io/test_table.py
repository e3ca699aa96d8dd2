import csv
import gzip
import itertools

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from combgym.datasets import read_table
from combgym.io import files
from combgym.io.export import inert, restored, write_csv

CLEAN = "ligand,yield\n007,0.5\nNA,12\nZürich West,-1.25\n"


@pytest.fixture
def read(tmp_path):
    def read(content, expect=(), name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, expect, **options)

    return read


def assert_clean(table):
    assert table.labels("ligand") == ["007", "NA", "Zürich West"]
    assert table.numbers("yield").tolist() == [0.5, 12, -1.25]


@pytest.mark.parametrize("expect", [(), ("ligand", "yield"), ("yield",)])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", "\n,\n", "\n  \n")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("0.5", '"0,5"').replace("-1.25", '"−1,25"'),
        CLEAN.replace("ligand,yield", " Ligand ,YIELD"),
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.replace("NA,", "# second plate\nNA,"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "Plate 4\n\n" + CLEAN,
        "Yield,\n,\n" + CLEAN,
        "# by: A, B\n# on: Monday\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content, expect):
    assert_clean(read(content, expect))


def test_expected_names_find_the_header_below_details_of_the_same_width(read):
    assert_clean(read("Exported,Monday\nPlate,4\n\n" + CLEAN, ["ligand", "yield"]))
    assert_clean(read("Exported,Monday\nPlate,4\n\n" + CLEAN, ["yield"]))


def test_a_label_that_is_also_an_expected_name_stays_data(read):
    table = read("page,score\nhome,1\nvalue,\nshop,3\n", ["value"])
    assert table.labels("page") == ["home", "value", "shop"]


def test_spaces_and_gzip(read):
    text = CLEAN.replace("Zürich West", '"Zürich West"').replace(",", "   ")
    assert_clean(read(gzip.compress(text.encode()), name="t.dat.gz"))


def test_one_column_is_not_split(read):
    names = ["ligand 1", "1,4-dioxane", "ligand 3", "ligand 4"]
    assert read("\n".join(["name", *names])).labels("name") == names


def test_short_utf8_is_never_taken_for_cp1252(tmp_path):
    words = ["Zürich", "é", "α", "€5", "µM", "北京", "😀", "–", "β-lactamase", "\x1b"]
    for first, second in itertools.product(words, repeat=2):
        for text in (first + second, f"name;value\r\n{first};1,5\r\n{second};2\r\n"):
            (tmp_path / "t").write_bytes(text.encode())
            assert files.read_text(tmp_path / "t") == text


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,234.5", "2"], None, [1234.5, 2]),
        (["1.234,5", "1.000"], None, [1234.5, 1000]),
        (["1\xa0234,5", "1,5E-03"], None, [1234.5, 0.0015]),
        (["0,125", "1,234"], None, [0.125, 1.234]),
        (["1,234"], ",", [1.234]),
        (["1,234"], ".", [1234]),
        (["1.234"], ",", [1234]),
    ],
)
def test_decimal_marks(read, cells, decimal, values):
    text = "a;x\n" + "".join(f"r;{cell}\n" for cell in cells)
    assert read(text, decimal=decimal).numbers("x").tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;x\nr;1,234\n", r"row 2, column 'x' holds '1,234', which is 1234 or 1.234. Set decimal"),
        ("a;x\nr;7\nr;1.234\n", r"row 3.*Set decimal"),
        ('a,x\nr,"1,234"\n', "Set decimal"),
        ("a;x\nr;1.5\nr;2.5\nr;2,5\n", r"row 4.*'2,5', but other cells"),
        ('Title\n\na,x\n"two\nlines",1\nr,#DIV/0!\n', r"row 5, column 'x' holds '#DIV/0!'"),
        ("a,x\nr,#N/A\n", "not a number"),
        ("a,x\nr,12%\n", "'12%', which is not a number"),
        ("a,x\nr,1_0\n", "not a number"),
        ("a,x\nr,inf\n", "row 2, column 'x' is inf"),
        ("a,x\nr,1\ns,\n", "row 3, column 'x' has no number"),
        ("a,x\nr,1\ns,0,5\n", "row 3 has 3 cells"),
        ("a,x\nr,1,5\ns,0,5\nt,2,5\n", "row 2 has 3 cells"),
        ('a,x\nr,1\n"s,2\nt,3\n', "row 3 cannot be split"),
        ("a,x\nr,1\nTotal,1\n", "row 3 is 'Total'"),
        ("a,x,x\nr,1,2\n", "2 columns 'x'"),
        ("a,xx\nr,1\n", "no column 'x'. Did you mean 'xx'"),
        ("a,x\n", "no rows"),
        ("", "is empty"),
        (b"\x81\x8d\xff", "not text"),
    ],
)
def test_refusals_name_the_place(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, ["a", "x"]).numbers("x")


def test_missing_cells_and_bounds(read):
    table = read("a,x\nr,\ns,n/a\nt\n,3\n")
    np.testing.assert_array_equal(table.numbers("x", missing=True), [np.nan] * 3 + [3])
    with pytest.raises(ValueError, match=r"row 5, column 'x' is 3.0. Give a number in \[0, 1\]"):
        table.numbers("x", missing=True, low=0, high=1)
    with pytest.raises(ValueError, match="row 5, column 'a' is empty"):
        table.labels("a")


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [["Plate 4"], [], ["Ligand", "Yield", "Bad"], ["007", 0.5, "#DIV/0!"], ["NA", 12]]:
        sheet.append(row)
    sheet.append(["Zürich West", "-1.25", None, "a note"])
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert_clean(table)
    with pytest.raises(ValueError, match="row 4, column 'Bad' holds '#DIV/0!'"):
        table.numbers("bad", missing=True)


def test_frames_and_arrays():
    frame = pd.DataFrame({"ligand": ["007", "NA", "Zürich West"], "yield": [0.5, 12, -1.25]})
    for data in (frame, frame.set_index("ligand"), frame.convert_dtypes(), frame.to_dict("list")):
        assert_clean(read_table(data))
    table = read_table(np.array([[1, 0.1], [2, np.nan]]))
    assert table.labels(0) == ["1", "2"]
    np.testing.assert_array_equal(table.numbers(1, missing=True), [0.1, np.nan])


def test_unreadable_sources(read, tmp_path):
    with pytest.raises(ValueError, match="not a readable workbook"):
        read(CLEAN, name="t.xlsx")
    with pytest.raises(ValueError, match="Save it as CSV or xlsx"):
        read(CLEAN, name="t.xls")
    with pytest.raises(ValueError, match=r"no file .*tt.xlsx.*Did you mean .*t.xlsx"):
        read_table(tmp_path / "tt.xlsx")
    with pytest.raises(ValueError, match="There is no file"):
        read_table("a,b\n1,2\n" * 100)
    with pytest.raises(ValueError, match="Cannot read"):
        read_table(tmp_path)
    with pytest.raises(ValueError, match="not a table"):
        read_table(3)


def test_size_limits(read, tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="more than 200 MB"):
        read_table(tmp_path / "big.csv")
    with pytest.raises(ValueError, match="more than 25,000,000 cells"):
        read_table(np.broadcast_to(np.int8(0), (files.MAX_CELLS + 1, 1)))
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="the limit"):
        read(gzip.compress(CLEAN.encode() * 100), name="t.csv.gz")


def test_written_text_is_inert_and_comes_back(tmp_path):
    labels = ["=1+1", "-x", "@a", "'=b", "'tis", "007", "Zürich; =2", 'a "b",\nc']
    frame = pd.DataFrame({"=label": labels, "value": -1.5, "kind": pd.Categorical(["+"] * 8)})
    write_csv(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        header, first, *_ = csv.reader(file)
    assert (header, first) == (["'=label", "value", "kind"], ["'=1+1", "-1.5", "'+"])
    assert [restored(cell) for cell in read_table(tmp_path / "t.csv").labels(0)] == labels
    assert frame["=label"].tolist() == labels


@settings(derandomize=True, deadline=None)
@given(st.text("'=+-@ \ta1"))
def test_restored_inverts_inert(text):
    assert restored(inert(text)) == text
    assert not inert(text).lstrip().startswith(tuple("=+-@"))
