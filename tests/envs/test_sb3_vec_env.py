import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, VectorWrapper
from gymnasium.wrappers import vector
from stable_baselines3.common import vec_env

import combgym
from combgym.wrappers import DiscreteActions, SB3VecEnv, Statistics

OPTIONS = {"redraw": "uniform", "max_episode_steps": 3, "availability": 0.7}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("has_statistics", [False, True])
@pytest.mark.parametrize("outer", [VectorWrapper, vector.DictInfoToList])
def test_it_equals_their_own_vector_environment(mode, has_statistics, outer):
    def wrap(env):
        return DiscreteActions(Statistics(env) if has_statistics else env)

    ours = SB3VecEnv(outer(wrap(combgym.make_vec("TopK-v0", 2, autoreset_mode=mode, **OPTIONS))))
    theirs = vec_env.DummyVecEnv([lambda: wrap(gymnasium.make("TopK-v0", **OPTIONS))] * 2)
    pair = ours, theirs = vec_env.VecMonitor(ours), vec_env.VecMonitor(theirs)
    assert ours.seed(5) == theirs.seed(5)
    assert data_equivalence(dict(ours.reset()), dict(theirs.reset()))
    for t, actions in enumerate(np.random.default_rng(0).integers(10, size=(7, 2)), 1):
        assert data_equivalence(*(envs.env_method("action_masks") for envs in pair))
        (obs, *got, infos), (their_obs, *wanted, their_infos) = (e.step(actions) for e in pair)
        assert data_equivalence((dict(obs), got), (dict(their_obs), wanted))
        for info, their_info in zip(infos, their_infos, strict=True):
            assert info.keys() == their_info.keys()
            assert info["repaired"] == their_info["repaired"]
            bootstraps = t % 3 == 0 and not has_statistics
            assert info["TimeLimit.truncated"] is bootstraps
            if t % 3 == 0:
                key = "terminal_observation"
                assert data_equivalence(info[key], their_info[key])
                assert info["episode"]["r"] == their_info["episode"]["r"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("FlattenObservation", ()),
        ("FilterObservation", (["outcomes"],)),
        ("ClipReward", (0, 1)),
        ("TransformReward", (lambda reward: 2 * reward,)),
        ("RecordEpisodeStatistics", ()),
    ],
)
def test_a_vector_wrapper_acts_as_its_namesake_does_on_each_row(name, arguments):
    def single():
        return getattr(gymnasium.wrappers, name)(gymnasium.make("TopK-v0", **OPTIONS), *arguments)

    ours = SB3VecEnv(getattr(vector, name)(combgym.make_vec("TopK-v0", 2, **OPTIONS), *arguments))
    runs = []
    for envs in (ours, vec_env.DummyVecEnv([single] * 2)):
        envs.seed(5)
        envs.reset()
        runs.append([envs.step(np.ones((2, 5), np.int8)) for _ in range(7)])
        for info in (info for *_, infos in runs[-1] for info in infos):
            info.get("episode", {}).pop("t", None)  # the time that it took
    np.testing.assert_equal(*runs)


def test_setting_an_attribute_reaches_the_rows_or_the_wrapper_that_has_it():
    inner = vector.NormalizeReward(combgym.make_vec("TopK-v0", 3))
    envs = SB3VecEnv(inner)
    envs.reset()
    envs.set_attr("colour", "red", [2])
    assert envs.get_attr("colour", 2) == ["red"]
    envs.set_attr("gamma", 0.5)
    assert (inner.gamma, envs.get_attr("gamma")) == (0.5, [0.5] * 3)
    with pytest.raises(ValueError, match="one 'gamma' for all rows"):
        envs.set_attr("gamma", 0.9, 0)
    envs.set_attr("on_infeasible", "raise", 1)
    with pytest.raises(ValueError, match="Row 1"):
        envs.step(np.ones((3, 5), np.int8))


def test_attributes_and_methods_are_those_of_each_row():
    inner = combgym.make_vec("TopK-v0", 3, **OPTIONS)
    envs = SB3VecEnv(Statistics(inner))
    envs.reset()
    assert envs.get_attr("instance", [2]) == [inner.envs[2].instance]
    assert envs.get_attr("observation_space", 0) == [envs.observation_space]
    assert envs.has_attr("action_masks")
    assert not envs.has_attr("colour")
    assert data_equivalence(envs.env_method("action_masks", indices=1), [inner.action_masks()[1]])
    assert envs.env_is_wrapped(Statistics, 0) + envs.env_is_wrapped(DiscreteActions, 0) == [1, 0]
    with pytest.raises(ValueError, match="move together"):
        envs.env_method("reset")
    with pytest.raises(ValueError, match="make_vec"):
        SB3VecEnv(gymnasium.make("TopK-v0"))


def test_importing_the_wrappers_does_not_load_it():
    code = "import sys; from combgym.wrappers import *; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
