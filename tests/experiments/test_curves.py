"""Realised reward, and checkpoints of the user's choice."""

import itertools
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import combgym
from agents import CSAR, CTS, Random, Uniform
from combgym.envs.acting import actor
from combgym.reporting.sections import results_section

HERE = Path(__file__).parent


class Fixed:
    """The agent of the stored folders."""

    def __init__(self, problem, seed=None):
        pass

    def act(self):
        return np.array([1, 1, 0, 0])

    def observe(self, observation):
        pass


def rewards_by_hand(env, factory, seed, rounds):
    observation, _ = env.reset(seed=seed)
    agent, rewards = factory(env.unwrapped.problem, seed=seed), []
    for _ in range(rounds):
        observation, reward, _, truncated, _ = env.step(actor(agent)(observation))
        agent.observe(observation)
        rewards.append(reward)
        if truncated:
            observation, _ = env.reset()
    return np.cumsum(rewards)


def simulate(**options):
    return combgym.simulate("TopK-v0", {"cts": CTS}, **{"rounds": 20, "seeds": 2} | options)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("TopK-v0", {}),
        ("TopK-v0", {"max_episode_steps": 7}),
        ("Routing-v0", {}),
        ("Cascade-v0", {}),
        ("Contextual-v0", {}),
        ("Adversarial-v0", {}),
    ],
)
def test_reward_is_the_sum_of_what_step_returned(env_id, options):
    env = gymnasium.make(env_id, **options)
    results = combgym.simulate(env, {"cts": CTS}, 30, [4], checkpoints=[17, 3])
    expected = rewards_by_hand(env, CTS, 4, 30)
    assert expected[-1] != 0
    assert results.curves["round"].tolist() == [3, 17, 30]
    assert results.curves.reward.tolist() == pytest.approx(expected[[2, 16, 29]])
    assert results.final.reward[0] == pytest.approx(expected[-1])


class FixedRows(Fixed):
    batched = True

    def __init__(self, problem, seeds):
        self.rows = len(seeds)

    def act(self):
        return np.tile(super().act(), (self.rows, 1))


def test_a_batch_records_each_rows_reward_at_the_checkpoints():
    env = gymnasium.make("TopK-v0", means=[0.3, 0.5, 0.6, 0.4], k=2, max_episode_steps=7)
    curves = combgym.simulate(env, {"rows": FixedRows}, 30, [4, 9], checkpoints=[3, 17]).curves
    expected = [rewards_by_hand(env, Fixed, seed, 30)[[2, 16, 29]] for seed in (4, 9)]
    assert curves["round"].tolist() == [3, 17, 30] * 2
    assert curves.reward.tolist() == np.concatenate(expected).tolist()


def test_reward_reaches_the_table_the_plots_and_the_files():
    results = simulate(checkpoints=[5])
    section, means = results_section(results), results.curves.groupby("round").reward.mean()
    table = section.blocks[0]
    assert table.rows[0][table.headers.index("reward")].startswith(f"{means[20]:.1f} ± ")
    assert section.frames["summary"].reward.tolist() == [means[20]]
    for average, expected in ((False, means), (True, means / [5, 20])):
        [line] = results.plot.reward(average=average, axes=Figure().add_subplot()).lines
        assert line.get_xydata() == pytest.approx(np.column_stack([[5, 20], expected]))


@pytest.mark.parametrize(("version", "module"), [(1, "test_storage"), (2, "__main__")])
def test_stored_runs_without_reward_resume_and_say_what_they_lack(
    version, module, tmp_path, monkeypatch
):
    out = shutil.copytree(HERE / f"results-v{version}" / "simulate", tmp_path / "out")
    stored = combgym.load_results(out)
    seeds, agents = stored.experiment.seeds, {"fixed": Fixed}
    monkeypatch.setattr(Fixed, "__module__", module)  # where the stored one was written
    resumed = combgym.simulate("PMC-LowerBound-v0", agents, 3, seeds, out=out, trust_code=True)
    assert resumed.final.regret.tolist() == pytest.approx([3 * (0.97 - 0.892)] * len(seeds))
    for results in (stored, resumed):
        lack = f"1 of {len(results.runs)} runs were stored by a version that did not record"
        assert any(lack in note for note in results.notes)
        assert "reward" not in results_section(results).blocks[0].headers
        with pytest.raises(ValueError, match=lack):
            results.summary("reward")
        with pytest.raises(ValueError, match=lack):
            results.plot.reward(average=True)


