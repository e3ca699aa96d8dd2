import hashlib
import itertools
import json
import runpy
import shutil
import subprocess
from functools import partial
from pathlib import Path

import matplotlib.figure
import networkx as nx
import numpy as np
import pytest

import combgym
from combgym.agent_registry import find_agent, registered_agents
from combgym.reporting.tables import TextTable
from combgym.reporting.typeset import as_latex, as_markdown
from combgym.structures import TopK
from combgym.suites.benchmark import instances, leaderboard, scores
from combgym.suites.benchmark.entries import Entry, Published
from combgym.suites.benchmark.playing import play_track
from combgym.suites.benchmark.tasks import Task, Track
from combgym.suites.benchmark.tracks import TRACKS

# A track must never change. If one of these fails, undo the change, or make a new version.
FROZEN = {
    "regret-v1": "e73bae23b2ef",
    "identification-v1": "073a27256988",
    "budget-v1": "ae65e569f87b",
    "contextual-v1": "572849a9f725",
    "adversarial-v1": "adcba8162f03",
    "meta-rl-v1": "f7caf39c1b7d",
}


@pytest.mark.parametrize("track", TRACKS.values(), ids=list(TRACKS))
def test_a_track_is_frozen(track):
    facts = [track.seeds(), track.seeds(quick=True), track.block, track.delta]
    for task in track.tasks:
        env = task.make()
        env.reset(seed=0)
        instance = env.unwrapped.instance
        facts += [task.name, task.horizon, task.answers, instance.means.round(9).tolist()]
        facts += [instance.problem.structure.max_size, instance.problem.context_shape]
    digest = hashlib.sha256(json.dumps(facts, default=list).encode()).hexdigest()[:12]
    assert digest == FROZEN[track.title]
    assert 6 <= len(track.tasks) <= 12
    assert not set(track.seeds()) & set(track.seeds(tuning=True))


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("track", "agent", "tasks"),
    [
        ("regret", "cts", ["small gaps", "rare events", "drift"]),
        ("identification", "combgame", ["small gaps", "large actions"]),
        ("budget", "cts", ["rare events"]),
        ("contextual", "lin-ucb", ["many arms", "wrong model"]),
        ("adversarial", "hybrid-ftrl", ["swings"]),
        ("meta-rl", "cts", ["uniform prior", "known levels", "smoothness"]),
    ],
)
def test_a_sample_of_the_published_results_is_what_the_agents_give(track, agent, tasks):
    whole = TRACKS[track]
    sample = Track(**vars(whole) | {"tasks": [task for task in whole.tasks if task.name in tasks]})
    entries, _ = play_track(sample, {agent: find_agent(agent)}, range(3))
    for task in tasks:
        published = Published.of(whole).entries[agent][task].values[:3]
        assert entries[agent][task].values == pytest.approx(published, rel=1e-5)


def test_every_built_in_agent_has_published_results():
    ours = {name for name, point in registered_agents().items() if point.module[:6] == "agents"}
    assert {name for track in TRACKS.values() for name in Published.of(track).entries} == ours


def test_the_grid_of_kveton_has_its_gap_and_the_fan_its_trees():
    instance = instances.kveton_grid(4, 0.2).instance
    assert (instance.problem.n_arms, instance.problem.structure.count()) == (40, 70)
    best = instance.problem.names(instance.best.action)
    assert nx.shortest_path(nx.DiGraph(best), (0, 0), (4, 4))[4] == (4, 0)
    assert sorted(instance.means) == pytest.approx([0.4] * 32 + [0.6] * 8)
    edges = instances.fan_of_trees(1).problem.unit_labels
    assert nx.number_of_spanning_trees(nx.Graph(edges)) == pytest.approx(21)


