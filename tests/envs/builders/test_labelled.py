"""Arguments with labels give the same world in any order, and columns are never guessed."""

import numpy as np
import pandas as pd
import pytest

from combgym.envs.builders.context_tables import read_rounds
from combgym.envs.ids import builder

TOP_K, KNAPSACK, CORRELATED = map(builder, ["TopK-v0", "Knapsack-v0", "Correlated-v0"])


@pytest.fixture(params=[["a", "b", "c"], [30, 10, 20], [2, 0, 1]])
def labels(request):
    return request.param


@pytest.fixture(params=[dict, pd.Series])
def turned(request, labels):
    """The values under the labels, listed from the last to the first."""
    return lambda *values: request.param(dict(zip(labels[::-1], values[::-1], strict=True)))


@pytest.mark.parametrize(
    ("build", "options"),
    [
        (TOP_K, {"family": "gaussian"}),
        (KNAPSACK, {"family": "gaussian", "costs": [1, 1, 1], "budget": 2}),
        (CORRELATED, {}),
    ],
)
def test_sigma_follows_the_means(labels, turned, build, options):
    instance = build(pd.Series([5, 6, 7], labels), sigma=turned(1, 2, 3), **options)
    assert instance.problem.arm_labels == labels
    assert (instance.means.tolist(), instance.problem.family.sigma.tolist()) == (
        [5, 6, 7],
        [1, 2, 3],
    )


def test_costs_and_features_follow_the_means(labels, turned):
    means = pd.Series([0.5, 0.6, 0.7], labels)
    features = pd.DataFrame({"x": turned(1, 2, 3)})
    bag = KNAPSACK(means, turned(1, 5, 9), 1, features=features)
    assert bag.problem.names(bag.best.action) == labels[:1]
    for instance in (
        bag,
        TOP_K(means, features=features),
        builder("Cascade-v0")(means, 1, features),
    ):
        assert instance.problem.features[:, 0].tolist() == [1, 2, 3]


def test_a_covariance_follows_the_means(labels):
    covariance = pd.DataFrame(np.diag([9.0, 4, 1]), labels[::-1], labels[::-1])
    instance = CORRELATED(pd.Series([5, 6, 7], labels), covariance=covariance)
    assert instance.problem.family.sigma.tolist() == [1, 2, 3]


def test_plain_means_take_the_labels_of_another_argument():
    named = TOP_K([5, 6], 1, "gaussian", {"b": 1, "a": 2}).problem
    assert (named.arm_labels, named.family.sigma.tolist()) == (["b", "a"], [1, 2])
    numbered = TOP_K([5, 6], 1, "gaussian", {1: 1, 0: 2}).problem
    assert (numbered.arm_labels, numbered.family.sigma.tolist()) == ([0, 1], [2, 1])


@pytest.mark.parametrize("env_id", ["TopK-v0", "Cascade-v0", "Correlated-v0"])
def test_a_repeated_label_is_refused(env_id):
    with pytest.raises(ValueError, match="names 'a' twice"):
        builder(env_id)(pd.Series([0.1, 0.2, 0.3], list("aab")))


def test_sigma_follows_the_edges_of_a_graph():
    edges = [("a", "b", 5), ("b", "c", 6)]
    instance = builder("Routing-v0")(edges, sigma={("c", "b"): 2, ("a", "b"): 1})
    assert instance.problem.family.sigma.tolist() == [1, 2]


def test_position_effects_go_by_position_from_one():
    slate = builder("Slate-v0")(attractions={"a": 0.8, "b": 0.4}, position_effects={2: 0.5, 1: 1})
    assert set(slate.problem.names(slate.best.action)) == {("a", 1), ("b", 2)}


def test_weights_follow_the_targets():
    table = pd.DataFrame({7: [1.0, 0], 8: [0, 1.0]}, ["x", "y"])
    for weights in (pd.Series({8: 5, 7: 2}), {"8": 5, "7": 2}, pd.DataFrame({"w": {8: 5, 7: 2}})):
        assert builder("PMC-v0")(table, 1, weights=weights).value([1, 0]) == 2
    with pytest.raises(ValueError, match="no entry named '9'"):
        builder("PMC-v0")(table, 1, weights={7: 1, 8: 1, 9: 1})


def test_features_follow_the_rounds_of_the_outcomes(labels, turned):
    outcomes = pd.DataFrame({"mail": [0.1, 0.2, 0.3]}, labels)
    rounds = read_rounds(
        None, pd.DataFrame({"age": turned(1, 2, 3)}), outcomes, None, None, None, 0, 1
    )
    assert (rounds[1].tolist(), rounds[2].tolist()) == ([[1], [2], [3]], [[0.1], [0.2], [0.3]])


def test_a_context_keeps_the_names_of_its_columns():
    data = {"age": [30, 40], "spend": [1, 2], "mail": [0, 1]}
    assert builder("Contextual-v0")(data, outcomes="mail").problem.context_names == ["age", "spend"]


@pytest.mark.parametrize(
    ("env_id", "data", "message"),
    [
        ("BatchExperiment-v0", {"arm": ["a"], "value": [1], "mean": [2]}, "value='value'"),
        ("BatchExperiment-v0", {"arm": ["a"], "candidate": ["b"], "mean": [2]}, "arm='arm'"),
        ("BatchExperiment-v0", {"arm": ["a"], "mean": [1], "sd": [1], "std": [2]}, "sd='sd'"),
        (
            "BatchExperiment-v0",
            {"OD": [3, 4, 5], "dose": [1, 1, 2]},
            "Set arm to 'OD' or to 'dose'",
        ),
        ("BatchExperiment-v0", {"dish": ["a", "a"], "well_id": [1, 2]}, "seems to be an id"),
        ("ProteinDesign-v0", {"mutant": ["A1C"], "score": [1], "value": [2]}, "value='score'"),
        ("ProteinDesign-v0", {"mutant": ["A1C"], "variant": ["A2C"], "score": [1]}, "variant="),
        (
            "ProteinDesign-v0",
            {"line": [0], "residue": [9], "A": [1], "C": [2]},
            "'line' or 'residue'",
        ),
    ],
)
def test_two_columns_for_one_role_are_asked_about(env_id, data, message):
    with pytest.raises(ValueError, match=message):
        builder(env_id)(data)


def test_of_two_columns_the_numbers_are_the_values():
    instance = builder("BatchExperiment-v0")({"mass": [5, 2], "dish": ["a", "b"]}, sd=1)
    assert (instance.problem.arm_labels, instance.means.tolist()) == (["a", "b"], [5, 2])
