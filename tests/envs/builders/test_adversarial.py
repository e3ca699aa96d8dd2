import gymnasium
import numpy as np
import pandas as pd
import pytest

import combgym
from combgym.families import Bounded
from combgym.outcomes.adversary import Adversary
from combgym.structures import TopK

ROWS = [[1, 0, 0.25], [0, 1, 0.25], [0, 0.5, 1]]


class First:
    """Always plays the first arm."""

    def __init__(self, problem, seed=None):
        self.action = np.eye(problem.n_units, dtype=np.int8)[0]

    def act(self):
        return self.action

    def observe(self, observation):
        pass


def make(data=None, **options):
    return gymnasium.make("Adversarial-v0", data=data, **options)


def outcomes_of(env, rounds=3):
    env.reset(seed=0)
    return [env.step(np.ones(env.action_space.n, np.int8))[0]["outcomes"] for _ in range(rounds)]


def test_the_adversary_follows_the_published_schedule():
    source = make().unwrapped.instance.source
    # The phases change at the powers of 1.1⁵: 1.6, 2.6, 4.2, 6.7, 10.8, 17.4, 28.1…
    for t, is_down in {
        1: True,
        2: False,
        4: True,
        6: False,
        17: False,
        18: True,
        29: False,
    }.items():
        source.begin_round(t, np.random.default_rng(0))
        better, worse = (0.125, 0) if is_down else (1, 0.875)
        assert source.means.tolist() == [better] * 5 + [worse] * 5


def test_the_adversary_keeps_to_the_range():
    env = make(n=2, k=2, redraw="uniform")
    assert {*np.ravel(outcomes_of(env, 20))} == {0, 1}
    source = Adversary([0.25, 0.5])
    assert (source.down.tolist(), source.up.tolist()) == ([0, 0.25], [0.75, 1])
    with pytest.raises(ValueError, match=r"allows only \[0, 0.5\]"):
        combgym.Instance(combgym.Problem(TopK(2, 1), family=Bounded(0, 0.5)), source)


def test_the_stochastic_case_and_losses():
    means = make(stochastic=True).unwrapped.instance.means
    assert means.tolist() == [0.5625] * 5 + [0.4375] * 5
    instance = make(n=4, k=1, gap=0.5, sense="min").unwrapped.instance
    assert instance.means.tolist() == [0.25, 0.75, 0.75, 0.75]


@pytest.mark.parametrize("data", [ROWS, lambda t: ROWS[t - 1]], ids=["table", "function"])
@pytest.mark.parametrize(("sense", "regret"), [("max", 0.5), ("min", 0)])
def test_regret_is_against_the_best_fixed_action(data, sense, regret):
    results = combgym.simulate(make(data, k=1, sense=sense), {"first": First}, 3, 1)
    assert results.final.regret[0] == pytest.approx(regret)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("a,b,c\n1,0,0.25\n0,1,0.25\n0,0.5,1\n", ["a", "b", "c"]),
        ("Sales\n\nDay;a;b;c\nMon;1;0;0,25\nTue;0;1;0,25\nWed;0;0,5;1\n", ["a", "b", "c"]),
        (",a,b,c\n0,1,0,0.25\n1,0,1,0.25\n2,0,0.5,1\n", ["a", "b", "c"]),
        (",0,1,2\n0,1,0,0.25\n1,0,1,0.25\n2,0,0.5,1\n", ["0", "1", "2"]),
        ("0,1,2\n1,0,0.25\n0,1,0.25\n0,0.5,1\n", [0, 1, 2]),
        ("1,0,0.25\n0,1,0.25\n0,0.5,1\n", [0, 1, 2]),
    ],
)
def test_files_give_the_same_rounds(text, labels, tmp_path):
    (tmp_path / "rounds.csv").write_text(text)
    env = make(tmp_path / "rounds.csv", k=3)
    assert env.unwrapped.problem.arm_labels == labels
    np.testing.assert_array_equal(outcomes_of(env), ROWS)


def test_frames_and_dicts_name_the_arms():
    frame = pd.DataFrame(ROWS, columns=list("abc"))
    chosen = make(frame, k=2, columns="c,a")
    np.testing.assert_array_equal(outcomes_of(chosen), frame[["c", "a"]])
    named = make(lambda t: dict(frame.iloc[t - 1, :: 1 if t % 2 else -1]), k=3)
    assert named.unwrapped.problem.arm_labels == list("abc")
    np.testing.assert_array_equal(outcomes_of(named), ROWS)


def test_noisy_outcomes_are_drawn_around_the_table():
    outcomes = outcomes_of(make([[2.5]] * 400, bounds=(2, 4), noisy=True), 400)
    assert set(np.ravel(outcomes)) == {2, 4}
    assert np.mean(outcomes) == pytest.approx(2.5, abs=0.18)  # four standard errors


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": [[0, 7]]}, r"is 7, outside the bounds \[0, 1\]"),
        ({"data": [[0, np.nan]]}, "has no number"),
        ({"data": ROWS, "gap": 0.1}, "gap does not go with data"),
        ({"data": ROWS, "columns": ["z"]}, "no column 'z'"),
        ({"data": lambda t: "high"}, r"data\(1\) is 'high'"),
        ({"noisy": True}, "noisy needs data"),
        ({"stochastic": "no"}, "Give True or False"),
        ({"gap": 2}, "gap is 2"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        make(**options)


def test_a_first_row_that_could_be_either_needs_header(tmp_path):
    for first in ("n/a,0.5", ",0.5", "0,1"):
        (path := tmp_path / "rounds.csv").write_text(f"{first}\n1,0\n1,1\n")
        with pytest.raises(ValueError, match="Set header"):
            make(path)
    assert outcomes_of(make(path, k=2, header=False), 1)[0].tolist() == [0, 1]
    assert outcomes_of(make(path, k=2, header=True), 1)[0].tolist() == [1, 0]


def test_a_run_longer_than_the_table_is_refused():
    with pytest.raises(ValueError, match="3 rounds"):
        combgym.simulate(make(ROWS, k=1), {"first": First}, 4, 1)
