import sys
from pathlib import Path

import pandas as pd
import pytest
from rich.console import Console

import combgym
from combgym.cli import specs, terminal

RUN = ("run", "PMC-LowerBound-v0", "--rounds=20", "--seeds=5")
MODULE = """
class Steady:
    def __init__(self, problem, seed=None, second="u2", until=1e9):
        self.action, self.left = problem.action(["u1", second]), until

    def act(self):
        self.left -= 1
        return self.action if self.left >= 0 else 1 / 0

    def observe(self, observation):
        pass


class Deaf(Steady):
    observe = None


def seedless(problem):
    pass
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("steady.py").write_text(MODULE)
    Path("unfinished.py").write_text("def (")
    yield
    sys.modules.pop("steady", None)


def test_own_agents_race_and_one_that_raises_is_reported(cli):
    agents = ("steady:Steady", "steady.py:Steady:second=u4,label=[bold]", "steady:Steady:until=3")
    status, output = cli(*RUN, *(f"--agent={agent}" for agent in agents), "--out=out")
    assert status == 1
    assert "steady:Steady:until=3 failed in 5 of 5 runs" in output
    assert "ZeroDivisionError" in output
    assert "Traceback" not in output
    [summary, difference] = [line.split() for line in output.splitlines() if "[bold]" in line]
    assert summary[:4] == ["[bold]", "0", "±", "0"]
    assert (difference[2], difference[-2:]) == ("-1.56", ["less", "regret"])
    means = pd.read_csv("out/summary.csv")["mean"]
    assert means.tolist() == pytest.approx([20 * (0.97 - 0.892), 0])
    assert "in act" in pd.read_csv("out/failures.csv").traceback[0]
    assert "--agent=steady:Steady" in Path("out/report.html").read_text(encoding="utf-8")


def test_it_names_the_recommended_units_as_typed(cli):
    means = "means={'<script>': 1, '$x_$': 1, '[bold]': 1, '=1+1': 1, 'no': 0}"
    status, output = cli("run", "TopK-v0", "--set", means, "--set=k=4", "--agent=cts", *RUN[2:])
    assert status == 0
    assert "cts recommends, in 5 of 5 runs: <script>, $x_$, [bold], =1+1\n" in output


def test_one_report_joins_both_halves(cli):
    combgym.simulate(
        specs.make_environment("TopK-v0", {}), specs.named_agents(["cts"]), 5, 1, out="a"
    )
    status, output = cli("identify", "BestArm-Batch-v0", "--max-rounds=1e1", "--seeds=2", "--out=b")
    assert status == 0
    assert "≥ 10.0" in output
    assert "4 of 4 runs had not stopped" in output
    assert "Add --out" in cli("report", "a", "b")[1]
    assert "report of their own" in cli("report", "a", "b", "--out=b")[1]
    assert cli("report", "a", "b", "--out=both")[0] == 0
    page = Path("both/report.html").read_text(encoding="utf-8")
    assert all(link in page for link in ("part-1/regret.pdf", "part-2/distribution.pdf"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent=cts-gredy"], "Did you mean 'cts-greedy'"),
        (["--agent=ctss:beta"], "neither an agent nor a module"),
        (["--agent=cts:beta"], "Write it as NAME=VALUE"),
        (["--agent=cts:posterir=beta"], "Did you mean 'posterior'"),
        (["--agent=cts", "--agent=cts:posterior=gamma"], "Cannot make 'cts:posterior=gamma'"),
        (["--agent=cts", "--agent=cts"], "given twice"),
        (["--agent=cts:seed=1"], "Use --seeds"),
        (["--agent=steady:Stedy"], "Did you mean 'Steady'"),
        (["--agent=steady:Deaf"], "has no observe()"),
        (["--agent=steady:seedless"], "unexpected keyword argument 'seed'"),
        (["--agent=unfinished:Agent"], "Importing unfinished raised SyntaxError"),
        (["--set=gpa=0.1"], "Did you mean 'gap'"),
        (["--set=max_episode_steps=0"], "max_episode_steps"),
        (["--rounds=1.5"], "rounds is 1.5"),
        (["--rounds=many"], "rounds is 'many'"),
        (["--seeds=0"], "seeds is 0"),
        (["--seeds=1,1"], "without repeats"),
        (["--seeds=0-99999999999"], "number of seeds"),
        (["--jobs=0"], "jobs is 0"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_runs(cli, arguments, message):
    status, output = cli(*RUN[:2], *arguments, "--out=out")
    assert (status, output.count("\n")) == (1, 1)
    assert message in output
    assert not Path("out").exists()


def test_an_option_with_one_value_is_refused_if_given_two(cli):
    status, output = cli(*RUN, "--agent=cucb", "--rounds=7", "--out=out")
    assert (status, Path("out").exists()) == (1, False)
    assert "Error: --rounds takes one value, but is given as '20' and as '7'" in output


def test_repeated_checkpoints_add_up(cli):
    run = [*RUN, "--agent=cucb"]
    apart = cli(*run, "--checkpoints=3,5", "--checkpoints=11", "--out=apart")
    assert apart[0] == 0
    assert combgym.load_results("apart").experiment.arguments["checkpoints"][:3] == [3, 5, 11]


def test_a_regret_agent_cannot_identify(cli):
    status, output = cli("identify", "TopK-v0", "--agent=uniform", "--agent=cts", "--out=out")
    assert (status, "'cts' has no `done`" in output, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [(["rnu"], "run"), ([*RUN, "--seds=3"], "--seeds"), (["reproduce", "combgam"], "combgame")],
)
def test_a_misspelling_gets_a_short_suggestion(cli, arguments, meant):
    status, output = cli(*arguments)
    assert status != 0
    assert meant in output.splitlines()[-1]
    assert output.count("\n") <= 4


@pytest.mark.parametrize("name", ["007", "1.10", "1e3", "+5", "true", "none", "nan", "1,2", "[1]"])
def test_names_keep_their_spelling(name):
    assert specs.parse_settings("Routing-v0", [f"source={name}"]) == {"source": name}


def test_a_node_named_like_a_number_is_found():
    Path("links.csv").write_text("source,target,weight\n007,1.10,1\n1.10,7,1\n7,1.1,1\n")
    options = specs.parse_settings("Routing-v0", ["graph=links.csv", "source=007", "target=1.10"])
    env = specs.make_environment("Routing-v0", options).unwrapped
    assert env.problem.names(env.instance.best.action) == [("007", "1.10")]


def test_counts_and_seeds_in_every_spelling():
    texts = ("1000000", "1e6", "1E+6", "1_000_000", "1,000,000")
    assert {specs.parse_count("rounds", text) for text in texts} == {10**6}
    assert [specs.parse_seeds(text) for text in ("3", "3,5", "3-5")] == [3, [3, 5], range(3, 6)]


def test_a_narrow_terminal_breaks_a_table_between_columns(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "_console", lambda: Console(width=30, force_terminal=False))
    terminal.print_table(["agent", "a", "b", "c"], [["cts", "1,000 ± 10", "2 ± 1", "3,000 ± 30"]])
    rows = [line.split("  ") for line in capsys.readouterr().out.splitlines() if "cts" in line]
    assert [[cell.strip() for cell in row if cell] for row in rows] == [
        ["cts", "1,000 ± 10", "2 ± 1"],
        ["cts", "3,000 ± 30"],
    ]


def test_an_ordinary_mistake_does_not_wait_for_the_garbage_collector(cli, monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: pytest.fail("collected"))
    assert cli("campaign", "status", "no-such.campaign")[0] == 1


@pytest.mark.parametrize(
    ("env_id", "agent"),
    [("Contextual-v0", "lin-ucb"), ("Slate-v0", "slate-ts"), ("Adversarial-v0", "hybrid-ftrl")],
)
def test_a_world_is_run_with_an_agent_meant_for_it(cli, env_id, agent):
    status, output = cli("run", env_id, "--rounds=5", "--seeds=2")
    assert status == 0
    assert agent in output
