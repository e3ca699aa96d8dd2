"""Contextual-v0 from a user's table, and the options that it refuses."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

import agents
import combgym
from combgym.families import Bernoulli, Bounded

FRAME = pd.DataFrame(
    {"age": [31, 58, 44], "spend": [0.5, 120.0, 7.25], "email": [1, 0, 1], "call": [0, 1, 1]}
)
FEATURES, OUTCOMES = FRAME[["age", "spend"]].to_numpy(), FRAME[["email", "call"]].to_numpy()


def replayed(k=2, **options):
    """The problem, and the contexts and outcomes of all rounds, with every arm played."""
    env = gymnasium.make("Contextual-v0", order="in-order", k=k, **options)
    (obs, _), contexts, outcomes, truncated = env.reset(seed=0), [], [], False
    while not truncated:
        contexts.append(obs["context"].tolist())
        obs, _, _, truncated, _ = env.step(np.ones(k, np.int8))
        assert obs["played_context"].tolist() == contexts[-1]
        outcomes.append(obs["outcomes"].tolist())
    return env.unwrapped.problem, contexts, outcomes


def test_files_frames_and_arrays_give_the_same_rounds(tmp_path):
    FRAME.to_csv(tmp_path / "indexed.csv")
    text = FRAME.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "titled.csv").write_text(f"Offers in May\n\n{text}")
    FRAME.to_csv(tmp_path / "bare.csv", header=False, index=False)
    for options in [
        {"data": FRAME, "features": ["age", "spend"], "outcomes": FRAME.columns[2:]},
        {"data": tmp_path / "indexed.csv", "outcomes": "email,call"},
        {"data": tmp_path / "titled.csv", "features": "age, spend", "outcomes": "email,call"},
        {"data": tmp_path / "bare.csv", "outcomes": "column 3,column 4"},
        {"features": FEATURES, "outcomes": OUTCOMES},
        {"features": FRAME[["age", "spend"]], "outcomes": FRAME[["email", "call"]]},
    ]:
        problem, contexts, outcomes = replayed(**options)
        assert (contexts, outcomes) == (FEATURES.tolist(), OUTCOMES.tolist())
        assert isinstance(problem.family, Bernoulli)
    assert list(problem.unit_labels) == ["email", "call"]


def test_a_column_of_classes_gives_an_arm_for_each():
    data = {"length": [1, 2, 3], "species": ["setosa", "virginica", "setosa"]}
    problem, contexts, outcomes = replayed(data=data, label="species")
    assert list(problem.unit_labels) == ["setosa", "virginica"]
    assert (contexts, outcomes) == ([[1], [2], [3]], [[1, 0], [0, 1], [1, 0]])


def test_arrays_may_have_a_row_of_features_for_each_arm():
    features = np.arange(24.0).reshape(3, 2, 4)
    assert replayed(features=features, outcomes=OUTCOMES)[1] == features.tolist()


def test_other_outcomes_are_bounded_by_round_numbers_unless_told():
    for bounds, expected in [(None, (0, 20)), ((1, 50), (1, 50))]:
        options = {"features": FEATURES, "outcomes": 3 + 14 * OUTCOMES, "bounds": bounds}
        family = gymnasium.make("Contextual-v0", **options).unwrapped.problem.family
        assert (type(family), family.low, family.high) == (Bounded, *expected)


def test_with_a_family_the_table_holds_means():
    options = {"features": np.zeros(400), "outcomes": np.tile([0.1, 0.5], (400, 1))}
    outcomes = np.array(replayed(family="bernoulli", **options)[2])
    assert set(outcomes.flat) == {0, 1}
    assert outcomes.mean(axis=0) == pytest.approx([0.1, 0.5], abs=0.1)  # four standard errors


def test_only_random_rows_outlast_the_table():
    options = {"data": FRAME, "outcomes": "email,call"}
    env = gymnasium.make("Contextual-v0", order="in-order", **options)
    with pytest.raises(ValueError, match="3 rounds"):
        combgym.simulate(env, {"random": agents.Random}, rounds=4, seeds=1)
    env = gymnasium.make("Contextual-v0", **options)
    env.reset(seed=0)
    assert {env.step([1, 0])[0]["context"][0] for _ in range(50)} == {31, 58, 44}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": FRAME}, "Set either outcomes"),
        ({"data": FRAME, "outcomes": "email", "label": "call"}, "Set either outcomes"),
        ({"data": FRAME, "outcomes": "emial"}, "Did you mean 'email'"),
        ({"data": FRAME, "outcomes": "email,Email"}, "repeats a column"),
        ({"data": FRAME, "outcomes": "email,call", "features": "age,call"}, "both a feature"),
        ({"data": FRAME, "outcomes": list(FRAME)}, "at least one column of features"),
        ({"data": FRAME, "outcomes": OUTCOMES}, "leave `data` out"),
        ({"data": FRAME.assign(age=[1, None, 2]), "outcomes": "call"}, "row 1, column 'age'"),
        ({"data": FRAME.assign(note="new"), "outcomes": "call"}, "name the others in `features`"),
        ({"data": FRAME, "outcomes": "spend", "bounds": (0, 100)}, "row 1, column 'spend'"),
        ({"data": FRAME, "outcomes": "spend", "family": "bernoulli"}, "row 1, column 'spend'"),
        ({"data": FRAME, "outcomes": "call", "family": "poisson", "bounds": (0, 1)}, "only one"),
        ({"data": FRAME, "outcomes": "call", "n_arms": 3}, "no effect on a table"),
        ({"data": FRAME, "outcomes": "call", "order": "sorted"}, "Unknown order"),
        ({"features": "age", "outcomes": "call"}, "no `data`"),
        ({"features": 3}, "no `data`"),
        ({"features": FEATURES[:2], "outcomes": OUTCOMES}, r"features has shape \(2, 2\)"),
        ({"features": FEATURES * [1, np.nan], "outcomes": OUTCOMES}, r"features\[0, 1\] is nan"),
        ({"order": "in-order"}, "no effect without a table"),
        ({"link": "probit"}, "Unknown link"),
        ({"n_arms": 10**6, "n_features": 11}, "from 1 to 10"),
    ],
)
def test_bad_options_are_refused_in_words(options, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make("Contextual-v0", **options)


def test_totals_and_an_index_are_not_taken_as_features():
    with pytest.raises(ValueError, match="Delete the totals"):
        replayed(data=FRAME.assign(Total=OUTCOMES.sum(axis=1)), outcomes="email,call")
    read_back = FRAME.reset_index(names="Unnamed: 0")
    assert replayed(data=read_back, outcomes="email,call")[1] == FEATURES.tolist()
