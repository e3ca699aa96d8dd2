import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import combgym
from combgym.wrappers import DiscreteActions, ScoreActions


def played(env, action):
    observation, *_, info = env.step(action)
    assert not info["repaired"]
    return tuple(np.flatnonzero(observation["played"]))


def started(wrapper, env_id, **options):
    env = wrapper(gymnasium.make(env_id, **options))
    env.reset(seed=0)
    return env


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize("wrapper", [ScoreActions, DiscreteActions])
def test_it_passes_the_checker_and_can_be_made_again_from_its_spec(wrapper):
    env = wrapper(gymnasium.make("TopK-v0"))
    check_env(env, skip_render_check=True)
    assert gymnasium.make(env.spec).action_space == env.action_space


def test_each_set_has_one_index():
    env = started(DiscreteActions, "TopK-v0")
    sets = [played(env, np.array(index)) for index in range(env.action_space.n)]
    assert sorted(sets) == list(itertools.combinations(range(5), 2))


def test_scores_choose_the_best_set_and_ties_break_at_random():
    env = started(ScoreActions, "TopK-v0")
    assert played(env, [-0.9, -0.1, -0.5, 0.3, -1]) == (1, 3)
    assert len({played(env, np.ones(5)) for _ in range(200)}) == 10


def test_scores_can_ask_for_every_route_of_a_graph_with_cycles():
    scored, listed = (started(wrapper, "Routing-v0") for wrapper in (ScoreActions, DiscreteActions))
    for index in range(min(listed.action_space.n, 20)):
        assert played(scored, 2.0 * listed.action(index) - 1) == played(listed, index)


@pytest.mark.parametrize(
    ("wrapper", "action"),
    [
        *((DiscreteActions, action) for action in (-1, 10, 0.5, [1, 1, 0, 0, 0])),
        *((ScoreActions, action) for action in (0.5, [1, 0], [0, 0, np.nan, 0, 0])),
    ],
)
def test_a_malformed_action_is_refused(wrapper, action):
    with pytest.raises(ValueError, match="The action"):
        started(wrapper, "TopK-v0").step(action)


def test_too_many_sets_are_refused_at_once():
    with pytest.raises(ValueError, match="too many to list"):
        DiscreteActions(gymnasium.make("TopK-v0", means=[0.5] * 200, k=10))


@pytest.mark.parametrize("scale", [1e-30, 1e-12, 1e-9])
def test_tiny_scores_keep_their_order(scale):
    env = started(ScoreActions, "TopK-v0")
    for scores in ([1, 5, 2, 4, 3], [0, 1 / scale, 0, 1, 0]):
        assert {played(env, scale * np.array(scores)) for _ in range(30)} == {(1, 3)}


def test_ties_break_by_the_seed_of_the_latest_reset():
    env = started(ScoreActions, "TopK-v0")
    for seed in (3, 4, 3):
        env.reset(seed=seed)
        for draws in np.random.default_rng(seed).random((5, 5)):
            assert played(env, np.ones(5)) == tuple(sorted(np.argsort(draws)[:2]))


def started_rows(wrapper, rows, env_id="TopK-v0", **options):
    envs = wrapper(combgym.make_vec(env_id, rows, **options))
    return envs, envs.reset(seed=0)[0]


def played_rows(envs, actions):
    observation, *_, info = envs.step(actions)
    assert not info["repaired"].any()
    return [tuple(np.flatnonzero(row)) for row in observation["played"]]


@pytest.mark.parametrize("env_id", ["TopK-v0", "Routing-v0"])
def test_rows_of_indices_and_of_scores_play_what_single_ones_do(env_id):
    single = started(DiscreteActions, env_id)
    wanted = [played(single, index) for index in range(10)]
    assert played_rows(started_rows(DiscreteActions, 10, env_id)[0], np.arange(10)) == wanted
    scores = [2.0 * single.action(index) - 1 for index in range(10)]
    assert played_rows(started_rows(ScoreActions, 10, env_id)[0], scores) == wanted


def test_rows_break_ties_by_the_seed_and_keep_the_order_of_tiny_scores():
    first, again = (
        played_rows(started_rows(ScoreActions, 99)[0], np.zeros((99, 5))) for _ in range(2)
    )
    assert first == again
    assert len(set(first)) == 10
    tiny = np.tile([0, 1, 0, 1e-30, 0], (30, 1))
    assert set(played_rows(started_rows(ScoreActions, 30)[0], tiny)) == {(1, 3)}


def test_scores_choose_the_best_available_units():
    envs, obs = started_rows(ScoreActions, 20, availability=0.6)
    env, scores = ScoreActions(gymnasium.make("TopK-v0", availability=0.6)), np.linspace(1, -1, 5)
    for row, units in enumerate(played_rows(envs, np.tile(scores, (20, 1)))):
        env.reset(seed=row)
        assert units == played(env, scores) == tuple(np.flatnonzero(obs["available"][row])[:2])


def test_masks_allow_just_the_sets_of_available_units():
    envs, obs = started_rows(DiscreteActions, 20, availability=0.6)
    env = DiscreteActions(gymnasium.make("TopK-v0", availability=0.6))
    for row, masks in enumerate(envs.action_masks()):
        env.reset(seed=row)
        wanted = [(env.action(index) <= obs["available"][row]).all() for index in range(10)]
        assert masks.tolist() == env.action_masks().tolist() == wanted


@pytest.mark.parametrize(
    ("wrapper", "actions", "message"),
    [
        *((DiscreteActions, [0, index], "row 1") for index in (-1, 10, 0.5)),
        (DiscreteActions, [0], "shape"),
        (ScoreActions, np.zeros(5), "shape"),
        (ScoreActions, np.array([[0] * 5, [0, 0, np.nan, 0, 0]]), r"\[1, 2\]"),
        (ScoreActions, [[0] * 5, [0, 0, np.nan, 0, 0]], r"\[1\]\[2\]"),
        (ScoreActions, [[0] * 5, [0] * 4], r"action\[1\] has shape \(4,\)"),
    ],
)
def test_a_malformed_row_is_refused(wrapper, actions, message):
    with pytest.raises(ValueError, match=message):
        started_rows(wrapper, 2)[0].step(actions)
