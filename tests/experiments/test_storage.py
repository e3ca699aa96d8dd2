import json
import shutil
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import combgym
from agents import CTS, CUCB, CTSGreedy
from combgym.experiments.provenance import describe_agent, describe_environment
from combgym.experiments.runner import RunsFailedWarning

STORED = Path(__file__).parent / "results-v1"
LOWER_BOUND = "PMC-LowerBound-v0"


class Fixed:
    """Plays u1 and u2, and raises `trouble` under the seeds that it lists."""

    trouble = None
    played = None

    def __init__(self, problem, seed=None):
        self.seed = seed

    def act(self):
        if self.trouble and self.seed in self.trouble:
            raise self.trouble[self.seed]
        return np.array([1, 1, 0, 0])

    def observe(self, observation):
        if self.played is not None:
            self.played.add(self.seed)


def simulate(out, env=None, **changes):
    arguments = {"agents": {"cts": CTSGreedy, "fixed": Fixed}, "rounds": 30, "seeds": 3} | changes
    return combgym.simulate(env or gymnasium.make(LOWER_BOUND), out=out, **arguments)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_loading_gives_the_same_frames_without_the_data(tmp_path):
    data = tmp_path / "clicks.csv"
    data.write_text("page,ann,bob\n007,0.5,0.1\n=1+1,0.2,0.6\né,0.1,0.1\n", encoding="utf-8")
    ran = simulate(tmp_path / "out", gymnasium.make("PMC-v0", data=data, k=2), agents={"a": CTS})
    data.unlink()
    loaded = combgym.load_results(tmp_path / "out")
    for table in ("final", "curves", "failures"):
        assert_frame_equal(getattr(loaded, table), getattr(ran, table), check_exact=True)
    assert_frame_equal(loaded.recommendations(), ran.recommendations())
    assert loaded.plays["a"].tolist() == ran.plays["a"].tolist()
    assert loaded.experiment.layout.arm_labels == ran.problem.arm_labels
    assert {text.get_text() for text in loaded.plot.plays().texts} >= {"007", "=1+1", "bob"}


def test_format_version_1_still_opens():
    regret = combgym.load_results(STORED / "simulate")
    assert regret.final.agent.tolist() == ["fixed"]
    assert regret.final.regret[0] == pytest.approx(3 * (0.97 - 0.892))
    assert regret.curves["round"].tolist() == [1, 2, 3]
    assert regret.plays["fixed"].tolist() == [[3, 3, 0, 0]]
    assert regret.failures.error.tolist() == ["KeyError: 'oops'"]
    assert regret.experiment.layout.arm_labels[0] == ("u1", "v1")
    assert {"u4", "v2"} <= {text.get_text() for text in regret.plot.plays().texts}
    sweep = combgym.load_results(STORED / "sweep")
    assert sweep.final[["d", "rounds", "stopped"]].to_numpy().tolist() == [[5, 4, False]]
    assert sweep.results[0].references["lower_bounds"]["uniform"] == pytest.approx(571, rel=0.02)


def test_resuming_plays_only_what_is_missing_and_gives_the_same_numbers(tmp_path, monkeypatch):
    unbroken = simulate(None)
    monkeypatch.setattr(Fixed, "trouble", {1: KeyboardInterrupt()})
    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path)
    assert "Only 3 of 6 runs have ended" in combgym.load_results(tmp_path).notes[0]
    monkeypatch.setattr(Fixed, "trouble", None)
    monkeypatch.setattr(Fixed, "played", set())
    resumed = simulate(tmp_path, trust_code=True)  # the class attributes have changed
    assert Fixed.played == {1, 2}
    assert_frame_equal(*(r.curves.drop(columns="seconds") for r in (resumed, unbroken)))


def test_an_agent_that_raises_costs_only_its_own_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(Fixed, "trouble", {0: ZeroDivisionError("oh"), 2: SystemExit(3)})
    with pytest.warns(RunsFailedWarning, match="2 of 6 runs failed"):
        results = simulate(tmp_path)
    assert results.summary().runs.tolist() == [3, 1]
    assert "in act" in results.failures.traceback[0]
    assert "fixed failed in 2 of 3 runs" in combgym.load_results(tmp_path).notes[0]
    with pytest.raises(ValueError, match=r"Every run failed.*ZeroDivisionError: oh"):
        simulate(None, agents={"fixed": Fixed}, seeds=1)
    monkeypatch.setattr(Fixed, "trouble", None)
    assert len(simulate(tmp_path, trust_code=True).final) == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rounds": 31}, "rounds was 30 and is now 31"),
        ({"seeds": 4}, "number of seeds was 3"),
        ({"seeds": [0, 1, 5]}, "list of seeds"),
        ({"alpha": 0.5}, "alpha was None"),
        ({"agents": {"cts": CTSGreedy}}, "list of agents"),
        ({"agents": {"cts": CUCB, "fixed": Fixed}}, "was agents.CTSGreedy and is now agents.CUCB"),
        ({"agents": {"cts": partial(CTSGreedy, discount=0.9), "fixed": Fixed}}, "discount=0.9"),
        ({"env": {"gap": 0.02}}, "is now PMC-LowerBound-v0, gap=0.02"),
        ({"env": {"max_episode_steps": 5}}, "TimeLimit"),
        ({"env": {"on_infeasible": "raise"}}, "on_infeasible was repair"),
    ],
)
def test_other_settings_are_refused_and_nothing_changes(tmp_path, change, message):
    simulate(tmp_path)
    before, env = files(tmp_path), gymnasium.make(LOWER_BOUND, **change.get("env", {}))
    with pytest.raises(ValueError, match=message):
        simulate(tmp_path, **change | {"env": env})
    assert files(tmp_path) == before


