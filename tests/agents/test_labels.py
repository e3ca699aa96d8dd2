"""What an agent is given by label does the same as arrays in the problem's order."""

import numpy as np
import pandas as pd
import pytest

import agents
from agents.saving.state import state_of
from combgym import Problem
from combgym.structures import TopK

ITEMS = ["hat", "bag", "cup"]
SWAPPED = pd.DataFrame({"weight": [0.9, 0.5, 0.1], "fit": [0.1, 0.5, 0.9]}, ITEMS[::-1])


class OwnTopK(TopK):
    """A structure that no file can hold."""


def trained(problem):
    """An agent that has learnt that only `fit` sells."""
    agent, rng = agents.LinUCB(problem, seed=0), np.random.default_rng(0)
    for _ in range(300):
        context = pd.DataFrame(rng.random((3, 2)), ITEMS, ["fit", "weight"])
        [shown] = agent.select(context=context)
        agent.update({shown: int(rng.random() < context.fit[shown])}, context=context)
    return agent


@pytest.mark.parametrize("names", [None, ["weight", "fit"]])
@pytest.mark.parametrize("kind", [TopK, OwnTopK])
def test_the_columns_of_a_context_are_matched_by_name(names, kind, tmp_path):
    problem = Problem(kind(3, 1), unit_labels=ITEMS, context_shape=(3, 2), context_names=names)
    original = trained(problem)
    original.save(tmp_path / "agent")
    own = {} if kind is TopK else {"problem": problem}
    for agent in (original, agents.load(tmp_path / "agent", **own)):
        observation = problem.observation({}) | {"context": SWAPPED}
        assert agent.select(context=SWAPPED) == ["hat"]
        assert problem.names(agent.act(observation)) == ["hat"]
        assert problem.names(agent.recommend(SWAPPED)) == ["hat"]
        assert problem.names(agent.predict(observation, deterministic=True)[0]) == ["hat"]
        assert agent.estimates(context=SWAPPED)["mean"].idxmax() == "hat"
        with pytest.raises(ValueError, match="size"):
            agent.select(context=SWAPPED.rename(columns={"fit": "size"}))
    assert problem.context_names == names  # which other agents may share


def test_the_names_outlast_new_arms():
    agent = trained(Problem.from_labels(ITEMS, context_shape=(3, 2)))
    agent.add_arms(["pen"])
    pen = pd.DataFrame({"weight": [1.0], "fit": [0.0]}, ["pen"])
    assert agent.select(context=pd.concat([pen, SWAPPED])) == ["hat"]


def test_a_refused_context_gives_no_names():
    agent = agents.LinUCB(Problem.from_labels(ITEMS, context_shape=2), seed=0)
    for context in ({"age": 1, "sex": 0, "town": 2}, pd.Series([1, 2], ["age", "age"])):
        with pytest.raises(ValueError, match="context"):
            agent.select(context=context)
    agent.update({"hat": 1}, played=["hat"], context={"rain": 1, "sun": 2})
    agent.select(context=pd.Series({"sun": 4, "rain": 3}))
    assert agent.context.tolist() == [3, 4]


@pytest.mark.parametrize("labels", [ITEMS, [30, 10, 20], [2, 0, 1]])
@pytest.mark.parametrize("form", [dict, pd.Series])
def test_masks_and_observations_are_matched_by_label(labels, form):
    def named(*values):
        return form(dict(reversed(list(zip(labels, values, strict=True)))))

    agent = agents.CUCB(Problem.from_labels(labels), seed=0)
    assert agent.act(named(1, 0, 0)).tolist() == [1, 0, 0]
    assert agent.act(named(1, 1, 0), available=named(1, 0, 1)).tolist() == [1, 0, 0]
    assert agent.select(named(True, False, False)) == labels[:1]
    assert agent.select(exclude=named(0, 1, 1)) == labels[:1]
    agent.observe({key: named(1, 0, 0) for key in ("played", "observed", "outcomes")})
    agent.update(named(1, 0, np.nan))
    assert agent.estimates()["count"].tolist() == [2, 1, 0]
    assert agent.statistics.sums.tolist() == [2, 0, 0]
    with pytest.raises(ValueError, match="twice"):
        agent.act(pd.Series([1, 1, 0], [labels[0], *labels[:2]]))


def test_a_series_lists_labels_or_with_a_default_index_has_an_outcome_for_each_arm():
    agent = agents.CUCB(Problem.from_labels(ITEMS), seed=0)
    assert agent.select(pd.Series(["cup"], [7])) == ["cup"]
    agent.update(pd.Series([1, None, 0], dtype="Int64"))
    agent.update({"bag": pd.NA})
    assert agent.statistics.counts.tolist() == [1, 0, 1]


@pytest.mark.parametrize("is_one_table", [False, True])
def test_new_arms_get_their_own_sigma_and_features(is_one_table, tmp_path):
    features = pd.DataFrame({"fit": [1, 2, 3], "weight": [4, 5, 6]}, ITEMS)
    problem = Problem.from_labels(ITEMS, family="gaussian", sigma=[1, 2, 3], features=features)
    agents.LinTS(problem, seed=0).save(tmp_path / "agent")
    agent = agents.load(tmp_path / "agent")
    new = pd.DataFrame({"name": ["pen", "mug"], "weight": [9, 10], "fit": [7, 8], "sd": [4, 5]})
    new.index = [5, 3]
    table = new if is_one_table else new.set_index("name")[::-1]
    with pytest.raises(ValueError, match="'sd'"):
        agent.add_arms(new.name, sigma=table.sd, features=table[["sd", "fit"]])
    agent.add_arms(new.name, sigma=table.sd, features=table[["weight", "fit"]])
    assert agent.problem.features[3:].tolist() == [[7, 9], [8, 10]]
    assert agent.problem.family.sigma.tolist() == [1, 2, 3, 4, 5]
    assert agent.problem.feature_names == ["fit", "weight"]


def test_a_table_among_the_options_is_saved_as_a_table(tmp_path):
    factors = pd.DataFrame({"shape": ["round", "flat", "round"], "size": [1, 1, 2]}, ITEMS)
    agent = agents.BayesChallenger(Problem.from_labels(ITEMS), seed=0, factors=factors)
    agent.update({"hat": 1, "bag": 0})
    agent.save(tmp_path / "agent")
    twin = agents.load(tmp_path / "agent")
    np.testing.assert_equal(state_of(twin), state_of(agent))
    pd.testing.assert_frame_equal(twin.estimates(), agent.estimates())
