"""Registering an id is enough to get these tests."""

import inspect
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from combgym.envs.ids import BUILDERS, builder

pytestmark = pytest.mark.parametrize("env_id", BUILDERS)


def test_gymnasium_has_no_complaint(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make(env_id).unwrapped)


def test_samples_are_feasible_and_raw_bits_are_repaired(env_id):
    env, rng = gymnasium.make(env_id), np.random.default_rng(0)
    env.reset(seed=0), env.action_space.seed(0)
    structure = env.unwrapped.problem.structure
    for _ in range(15):
        action = env.action_space.sample()
        observation, *_, info = env.step(action)
        assert (observation["played"].tolist(), info) == (action.tolist(), {"repaired": False})
        raw = rng.integers(0, 2, structure.n)
        observation, *_, info = env.step(raw)
        assert info["repaired"] == (structure.why_not(raw) is not None)
        assert structure.why_not(observation["played"]) is None
        assert observation in env.observation_space
        assert not observation["outcomes"][observation["observed"] == 0].any()


def test_realised_rewards_average_to_the_value(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    best = env.unwrapped.instance.best
    rewards = [env.step(best.action)[1] for _ in range(1500)]
    # An estimated value has sampling error of its own, smaller than that of these rewards.
    errors = 6 if env.unwrapped.problem.reward.is_estimated else 4
    assert np.mean(rewards) == pytest.approx(best.value, abs=errors * np.std(rewards) / 1500**0.5)


def test_a_pickled_env_continues_identically(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=3)
    nothing = np.zeros(env.action_space.n, np.int8)
    env.step(nothing)
    twin = pickle.loads(pickle.dumps(env))
    assert twin.action_space == env.action_space
    for _ in range(5):
        assert data_equivalence(env.step(nothing), twin.step(nothing), exact=True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_sync_and_async_vector_envs_agree(env_id):
    steps = []
    for mode in ("sync", "async"):
        envs = gymnasium.make_vec(env_id, 2, vectorization_mode=mode)
        envs.reset(seed=0), envs.action_space.seed(0)
        actions = envs.action_space.sample()
        assert actions in envs.action_space
        steps.append(envs.step(actions))
        assert not steps[-1][-1]["repaired"].any()
        envs.close()
    assert data_equivalence(*steps)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_shows_the_round(env_id, mode):
    env = gymnasium.make(env_id, render_mode=mode)
    env.reset(seed=0)
    before = env.render()
    env.step(env.unwrapped.instance.best.action)
    assert not np.array_equal(before, env.render())


def test_the_docstring_has_the_headings_and_every_argument(env_id):
    build = builder(env_id)
    text = inspect.getdoc(build)
    wanted = ["Action:", "Feedback:", "Reward:", *inspect.signature(build).parameters]
    assert [word for word in wanted if word not in text] == []
