import functools

import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import combgym
from agents import CSAR, CTS, Uniform
from combgym.structures import Explicit

MEANS = [0.3, 0.5, 0.6, 0.4]


def batch(k=2, **options):
    return gymnasium.make("TopK-v0", means=MEANS, k=k, **options)


class Counter:
    """Names arm 0 until it has seen `seed` outcomes, then the best. It claims to be done."""

    done = True

    def __init__(self, problem, seed):
        self.enough, self.seen, self.action = seed, 0, problem.structure.best(np.ones(4))

    def act(self):
        return self.action

    def observe(self, observation):
        self.seen += observation["observed"].sum()

    def recommend(self):
        return np.eye(4, dtype=np.int8)[2 if self.seen >= self.enough else 0]


def test_accuracy_and_shortfall_follow_the_measurements_whatever_done_says():
    results = combgym.identify(batch(), {"a": Counter}, seeds=10, budget=7)
    assert set(results.final.measurements) == {6}  # a fourth round would overspend
    assert results.plays["a"].sum() == 60
    table = results.by_budget()
    assert table.budget.tolist() == [2, 4, 6, 7]
    assert table.accuracy.tolist() == [0.3, 0.5, 0.7, 0.7]
    assert table.shortfall.tolist() == pytest.approx([0.21, 0.15, 0.09, 0.09])
    ends = table.accuracy_low[0], table.accuracy_high[0]
    assert ends == pytest.approx(binomtest(3, 10).proportion_ci())
    assert results.summary().accuracy[0] == 0.7


def test_a_compiled_run_with_rounds_of_any_size_is_the_hand_written_loop():
    problem = combgym.Problem(Explicit([[0], [1, 2, 3], [0, 2]], 4))
    env = combgym.make_env(combgym.Instance(problem, MEANS))
    results = combgym.identify(env, {"uniform": Uniform}, seeds=3, budget=57)
    for seed, rows in results.curves.groupby("seed"):
        agent, spent, answers = Uniform(env, seed=seed), 0, {}
        env.reset(seed=seed)
        while spent <= 57:
            answers[spent] = agent.recommend().argmax()
            agent.observe(observation := env.step(agent.act())[0])
            spent += int(observation["observed"].sum())
        for row in rows.itertuples():
            assert row.measurements == max(n for n in answers if n <= row.budget)
            assert row.shortfall == pytest.approx(0.6 - MEANS[answers[row.measurements]])


def test_the_budget_is_told_unless_it_was_given():
    told = []

    def needs(problem, seed, budget):
        told.append(budget)
        return Counter(problem, seed)

    combgym.identify(batch(), {"a": needs}, seeds=1, budget=8)
    assert set(told) == {8}
    told.clear()
    combgym.identify(batch(), {"a": functools.partial(needs, budget=5)}, seeds=1, budget=8)
    assert set(told) == {5}


def test_a_planner_is_played_afresh_for_each_budget_or_labelled():
    agents = {"told": CSAR, "own": functools.partial(CSAR, budget=16)}
    results = combgym.identify(batch(1), agents, seeds=12, budget=40)
    at_16 = results.curves[results.curves.budget == 16].groupby("agent").shortfall.agg(list)
    assert at_16["told"] == at_16["own"]
    [note] = results.notes
    assert note.startswith("own plans for a budget of its own")


def test_a_regret_agent_is_judged_on_its_action_and_unlike_questions_are_noted():
    agents = {"cts": CTS, "uniform": functools.partial(Uniform, answers="best-action")}
    results = combgym.identify(batch(), agents, seeds=4, budget=8)
    assert not results.notes
    lost = [1.1 - run.recommendation @ MEANS for run in results.runs]
    assert results.final.shortfall.tolist() == pytest.approx(lost)
    assert results.final.correct.tolist() == [each < 1e-9 for each in lost]
    [note] = combgym.identify(batch(), {"cts": CTS, "a": Counter}, seeds=1, budget=8).notes
    assert "(cts: top-2; a: best-arm)" in note


def test_max_rounds_counts_rounds():
    results = combgym.identify(batch(), {"a": Counter}, seeds=1, max_rounds=3, budget=20)
    assert results.final.measurements[0] == 6
    assert "budget to spare" in results.notes[0]


@pytest.mark.parametrize(
    ("budget", "message"), [(1, "one round makes 2"), (0, "budget"), (2.5, "budget")]
)
def test_a_bad_budget_is_refused(budget, message):
    with pytest.raises(ValueError, match=message):
        combgym.identify(batch(), {"a": Counter}, budget=budget)


def test_the_command_prints_stores_resumes_and_reports(cli, tmp_path):
    command = ["identify", "TopK-v0", "--set", "means=0.3,0.5,0.6", "--set", "k=1", "--seeds", 5]
    command += ["--agent", "agents:CSAR", "--agent", "cts", "--out", tmp_path, "--budget"]
    status, output = cli(*command, 12)
    assert status == 0
    for text in (output, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "Answers within 12 measurements" in text
        assert "against the budget" in text
    stored = combgym.load_results(tmp_path).by_budget()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "by-budget.csv"), stored)
    assert "budget was 12 and is now 13" in cli(*command, 13)[1]


def test_a_sweep_takes_a_budget():
    vary, options = {"k": [1, 2]}, {"means": MEANS}
    sweep = combgym.sweep("TopK-v0", {"a": Counter}, vary, options, kind="identify", budget=3)
    assert sweep.summary().accuracy.tolist() == [0.4, 0.3]
