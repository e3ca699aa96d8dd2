"""Files as other programs write them. Each expected value can be checked by eye in `samples`."""

import gzip
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from combgym.datasets import read_graph
from combgym.envs.builders.adverts import coverage
from combgym.envs.builders.batches import batch_experiment
from combgym.envs.builders.graph_problems import matching, routing, spanning_tree
from combgym.envs.builders.proteins import protein_design
from combgym.envs.builders.triggered import influence

SAMPLES = Path(__file__).parent / "samples"
BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="g.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def best_of(instance):
    return instance.problem.names(instance.best.action)


def means_of(instance):
    return dict(zip(instance.problem.arm_labels, instance.means.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "ends", "options", "length"),
    [
        ("exponent.gml", "AC", {}, 5e-5),
        ("streets.graphml", "AC", {}, 1440),
        ("same_edge_id.graphml", "AC", {}, 1.5),
        ("hashtags.txt", "AC", {}, 2),
        ("id_first.csv", "13", {"weight": "time", "ends": "A,B"}, 8),
        ("id_first.csv", "13", {"weight": "column 4", "ends": "column 2,column 3"}, 8),
        ("empty_cell_net.tntp", "13", {"weight": "length"}, 4),
        ("empty_cell_net.tntp", "13", {"missing": "drop"}, 5),
        ("inf_net.tntp", "13", {"missing": "drop"}, 5),
        ("towns.gr", "13", {}, 2),
        ("networkx_default.edgelist", "AC", {}, 2.5),
        ("no_namespace.graphml", "AC", {}, 2),
        ("nan.gml", "AC", {"missing": 2}, 3),
    ],
)
def test_shortest_routes(tmp_path, name, ends, options, length):
    packed = tmp_path / f"{name}.gz"
    packed.write_bytes(gzip.compress((SAMPLES / name).read_bytes().replace(b"\n", b"\r\n")))
    for path in (SAMPLES / name, packed):
        assert -routing(path, *ends, **options).best.value == pytest.approx(length)


@pytest.mark.parametrize(
    ("name", "nodes", "arms"),
    [
        ("counts_first.txt", 4, 4),
        ("symmetric.mtx", 4, 6),
        ("out.sym", 4, 6),
        ("mixed_blanks.txt", 8, 7),
    ],
)
def test_sizes(name, nodes, arms):
    instance = influence(SAMPLES / name, 1)
    assert (instance.problem.n_units, instance.problem.n_arms) == (nodes, arms)
    if "sym" in name:  # the hub is sure to reach every leaf, so it is the best seed
        assert [means_of(instance)["1", leaf] for leaf in "234"] == [1, 1, 1]


@pytest.mark.parametrize(
    ("build", "name", "arguments", "message"),
    [
        (routing, "id_first.csv", (1, 3, "time"), "Set ends to 'A,B' or to 'link,A'"),
        (influence, "counts_first_plain.txt", (1,), "an edge, or does it count 4 nodes and 3"),
        (routing, "nan.gml", ("A", "C"), "Set missing to"),
        (routing, "inf_net.tntp", (1, 3), "Set missing to"),
        (coverage, "ratings.dat", (1,), "no header. Name its columns by position"),
        (protein_design, "other_variant_column.csv", (), "set variant and value"),
    ],
)
def test_questions(build, name, arguments, message):
    with pytest.raises(ValueError, match=message):
        build(SAMPLES / name, *arguments)


def test_dropping_edges_is_named_as_the_cause():
    path = SAMPLES / "junction.gml"
    with pytest.raises(ValueError, match=r"Dropping .* cut .* apart. They are 2 of 4"):
        routing(path, "West", "East", missing="drop")
    with pytest.raises(ValueError, match=r"Dropping .* cut .* apart"):
        spanning_tree(path, missing="drop")
    with pytest.raises(ValueError, match="no node 'Wets'"):
        routing(path, "Wets", "East", missing="drop")
    with pytest.warns(UserWarning, match="left 1 of the nodes out of the tree, such as 'c'"):
        spanning_tree([("a", "b", 1), ("b", "c", None)], missing="drop")


