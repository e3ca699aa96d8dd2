import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import combgym
from combgym.wrappers import Statistics

OPTIONS = {"redraw": "uniform", "max_episode_steps": 4}


@pytest.mark.parametrize("has_autoreset", [False, True])
def test_it_shows_the_count_and_mean_of_this_episodes_outcomes(has_autoreset):
    env = gymnasium.make("TopK-v0", **OPTIONS)
    env = Statistics(gymnasium.wrappers.Autoreset(env) if has_autoreset else env)
    env.action_space.seed(0)
    obs, _ = env.reset(seed=0)
    for _ in range(3):
        seen = [[] for _ in range(5)]
        assert obs["rounds_left"] == 4
        assert not obs["counts"].any()
        assert not obs["means"].any()
        for left in (3, 2, 1, 0):
            obs, _, terminated, truncated, _ = env.step(env.action_space.sample())
            for arm in np.flatnonzero(obs["observed"]):
                seen[arm].append(obs["outcomes"][arm])
            assert obs["counts"].tolist() == [len(each) for each in seen]
            assert obs["means"] == pytest.approx([np.mean(each or 0) for each in seen])
            assert obs["rounds_left"] == left
            assert terminated == truncated == (left == 0)
            assert obs in env.observation_space
        obs = (env.step(env.action_space.sample()) if has_autoreset else env.reset())[0]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_vector_environment_shows_what_single_ones_would(mode):
    ours = Statistics(combgym.make_vec("TopK-v0", 3, autoreset_mode=mode, **OPTIONS))
    theirs = gymnasium.make_vec(
        "TopK-v0", 3, "sync", {"autoreset_mode": mode}, [Statistics], **OPTIONS
    )
    assert ours.observation_space == theirs.observation_space

    def reset(rows, seed=None):
        pair = [e.reset(seed=seed, options={"reset_mask": rows.copy()}) for e in (ours, theirs)]
        assert data_equivalence(pair[0][0], pair[1][0])

    reset(np.ones(3, bool), seed=0)
    ours.action_space.seed(0)
    for t in range(14):
        actions = ours.action_space.sample()
        (*got, info), (*wanted, their_info) = ours.step(actions), theirs.step(actions)
        assert data_equivalence(got, wanted)
        assert data_equivalence(*(list(each.get("final_obs", [])) for each in (info, their_info)))
        if t == 1:  # so that the rows end at different times
            reset(np.array([False, True, False]))
        if got[3].any() and (mode is AutoresetMode.DISABLED or t == 3):
            reset(got[3])


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_it_passes_the_checker_and_can_be_copied():
    env = Statistics(gymnasium.make("TopK-v0", **OPTIONS))
    check_env(env, skip_render_check=True)
    for other in (gymnasium.make(env.spec), copy.deepcopy(env)):
        assert data_equivalence(other.reset(seed=1), env.reset(seed=1))


def test_what_it_cannot_wrap_is_refused():
    class Mine(Statistics):
        pass

    for env in (gymnasium.make("TopK-v0"), combgym.make_vec("TopK-v0", 2)):
        with pytest.raises(ValueError, match="max_episode_steps"):
            Statistics(env)
    with pytest.raises(ValueError, match="one of its `wrappers`"):
        Statistics(gymnasium.make_vec("TopK-v0", 2, **OPTIONS))
    with pytest.raises(ValueError, match="Put it inside"):
        Statistics(gymnasium.wrappers.FlattenObservation(gymnasium.make("TopK-v0", **OPTIONS)))
    with pytest.raises(ValueError, match="Mine wraps a single"):
        Mine(combgym.make_vec("TopK-v0", 2, **OPTIONS))
