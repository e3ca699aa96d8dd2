"""`by_label`, and the names of a Problem's features and contexts."""

import numpy as np
import pandas as pd
import pytest

from combgym import Problem
from combgym.labelled import Labels, by_label


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ({"c": 3, "a": 1, "b": 2}, "abc"),
        (pd.Series({103: 3, 101: 1, 102: 2}), [101, 102, 103]),
        (pd.Series([1, 2, 3]).sort_values(ascending=False), [0, 1, 2]),
        (pd.Series([1, 2, 3]), "abc"),
        (pd.Series([1, 2, 3]), [1, 2, 3]),  # 0 is no label, so the index only counts
        (pd.Series([1, 2, 3]), [0, 1, 2]),
        (pd.Series([2, 3, 1], index=[0, 1, 2]), [2, 0, 1]),
        (pd.Series([2, 3, 1]).rename_axis("id"), [2, 0, 1]),
        (pd.Series({("b", 1): 3, ("a", 1): 1, ("a", 2): 2}), [("a", 1), ("a", 2), ("b", 1)]),
        ({(2, 1): 2, (0, 1): 1, (0, 2): 3}, Labels([(0, 1), (1, 2), (2, 0)], undirected=True)),
    ],
)
def test_values_come_in_the_order_of_the_labels(values, labels):
    assert list(by_label("x", values, labels)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("values", "labels", "message"),
    [
        ({"a": 1, "bb": 2}, "ab", "no entry named 'bb'"),
        ({"a": 1}, "abc", "leaves out 'b' and 1 more"),
        (pd.Series([1, 2, 3], list("aba")), "ab", "names 'a' twice"),
        ({(0, 1): 1, (1, 0): 2}, Labels([(0, 1)], undirected=True), "twice"),
        ({(1, 0): 2}, [(0, 1)], "no entry named"),
        (pd.Series({102: 1, 101: 2}), ["101", "102"], r"'102'\? Text never .*rename\(str\)"),
        (pd.Series([2, 1]).sort_values(), "ab", "no entry named 1.*to_numpy"),
        (pd.Series([1, 2, 3])[1:], "ab", "no entry named 1"),
        (pd.Series([1, 2, 3]), [2, 0, 1], "row numbers or the labels"),
        (pd.Series([1, 2, 3]), "201", "row numbers or the labels"),
    ],
)
def test_labels_that_do_not_match_are_refused(values, labels, message):
    with pytest.raises(ValueError, match=message):
        by_label("x", values, labels)


def test_omission_may_have_a_meaning():
    assert by_label("x", {"b": 2}, "abc", missing=0) == [0, 2, 0]
    assert by_label("x", pd.Series({0: 2}), [1, 0], missing=None) == [None, 2]
    table = by_label("x", pd.DataFrame({"b": [1, 2]}), "ab", missing=7, axis=1)
    assert table.to_numpy().tolist() == [[7, 1], [7, 2]]


@pytest.mark.parametrize("form", [pd.DataFrame, dict])
def test_both_axes_of_a_table_are_matched(form):
    table = form({"b": {"b": 4, "a": 2}, "a": {"a": 1, "b": 3}})
    ordered = by_label("x", by_label("x", table, "ab", axis=1), "ab")
    assert np.array(ordered).tolist() == [[1, 2], [3, 4]]


def test_features_are_matched_by_row_and_by_column():
    features = pd.DataFrame({"y": [4, 2], "x": [3, 1]}, index=["b", "a"])
    problem = Problem.from_labels("ab", features=features)
    assert (problem.features.tolist(), problem.feature_names) == ([[2, 1], [4, 3]], ["y", "x"])
    for given in (features, features.to_dict("index")):
        problem = Problem.from_labels("ab", features=given, feature_names="xy")
        assert problem.features.tolist() == [[1, 2], [3, 4]]
    assert Problem.from_labels("ab", features={"b": [2], "a": [1]}).feature_names is None


def test_labels_and_features_may_be_columns_of_one_sorted_table():
    table = pd.DataFrame({"name": ["b", "a"], "x": [2, 1]}).sort_values("name")
    assert Problem.from_labels(table.name, features=table[["x"]]).features.tolist() == [[1], [2]]


def test_contexts_are_matched_by_name():
    context = pd.DataFrame({"y": [4, 2], "x": [3, 1]}, index=["b", "a"])
    named = Problem.from_labels("ab", context_shape=(2, 2), context_names="xy")
    unnamed = Problem.from_labels("ab", context_shape=(2, 2))
    assert named.check_context(context).tolist() == [[1, 2], [3, 4]]
    assert unnamed.check_context(context, ["x", "y"]).tolist() == [[1, 2], [3, 4]]
    assert unnamed.context_names_in(context) == ["y", "x"]
    assert unnamed.context_names_in(context.to_numpy()) is None
    shared = Problem.from_labels("ab", context_shape=2, context_names="xy")
    for one in ({"y": 2, "x": 1}, context.loc["a"], context.loc[["a"]], [1, 2]):
        assert shared.check_context(one).tolist() == [1, 2]
    with pytest.raises(ValueError, match="leaves out 'y'"):
        shared.check_context({"x": 1})