def test_what_markup_says_about_itself(write):
    assert len(read_graph(SAMPLES / "same_edge_id.graphml").edges) == 4
    # A hundredth of a degree along the parallel at 60° is 111.195 × 0.01 × cos 60° km.
    streets = read_graph(SAMPLES / "streets.graphml")
    assert streets.weights("coordinates")[0] == pytest.approx(0.556, abs=1e-3)
    edges = "".join(f"edge [ source 0 target 1 weight {w} ]" for w in ("-1E+2", "-Inf", "nan"))
    network = read_graph(
        write(f'graph [ node [ id 0 label "a 2e5 b" inf 3 ] node [ id 1 ] {edges} ]', "g.gml")
    )
    assert network.nodes[0] == "a 2e5 b"
    np.testing.assert_array_equal(network.weights(), [-100, np.nan, np.nan])


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
def test_matrix_market_matches_the_matrix(tmp_path, symmetry, form):
    matrix = np.random.default_rng(0).integers(3, size=(6, 6)) / 4 * (1 - np.eye(6))
    matrix[5] = matrix[:, 5] = 0
    matrix = matrix + matrix.T if symmetry == "symmetric" else np.triu(matrix)
    scipy.io.mmwrite(tmp_path / "m.mtx", form(matrix), symmetry=symmetry)
    expected = {(str(i + 1), str(j + 1)): x for (i, j), x in np.ndenumerate(matrix) if x}
    network = read_graph(tmp_path / "m.mtx")
    assert (len(network.nodes), network.directed) == (6, symmetry == "general")
    network = network.to_directed()
    assert dict(zip(network.edges, network.weights(), strict=True)) == expected
    assert means_of(coverage(tmp_path / "m.mtx")) == expected


