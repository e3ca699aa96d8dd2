"""A step that only resets the environment is not a round."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import Autoreset

import combgym
from agents import CTS, CUCB
from combgym.wrappers import RecordRegret


class Endless(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, _, _, info = self.env.step(action)
        return observation, reward, False, False, info


def test_an_agent_learns_nothing_from_a_vector_environments_resets():
    envs = gymnasium.make_vec("TopK-v0", 2, vectorization_mode="sync", max_episode_steps=3)
    agent = CUCB(envs.envs[0], seed=0)
    envs.reset(seed=0)
    for _ in range(8):  # the fourth and the eighth reset
        batch = envs.step(envs.action_space.sample())[0]
        for row in range(2):
            agent.observe({key: values[row] for key, values in batch.items()})
    assert agent.statistics.rounds == 12


def test_record_regret_starts_afresh_at_an_inner_reset():
    env = RecordRegret(Autoreset(gymnasium.make("PMC-LowerBound-v0", max_episode_steps=2)))
    env.reset(seed=0)
    infos, gap = [env.step([1, 1, 0, 0])[4] for _ in range(4)], 0.97 - 0.892
    assert [info["step_regret"] for info in infos] == pytest.approx([gap, gap, 0, gap])
    assert [info["regret"] for info in infos] == pytest.approx([gap, 2 * gap, 0, gap])


@pytest.mark.parametrize("wrap", [Autoreset, lambda env: Endless(Autoreset(env))])
def test_simulate_plays_the_same_rounds_under_autoreset(wrap):
    plain, wrapped = (
        combgym.simulate(env, {"cts": CTS}, rounds=30, seeds=1)
        for env in (gymnasium.make("TopK-v0"), wrap(gymnasium.make("TopK-v0", max_episode_steps=4)))
    )
    assert wrapped.final.regret[0] == pytest.approx(plain.final.regret[0])
    assert np.array_equal(wrapped.plays["cts"], plain.plays["cts"])