def test_checkpoints_do_not_change_the_run():
    usual, own = simulate(), simulate(checkpoints=np.array([10.0, 1.0, 10.0]))
    shared = usual.curves[usual.curves["round"].isin([1, 10, 20])].reset_index(drop=True)
    pd.testing.assert_frame_equal(
        own.curves.drop(columns="seconds"), shared.drop(columns="seconds")
    )
    assert "checkpoints=[1, 10, 20]" in own.experiment.command


def test_one_checkpoint_is_drawn_as_a_point():
    [line] = simulate(checkpoints=[20]).plot.regret(axes=Figure().add_subplot()).lines
    assert line.get_marker() == "o"


@pytest.mark.parametrize(("first", "then"), [([5], [6]), ([5], None), (None, [5])])
def test_a_folder_resumes_only_with_its_own_checkpoints(first, then, tmp_path):
    ran = simulate(checkpoints=first, out=tmp_path)
    with pytest.raises(ValueError, match="checkpoints was"):
        simulate(checkpoints=then, out=tmp_path, trust_code=True)
    assert simulate(checkpoints=first, out=tmp_path).curves.equals(ran.curves)


@pytest.mark.parametrize(
    ("checkpoints", "message"),
    [
        *((bad, "Give a list of whole numbers from 1 to 20") for bad in (5, "5", [], np.array(5))),
        *(([bad], "A checkpoint is .* from 1 to 20") for bad in (0, 21, 2.5, np.nan, True, "5")),
        (itertools.repeat(1), "more than 100,000"),
    ],
)
def test_bad_checkpoints_are_refused(checkpoints, message):
    with pytest.raises(ValueError, match=message):
        simulate(checkpoints=checkpoints)


def test_a_checkpoint_of_a_budget_is_a_run_with_that_budget():
    env = gymnasium.make("TopK-v0", means=[0.3, 0.5, 0.6, 0.4], k=2)
    agents, columns = {"csar": CSAR, "uniform": Uniform}, ["measurements", "shortfall"]
    curves = combgym.identify(env, agents, 4, budget=40, checkpoints=[2, 13]).curves
    assert curves.budget.unique().tolist() == [2, 13, 40]
    alone = combgym.identify(env, agents, 4, budget=13).final
    assert np.array_equal(curves[curves.budget == 13][columns], alone[columns])
    with pytest.raises(ValueError, match=r"A checkpoint is 1\. .* from 2 to 40"):
        combgym.identify(env, agents, budget=40, checkpoints=[1])
    with pytest.raises(ValueError, match="checkpoints need a budget"):
        combgym.identify(env, {"uniform": Uniform}, checkpoints=[5])


def test_every_point_of_a_sweep_gets_the_checkpoints():
    once = (2**n for n in range(3))
    sweep = combgym.sweep(
        "TopK-v0", {"r": Random}, {"k": [1, 2]}, rounds=6, seeds=1, checkpoints=once
    )
    assert [each.curves["round"].tolist() for each in sweep.results] == [[1, 2, 4, 6]] * 2
    assert "checkpoints=[1, 2, 4, 6]" in sweep.command


@pytest.mark.parametrize(
    "command",
    [
        "run TopK-v0 --agent random --rounds 12 --seeds 2",
        "identify BestArm-Batch-v0 --agent uniform --budget 12 --seeds 2",
        "sweep sweep.toml",
    ],
)
def test_commands_take_checkpoints(cli, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sweep.toml").write_text('env="TopK-v0"\nrounds=12\ncheckpoints=[2]\nagents=["random"]')
    status, output = cli(*command.split(), "--checkpoints=7,1e1")
    starts = [line.split()[0] for line in output.splitlines() if line.strip()]
    assert (status, [word for word in starts if word.isdigit()]) == (0, ["7", "10", "12"])
    for bad, message in (("1,000", "commas separate"), ("5,x", "is 'x'"), ("13", "is 13")):
        status, output = cli(*command.split(), f"--checkpoints={bad}")
        assert (status, message in output) == (1, True)
