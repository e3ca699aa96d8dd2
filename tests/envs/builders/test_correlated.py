import gymnasium
import numpy as np
import pandas as pd
import pytest

import agents
import combgym
from combgym.outcomes.correlated import Correlated

MIXED = np.array([[4.0, 1.2, -0.9], [1.2, 1.0, -0.2], [-0.9, -0.2, 0.5]])
ROWS = [[1.5, 2.0, 0.5], [-1.0, 0.25, 3.0], [0.5, 4.0, -2.0], [2.0, 1.0, 1.5]]


def make(**options):
    return gymnasium.make("Correlated-v0", **options).unwrapped


def outcomes(env, rounds):
    env.reset(seed=0)
    everything = np.ones(env.problem.n_units, np.int8)
    return np.array([env.step(everything)[0]["outcomes"] for _ in range(rounds)])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"covariance": MIXED}, MIXED),
        ({"correlation": -0.5, "sigma": [1, 2, 3]}, [[1, -1, -1.5], [-1, 4, -3], [-1.5, -3, 9]]),
    ],
)
def test_outcomes_have_the_stated_covariance(options, expected):
    env, n = make(means=[1, 2, 3], k=3, **options), 4000  # within four standard errors
    assert env.problem.family.covariance() == pytest.approx(np.array(expected))
    seen, variances = outcomes(env, n), np.diag(expected)
    assert (abs(seen.mean(0) - [1, 2, 3]) < 4 * np.sqrt(variances / n)).all()
    errors = np.sqrt((np.outer(variances, variances) + np.square(expected)) / n)
    assert (abs(np.cov(seen.T) - expected) < 4 * errors).all()


def test_a_singular_covariance_holds_in_every_round():
    loadings = np.array([1e-4, -2e4, 0.0])
    seen = outcomes(make(means=[0, 0, 5], k=3, covariance=np.outer(loadings, loadings)), 50)
    assert seen[:, 1] == pytest.approx(-2e8 * seen[:, 0], rel=1e-6)
    assert seen[:, 1].std() > 1e4
    assert (seen[:, 2] == 5).all()


def test_a_labelled_covariance_names_the_arms():
    frame = pd.DataFrame(MIXED, list("abc"), list("abc"))
    assert make(covariance=frame).problem.arm_labels == list("abc")
    assert make(means={"a": 1, "b": 2, "c": 0}, covariance=frame).instance.best.value == 3
    with pytest.raises(ValueError, match="no entry named 'c'"):
        make(means={"b": 1, "a": 2, "d": 0}, covariance=frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": [[1, 2], [2, 1]]}, "not positive semi-definite.*beyond ±1"),
        ({"covariance": [[-1, 0], [0, 1]]}, "not positive semi-definite.*variance"),
        ({"covariance": [[0, 1e-9], [1e-9, 1]]}, "not positive semi-definite"),
        ({"covariance": (1.6 * np.eye(3) - 0.6) * np.outer(*[[1e6, 1, 1e-6]] * 2)}, "value -0.2"),
        ({"covariance": [[1, 0.5], [0.4, 1]]}, "not symmetric"),
        ({"covariance": [[1, np.nan], [np.nan, 1]]}, r"covariance\[0, 1\] is nan"),
        ({"covariance": [[1, 0], [0]]}, "Give a square matrix"),
        ({"covariance": 1j * np.eye(2)}, "Give a square matrix"),
        ({"covariance": 0.5}, "covariance is 0.5"),
        ({"covariance": np.eye(2), "means": [1, 2, 3]}, r"shape \(2, 2\).*3 × 3"),
        ({"covariance": np.eye(2), "sigma": 2}, "sigma does not go with covariance"),
        ({"correlation": -0.2}, "not positive semi-definite.*-1/9"),
        ({"correlation": 1.5}, "correlation is 1.5"),
        ({"correlation": MIXED}, "1 on the diagonal"),
        ({"correlation": np.eye(2), "means": [1, 2, 3]}, "each of 3 arms"),
        ({"means": np.zeros(100_000)}, "limit of 1,000"),
        ({"data": ROWS, "correlation": 0.5}, "correlation does not go with data"),
        ({"data": [[1.0, np.nan], [2.0, 3.0]]}, "has no number"),
        ({"data": ROWS, "bounds": (0, 5)}, r"is -1, outside the bounds \[0, 5\]"),
        ({"data": {"lot": [1, 2, 3, 4], "a": [0.5] * 4}}, "'lot' holds whole numbers in"),
        ({"data": {"a": [0.5], "b": [1], "Total": [2.5]}}, "Delete the totals"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        make(**options)


def test_gaussian_outcomes_need_a_family_without_bounds():
    with pytest.raises(ValueError, match="Gaussian family"):
        combgym.Instance(combgym.Problem.from_labels("ab"), Correlated([0.5, 0.5], np.eye(2)))


def test_rows_are_drawn_whole():
    env = make(data=np.array(ROWS), k=3)
    assert np.unique(outcomes(env, 60), axis=0).tolist() == sorted(ROWS)
    assert make(data=ROWS).instance.best.value == pytest.approx(0.75 + 1.8125)


@pytest.mark.parametrize(
    "write",
    [
        lambda frame, path: frame.to_csv(path),
        lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
        lambda frame, path: frame.set_index(pd.date_range("2024", periods=4, name="day")).to_csv(
            path
        ),
        lambda frame, path: frame.to_csv(path, index=False, header=False),
        lambda frame, path: frame.set_index(pd.date_range("2024", periods=4)).to_csv(
            path, header=False
        ),
    ],
)
def test_files_give_the_same_rows(write, tmp_path):
    write(pd.DataFrame(ROWS, columns=list("abc")), tmp_path / "rows.csv")
    env = make(data=tmp_path / "rows.csv", k=3)
    assert np.unique(outcomes(env, 60), axis=0).tolist() == sorted(ROWS)


def test_a_column_of_remarks_is_left_out():
    env = make(data=pd.DataFrame(ROWS, columns=list("abc")).assign(remarks="checked"))
    assert env.problem.arm_labels == list("abc")


def test_a_first_row_of_whole_numbers_must_be_explained(tmp_path):
    pd.DataFrame(ROWS, columns=[101, 102, 103]).to_csv(path := tmp_path / "rows.csv", index=False)
    with pytest.raises(ValueError, match="could name the arms or hold outcomes"):
        make(data=path)
    assert make(data=path, columns="103,101").instance.means.tolist() == [0.75, 0.75]
    assert make(data=path, columns="column 1", k=1).instance.means == pytest.approx([104 / 5])


def test_both_agents_learn_where_random_play_does_not():
    contenders = {
        "ols-ucb": agents.OLSUCB,
        "cts": lambda env, seed: agents.CTS(env, seed=seed, covariance="known"),
        "random": agents.Random,
    }
    env = make(means=[1.5, 1.0, 0.5, 0.0], sigma=0.3)
    final = combgym.simulate(env, contenders, rounds=300, seeds=3).final
    regrets = final.groupby("agent", observed=True).regret
    assert max(regrets.max()[["ols-ucb", "cts"]]) < regrets.min()["random"] / 4
