"""The native vector environment against Gymnasium's own."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import combgym
from combgym.envs.ids import BUILDERS
from combgym.outcomes import Rows
from combgym.structures import Structure
from combgym.wrappers import Drift


def assert_same(ours, theirs, steps=9, seed=5):
    """Some actions are feasible and the rest are raw bits, which need a repair."""
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert data_equivalence(ours.reset(seed=seed), theirs.reset(seed=seed), exact=True)
    rng = np.random.default_rng(0)
    theirs.action_space.seed(0)
    for step in range(steps):
        actions = theirs.action_space.sample()
        actions[step % 2] = rng.integers(0, 2, actions.shape[1])
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        is_reset = result[3] | (np.arange(ours.num_envs) == 1)
        if step == 1 or (ours.autoreset_mode is AutoresetMode.DISABLED and result[3].any()):
            resets = [envs.reset(options={"reset_mask": is_reset}) for envs in (ours, theirs)]
            assert data_equivalence(*resets, exact=True)


@pytest.mark.parametrize("env_id", BUILDERS)
def test_every_id_equals_the_sync_vector_environment(env_id):
    theirs = gymnasium.make_vec(env_id, 3, max_episode_steps=4)
    assert isinstance(theirs, SyncVectorEnv)  # registering ours would change released calls
    assert_same(combgym.make_vec(env_id, 3, max_episode_steps=4, threads=2), theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "options",
    [{"redraw": "uniform"}, {"availability": 0.6, "common_random_numbers": True}],
    ids=["redraw", "availability"],
)
def test_autoreset_modes(mode, options):
    make = partial(gymnasium.make, "TopK-v0", max_episode_steps=3, **options)
    theirs = SyncVectorEnv([make] * 4, autoreset_mode=mode)
    assert_same(combgym.make_vec(make(), 4, autoreset_mode=mode), theirs, 14, [3, 1, 4, 1])


class Neighbours(Structure):
    def best(self, scores):
        start = (scores[:-1] + scores[1:]).argmax()
        return np.isin(range(self.n), [start, start + 1])


def test_a_plain_structure_on_a_table_that_ends():
    table = np.random.default_rng(0).random((3, 4))
    problem = combgym.Problem(Neighbours(4, 2), context_shape=4)
    env = combgym.make_env(combgym.Instance(problem, Rows(table, table, order="in-order")))
    theirs = SyncVectorEnv([partial(copy.deepcopy, env)] * 2)
    assert_same(combgym.make_vec(env, 2, threads=2), theirs)


def test_a_pickled_copy_continues_identically():
    envs, actions = combgym.make_vec("TopK-v0", 3, max_episode_steps=2), np.ones((3, 5))
    envs.reset(seed=0), envs.step(actions)
    twin = pickle.loads(pickle.dumps(envs))
    for _ in range(5):
        assert data_equivalence(envs.step(actions), twin.step(actions), exact=True)


GOOD = [1, 1, 0, 0, 0]


def test_an_environment_made_from_parts_takes_a_time_limit():
    env = combgym.make_env(gymnasium.make("TopK-v0").unwrapped.instance)
    theirs = gymnasium.make_vec("TopK-v0", 2, max_episode_steps=3)
    assert_same(combgym.make_vec(env, 2, max_episode_steps=3), theirs)


def test_a_row_that_was_never_reset_is_not_played_without_a_seed():
    envs = combgym.make_vec("TopK-v0", 2)
    envs.reset(seed=0, options={"reset_mask": [True, False]})
    with pytest.raises(gymnasium.error.ResetNeeded, match="Row 1"):
        envs.step([GOOD] * 2)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([GOOD, GOOD], "Give 3 rows of 5"),
        (np.array(GOOD), "Give 3 rows of 5"),
        (np.array([0, 1, 1]), r"shape \(3,\). Give 3 rows of 5"),
        (pd.DataFrame([GOOD] * 3, columns=list("edcba")), "no entry named .e."),
        (None, "Give 3 rows of 5"),
        ([GOOD, GOOD, [1, 1]], r"row 2 has shape \(2,\)"),
        (np.ones((3, 4)), r"row 0 has shape \(4,\)"),
        (np.array([GOOD, [2, 0, 0, 0, 0], GOOD], np.int8), "row 1 holds 2"),
        (np.array([GOOD, [257, 1, 0, 0, 0], GOOD]), "row 1 holds 257"),
        (np.array([GOOD, GOOD, [np.nan, 1, 1, 0, 0]]), "row 2 holds nan"),
        ([GOOD, [1, 1, 1, 0, 0], GOOD], "Row 1: The action has 3 units"),
    ],
)
def test_a_bad_row_is_named_and_no_row_moves(actions, message):
    make = partial(combgym.make_vec, "TopK-v0", 3, on_infeasible="raise")
    envs, untouched = make(), make()
    envs.reset(seed=0), untouched.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        envs.step(actions)
    for _ in range(3):
        assert data_equivalence(envs.step([GOOD] * 3), untouched.step([GOOD] * 3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: combgym.make_vec("TopK-v0", 0), "num_envs is 0"),
        (lambda: combgym.make_vec("TopK", 2), "TopK-v0"),
        (lambda: combgym.make_vec("TopK-v0", autoreset_mode="same"), "same-step"),
        (lambda: combgym.make_vec(Drift(gymnasium.make("TopK-v0"))), "gymnasium.make_vec"),
        (lambda: combgym.make_vec("TopK-v0", wrappers=[Drift]), "argument of gymnasium.make_vec"),
        (lambda: combgym.make_vec("TopK-v0", max_episode_steps=0), "max_episode_steps is 0"),
        (lambda: combgym.make_vec("TopK-v0", 2).reset(seed=[1]), "1 entries"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_call_and_get_attr_equal_those_of_the_sync_vector_environment():
    options = {"max_episode_steps": 4, "availability": 0.6, "redraw": "uniform"}
    ours, theirs = (
        make("TopK-v0", 3, **options) for make in (combgym.make_vec, gymnasium.make_vec)
    )
    assert_same(ours, theirs, 3)
    for name in ("action_masks", "np_random_seed", "_max_episode_steps", "_elapsed_steps"):
        assert data_equivalence(ours.get_attr(name), theirs.get_attr(name), exact=True)
    action = np.array([1, 1, 0, 0, 0])
    assert ours.call("why_not", action=action) == theirs.call("why_not", action=action)
    assert [(spec.id, spec.max_episode_steps) for spec in ours.call("spec")] == [("TopK-v0", 4)] * 3
    with pytest.raises(AttributeError, match="colour"):
        ours.get_attr("colour")
    with pytest.raises(ValueError, match="move together"):
        ours.call("reset")


def test_set_attr_changes_the_coming_rounds_as_in_the_sync_vector_environment():
    env = gymnasium.make("TopK-v0", max_episode_steps=4)
    make = partial(gymnasium.wrappers.TimeLimit, max_episode_steps=4)
    problem, instance = env.unwrapped.problem, env.unwrapped.instance
    ours = combgym.make_vec(env, 3, threads=2)
    theirs = SyncVectorEnv([lambda: make(combgym.make_env(instance))] * 3)
    runs = []
    for envs in (ours, theirs):
        envs.reset(seed=0)
        envs.set_attr("instance", [combgym.Instance(problem, [mean] * 5) for mean in (0, 1, 0.5)])
        envs.set_attr("np_random", tuple(map(np.random.default_rng, range(3))))
        envs.set_attr("colour", "red")
        assert envs.get_attr("colour") == ("red",) * 3
        runs.append([envs.step(np.tile([1, 1, 0, 0, 0], (3, 1))) for _ in range(9)])
    assert data_equivalence(*runs, exact=True)
    assert runs[0][0][1][:2].tolist() == [0, 2]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("colour", ["red"], "given 1 values"),
        ("_max_episode_steps", 5, "share one time limit"),
        ("instance", gymnasium.make("TopK-v0", k=3).unwrapped.instance, "Instance of `envs.pro"),
    ],
)
def test_set_attr_refuses_what_could_not_take_effect(name, value, message):
    with pytest.raises(ValueError, match=message):
        combgym.make_vec("TopK-v0", 2).set_attr(name, value)


def test_labelled_actions_and_seeds_are_matched_with_units_and_rows():
    problem = combgym.Problem.from_labels("abc")
    envs = combgym.make_vec(combgym.make_env(combgym.Instance(problem, [0.5] * 3)), 2)
    envs.reset(seed=pd.Series({1: 7, 0: 3}))
    assert envs.np_random_seed == (3, 7)
    rows = [{"c": 1, "a": 0, "b": 0}, {"b": 0, "c": 0, "a": 1}]
    table = pd.DataFrame(rows)
    for actions in (rows, list(map(pd.Series, rows)), table, table[::-1]):
        assert envs.step(actions)[0]["played"].tolist() == [[0, 0, 1], [1, 0, 0]]
