"""What an agent is given by label does the same as arrays in the problem's order."""

import numpy as np
import pandas as pd
import pytest

import agents
from agents.saving.state import state_of
from combgym import Instance, Problem
from combgym.identification import GaussianMixture
from combgym.labelled import keys_of, order_of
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
    assert agent.act(available=named(1, 0, 0)).tolist() == [1, 0, 0]
    assert agent.act({"available": named(1, 1, 0)}, available=named(1, 0, 1)).tolist() == [1, 0, 0]
    assert agent.select(named(True, False, False)) == labels[:1]
    assert agent.select(exclude=named(0, 1, 1)) == labels[:1]
    agent.observe({key: named(1, 0, 0) for key in ("played", "observed", "outcomes")})
    agent.update(named(1, 0, np.nan))
    assert agent.estimates()["count"].tolist() == [2, 1, 0]
    assert agent.statistics.sums.tolist() == [2, 0, 0]
    with pytest.raises(ValueError, match="twice"):
        agent.act(available=pd.Series([1, 1, 0], [labels[0], *labels[:2]]))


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


TABLE = pd.DataFrame({"name": list("abc"), "m": [0.1, 0.9, 0.5], "x": [1, 2, 3], "id": [2, 0, 1]})
SORTED = TABLE.sort_values("m")


@pytest.mark.parametrize("first", [TABLE, SORTED, SORTED[::-1]])
@pytest.mark.parametrize("second", [TABLE, SORTED, SORTED[::-1]])
def test_columns_line_up_with_the_labels_however_either_is_sorted(first, second):
    problem = Problem.from_labels(first.name, features=second[["x"]])
    assert Instance(problem, second.m).means.tolist() == first.m.tolist()
    assert problem.features.ravel().tolist() == first.x.tolist()
    agent = agents.CUCB(problem, seed=0)
    agent.update(second.m)
    assert agent.statistics.sums.tolist() == first.m.tolist()


def test_numbered_columns_are_not_the_rows_of_the_table():
    problem, wide = Problem.from_labels(SORTED.name), pd.DataFrame([[1, 2, 3]])
    assert problem.by_arm("wide", wide, axis=1).to_numpy().tolist() == [[1, 2, 3]]
    assert order_of("wide", keys_of(wide, axis=1), problem.arm_index) is None


def test_outcomes_are_not_credited_by_row_number():
    with pytest.raises(ValueError, match="row numbers or the labels"):
        agents.CUCB(Problem.from_labels(SORTED.id)).update(SORTED.m)


def test_na_is_no_outcome():
    outcomes = pd.Series({"hat": 1, "bag": None}, dtype="Int64")
    assert Problem.from_labels(ITEMS).observation(outcomes)["observed"].tolist() == [1, 0, 0]


@pytest.mark.parametrize("table", [SORTED, SORTED.set_index(["id", "x"], drop=False)])
def test_columns_still_line_up_after_loading(table, tmp_path):
    problem = Problem.from_labels(table.name, family="gaussian", sigma=1)
    for agent in (
        agents.CTS(problem, prior_mean=table.m, prior_weight=5),
        agents.CUCB(problem, sigma=table.x),
        agents.BayesChallenger(problem, factors=table[["name"]]),
        agents.SoftChallenger(problem, threshold=GaussianMixture(table.x)),
        agents.LinUCB(Problem.from_labels(table.name, context_shape=(3, 2))),
    ):
        given = {"context": table[["m", "x"]][::-1]} if agent.needs_context else {}
        agent.save(tmp_path / "agent")
        assert agents.load(tmp_path / "agent").select(**given) == agent.select(**given)


@pytest.mark.parametrize("table", [TABLE, SORTED])
def test_a_prior_from_the_table_survives_new_arms(table):
    agent = agents.CTS(Problem.from_labels(SORTED.name), prior_mean=table.m, prior_weight=10)
    agent.add_arms(["z"])
    assert vars(agent)["_options"]["prior_mean"] == {"a": 0.1, "b": 0.9, "c": 0.5}


def test_flags_that_may_be_labels_are_refused():
    agent, flags = agents.CTS(Problem.from_labels([1, 2, 3, 4]), seed=0), pd.Series({3: 1, 4: 1})
    with pytest.raises(ValueError, match=r"astype\(bool\).*tolist\(\)"):
        agent.select(available=flags)
    assert agent.select(available=flags.astype(bool)) in ([3], [4])
    assert agent.select(available=pd.Series([1])) == [1]  # no arm is named 0
    assert agent.act(available={2: 1}).tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda agent, context: agent.select(["nothing"], context=context),
        lambda agent, context: agent.act(available=[0, 0, 0], context=context),
        lambda agent, context: agent.update({"hat": 7}, played=["hat"], context=context),
        lambda agent, context: agent.observe(
            agent.problem.observation({"hat": 1}, context=context) | {"outcomes": [7, 0, 0]}
        ),
    ],
)
def test_a_refused_call_names_no_features(call):
    agent = agents.LinUCB(Problem.from_labels(ITEMS, context_shape=2), seed=0)
    with pytest.raises(ValueError, match=r"nothing|available|outcome"):
        call(agent, {"typo": 1, "sun": 0})
    assert agent.problem.context_names is None
