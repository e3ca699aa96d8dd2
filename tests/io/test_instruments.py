import pytest

from combgym.datasets import read_table

GRID = ",1,2,3,4,5,6\nA,5,5,5,5,5,5\nB,7,7,7,7,7,7\n"
SETTINGS = "Mode,Single\nGain,7\nTime,0.2\nHeight,1\n"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f"{SETTINGS}\n{GRID}\n{SETTINGS}", "grid of a plate at row 6. Copy the readings"),
        (f"Drug{GRID}\nSignal{GRID}", "grid of a plate at row 1"),
        (f"{SETTINGS}\nWell,Read 1,Read 2\nA1,4,5\n", "several tables.* Copy the one"),
        ("name,value\na,1\n\nb,2\nSmith, J.,3\n", "quotation marks"),
    ],
)
def test_the_advice_fits_the_file(tmp_path, text, advice):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match=advice):
        read_table(tmp_path / "t.csv", ["name", "value"])


def test_one_grid_is_a_table(tmp_path):
    (tmp_path / "t.csv").write_text(f"Plate 4\n\n{GRID}")
    assert read_table(tmp_path / "t.csv", ["value"]).numbers("6").tolist() == [5, 7]