@pytest.mark.parametrize("layout", [None, "rows", "matrix"])
def test_a_matrix_that_is_not_square_has_two_sides(layout):
    instance = coverage(SAMPLES / "rect.mtx", 1, scale="max", layout=layout)
    assert (instance.problem.n_arms, best_of(instance)) == (3, ["1"])
    for matrix in (False, True):
        assert matching(SAMPLES / "rect.mtx", matrix=matrix).best.value == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("text", "nodes", "edges", "directed"),
    [
        (
            "# Directed graph: x.txt\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n",
            3,
            2,
            True,
        ),
        ("# Undirected graph: x.txt\n0\t1\n1\t0\n1\t2\n", 3, 2, False),
        ("% asym posweighted\n1 2 5 1000\n2 3 6 1001\n", 3, 2, True),
        ("% bip unweighted\n1 1\n1 2\n2 1\n", 4, 3, False),
        ("c note\np edge 5 2\ne 1 2\ne 2 3\n", 5, 2, False),
        ((SAMPLES / "towns.gr").read_text(), 3, 3, True),
        ("5 2\n1 2 0.5\n2 3 0.5\n", 5, 2, False),
        ("3 3 2\n1 2\n2 3\n", 3, 2, False),
        ("3 4\n0 1\n1 2\n2 0\n1 0\n", 3, 4, True),
        ("# 4 3\n0 1\n1 2\n2 3\n", 4, 3, False),
        ("source target\n4 3\n0 1\n1 2\n2 3\n", 5, 4, False),
        ("a,b,{}\nb,c,{'weight': 2, 'kind': 'x'}\n", 3, 2, False),
    ],
)
def test_a_header_is_believed(write, text, nodes, edges, directed):
    network = read_graph(write(text))
    assert (len(network.nodes), len(network.edges), network.directed) == (nodes, edges, directed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p sp 3 3\na 1 2 1\n", "states 3 links and has 1"),
        ("p sp 3 1\na 1 4 1\n", "row 2 .* nodes 1 to 3"),
        ("p sp 999999999999 1\na 1 2 1\n", "the limit"),
        (BANNER + "2 2 2\n1 2 1\n", "states 2 entries and has 1"),
        (BANNER + "2 2 1\n1 2 1,5\n", "row 3 is '1 2 1,5'"),
        (BANNER + "999999999999 2 1\n1 2 1\n", "the limit"),
        ("4 9\n0 1 0.5\n1 2 0.5\n", "seems to count 4 nodes and 9 edges"),
        ("length,B,A\n4.5,2,1\n4,3,2\n", "'length' seems to be a weight. Set ends"),
        ("a b 1\n#tea c 1\nb c 1\n", "row 2 is '#tea c 1', which could be a comment or data"),
        ("e1 a b\ne2 b c\ne3 c a\n", "Set ends to 'column 2,column 3'"),
        ("a b {'weight': open('x')}\n", "not a valid NetworkX edge list"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(write, text, message):
    with pytest.raises(ValueError, match=message):
        read_graph(write(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nodes: 3 Edges: 5\n0 1\n1 2\n", "states 5 edges but has 2"),
        ("% sym unweighted\n% 5 3 3\n1 2\n2 3\n", "states 5 edges but has 2"),
    ],
)
def test_rows_that_may_be_lost_give_a_warning(write, text, message):
    with pytest.warns(UserWarning, match=message):
        assert len(read_graph(write(text)).edges) == 2


def test_an_infinite_weight_is_missing(write):
    graph = nx.Graph([("a", "b", {"weight": np.inf}), ("b", "c", {"weight": 1})])
    for source in (graph, write("a,b,Inf\nb,c,1\n"), write("a;b;-inf\nb;c;1,0\n", "h.csv")):
        assert read_graph(source).weighted(missing=7)[1].tolist() == [7, 1]
    assert matching(np.array([[np.inf, 2], [3, 1]]), matrix=True).best.value == 5


def test_columns_by_position(write):
    options = {"unit": "column 2", "target": "column 1", "value": "column 3", "scale": 5}
    for name, edges in (("ratings.data", 5), ("ratings.dat", 4)):
        instance = coverage(SAMPLES / name, 1, **options)
        assert (instance.problem.n_arms, best_of(instance)) == (edges, ["10"])
    with pytest.raises(ValueError, match=r"no column '10'. It has 4 columns and no header"):
        coverage(SAMPLES / "ratings.data", 1, unit="10", target="1", value="5", scale=5)
    for top in ("", "well,,ligand,yield\n"):
        path = write(top + "w1,,a,1\nw2,,a,3\nw3,,b,5\nw4,,b,7\n", "t.csv")
        assert means_of(batch_experiment(path, "column 3", "column 4", 1)) == {"a": 2, "b": 6}
    assert read_graph(write("9 1 2\n9 2 3\n"), ends=(1, 2)).edges == [("1", "2"), ("2", "3")]
    scan = protein_design(write("A1G,1\nA1V,2\n"), variant="column 1", value="column 2")
    assert means_of(scan) == {(1, "G"): 1, (1, "V"): 2}


def test_variants(write):
    with pytest.warns(UserWarning, match="Left out 1 of 5 rows"):
        assert (2, "N") in best_of(protein_design(SAMPLES / "double_mutants.csv"))
    path = SAMPLES / "other_variant_column.csv"
    assert best_of(protein_design(path, variant="Description", value="Data")) == [
        (1, "V"),
        (2, "M"),
    ]
    path = write("variant,score\nP04637:p.Pro72Arg,1\nNP_000537.3:P72A,2\n")
    assert means_of(protein_design(path)) == {(72, "A"): 2, (72, "R"): 1}


def test_the_command_line_says_once_what_it_read(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("r.csv").write_text("A,B,length\n1,2,4\n2,1,4\n2,3,5\n")
    line = "Read r.csv: 3 nodes, 3 one-way links; ends A, B"
    Path("s.toml").write_text(
        'env = "Routing-v0"\nrounds = 5\nseeds = 1\nagents = ["random"]\n'
        'options = {graph = "r.csv"}\nvary = {sigma = [1, 2]}\n'
    )
    routes = ("Routing-v0", "--set", "graph=r.csv", "--seeds=1")
    for command in (("run", *routes, "--agent=random", "--rounds=5"), ("sweep", "s.toml")):
        status, output = cli(*command)
        assert (status, output.count(f"{line}; weight length\n")) == (0, 1)
    shutil.copy(SAMPLES / "towns.gr", ".")
    _, output = cli(
        "campaign", "new", "c", "--graph=towns.gr", "--source=1", "--target=3", "--sigma=1"
    )
    assert "Read towns.gr: 3 nodes, 3 one-way links\n" in output
    routing("r.csv")
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("text", ["3 2\n1 2\n1 3\n", "3 4\n1 2\n2 3\n1 3\n3 1\n"])
def test_the_option_that_the_question_names_makes_the_first_row_an_edge(write, text):
    with pytest.raises(ValueError, match="set ends to 'column 1,column 2'"):
        read_graph(write(text))
    network = read_graph(write(text), directed=True, ends="column 1,column 2")
    edges = [f"{network.nodes[u]} {network.nodes[v]}" for u, v in network.ends]
    assert edges == text.splitlines()
