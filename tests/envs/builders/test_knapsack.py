import re

import gymnasium
import pandas as pd
import pytest

from combgym.envs.builders.knapsack import knapsack


def test_the_default_is_as_its_page_says():
    instance = gymnasium.make("Knapsack-v0").unwrapped.instance
    assert instance.best.value == pytest.approx(1.8)
    assert instance.best.action.tolist() == [0, 0, 1, 1, 1, 0, 0, 0]
    assert knapsack(budget=1).best.value == pytest.approx(0.1)


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_costs_are_matched_to_means_by_label(kind):
    means, costs = kind({"a": 5, "b": 3, "c": 4}), kind({"c": 1, "b": 1, "a": 2})
    instance = knapsack(means, costs, 2, family="poisson")
    assert instance.problem.names(instance.best.action) == ["b", "c"]
    assert knapsack([4, 3, 5], costs, 2, "gaussian").problem.unit_labels == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.5],), "costs is missing"),
        (([0.5], [1]), "budget is missing"),
        (([0.5], [1, 2], 3), "1 means and 2 costs"),
        (({"ab": 0.5}, {"abb": 1}, 3), "Did you mean 'ab'?"),
        (({"a": 0.5, "b": 0.1}, {"a": 1}, 3), "costs leaves out 'b'"),
        (({"a": 0.5}, {"a": "x"}, 3), "costs['a'] is 'x'"),
        ((None, None, 0.5), "allows nothing"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        knapsack(*arguments)