def test_scores_run_from_random_play_to_the_reference():
    regret, rounds, budget = (TRACKS[name] for name in ("regret", "identification", "budget"))
    entry = Entry([100.0, 0.0, 25.0, 150.0, None])
    assert scores.normalised(entry, [100, 0], regret, 5).tolist() == [0, 1, 0.75, -0.5, 0]
    entry = Entry([1000.0, 100.0, 10.0, 1e5], censored=[3])
    assert scores.normalised(entry, [1000, 10], rounds, 4) == pytest.approx([0, 0.5, 1, -1])
    entry = Entry([0.0] * 15 + [2.0] * 25)
    assert scores.normalised(entry, [2, 0], budget, 40).tolist() == [0.75, 0]
    assert scores.normalised(Entry(), [2, 0], regret, 3).tolist() == [0, 0, 0]


def test_the_summaries_by_hand():
    matrix = np.array([[-50, 1, 2, 3], [4, 6, 7, 90]])
    assert scores.interquartile_mean(matrix) == (2 + 3 + 4 + 6) / 4
    assert scores.profile(matrix, np.array([0, 3, 90])).tolist() == [7 / 8, 1 / 2, 0]


def test_the_bootstrap_is_stratified_and_as_wide_as_theory_says():
    def mean(matrices):
        return matrices.mean(axis=(-2, -1))

    noise = np.random.default_rng(0).normal(size=(2, 200))
    low, high = scores.stratified_interval(mean, noise + np.array([[0], [1000]]))
    # The tasks' distance adds nothing. 2,000 resamples fix a width to within a few percent.
    assert high - low == pytest.approx(2 * 1.96 * noise.std() / 20, rel=0.08)


@pytest.mark.parametrize(
    ("wrong", "is_flagged"), [([10] * 6, False), ([0] * 5 + [30], True), ([17] * 6, True)]
)
def test_errors_are_tested_on_each_task_and_over_all(wrong, is_flagged):
    entries = [Entry([1.0] * 100, list(range(count))) for count in wrong]
    assert scores.errs_too_often(entries, 0.1) == is_flagged


class First:
    """Plays the first arms, and stops at once on the last."""

    done = True

    def __init__(self, problem, seed, horizon=None):
        if problem.n_arms > 5:
            raise ValueError("It has too many arms.")
        self.action, self.horizon = np.arange(problem.n_arms) < problem.structure.k, horizon

    def act(self):
        if self.horizon == 7:
            raise KeyError("seven")
        return self.action

    def observe(self, observation): ...

    def recommend(self):
        return np.arange(len(self.action)) == len(self.action) - 1


@pytest.fixture
def small(monkeypatch):
    """Puts a small track, with one published agent, in place of every other."""

    def install(metric, delta=None, answers=(None, None, None)):
        def coins(*means):
            return partial(combgym.make_env, combgym.Instance(problem(range(len(means))), means))

        problem = combgym.Problem.from_labels
        tasks = [("a b", coins(0.5, 0.75), 8), ("c", coins(1, 0), 7), ("d", coins(*[0.5] * 6), 8)]
        tasks = [Task(n, n, m, h, q) for (n, m, h), q in zip(tasks, answers, strict=True)]
        track = Track("small", 1, metric, "the best", tasks, 10, 5, delta=delta)
        entries = {"rival": {task.name: Entry([2.0] * 10) for task in tasks}}
        published = Published({task.name: [8, 1 * bool(delta)] for task in tasks}, entries, {})
        monkeypatch.setattr(leaderboard, "benchmark_track", lambda name: track)
        monkeypatch.setattr(Published, "of", lambda track: published)

    return install


def test_an_agent_is_placed_and_its_gaps_are_shown(small, tmp_path):
    small("regret")
    board = combgym.benchmark("small", {"mine": First}, quick=True, out=tmp_path)
    assert board.scores["mine"].tolist() == [[0.75] * 5, [0] * 5, [0] * 5]
    assert board.ranking[["place", "agent", "tasks"]].values.tolist() == [
        [1, "rival", 3],
        [2, "mine", 1],
    ]
    table = board.table()
    assert table.rows[1][3:] == ["0.750", "failed", "n/a"]
    assert table.bold == {(0, 2), (0, 3), (0, 4), (0, 5), (1, 3)}
    assert board.table("regret").rows[1][3] == "2.00 ± 0.00"
    assert ["KeyError" in board.notes[0], "too many arms" in board.notes[1]] == [True, True]
    stored = tmp_path / "small-v1-quick" / "a-b"
    assert len(combgym.load_results(stored).final) == 5
    again = combgym.benchmark("small", {"mine": First}, quick=True, out=tmp_path)
    assert again.results["a b"].final.seconds.equals(board.results["a b"].final.seconds)
    tuned = combgym.benchmark("small", {"rival": First}, tuning=True)
    assert (list(tuned.scores), tuned.results["a b"].final.seed.min()) == (["rival"], 1_000_000)


