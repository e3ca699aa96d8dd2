import itertools
import math

import gymnasium
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from combgym.envs.builders.adverts import coverage

EDGES = {("007", "ann"): 0.5, ("007", "bob"): 0.25, ("NA", "bob"): 0.75, ("Zürich", "cy"): 1.0}
ROWS = "page,user,p\n" + "".join(f"{u},{v},{p}\n" for (u, v), p in EDGES.items())
MATRIX = ",ann,bob,cy\n007,0.5,0.25,0\nNA,,0.75,0\nZürich,0,NA,1\n"
COUNTS = ",a,b\nx,1,3\ny,4,0\n"


@pytest.fixture
def build(tmp_path):
    def build(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return coverage(tmp_path / "t.csv", **options)

    return build


def edges_of(instance):
    return dict(zip(instance.problem.arm_labels, instance.means.tolist(), strict=True))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (ROWS, {}),
        (ROWS.partition("\n")[2], {}),
        (ROWS, {"unit": "PAGE", "value": "p"}),
        ("value,target,unit\n" + "".join(f"{p},{v},{u}\n" for (u, v), p in EDGES.items()), {}),
        (MATRIX, {}),
        ("page" + MATRIX, {}),
        ("Clicks,,,\n" + MATRIX, {}),
        (",007,NA,Zürich\nann,0.5,,\nbob,0.25,0.75,\ncy,,,1\n", {"transpose": True}),
    ],
)
def test_files_of_either_layout(build, text, options):
    assert edges_of(build(text, **options)) == EDGES


def test_frames_arrays_and_graphs(tmp_path):
    rows = pd.DataFrame([(*edge, p) for edge, p in EDGES.items()], columns=["page", "user", "p"])
    matrix = rows.pivot(index="page", columns="user", values="p")
    directed = nx.DiGraph([(u, v, {"weight": p}) for (u, v), p in EDGES.items()])
    marked = nx.Graph(directed.reverse())
    nx.set_node_attributes(marked, {n: int(n.islower()) for n in marked}, "bipartite")
    nx.write_graphml(marked, tmp_path / "g.graphml")
    for data in (rows, matrix, matrix.rename_axis(None), directed, marked, tmp_path / "g.graphml"):
        assert edges_of(coverage(data)) == EDGES
    assert edges_of(coverage(np.array([[0.5, 0], [0, 1]]))) == {("0", "0"): 0.5, ("1", "1"): 1}


def test_values_agree_with_the_formula():
    chances = np.random.default_rng(0).random((5, 4)).round(0) * np.linspace(0.1, 0.9, 4)
    weights = np.array([1, 2, 0, 4])
    instance = coverage(chances, 2, weights=weights)
    for pair in itertools.combinations(range(5), 2):
        expected = weights @ (1 - np.prod(1 - chances[list(pair)], axis=0))
        assert instance.value(np.isin(range(5), pair)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scale", "means"),
    [
        (8, [1 / 8, 3 / 8, 1 / 2]),
        ("max", [1 / 4, 3 / 4, 1]),
        ("unit", [1 / 4, 3 / 4, 1]),
        ("target", [1 / 5, 1, 4 / 5]),
        ("poisson", [1 - math.exp(-count) for count in (1, 3, 4)]),
    ],
)
def test_counts_become_probabilities(build, scale, means):
    assert build(COUNTS, layout="matrix", scale=scale).means == pytest.approx(means)


def test_repeats_constants_and_weights(build, tmp_path):
    log = "unit,target,value\nx,a,1\ny,b,1\nx,a,0\n"
    assert edges_of(build(log, repeats="mean")) == {("x", "a"): 0.5, ("y", "b"): 1}
    assert build(log, value=0.25, repeats="sum").means.tolist() == [0.5, 0.25]
    (tmp_path / "w.csv").write_text("user,worth\ncy,100\nbob,10\nann,1\n")
    for weights in (tmp_path / "w.csv", {"cy": 100, "bob": 10, "ann": 1}, [1, 10, 100]):
        assert build(ROWS, weights=weights).value([1, 0, 1]) == 103


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (COUNTS, {}, r"row 2, column 'b' has the value 3.*Set scale to a number of at least 4"),
        (COUNTS, {"scale": 3}, "row 3, column 'a' has the value 4"),
        (COUNTS, {"scale": "maximum"}, "Did you mean 'max'"),
        (ROWS + "NA,ann,-1\n", {}, "row 6 has the value -1"),
        (ROWS + "NA,bob,1\n", {}, r"row 6 repeats the edge \('NA', 'bob'\)"),
        (ROWS, {"transpose": "no"}, "Give True or False"),
        (ROWS, {"k": 4}, "4"),
        (ROWS, {"weights": {"ann": 1}}, "weights leaves out 'bob'"),
        ("u,m,r,t\n1,1,4,9\n1,2,4,9\n", {}, "by setting unit, target, value"),
        ("page,user,n\nx,1,3\ny,2,5\n", {"scale": "max"}, "Set layout"),
        ("0.5,0.25\n0.1,0.2\n", {}, "Set layout"),
        (",a,Total\nx,1,1\ny,0.5,1\n", {}, "column 'Total' is named like a total"),
        (",a,b\nx,1,1\nx,1,1\n", {}, "2 rows named 'x'"),
        ("c,b,a,\n1,0,1,x\n0,1,1,y\n", {"layout": "matrix"}, "a column without a name"),
        ("a,b,c,d\n0.5,0,1,0\n0,1,1,0\n", {}, "first column of .* holds values"),
        (",a,b\nx,0,0\n", {}, "no value other than 0"),
    ],
)
def test_refusals(build, text, options, message):
    with pytest.raises(ValueError, match=message):
        build(text, **options)


def test_a_matrix_away_from_the_corner_of_the_sheet(build):
    assert edges_of(build(",,,,\n" + "".join(f",{row}\n" for row in MATRIX.split()))) == EDGES


def test_names_that_look_alike_stay_apart_with_a_warning(build):
    with pytest.warns(UserWarning, match="both 'bob' and 'Bob'"):
        assert edges_of(build(ROWS + "NA,Bob,1\n")) == {**EDGES, ("NA", "Bob"): 1}


def test_totals_are_no_targets_and_a_title_is_no_total(build):
    text = ",ann,Summe (n),bob\nUp,0.5,0.75,0.25\nTotal Recall,0.5,1,0.5\n"
    assert set(edges_of(build(text))) == set(
        itertools.product(["Up", "Total Recall"], ["ann", "bob"])
    )


def test_columns_take_no_role_that_their_headings_deny(build):
    assert edges_of(build("rating,page,user\n0.5,x,ann\n1,x,bob\n", k=1)) == {
        ("x", "ann"): 0.5,
        ("x", "bob"): 1,
    }
    people_first = "userId,film,rating\nann,x,0.5\nann,y,1\n"
    assert edges_of(build(people_first, transpose=True)) == {("x", "ann"): 0.5, ("y", "ann"): 1}
    with pytest.raises(ValueError, match=r"'userId' would hold the units.*Set unit and target"):
        build(people_first)
    with pytest.raises(ValueError, match="'click_id' seems to be an id"):
        build("page,user,click_id\nx,ann,1\ny,bob,2\n", scale="max")


def test_a_graph_must_have_two_sides():
    with pytest.raises(ValueError, match="on both sides"):
        coverage(nx.cycle_graph(3), value=0.5)


def test_the_default_is_davis_s_events():
    instance = gymnasium.make("PMC-v0").unwrapped.instance
    assert instance.problem.unit_labels == [f"E{number}" for number in range(1, 15)]
    assert instance.means.sum() == pytest.approx(18)
