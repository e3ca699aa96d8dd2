import networkx as nx
import numpy as np
import pandas as pd
import pytest

from combgym.datasets import network_names, read_graph

EDGES = [("007", "NA"), ("NA", "Zürich"), ("007", "Zürich")]
GML = """graph [
  node [ id 0 label "London" Longitude -0.1278 Latitude 51.5074 ]
  node [ id 1 label "Paris" Longitude 2.3522 Latitude 48.8566 ]
  node [ id 2 label "Paris" Longitude 2.3522 Latitude 48.8566 ]
  node [ id 3 label "Zürich" ]
  edge [ source 0 target 1 ] edge [ source 0 target 1 ]
  edge [ source 1 target 2 ] edge [ source 2 target 3 speed "fast" ]
]"""
TNTP = """<FIRST THRU NODE> 3
<NUMBER OF LINKS> 2
<END OF METADATA>

~\tInit node\tTerm node\tCapacity\tLength\tFree Flow Time\t;
\t1\t3\t900\t5280\t1.5\t;
\t3\t2\t900\t2640\t0\t;
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="g.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_graph(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "007 NA 1.5\nNA Zürich 0\n007 Zürich 3\n",
        "3\n007\tNA\t1.5\nNA\tZürich\t0\n007\tZürich\t3\n",
        "#Nodes: 3\n% note\n007  NA\t1.5 \n\nNA Zürich 0\n# more here\n007 Zürich 3",
        "007,NA,1.5\nNA,Zürich,0\n007,Zürich,3\n",
        "007;NA;1,5\nNA;Zürich;0\n007;Zürich;3\n",
        "a,b,ms\n007,NA,1.5\nNA,Zürich,0\n007,Zürich,3\n",
        "Links\n\nms,To,From,kind\n1.5,NA,007,x\n0,Zürich,NA,y\n3,Zürich,007,z\n",
    ],
)
def test_edge_lists(read, text):
    network = read(text)
    assert (network.edges, network.weights().tolist()) == (EDGES, [1.5, 0, 3])
    assert not network.directed


def test_commas_inside_names_do_not_split_a_spaced_list(read):
    network = read("A,+CA1 B,+WA2 4\nB,+WA2 A,+CA1 6\n", name="latencies.intra")
    assert (network.nodes, network.directed) == (["A,+CA1", "B,+WA2"], True)
    assert network.to_undirected().weights().tolist() == [5]


def test_direction_can_be_chosen(read):
    assert read("a b\nb c\n", one_way=True).directed
    assert read("a b\nb c\n", directed=True).edges == [("a", "b"), ("b", "c")]
    assert read("a b\nb a\nb c\n", directed=False).edges == [("a", "b"), ("b", "c")]
    assert read_graph(nx.path_graph(2), directed=True).edges == [(0, 1), (1, 0)]


def test_a_first_row_that_may_be_a_header_is_not_guessed(read):
    text = "boss,worker\nann,bob\nbob,cy\n"
    with pytest.raises(ValueError, match="row 1 could be a header or an edge"):
        read(text)
    assert read(text, ends="worker,boss").edges == [("bob", "ann"), ("cy", "bob")]
    assert len(read("hub 1\n1 2\n2 hub\n").edges) == 3
    assert len(read("hub 1\n1 2\n2 3\n").edges) == 3
    with pytest.raises(ValueError, match="row 1 has fewer cells"):
        read("a b\n\nb c 1\nc d 2\n")


@pytest.mark.parametrize(
    "text", ["s u\nu v\nv t", "u v 1\na b 2\nb c 3", "a b\nsource a\nb target"]
)
def test_nodes_named_like_columns_stay_nodes(read, text):
    assert read(text).edges == [tuple(line.split()[:2]) for line in text.splitlines()]


def test_gml_with_parallel_edges_shared_labels_and_gaps(read):
    network = read(GML, name="g.GML")
    assert network.nodes == ["London", "Paris (1)", "Paris (2)", "Zürich"]
    assert network.edge_labels[:2] == [("London", "Paris (1)"), ("London", "Paris (1)", 2)]
    # London to Paris is 343.6 km along the great circle.
    np.testing.assert_allclose(network.weights(), [343.6, 343.6, 0, np.nan], atol=0.1)
    assert network.weighted(missing=9)[1][3] == 9
    assert len(network.weighted(missing="drop")[0].edges) == 3
    with pytest.raises(ValueError, match=r"1 of 4 edges, such as \('Paris \(2\)', 'Zürich'\)"):
        network.weighted()
    with pytest.raises(ValueError, match=r"'Zürich'\), attribute 'speed' holds 'fast'"):
        network.weights("speed")
    with pytest.raises(ValueError, match=r"no 'sped'. Did you mean 'speed'"):
        network.weights("sped")
    with pytest.raises(ValueError, match=r"no node 'Paris'. Did you mean 'Paris \(.\)' or 'Paris"):
        network.node("Paris")
    assert [network.node(name) for name in ("london", 2, "Zu\u0308rich")] == [0, 2, 3]


def test_graphml_and_frames_match_the_graph(tmp_path):
    graph = nx.gnm_random_graph(8, 20, seed=0, directed=True)
    nx.set_edge_attributes(graph, {edge: i / 4 for i, edge in enumerate(graph.edges)}, "Delay")
    nx.write_graphml(graph, tmp_path / "g.graphml")
    expected = {(str(u), str(v)): delay for u, v, delay in graph.edges(data="Delay")}
    for source in (tmp_path / "g.graphml", nx.to_pandas_edgelist(graph)):
        network = read_graph(source, directed=True)
        assert dict(zip(network.edges, network.weights("delay"), strict=True)) == expected


def test_a_node_is_found_as_a_number_or_as_text(read):
    assert read_graph(nx.path_graph(7)).node("5") == 5
    assert read("4 5\n").node(5) == 1


def test_tntp_links_and_flows(read):
    flows = "From \tTo \tVolume \tCost \n1 \t3 \t70.5 \t1.75 \n3 \t2 \t9 \t0.5 \n"
    with pytest.raises(ValueError, match=r"which nodes are zones.*Put Town_net.tntp in"):
        read(flows, name="Town_flow.tntp")
    assert not read(f"<FIRST THRU NODE> 1\n{flows}", name="Town_flow.tntp").zones
    for text, name, weights in ((TNTP, "net", [1.5, 0]), (flows, "flow", [1.75, 0.5])):
        network = read(text, name=f"Town_{name}.tntp")
        assert (network.directed, network.weights().tolist()) == (True, weights)
        assert {network.nodes[zone] for zone in network.zones} == {"1", "2"}
    with pytest.raises(ValueError, match="states 3 links but has 2"):
        read(TNTP.replace("LINKS> 2", "LINKS> 3"), name="cut.tntp")


def test_built_in_networks():
    assert "sndlib/germany50" in network_names()
    network = read_graph("Abilene")
    assert (network.name, len(network.nodes), len(network.edges)) == ("topozoo/Abilene", 11, 14)
    # topohub computed `dist` itself, from coordinates that it then rounded to 0.01°.
    np.testing.assert_allclose(network.weights("coordinates"), network.weights(), atol=2)
    with pytest.raises(ValueError, match="Did you mean 'Geant2012'"):
        read_graph("Gaent2012")


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("graph [ node [", "g.gml", "not a valid .gml"),
        ("<graphml", "g.graphml", "not a valid .graphml"),
        ("graph [ node [ id 0 ] ]", "g.gml", "no edges"),
        ("source,target\n", "g.csv", "no edges"),
        ("a\nb\n", "g.txt", "one column"),
        ("a b\nb c\nc\n", "g.txt", "row 3, column 2 is empty"),
        ("road,city A,city B,km\nA6,a,b,1\nA7,b,,1\nA8,c,a,1\n", "g.csv", "'city B' is empty"),
        ("", "g.tntp", "no links"),
    ],
)
def test_refusals(read, text, name, message):
    with pytest.raises(ValueError, match=message):
        read(text, name=name)


def test_a_graph_without_weights_takes_one_number():
    network = read_graph(pd.DataFrame(EDGES))
    assert network.weights(2).tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="Set weight=1 for all"):
        network.weights()


@pytest.mark.parametrize(
    ("text", "edge", "weight"),
    [
        ("km,start,end\n12,1,2\n7,2,3\n30,1,3\n7,3,4\n", ("1", "2"), 12),
        ("road,city A,city B,km\nA6,Paris,Lyon,465\nA7,Lyon,Nice,470\n", ("Paris", "Lyon"), 465),
        ("toStop,fromStop,minutes\nb,a,4\nc,b,5\n", ("a", "b"), 4),
        (",from_node,to_node,w\n0,a,b,4\n1,b,c,5\n", ("a", "b"), None),
        ("Dauer,von,nach\n12,1,2\n7,2,3\n", ("1", "2"), 12),
        ("start end\na b\nb c\n", ("a", "b"), None),
        ("worker,job,start,end\nann,x,9,12\nbob,y,12,15\n", ("ann", "x"), None),
        ("worker,job,note,score\nann,x,new,3\nbob,y,old,4\n", ("ann", "x"), 3),
        ("source,target,link_id,km\na,b,1,9\nb,c,2,8\n", ("a", "b"), 9),
        ("source,target,cost per link\na,b,1\nb,c,2\nc,d,3\nd,e,4\n", ("a", "b"), 1),
        ("0,1,1\n0,2,2\n0,3,1\n", ("0", "1"), 1),
        ("a,b,1\nb,c,2\nc,d,3\nd,e,4\n", ("a", "b"), 1),
    ],
)
def test_ends_and_weights_that_are_plain(read, text, edge, weight):
    network = read(text)
    assert network.edges[0] == edge
    assert weight is None or network.weights()[0] == weight


@pytest.mark.parametrize(
    ("text", "ends", "edge"),
    [
        ("Strecke,P,Q\n12,1,2\n7,2,3\n30,1,3\n7,3,4\n", "P,Q", ("1", "2")),
        ("12 1 2\n7 2 3\n30 1 3\n7 3 4\n", "column 2,column 3", ("1", "2")),
        ("1.5 1 2\n1.5 2 3\n", "column 2,column 3", ("1", "2")),
        ("A6,Paris,Lyon,465\nA7,Lyon,Nice,470\nA6,Paris,Nice,930\n", "column 2,column 3", None),
        ("via,here,there,km\nA6,Paris,Lyon,465\nA6,Metz,Nice,9\n", "here,there", ("Paris", "Lyon")),
        ("here,Weg,there\nParis,465,Lyon\nLyon,470,Nice\n", "here,there", ("Paris", "Lyon")),
        ("source,target,from,to\nmap,x,a,b\nmap,y,b,c\n", "from,to", ("a", "b")),
        ("year,line,from_stop,to_stop\n2020,1,7,8\n2020,2,8,9\n", "from_stop,to_stop", ("7", "8")),
    ],
)
def test_ends_in_doubt_are_asked_for_and_the_advice_works(read, text, ends, edge):
    with pytest.raises(ValueError, match=f"Which columns .* Set ends to .*'{ends}'"):
        read(text)
    assert read(text, ends=ends).edges[0] == (edge or ("Paris", "Lyon"))


def test_columns_by_position_do_not_settle_whether_there_is_a_header(read):
    with pytest.raises(ValueError, match="set ends to its headings 'boss,worker'"):
        read("boss,worker\nann,bob\nbob,cy\n", ends=(0, 1))


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        *((name, "7 3 9 4") for name in ("link_id", "EdgeID", "osmid", "Road no.", "zip code")),
        *((name, "7 3 9 4") for name in ("line", "Link #", "name", "year", "cost code")),
        ("Kante", "11 12 13 14"),
        ("Kante", "007 120 031 004"),
    ],
)
def test_ids_and_codes_are_no_weights_unless_named(read, heading, cells):
    rows = [f"n{i},n{i + 1},{cell}" for i, cell in enumerate(cells.split())]
    network = read("\n".join([f"source,target,{heading}", *rows]))
    with pytest.raises(ValueError, match=r"seems to be an id or a code. Set weight"):
        network.weights()
    assert network.weights(heading).tolist() == [int(cell) for cell in cells.split()]


def test_two_usual_weights_are_asked_about(read):
    text = "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 value 2 length 3 ] ]"
    with pytest.raises(ValueError, match="could be 'value' or 'length'"):
        read(text, name="g.gml").weights()


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";", ", "])
@pytest.mark.parametrize("header", ["", "from to km\n", "from to km # 2024\n"])
@pytest.mark.parametrize("comment", [" # slow", '\t#slow, 5; "wet', "# 2 lanes", "#x", " #"])
@pytest.mark.parametrize("rows", [[0], [1], [0, 1, 2]])
def test_a_comment_may_follow_an_edge(read, separator, header, comment, rows):
    lines = [line.replace(" ", separator) for line in ("A B 1", "B C 2.5", "A C 5")]
    text = "\n".join(line + comment * (i in rows) for i, line in enumerate(lines))
    network = read(header.replace(" ", separator, 2) + text)
    assert network.edges == [("A", "B"), ("B", "C"), ("A", "C")]
    assert network.weights().tolist() == [1, 2.5, 5]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("a b # old\nb c % new\n", "a>b b>c"),
        ("from,to\na,b # old, slow\nb,c #new\nc,a\n", "a>b b>c c>a"),
        ("a #tea 1 # hot\n#tea b 2\n", "a>#tea #tea>b"),
        ("from,to\nC#,Gate #3\nGate # 4,F#\n", "C#>Gate #3 Gate # 4>F#"),
        ('from,to\na,"b # c"\n', "a>b # c"),
        ("a b 1\rb c 1 # slow\r", "a>b b>c"),
        ("a b 1\n#a c 1\n#my own roads\nb c 1\n", "a>b b>c"),
        ("a b {'weight': 1} # old\nb c {}\n", "a>b b>c"),
    ],
)
def test_names_keep_their_hash_signs(read, text, edges):
    assert " ".join(map(">".join, read(text).edges)) == edges


def test_a_heading_or_a_colour_is_no_comment(read):
    network = read("from,to,colour,# of trips\na,b,#ff0000,4\nb,c,#00ff00,6\n")
    assert network.weights("# of trips").tolist() == [4, 6]


@pytest.mark.parametrize(
    ("prefix", "declaration"),
    [
        ("", 'xmlns="http://graphml.graphdrawing.org/xmlns/graphml"'),
        ("", "xmlns='http://graphml.graphdrawing.org/xmlns/1.0rc'"),
        ("", 'xmlns=""'),
        ("g:", 'xmlns:g="urn:other"'),
        ("g:", 'xmlns:g="http://graphml.graphdrawing.org/xmlns"'),
    ],
)
def test_graphml_under_any_namespace(read, prefix, declaration):
    text = (
        f'<@graphml {declaration}><@key id="w" for="edge" attr.name="weight" attr.type="double"/>'
        '<@graph edgedefault="directed"><@node id="Å"/><@node id="B"/><@edge source="Å" target="B">'
        '<@data key="w">3</@data></@edge></@graph></@graphml>'
    )
    network = read(text.replace("@", prefix), name="g.graphml")
    assert (network.edges, network.weights().tolist()) == ([("Å", "B")], [3])
