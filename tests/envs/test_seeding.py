import copy

import gymnasium
import numpy as np
import pytest

from combgym.wrappers import Drift


def made():
    return Drift(gymnasium.make("TopK-v0", family="gaussian"), every=3)


def played(env):
    """Each action is repaired, so outcomes, repairs and drift all draw."""
    return [env.step([1] * 5)[1] for _ in range(12)]


@pytest.mark.parametrize("before_reset", [True, False])
def test_setting_np_random_decides_the_run(before_reset):
    def run(seed):
        env, generator = made(), np.random.default_rng(seed)
        if before_reset:
            env.np_random = generator
        env.reset()
        if not before_reset:
            env.np_random = generator
        assert (env.np_random is generator, env.np_random_seed) == (True, -1)
        return played(env)

    assert run(1) == run(1) != run(2)


def test_np_random_seed_replays_an_unseeded_run():
    first, second = made(), made()
    first.reset()
    second.reset(seed=first.np_random_seed)
    assert played(first) == played(second)


def test_a_copy_of_np_random_replays_from_the_middle_of_a_run():
    env = gymnasium.make("TopK-v0", family="gaussian")
    env.reset(seed=0)
    played(env)
    saved = copy.deepcopy(env.np_random)
    expected = played(env)
    env.np_random = saved
    assert played(env) == expected
