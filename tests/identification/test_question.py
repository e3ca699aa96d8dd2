import gymnasium
import networkx as nx
import numpy as np
import pytest

from combgym import Problem
from combgym.identification import ask, make_rivals
from combgym.structures import Explicit, Path, TopK


@pytest.mark.parametrize(
    ("sense", "answers", "right"),
    [
        ("max", "best-arm", 1),
        ("max", "worst-arm", 0),
        ("min", "best-arm", 0),
        ("min", "worst-arm", 1),
    ],
)
def test_best_and_worst_follow_the_sense(sense, answers, right):
    question = ask(Problem(TopK(3, 2), sense=sense), answers)
    verdicts = [question.accepts(named, np.array([0.1, 0.9, 0.5])) for named in np.eye(3)]
    assert np.flatnonzero(verdicts).tolist() == [right]


def test_ties_and_epsilon_are_correct_and_other_sets_are_not():
    problem, means = Problem(Explicit([[0, 1], [2], [3]])), np.array([0.1, 0.2, 0.3, 0.25])
    named = [[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 1, 1, 0], [0, 0, 0, 0]]
    for epsilon, expected in ((0, [1, 1, 0, 0, 0]), (0.05, [1, 1, 1, 0, 0])):
        assert [ask(problem, "best-action", epsilon).accepts(n, means) for n in named] == expected


def test_an_arm_that_no_action_reaches_is_refused_only_where_it_matters():
    problem = Problem(Explicit([[0], [1]], 3), unit_labels="abc")
    with pytest.raises(ValueError, match="No action reaches c,"):
        ask(problem)
    assert ask(problem, "best-action").needed.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("answers", "epsilon", "message"),
    [
        ("best_arm", 0, "Did you mean 'best-arm'"),
        ("best-action", 0, "needs a linear reward"),
        ("top-9", 0, "cannot choose 9"),
        ([0, 1], 0, "Give a name or a structure"),
        (TopK(4, 2), 0, "there are 6 arms"),
        ("best-arm", -1, "epsilon is -1"),
    ],
)
def test_refusals(answers, epsilon, message):
    with pytest.raises(ValueError, match=message):
        ask(gymnasium.make("PMC-LowerBound-v0").unwrapped.problem, answers, epsilon)


def test_too_many_swaps_are_refused():
    with pytest.raises(ValueError, match="225,000,000 rivals"):
        make_rivals(ask(Problem(TopK(30_000, 1)), "top-15000"))


def test_swaps_suffice_unless_they_could_add_up_to_epsilon():
    problem = Problem(TopK(10, 2))
    sizes = [(q.n_rivals, q.distance) for q in (ask(problem, "top-3", e) for e in (0, 0.1))]
    assert sizes == [(21, 2), (119, 6)]
    assert ask(problem, "best-arm", 0.1).by_swaps


def test_a_network_with_too_many_routes_is_explored_through_an_orientation():
    edges = [*nx.grid_2d_graph(6, 6).edges, ((2, 2), "dead end")]
    network = Path(edges, (0, 0), (5, 5), directed=False)
    question = ask(Problem(network, sense="min"), "best-action")
    assert question.actions.any_sign
    assert question.needed.tolist() == list(range(len(edges) - 1))
    assert all(network.allows(route) for route in question.cover)
