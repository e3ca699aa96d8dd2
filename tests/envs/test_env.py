import collections

import gymnasium
import numpy as np
import pytest

from combgym.streams import stream
from combgym.wrappers import RecordRegret


def started(env_id="PMC-LowerBound-v0", seed=0, **options):
    env = gymnasium.make(env_id, **options)
    env.reset(seed=seed)
    return env


def test_the_observation_holds_the_edges_of_the_chosen_pages_and_is_fresh():
    env = started()
    first, reward, terminated, truncated, _ = env.step([0, 1, 0, 1])
    env.step([1, 0, 1, 0])
    assert first["observed"].tolist() == [0, 1, 1, 0, 0, 1]
    assert reward == first["outcomes"][1] + max(first["outcomes"][[2, 5]])
    assert (terminated, truncated) == (False, False)


def test_repair_keeps_what_it_can_and_chooses_the_rest_evenly():
    env = started()
    played = [env.step([1, 0, 0, 0])[0]["played"] for _ in range(900)]
    counts = collections.Counter(np.nonzero(played)[1])
    assert counts.pop(0) == 900
    assert all(abs(count - 300) < 4 * 14.2 for count in counts.values())  # 4 standard errors


def test_repair_leaves_the_stream_of_outcomes_alone():
    raw, clean = started("TopK-v0"), started("TopK-v0")
    for _ in range(30):
        observation = raw.step([1] * 5)[0]
        assert (clean.step(observation["played"])[0]["outcomes"] == observation["outcomes"]).all()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ([1, 1, 0], "shape"),
        (1, "shape"),
        ([[1, 1, 0, 0]], "shape"),
        ([2, 0, 0, 0], "holds 2"),
        ([257, 1, 0, 0], "holds 257"),
        (np.array([-1, 1, 1, 0], np.int8), "holds -1"),
        ([0.5, 1, 1, 0], "holds 0.5"),
        ([np.nan, 1, 1, 0], "holds nan"),
        (["1", "1", "0", "0"], "holds '1'"),
    ],
)
def test_what_is_not_an_action_always_raises(action, message):
    with pytest.raises(ValueError, match=message):
        started().step(action)


def test_raise_says_why():
    with pytest.raises(ValueError, match=r"3 units.*exactly 2"):
        started(on_infeasible="raise").step([1, 1, 1, 0])


def test_only_a_time_limit_truncates():
    env = started(max_episode_steps=2)
    assert [env.step([1, 1, 0, 0])[3] for _ in range(2)] == [False, True]


def test_spaces_are_equal_only_under_the_same_constraint():
    space = started("TopK-v0").action_space
    assert space == started("TopK-v0", means=[0.1] * 5).action_space
    assert space != started("TopK-v0", k=3).action_space
    assert space != gymnasium.spaces.MultiBinary(5)
    assert np.array([1, 1, 1, 0, 0], np.int8) not in space


def test_record_regret_adds_up_and_resets():
    env = RecordRegret(gymnasium.make("PMC-LowerBound-v0"), alpha=0.5)
    for _ in range(2):
        env.reset(seed=0)
        env.step([1, 0, 0, 1])
        assert env.step([0, 1, 0, 1])[4] == pytest.approx(
            {
                "repaired": False,
                "step_regret": 0.97 - 0.836,
                "regret": 0.97 - 0.836,
                "greedy_regret": 0.892 - 0.836,
                "approximation_regret": 2 * 0.5 * 0.97 - 0.97 - 0.836,
            }
        )


def test_the_order_of_a_set_does_not_change_its_outcomes():
    worlds = [started("TopK-v0", family="gaussian").unwrapped._world for _ in range(2)]
    worlds[0].step(np.array([1, 3])), worlds[1].step(np.array([3, 1]))
    assert worlds[0].outcomes.tolist() == worlds[1].outcomes.tolist()


def test_roles_have_unrelated_streams():
    assert stream(0, "agent").random() == stream(0, "agent").random()
    assert stream(0, "agent").random() != stream(0, "outcomes").random()


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, float, object])
def test_an_action_of_any_dtype_is_read_exactly(dtype):
    env = gymnasium.make("TopK-v0").unwrapped
    assert env.step(np.array([0, 1, 0, 0, 1], dtype))[0]["played"].tolist() == [0, 1, 0, 0, 1]
    if dtype is not bool:
        with pytest.raises(ValueError, match="holds 2"):
            env.step(np.array([0, 2, 0, 0, 1], dtype))
