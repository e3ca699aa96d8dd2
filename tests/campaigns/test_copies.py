"""Rows without a trial id count once: copies are known, and doubt is put to the user."""

import numpy as np
import pandas as pd
import pytest

from combgym import Campaign
from combgym.campaigns import Receipt

BOTH_WAYS = "option again.*option only_new"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Campaign.new("c", ["A", "B"], low=0, high=100)


def table(n, kind="decimals", seed=0, dated=False):
    rng = np.random.default_rng(seed)
    values = {
        "decimals": rng.normal(50, 10, n).round(2),
        "whole": rng.normal(50, 10, n).round(),
        "coins": rng.integers(2, size=n),
    }
    frame = pd.DataFrame({"candidate": np.resize(["A", "B"], n), "value": values[kind]})
    days = pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(n) // 2, "D")
    return frame.assign(date=days) if dated else frame


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(
    ("kind", "dated", "step", "shuffled"),
    [
        ("decimals", False, 2, False),
        ("decimals", False, 6, True),
        ("whole", False, 4, False),
        ("coins", False, 20, False),
        ("coins", True, 2, True),
    ],
)
def test_a_growing_table_adds_only_its_new_rows(lab, kind, dated, step, shuffled, as_file):
    whole = table(10 * step, kind, dated=dated)
    for end in range(step, len(whole) + 1, step):
        part = whole[:end].sample(frac=1, random_state=end) if shuffled else whole[:end]
        part.to_csv(name := f"{end % 3}.csv")
        assert lab.record(name if as_file else part) == Receipt(step, repeated=end - step)
    assert lab.record(whole) == Receipt(repeated=len(whole))
    assert sorted(lab.log().value) == sorted(whole.value)


@pytest.mark.parametrize("label", ["date", "run"])
def test_equal_results_under_other_labels_all_count(lab, label):
    days = table(60, "coins", dated=True).assign(run=np.arange(60) // 2)
    days = [day[["candidate", "value", label]] for _, day in days.groupby("date")]
    assert [lab.record(day) for day in days] == [Receipt(measured=2)] * 30
    assert lab.record(days[4]) == Receipt(repeated=2)


@pytest.mark.parametrize("kind", ["decimals", "whole", "coins"])
def test_independent_tables_lose_no_row_by_chance(lab, kind):
    """Coins may be refused, where two tables have the same number of ones for each candidate."""
    refused = 0
    for seed in range(20):
        try:
            assert lab.record(table(96, kind, seed)) == Receipt(measured=96)
        except ValueError:
            refused += 1
    assert refused <= 5 * (kind == "coins")


def test_equal_rows_of_one_table_each_count_and_a_doubtful_copy_is_refused(lab):
    day = pd.DataFrame({"candidate": list("AAB"), "value": [1, 1, 0]})
    assert lab.record(day) == Receipt(measured=3)
    for doubtful in (day, pd.concat([day, day[:1]])):
        with pytest.raises(ValueError, match=BOTH_WAYS):
            lab.record(doubtful)
    assert lab.record(day, only_new=True) == Receipt(repeated=3)
    assert lab.record(day, again=True) == Receipt(measured=3)


@pytest.mark.parametrize(("kind", "dated"), [("decimals", 0), ("coins", 0), ("coins", 1)])
def test_an_edited_copy_is_refused_unless_it_corrects(lab, kind, dated):
    lab.record(first := table(40, kind, dated=dated))
    edited = first.copy()
    edited.loc[3, "value"] = int(not first.value[3])
    for options in ({}, {"only_new": True}):
        with pytest.raises(ValueError, match=r"option again.*1 values.*option correct"):
            lab.record(edited, **options)
    assert lab.record(edited, correct=True) == Receipt(corrected=1, repeated=39)
    assert lab.log().value.tolist() == edited.value.tolist()
    assert lab.record(edited) == lab.record(first) == Receipt(repeated=40)


def test_a_copy_whose_other_cells_changed_does_not_count_twice(lab):
    lab.record(first := table(20, dated=True).assign(rank=range(20)))
    assert lab.record(first.assign(who="Ann")) == Receipt(repeated=20, noted=20)
    assert lab.record(first.drop(columns="rank")) == Receipt(repeated=20)
    for changed in (
        first.assign(rank=range(1, 21)),
        first.round({"value": 1})[["candidate", "value"]],
    ):
        with pytest.raises(ValueError, match=BOTH_WAYS):
            lab.record(changed)
        assert lab.record(changed, only_new=True).repeated == 20
    assert lab.record(first.assign(date="2027-01-31")) == Receipt(measured=20)


def test_a_short_excerpt_is_asked_about(lab):
    lab.record(first := table(40).round(1))
    with pytest.raises(ValueError, match=BOTH_WAYS):
        lab.record(first[7:9])


def test_a_moving_window_of_dates_adds_the_latest(lab):
    whole = table(30, dated=True)
    assert [lab.record(whole[i : i + 10]).measured for i in range(0, 21, 4)] == [10] + [4] * 5


def test_a_sheet_that_lost_its_trials_is_not_counted_again(lab):
    lab.record(sheet := lab.next(10).frame().assign(value=table(10).value))
    with pytest.raises(ValueError, match=BOTH_WAYS):
        lab.record(sheet.drop(columns="trial"))


def test_nor_is_a_sheet_that_first_came_without_them(lab):
    sheet = lab.next(10).frame().assign(value=table(10).value)
    lab.record(sheet.drop(columns="trial"))
    with pytest.raises(ValueError, match=BOTH_WAYS):
        lab.record(sheet)
    assert lab.record(sheet, only_new=True) == Receipt(repeated=10)
    assert lab.log().state.value_counts().to_dict() == {"measured": 10, "cancelled": 10}


@pytest.mark.parametrize("style", ["%d/%m/%y", "%m/%d/%Y", "%d-%b", "%d-%m-%Y", "46%j", "%F 00:00"])
@pytest.mark.parametrize("kind", ["decimals", "coins"])
def test_dates_in_another_format_make_no_new_rows(lab, kind, style):
    lab.record(first := table(40, kind, dated=True))
    assert lab.record(first.assign(date=first.date.dt.strftime(style))).repeated == 40


def test_a_part_of_a_labelled_table_is_known(lab):
    lab.record((whole := table(40, "coins", dated=True).assign(sample=range(40)))[:30])
    assert lab.record(whole[26:30]) == Receipt(repeated=4)
    assert lab.record(whole[20:]) == Receipt(measured=10, repeated=10)


def test_wells_that_are_used_again_and_a_constant_date_identify_nothing(lab):
    for seed in range(10):
        assert lab.record(table(96, "coins", seed).assign(well=range(96))) == Receipt(measured=96)
    other = Campaign.new("d", ["A", "B"], low=0, high=1)
    other.record(table(8, "coins").assign(expiry="2027-01-31"))
    with pytest.raises(ValueError, match=BOTH_WAYS):
        other.record(table(96, "coins", 1).assign(expiry="2027-01-31"))
