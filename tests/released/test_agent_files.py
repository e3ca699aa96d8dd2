"""The agents that release 0.1.0 saved open with all that they had learnt, and play on."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import agents
from combgym import Instance, make_env

FILES = sorted(Path(__file__).with_name("agents-v1").iterdir())
# In the release's names. The rest of a file is constants, buffers and indices.
LEARNT = {
    "": "proposal awaiting done",
    "tally.": "counts sums pending rounds",
    "posterior.": "factor moments",
    "lazy.": "shuffled cursors tails.bars calendar.due calendar.today",
    "rule.": "witness wait_until rivals.leader_list rivals.answers",
    "learner.": "points totals steps anchors horizons ends largest gaps mixes ranges variances",
    "learner.mixture.": "shares offsets stored scale elapsed",
    "learner.catalogue.": "members size",
    "seating.": "answers last_used",
    "tracking.": "plays opened horizon",
}


def read(path):
    """An agent file's description and its state, without the help of `load`."""
    with zipfile.ZipFile(path) as archive:
        saved = json.loads(archive.read("agent.json"))
        state = dict(saved["state"])
        for key, value in state.items():
            if isinstance(value, dict) and "array" in value:
                state[key] = np.load(io.BytesIO(archive.read(f"{value['array']}.npy")))
    return saved, state


def holds(new, old):
    """Whether the numbers are the same. Tables grow, so a longer one may follow them with room."""
    if not (np.ndim(new) and np.ndim(old)):
        return np.array_equal(new, old)
    return np.array_equal(np.ravel(new)[: np.size(old)], np.ravel(old))


def play(agent, rounds=20):
    problem = agent.problem
    means = np.linspace(0.2, 0.8, problem.n_arms).clip(problem.family.low, problem.family.high)
    env, actions = make_env(Instance(problem, means), on_infeasible="raise"), []
    env.reset(seed=1)
    for _ in range(rounds):
        actions.append(agent.act().tolist())
        agent.observe(env.step(np.array(actions[-1]))[0])
    return actions


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_opens_whole_and_plays_on(path, tmp_path):
    (old, learnt), agent = read(path), agents.load(path)
    assert type(agent) is getattr(agents, old["class"])
    for name in ("counts", "sums", "pending", "rounds"):
        assert np.array_equal(getattr(agent.statistics, name), learnt[f"tally.{name}"])

    agent.save(tmp_path / "again.agent")
    new, kept = read(tmp_path / "again.agent")
    options = {k: v for k, v in old["arguments"].items() if not isinstance(v, dict | None)}
    if "done" in learnt and options.get("threshold", "proven") == "proven":
        options["threshold"] = "paper"  # today's name for the rule that it was promised
    assert {name: new["arguments"][name] for name in options} == options
    keys = {start + name for start, names in LEARNT.items() for name in names.split()}
    lost = [
        key
        for key in keys & learnt.keys()
        if not any(holds(value, learnt[key]) for value in kept.values())
    ]
    assert lost == []

    before = agent.statistics.rounds
    assert play(agents.load(tmp_path / "again.agent")) == play(agent)
    assert agent.statistics.rounds > before