def test_edited_data_is_refused_but_moved_data_is_not(tmp_path):
    def run(name, chance):
        (tmp_path / name).write_text(f"page,ann\nx,{chance}\ny,0.2\n")
        env = gymnasium.make("PMC-v0", data=tmp_path / name, k=1)
        return simulate(tmp_path / "out", env, agents={"a": CTS})

    assert_frame_equal(run("a.csv", 0.5).final, run("b.csv", 0.5).final)
    with pytest.raises(ValueError, match="the data's digest was"):
        run("b.csv", 0.51)


def test_an_edited_agent_is_refused_until_its_own_runs_are_deleted(tmp_path, monkeypatch):
    first = simulate(tmp_path)
    monkeypatch.setattr(Fixed, "act", lambda self: np.array([1, 0, 0, 1]))
    with pytest.raises(ValueError, match=r"'fixed' has been edited .*delete .*runs.1"):
        simulate(tmp_path)
    shutil.rmtree(tmp_path / "runs" / "1")
    second = simulate(tmp_path)
    assert_frame_equal(second.final[:3], first.final[:3])
    assert second.final.regret[3:].tolist() == [0, 0, 0]


def test_descriptions_tell_apart_what_differs_and_nothing_else():
    def closure(discount):
        return lambda problem, seed: CTS(problem, seed=seed, discount=discount)

    def agents():
        big = [np.arange(5000.0), np.where(np.arange(5000) == 2500, 0, np.arange(5000.0))]
        yield from (closure(0.9), closure(0.8), CTS, Fixed)
        yield from (partial(CTS, prior_mean=values) for values in big)
        yield from (partial(CTS, prior_mean=values.tolist()) for values in big)
        yield from (partial(CTS, oracle=lambda m: m > 0), partial(CTS, oracle=lambda m: m > 1))

    first, second = ([str(describe_agent(agent)) for agent in agents()] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first)


@pytest.mark.parametrize("env_id", combgym.envs.ids.BUILDERS)
def test_playing_does_not_change_a_digest(env_id):
    env = gymnasium.make(env_id)
    fresh = describe_environment(env)
    env.unwrapped.problem.structure.solve(-np.arange(1.0, 1 + env.action_space.n))
    assert describe_environment(env) == fresh == describe_environment(gymnasium.make(env_id))


def test_the_recorded_python_repeats_the_experiment():
    env = gymnasium.make(LOWER_BOUND, gap=0.02, max_episode_steps=7)
    ran = simulate(None, env, agents={"a.b's": partial(CTSGreedy, discount=0.9)}, seeds=[4, 2])
    namespace = {}
    exec(ran.experiment.command, namespace)
    assert_frame_equal(*(r.final.drop(columns="seconds") for r in (ran, namespace["results"])))


def test_someone_elses_files_are_left_alone(tmp_path):
    pd.DataFrame({"precious": [1]}).to_csv(tmp_path / "final.csv")
    with pytest.raises(ValueError, match=r"already holds final\.csv"):
        simulate(tmp_path)
    with pytest.raises(ValueError, match="is a file"):
        simulate(tmp_path / "final.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["final.csv"]


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"agent": "cts", "seed": 1}', "\xff"])
def test_a_damaged_run_is_named_and_played_again(tmp_path, content):
    whole = simulate(tmp_path)
    (tmp_path / "runs" / "0" / "1.json").write_text(content, encoding="latin-1")
    with pytest.raises(ValueError, match=r"1\.json is damaged"):
        combgym.load_results(tmp_path)
    assert simulate(tmp_path).final.regret.tolist() == whole.final.regret.tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3"),
        ({"kind": "later"}, "unknown kind"),
        ({"format": "other"}, "not combgym's"),
        ({"layout": None}, "damaged"),
        ({"seeds": ["../x"]}, "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_read_is_explained(tmp_path, change, message):
    with pytest.raises(ValueError, match=r"has no experiment\.json"):
        combgym.load_results(tmp_path)
    manifest = json.loads((STORED / "simulate" / "experiment.json").read_text())
    (tmp_path / "experiment.json").write_text(json.dumps(manifest | change))
    with pytest.raises(ValueError, match=message):
        combgym.load_results(tmp_path)
