import pickle

import numpy as np
import pandas as pd
import pytest

import combgym
from combgym.envs.builders.batches import batch_experiment

WELLS = pd.DataFrame(
    {
        "ligand": ["007", "NA", "007", "NA", "007"],
        "base": ["x", "x", "y", "x", "x"],
        "yield": [12.345, 61.0, 20.655, 87.125, 30.0],
    }
)
VOTES = pd.DataFrame({"caption": ["a", "b", "a"], "bad": [3, 0, 1], "good": [1, 5, 3]})


def draws(instance, rounds):
    env = combgym.make_env(instance)
    env.reset(seed=0)
    return np.array([env.step([1, 1])[0]["outcomes"] for _ in range(rounds)]).T


def test_rows_are_replayed():
    instance = batch_experiment(WELLS, "ligand", "yield")
    assert instance.problem.unit_labels == ["007", "NA"]
    assert instance.means == pytest.approx([21, 74.0625])
    assert list(map(set, draws(instance, 100))) == [{12.345, 20.655, 30}, {61, 87.125}]


@pytest.mark.parametrize("arm", ["ligand,base", ["ligand", "base"]])
def test_a_candidate_can_be_a_combination(arm):
    instance = batch_experiment(WELLS, arm, "yield")
    expected = WELLS.groupby(["ligand", "base"], sort=False)["yield"].mean()
    assert instance.problem.unit_labels == expected.index.tolist()
    assert instance.means == pytest.approx(expected.to_numpy())


def test_replicates_side_by_side():
    table = {"arm": ["a", "b"], "rep 1": [1, 10], "rep 2": [3, None], "rep 3": [8, 20]}
    assert batch_experiment(table, value="rep 1,rep 2,rep 3").means.tolist() == [4, 15]


def test_the_problem_holds_no_measurement():
    first = batch_experiment(WELLS, "ligand", "yield").problem
    other = WELLS.assign(**{"yield": [88, 11, 50, 13, 70]})
    second = batch_experiment(other, "ligand", "yield").problem
    assert (first.family.low, first.family.high) == (10, 90)
    assert pickle.dumps(first) == pickle.dumps(second)


@pytest.mark.parametrize(
    ("values", "bounds"),
    [([0, 99.99], (0, 100)), ([-0.013, 0.27], (-0.1, 0.3)), ([0, 1], (0, 1)), ([5, 5], (5, 6))],
)
def test_default_bounds_are_round(values, bounds):
    family = batch_experiment({"arm": ["a", "a"], "value": values}, k=1).problem.family
    assert (family.low, family.high) == bounds


@pytest.mark.parametrize("counts", ["bad:1,good:3", {"Bad": 1, "good": 3}])
def test_counts_are_pooled_and_replayed(counts):
    instance = batch_experiment(VOTES, "caption", counts=counts)
    assert instance.means.tolist() == [2, 3]
    first, second = draws(instance, 1600)
    assert set(second) == {3}
    assert first.mean() == pytest.approx(2, abs=0.1)  # four standard errors of 1/40


def test_successes_and_trials():
    table = {"ad": ["a", "b", "a"], "clicks": [1, 5, 2], "views": [10, 20, 20]}
    assert batch_experiment(table, "ad", "clicks", trials="views").means.tolist() == [0.1, 0.25]


def test_means_and_deviations():
    table = {"Candidate": ["a", "b"], "Mean": [3, -1], "SD": [0.5, 2]}
    instance = batch_experiment(table)
    assert (instance.means.tolist(), instance.problem.family.sigma.tolist()) == ([3, -1], [0.5, 2])
    assert batch_experiment(table, sd=4).problem.family.sigma.tolist() == [4, 4]


def test_incomplete_rows_are_left_out_with_a_warning(tmp_path):
    (tmp_path / "t.csv").write_text("well,yield\na,1\n,50\na,\na,3\nb,4\n")
    with pytest.warns(UserWarning, match="2 of 5 rows.*row 3"):
        assert batch_experiment(tmp_path / "t.csv").means.tolist() == [2, 4]


def test_a_first_row_of_data_is_not_lost(tmp_path):
    (tmp_path / "t.csv").write_text("a,1\na,3\nb,4\n")
    assert batch_experiment(tmp_path / "t.csv").means.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (WELLS, {}, "Set arm to one of"),
        (WELLS, {"arm": "ligand", "value": "yeild"}, "Did you mean 'yield'"),
        (WELLS, {"arm": "ligand", "value": "yield", "bounds": (0, 50)}, "is 61.0"),
        (WELLS, {"arm": "ligand", "value": "yield", "sd": 1}, "repeats the candidate '007'"),
        (WELLS, {"sd": 1, "trials": "n"}, "Set only one"),
        (VOTES, {"arm": "caption", "counts": "bad,good"}, "such as 'bad:1"),
        (VOTES, {"arm": "caption", "value": "good", "trials": "bad"}, "5 successes in 0 trials"),
        ({"arm": ["a", "b"], "value": [1, 2]}, {}, "does not show the noise"),
        ({"arm": ["a", "b"], "value": [1, 2], "sd": [1, 0]}, {}, "column 'sd' is 0"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(ValueError, match=message):
        batch_experiment(table, **options)
