"""Every agent runs on every id, or is refused with a reason."""

import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from combgym.cli.specs import registered_agents
from combgym.envs.ids import BUILDERS
from combgym.experiments.loop import Loop

REFERENCE = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "reference.py"))
AGENTS = sorted(registered_agents())
ROUNDS = 25


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("env_id", BUILDERS)
def test_it_plays_feasibly_and_as_the_fused_loop_does_or_is_refused(env_id, name, monkeypatch):
    monkeypatch.setattr("combgym.rewards.influence._LEAST_SCORING_STEPS", 0)  # no score is read
    options = {"effort": 5} if env_id == "Influence-v0" else {}
    env, factory = gymnasium.make(env_id, **options), registered_agents()[name].load()
    if reason := REFERENCE["refusal"](env, factory):
        assert f". {reason}\n" in REFERENCE["PAGE"].read_text(encoding="utf-8")
        return
    agent, plays = factory(env, seed=1), np.zeros(env.action_space.n)
    observation, _ = env.reset(seed=1)
    for _ in range(ROUNDS):
        observation, *_, info = env.step(agent.act(observation))
        assert not info["repaired"]
        agent.observe(observation)
        plays += observation["played"]
    loop = Loop(env, factory, seed=1)
    loop.play_to(ROUNDS)
    assert loop.trackers[0].plays.tolist() == plays.tolist()
    assert loop.recommendations()[0].tolist() == agent.recommend().tolist()


def test_the_reference_page_is_current():
    written = REFERENCE["PAGE"].read_text(encoding="utf-8")
    assert written == REFERENCE["text"](), "Run: python docs/reference.py"
