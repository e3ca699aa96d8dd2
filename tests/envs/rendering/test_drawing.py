import io

import gymnasium
import networkx as nx
import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from combgym import Problem
from combgym.envs.rendering.drawing import draw_units
from combgym.envs.rendering.layout import layout
from combgym.rewards import Cascade
from combgym.structures import Explicit, Matching, Path, SpanningTree, TopK

EDGES = [("a", "b"), ("b", "c"), ("a", "c")]
PLACES = {"a": (0, 0), "b": (1, 2), "c": (3, 0)}


def drawn(problem, shares):
    axes = Figure().add_subplot()
    draw_units(problem, np.array(shares), axes)
    axes.figure.savefig(io.BytesIO(), format="raw", dpi=30)
    return axes


def names(axes):
    return {text.get_text(): text.xy for text in axes.texts}


def played_edges(axes):
    [lines] = [item for item in axes.collections if isinstance(item, LineCollection)]
    return [[tuple(end) for end in segment] for segment in lines.get_segments()], lines


@pytest.mark.parametrize(
    "make",
    [lambda: Path(EDGES, "a", "c"), lambda: SpanningTree(EDGES), lambda: Explicit([[0, 1], [2]])],
)
def test_played_edges_join_the_users_positions_and_grow_with_their_share(make):
    axes = drawn(Problem(make(), unit_labels=EDGES, positions=PLACES), [0.9, 0.2, 0])
    segments, lines = played_edges(axes)
    assert names(axes) == PLACES
    assert segments == [[(1, 2), (3, 0)], [(0, 0), (1, 2)]]
    assert lines.get_linewidths()[0] < lines.get_linewidths()[1]


def test_a_matching_has_a_column_for_each_side_and_names_stay_plain_text():
    edges = [(r"$\nope$", "x"), ("y", r"$\nope$"), ("two\nlines", "y")]
    axes = drawn(Problem(Matching(edges)), [1, 0, 1])
    columns = {name: x for name, (x, _) in names(axes).items()}
    assert columns == {r"$\nope$": 0, "two lines": 0, "x": 1, "y": 1}


def test_a_long_list_keeps_the_items_that_were_played():
    problem = Cascade.problem(range(500), 2)
    axes = drawn(problem, problem.action([(499, 1), (1, 2)]))
    at = names(axes)
    assert played_edges(axes)[0] == [[at["499"], at["position 1"]], [at["1"], at["position 2"]]]
    assert "and 460 more" in at


def test_small_coverage_shows_the_edges_of_the_played_units():
    axes = drawn(gymnasium.make("PMC-LowerBound-v0").unwrapped.problem, [1, 0, 0, 1])
    at = names(axes)
    assert played_edges(axes)[0] == [[at["u1"], at["v1"]], [at["u4"], at["v2"]]]


def test_a_large_network_names_only_its_seeds():
    graph = nx.gnm_random_graph(2000, 3000, seed=0)
    problem = gymnasium.make("Influence-v0", graph=graph, k=1).unwrapped.problem
    assert list(names(drawn(problem, problem.action([1234])))) == ["1234"]


def test_other_problems_get_bars_for_their_busiest_units():
    axes = drawn(Problem(TopK(100, 1)), np.arange(100) / 100)
    assert [label.get_text() for label in axes.get_yticklabels()] == list(map(str, range(70, 100)))


@pytest.mark.parametrize("side", [2, 8, 25])
def test_a_layout_keeps_a_grids_shape(side):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))
    points = layout(np.array(grid.edges), np.full((len(grid), 2), np.nan))
    true = np.array(list(np.ndindex(side, side)))
    apart = [np.linalg.norm(xy[:, None] - xy, axis=2).ravel() for xy in (points, true)]
    assert np.corrcoef(*apart)[0, 1] > 0.9


def test_a_node_without_coordinates_goes_between_its_neighbours():
    known = np.array([[0, 0], [np.nan, np.nan], [10, 10], [90, 90], [np.nan, np.nan]])
    points = layout(np.array([[0, 1], [1, 2], [2, 3]]), known)
    assert np.isfinite(points).all()
    assert points[[0, 2, 3]].tolist() == known[[0, 2, 3]].tolist()
    assert ((points[1] > 0) & (points[1] < 10)).all()