def test_an_agent_that_errs_too_often_is_not_ranked(small):
    small("rounds", 0.1, ("top-1", "best-arm", "best-arm"))
    board = combgym.benchmark("small", {"hasty": First})
    assert board.ranking.flagged.tolist() == [False, True]
    assert board.table().rows[1][:2] == ["†", "hasty"]
    assert board.table().rows[1][3] == "n/a"  # it cannot be asked that question
    assert {row for row, _ in board.table().bold} == {0}
    assert "10 of 10" in board.notes[0]


def test_failed_runs_do_not_dilute_the_errors():
    assert scores.errs_too_often([Entry([1.0] * 10 + [None] * 90, list(range(10)))], 0.1)


class Explorer(First):
    """Its `epsilon` is a rate of exploration."""

    def __init__(self, problem, seed, epsilon=0.1):
        self.action, self.epsilon = np.arange(problem.n_arms) < problem.structure.k, epsilon
        self.horizon = None

    def recommend(self):
        return self.action if self.epsilon else self.action[::-1]


class OneArm(Explorer):
    recommend = First.recommend


def test_a_budget_scores_only_whole_actions_and_leaves_epsilon_alone():
    env = partial(combgym.make_env, combgym.Instance(combgym.Problem(TopK(3, 2)), [0, 0.25, 1]))
    track = Track("small", 1, "shortfall", "", (Task("a", "", env, 4, "best-action"),), 2, 2)
    entries, _ = play_track(track, {"whole": Explorer, "arm": OneArm}, range(2))
    assert entries["whole"]["a"] == Entry([1.0, 1.0])
    assert entries["arm"]["a"].values == [None, None]
    assert "whole action" in entries["arm"]["a"].reason


def test_a_bug_is_no_refusal_and_no_option_is_overruled_in_silence(small):
    small("regret")
    with pytest.raises(ValueError, match=r"AttributeError.*'a b'.*raise ValueError"):
        combgym.benchmark("small", {"mine": lambda problem, seed: problem.typo})
    with pytest.raises(ValueError, match="horizon=8, but the task 'c' sets horizon=7"):
        combgym.benchmark("small", {"mine": partial(First, horizon=8)})


def refusing(problem, seed):
    raise ValueError("Never.")


def test_only_an_agent_that_finished_no_run_has_no_place(small, cli, tmp_path, monkeypatch):
    small("regret")
    track = leaderboard.benchmark_track("small")
    values = {"idle": [], "poor": [16.0] * 10, "flaky": [None] + [0.0] * 9}
    entries = {name: {t.name: Entry(each) for t in track.tasks} for name, each in values.items()}
    board = leaderboard.Leaderboard(track, "t", 10, Published.of(track).anchors, entries)
    assert [row[:2] for row in board.table().rows] == [["1", "flaky"], ["2", "poor"], ["–", "idle"]]
    assert "those runs score 0" in board.table().caption
    monkeypatch.setattr("combgym.cli.specs.find_agent", lambda name: refusing)
    status, output = cli("benchmark", "small", "--agent", "cts", "--tuning", "--out", tmp_path)
    assert (status, "cts has no place" in output) == (1, True)
    assert (tmp_path / "small-v1-tuning" / "report.html").exists()


