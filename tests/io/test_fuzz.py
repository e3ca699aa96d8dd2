"""Damaged files and options of the wrong type are read, or refused in our own words."""

import datetime
import inspect
import io
import itertools
import linecache
import os
import random
import re
import traceback
from pathlib import Path

import openpyxl
import pytest

import combgym
from combgym.cli import specs, sweep
from combgym.datasets import read_graph, read_table
from combgym.envs.builders.adverts import coverage
from combgym.envs.builders.batches import batch_experiment
from combgym.envs.builders.graph_problems import matching, routing
from combgym.envs.builders.proteins import protein_design
from combgym.envs.ids import BUILDERS, builder

pytestmark = pytest.mark.filterwarnings("ignore")

CASES = int(os.environ.get("COMBGYM_FUZZ_CASES", 20))  # for each sample
SAMPLES = {path.name: path.read_bytes() for path in (Path(__file__).parent / "samples").iterdir()}
SAMPLES["plate.csv"] = b"Plate 4;\n;\narm;value\na;61,5\na;58\nb;12,25\nb;\n"
SAMPLES["matrix.csv"] = b",x,y\na,0.5,0\nb,0.25,1\n"
SAMPLES["dense.mtx"] = b"%%MatrixMarket matrix array integer symmetric\n2 2\n0\n1\n0\n"
SAMPLES["book.xlsx"] = b""
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#%',-.01:;<[]{|\xff"),
    *(
        word.encode()
        for word in ("inf", "nan", "1e999", "1e308", "²", "٣", "::", "\u2028", 'sep="\n')
    ),
    b"9" * 20,
    b"9" * 5000,
]
WRONG = [
    *(
        "x",
        "",
        "0",
        "-1",
        "1.5",
        "1e30",
        "nan",
        "inf",
        "true",
        "none",
        "9" * 400,
        "~nobody-here/x.csv",
    ),
    *(
        "[]",
        "{}",
        "[1,2]",
        "['a','b']",
        "[[1],[2,3]]",
        "[[1,2],[3,4]]",
        "[None]",
        "[{},{}]",
        "[1j,2]",
    ),
    *(
        "{'a':1}",
        "{'a':'b'}",
        "{'a':[1,2]}",
        "{1,2}",
        f"[{'9' * 400},1]",
        "[" * 300,
        "[" + "-" * 9000 + "1]",
    ),
]
VALUES = [*map(specs.parse_value, WRONG), datetime.date(2020, 1, 1)]
EDGES = {"source": ["a", "b"], "target": ["c", "c"], "value": [0.5, 0.25]}
WITH_DATA = [
    ("PMC-v0", {"data": EDGES, "k": 1}),
    ("Routing-v0", {"graph": EDGES, "routes": 2}),
    ("Influence-v0", {"graph": EDGES}),
    ("BatchExperiment-v0", {"data": EDGES, "arm": "source", "sd": 1}),
    ("ProteinDesign-v0", {"data": {"mutant": ["A1C", "A1D"], "score": [1, 2]}}),
    ("TopK-v0", {"family": "gaussian"}),
]


def succeeds_or_explains(case, function, *arguments, **options):
    """A library's own ValueError does not count: the message must come from a `raise` of ours."""
    try:
        function(*arguments, **options)
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = Path(combgym.__file__).parent in Path(last.filename).parents
        is_raised = linecache.getline(last.filename, last.lineno).lstrip().startswith("raise")
        if not (isinstance(error, ValueError) and is_ours and is_raised):
            error.add_note(f"The case: {case!r:.600}")
            raise


def damaged(content, rng):
    parts = re.split(rb"(\W)", content)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(parts) + 1)
        stop = start + rng.choice([0, 1, 1, 2, 6, len(parts)])
        parts[start:stop] = rng.choice([[], [rng.choice(PIECES)], parts[start:stop] * 2])
    return b"".join(parts)


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["source", "target", "value"], ["a", "b", 0.5]):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_damaged_files(tmp_path, name):
    rng, path, content = random.Random(name), tmp_path / name, SAMPLES[name] or workbook()
    readers = [
        read_table,
        lambda path: read_graph(path, ends=(1, 0)).weighted(missing="drop"),
        lambda path: routing(path, missing=1),
        lambda path: matching(path, matrix=True),
        lambda path: coverage(path, 1, scale="max"),
        lambda path: coverage(path, 1, unit="column 2", target="column 1", value=0.5),
        lambda path: batch_experiment(path, k=1),
        protein_design,
    ]
    for _ in range(CASES):
        path.write_bytes(case := damaged(content, rng))
        for read in readers:
            succeeds_or_explains(case, read, path)


@pytest.mark.parametrize(("env_id", "base"), [(env_id, {}) for env_id in BUILDERS] + WITH_DATA)
def test_options_of_the_wrong_type(env_id, base):
    """Values are parsed whatever the option, since a TOML file can give any type to any of them."""
    general = ["id", "env_id", "render_mode", "on_infeasible", "max_episode_steps"]
    for name in [*inspect.signature(builder(env_id)).parameters, *general]:
        for value in VALUES:
            succeeds_or_explains(
                (name, value), specs.make_environment, env_id, base | {name: value}
            )


@pytest.mark.parametrize(
    "line",
    [
        "options." + "a." * 3000 + "b = 1",
        "[vary." + "'a b'." * 3000 + "b]",
        "seeds = " + "[" * 3000 + "]" * 3000,
        "seeds = " + "[" * 200 + "]" * 200,
    ],
    ids=["key", "table", "array", "shorter array"],
)
def test_a_deep_toml_file(cli, tmp_path, line):
    (tmp_path / "s.toml").write_text(f'env = "TopK-v0"\nagents = ["random"]\n{line}\n')
    status, output = cli("sweep", tmp_path / "s.toml")
    assert (status, "more than 20 deep" in output) == (1, True)


@pytest.mark.parametrize("table", ["", "[options]", "[vary]", "[[agents]]"])
def test_toml_values_of_the_wrong_type(tmp_path, table):
    def run():
        combgym.sweep(**sweep._read(tmp_path / "s.toml")[1])

    keys = {"": [*sweep._FILE_KEYS], "[[agents]]": [*sweep._AGENT_KEYS]}.get(table, ["id", "means"])
    values = ["'x'", "-1", "nan", "[]", "[[1], 'a']", "[{a = 1}]", "{name = [1]}", "2020-01-01"]
    for key, value in itertools.product(keys, values):
        top = {"env": "'TopK-v0'", "agents": "['random']", "rounds": "2", "seeds": "1"}
        inner = {"name": "'random'"} if table == "[[agents]]" else {}
        if inner:
            del top["agents"]
        (inner if table else top)[key] = value
        lines = [*map(" = ".join, top.items()), table, *map(" = ".join, inner.items())]
        (tmp_path / "s.toml").write_text("\n".join(lines))
        succeeds_or_explains(lines, run)
