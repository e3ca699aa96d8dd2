"""The three worlds that take a table of rounds × arms agree on what an arm is."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

ARMS = pd.DataFrame({"a": [0.1, 0.4, 0.3, 0.2], "b": [0.5, 0.0, 0.25, 0.5]})


@pytest.fixture(params=["Adversarial-v0", "Correlated-v0", "Contextual-v0"])
def labels_of(request):
    def labels(table):
        is_contextual = request.param == "Contextual-v0"
        options = {"outcomes": table, "features": np.ones(4)} if is_contextual else {"data": table}
        return list(gymnasium.make(request.param, k=1, **options).unwrapped.problem.unit_labels)

    return labels


@pytest.mark.parametrize(
    "leading",
    [
        {"day": [1, 1, 2, 2]},
        {"Time": [0, 0.25, 0.5, 0.75]},
        {"id": [7, 3, 9, 4]},
        {"Unnamed: 0": [0, 1, 2, 3]},
        {"shop": list("wxyz"), "user_id": [7, 3, 9, 4], "week": [1, 1, 1, 1]},
    ],
)
def test_columns_that_name_the_rows_are_not_arms(labels_of, leading):
    assert labels_of(pd.DataFrame(leading).join(ARMS)) == ["a", "b"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ARMS.assign(kaikki=ARMS.a + ARMS.b), "'kaikki' is the sum of the others"),
        (ARMS.assign(**{"Total incl. tax": 1.2 * (ARMS.a + ARMS.b)}), "named like a total"),
        (ARMS.assign(c=["5%", "7%", "1%", ""]), "'c' holds text such as '5%'"),
        (ARMS.assign(Sum=ARMS.a + ARMS.b, c=0.5), "Delete the totals"),
        (ARMS.assign(day=[0, 0, 1, 1]), "'day' may name the rows"),
        (pd.DataFrame({"lot": [1, 2, 3, 4]}).join(ARMS), "may count the rows"),
    ],
)
def test_a_column_in_doubt_is_refused(labels_of, table, message):
    with pytest.raises(ValueError, match=message):
        labels_of(table)


@pytest.mark.filterwarnings("error")
def test_text_is_no_arm(labels_of):
    assert labels_of(ARMS.assign(note="wet")) == ["a", "b"]


@pytest.mark.parametrize(
    "heading",
    ["Total", "Total (EUR)", "TOTAL:", "daily_total", "Sum of both", "Gesamt", "合計", "Σ"],
)
def test_a_column_of_totals_is_no_arm(labels_of, heading):
    total = {heading: ARMS.a + ARMS.b + 0.001}  # as rounding leaves it
    assert labels_of(ARMS.assign(**total, Average=(ARMS.a + ARMS.b) / 2)) == ["a", "b"]
    assert labels_of(pd.DataFrame(total).join(ARMS)) == ["a", "b"]


@pytest.mark.parametrize(
    "table",
    [
        ARMS.assign(**{"Total Energies": [0.3, 0.1, 0.9, 0.2]}),
        ARMS.add_prefix("total "),
        pd.DataFrame({"a": [1, 0, 0, 1], "b": [0, 1, 0, 0], "c": [1, 1, 0, 1]}),
        pd.DataFrame(np.outer([1, 3, 2, 2.5], [0.1, 0.2, 0.3]), columns=list("abc")),
    ],
)
def test_what_only_resembles_a_total_is_an_arm(labels_of, table):
    assert labels_of(table) == list(table)


def test_a_row_of_totals_needs_no_name():
    with pytest.raises(ValueError, match="row 4 is the sum of the rows above"):
        gymnasium.make("Correlated-v0", data=np.vstack([ARMS, ARMS.sum()]), k=1)


@pytest.mark.parametrize(("shape", "axis"), [((2000, 3), 0), ((5, 600), 1)])
def test_centred_outcomes_hold_no_total(shape, axis):
    rows = np.random.default_rng(0).normal(size=shape)
    env = gymnasium.make("Correlated-v0", data=rows - rows.mean(axis, keepdims=True))
    assert env.unwrapped.problem.n_arms == shape[1]


def test_an_index_is_no_arm(labels_of):
    assert labels_of(ARMS.set_axis(pd.Index([1, 0, 0, 1], name="shift"))) == ["a", "b"]


def test_arms_without_names_are_numbered(labels_of, tmp_path):
    ARMS.to_csv(tmp_path / "bare.csv", header=False, index=False)
    assert labels_of(tmp_path / "bare.csv") == labels_of(ARMS.to_numpy()) == [0, 1]