def test_long_labels_keep_apart_in_the_ranking_and_mathematics_stays_whole(small, cli):
    small("regret")
    track = leaderboard.benchmark_track("small")
    names = ["a", "my_module:MyAgent:scale=0.5,discount=0.99", "b", r"UCB $a = 1 + \sqrt{b} + c$"]
    entries = {name: {task.name: Entry([1.0] * 10) for task in track.tasks} for name in names}
    board = leaderboard.Leaderboard(track, "t", 10, Published.of(track).anchors, entries)
    figure = matplotlib.figure.Figure(figsize=(3.25, 1.8), layout="constrained")
    labels = board.plot(axes=figure.add_subplot(), math=True).get_yticklabels()
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in labels]
    assert not any(upper.overlaps(lower) for upper, lower in itertools.pairwise(boxes))
    assert labels[-1].get_text() == names[-1]
    assert "not closed" in cli("benchmark", "small", "--agent", "cts:label=$x", "--math")[1]


UNSET = (0x3A2, *range(0x3AA, 0x3B1))  # among the Greek letters: a gap, and those with accents
AWKWARD = ["[1] a_b & 50% #{x} \\input ~^ <|>", "*ε-greedy* $\\alpha$ Δ é"]


def test_labels_stay_text_unless_mathematics_is_asked_for():
    table = TextTable("c\n\\bad", ["a b", "x"], [[AWKWARD[1], "-1 ± 2"]], bold={(0, 1)})
    assert r"{*}$\epsilon$-greedy{*} \$\textbackslash{}alpha\$ $\Delta$ é" in as_latex(table)
    assert r"\textbf{$-$1 $\pm$ 2}" in as_latex(table)
    assert r" $\alpha$ " in as_latex(table, math=True)
    signs = TextTable("", ["a"], [["-1 (-2 to -3)"], [r"a--b top-4 \$5 $x -1$"]])
    assert "$-$1 ($-$2 to $-$3)" in as_latex(signs)
    assert r"a-{}-b top-4 \$5 $x -1$" in as_latex(signs, math=True)
    assert as_latex(table).startswith("% c \\bad\n\\begin")
    assert r"| \*ε-greedy\* \$\\alpha\$ Δ é | **-1 ± 2** |" in as_markdown(table)
    assert "&lt;&#124;&gt;" in as_markdown(TextTable("", ["a"], [[AWKWARD[0]]]))


def test_one_command_gives_the_place_and_a_table_that_compiles(small, cli, tmp_path, monkeypatch):
    small("regret")
    monkeypatch.setattr("combgym.cli.specs.find_agent", lambda name: partial(First, horizon=1))
    monkeypatch.setattr("combgym.suites.benchmark.playing._told", lambda factory, *_: factory)
    agents = [word for label in AWKWARD for word in ("--agent", f"cts:label={label}")]
    status, output = cli("benchmark", "small", *agents, "--quick", "--out", tmp_path)
    assert (status, f"{AWKWARD[0]} is in place 2 of 3, with 2 of 3 tasks" in output) == (0, True)
    folder = tmp_path / "small-v1-quick"
    assert {"profiles.pdf", "ranking.png", "score.md", "runs.csv"} <= {
        f.name for f in folder.iterdir()
    }
    page = (folder / "report.html").read_text("utf-8")
    assert '<td class="best">0.750</td>' in page
    assert "--agent ... --quick" in page
    if shutil.which("pdflatex") is None:
        pytest.skip("Compiling the table needs pdflatex.")
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{score}"
    greek = "".join(chr(code) for code in range(0x391, 0x3CA) if code not in UNSET)
    paper += as_latex(TextTable("", ["a"], [[greek], [f"\\$5 ${greek}x$"]]), math=True)
    (folder / "paper.tex").write_text(paper + r"\par\input{regret}\end{document}", "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=folder, check=True, input=b"")


def test_the_published_leaderboard_needs_no_agent(cli):
    status, output = cli("benchmark", "regret", "--quick")
    assert (status, "kl-cucb" in output, "regret-v1-quick" in output) == (0, True, True)
    assert "'regret'" in cli("benchmark", "regert")[1]


def test_the_pages_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "leaderboard.py"))
    for path, text in script["texts"]().items():
        assert "| regret-v1 |" in text or "## regret-v1" in text
        assert path.read_text("utf-8") == text, "Run: python docs/leaderboard.py"
