import gymnasium
import numpy as np
import pytest

from agents import CTS, CTSGreedy
from combgym import Instance, Problem, make_env
from combgym.families import Bounded, Replay
from combgym.rewards import Coverage
from combgym.structures import TopK

AB = Problem.from_labels(["a", "b"])


def test_feedback_by_name():
    problem = Problem.from_labels(["007", "NA", "Zürich"], k=2, family="gaussian")
    observation = problem.observation({"Zürich": -1.5, "007": None})
    assert {key: value.tolist() for key, value in observation.items()} == {
        "played": [1, 0, 1],
        "observed": [0, 0, 1],
        "outcomes": [0, 0, -1.5],
    }
    assert problem.names(problem.action(["Zürich", "NA"])) == ["NA", "Zürich"]


def test_a_cost_is_a_negative_reward():
    problem = Problem.from_labels("abc", k=2, family="exponential", sense="min")
    best = Instance(problem, [3, 1, 2]).best
    assert (problem.names(best.action), best.value, best.optimal) == (["b", "c"], -3, True)


def test_replay_draws_measurements_as_often_as_they_were_seen():
    replay = Replay([[1, 2, 3], [5]], counts=[[1, 0, 3], [2]])
    env = make_env(Instance(Problem(TopK(2, 2), family=Bounded(0, 5)), replay))
    assert env.instance.means.tolist() == [2.5, 5]
    env.reset(seed=0)
    seen = np.array([env.step([1, 1])[0]["outcomes"] for _ in range(4000)])
    assert (set(seen[:, 0]), set(seen[:, 1])) == ({1, 3}, {5})
    assert np.mean(seen[:, 0] == 3) == pytest.approx(0.75, abs=4 * 0.00685)  # 4 standard errors


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make("TopK-v0", k=6), "cannot choose 6 units out of 5"),
        (lambda: gymnasium.make("TopK-v0", k=0), "cannot choose 0"),
        (lambda: gymnasium.make("TopK-v0", k=1.5), "k is 1.5"),
        (lambda: gymnasium.make("TopK-v0", k="two"), "k is 'two'"),
        (lambda: gymnasium.make("TopK-v0", means=[0.1, np.nan]), r"means\[1\] is nan"),
        (lambda: gymnasium.make("TopK-v0", means=[0.1, 1.2]), r"means\[1\] is 1.2.*\[0, 1\]"),
        (lambda: gymnasium.make("TopK-v0", means=[]), "one or more"),
        (lambda: gymnasium.make("TopK-v0", means="x"), "list of numbers"),
        (lambda: gymnasium.make("TopK-v0", sigma=2), "family='gaussian'"),
        (lambda: gymnasium.make("TopK-v0", family="gaussian", sigma=0), "sigma is 0"),
        (lambda: gymnasium.make("TopK-v0", family="gaussian", sigma=[1, 2]), "5 numbers"),
        (lambda: gymnasium.make("TopK-v0", family="gausian"), "Did you mean 'gaussian'"),
        (lambda: gymnasium.make("TopK-v0", mean=[1]), "Did you mean 'means'"),
        (lambda: gymnasium.make("PMC-LowerBound-v0", gap=0.5), "gap is 0.5"),
        (lambda: gymnasium.make("Routing-v0", graph=np.eye(3, dtype=int)), "like a matrix"),
        (lambda: Problem.from_labels("aba"), "'a' appears 2 times"),
        (lambda: Problem(TopK(2, 1), units=[[0], [2]]), "No unit holds arm 1"),
        (lambda: Problem(TopK(2, 1), units=[[0], [-1]]), r"units\[1\]"),
        (lambda: Problem(TopK(2, 1), Coverage([0, 0, 0]), units=[[0, 1], [2]]), "two edges"),
        (lambda: Problem(TopK(2, 1), Coverage([0, 0]), "gaussian"), "needs probabilities"),
        (lambda: Problem(TopK(2, 1), features=[[1], [np.inf]]), r"features\[1, 0\]"),
        (lambda: Instance(AB, Replay([[0.5], [0, 1.5]])), "A measurement is 1.5"),
        (lambda: AB.observation({"A": 1}), "Did you mean 'a'"),
        (lambda: AB.observation({"a": 2}), "outcome of 'a' is 2"),
        (lambda: CTS(Instance(AB, [0, 1])), "instance.problem"),
        (lambda: CTS(AB, seed=-1), "seed is -1"),
        (lambda: CTS(AB, oracle="gredy"), "Did you mean 'greedy'"),
        (lambda: CTS(AB, sigma=1), "posterior='gaussian'"),
        (lambda: CTS(AB, discount=0), "discount is 0"),
        (lambda: CTS(AB, prior_weight=5), "Give prior_mean"),
        (lambda: Problem(TopK(2, 1)).observation({"1": 1}), r"Did you mean 1\?"),
        (lambda: CTS(AB, discount=0.9, sampler="lazy"), "no discount"),
        (lambda: CTSGreedy(Problem(TopK(2, 1), family="poisson"), posterior="beta"), "not suit"),
    ],
)
def test_a_mistake_gets_one_line(make, message):
    with pytest.raises(ValueError, match=message) as caught:
        make()
    assert "\n" not in str(caught.value)


def test_an_undirected_link_is_found_from_either_end():
    problem = gymnasium.make("Routing-v0").unwrapped.problem
    tail, head = problem.arm_labels[3]
    assert problem.observation({(head, tail): 7})["outcomes"][3] == 7


def test_one_string_is_one_label():
    assert Problem.from_labels(["a", "b", "ab"]).action("ab").tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match="no unit named 'ab'"):
        Problem.from_labels("ab").action("ab")
