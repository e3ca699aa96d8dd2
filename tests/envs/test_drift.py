import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest

import combgym
from agents import CTS, CUCB
from combgym.families import Replay
from combgym.wrappers import Drift, RecordRegret

FIRST = [1, 0]


def coins(**options):
    return Drift(gymnasium.make("TopK-v0", means=[1, 0], k=1), **options)


def trace(env, rounds, seed=0):
    """The means under which each round was played."""
    env.reset(seed=seed)
    action = env.action_space.sample()
    return [env.step(action) and env.unwrapped.instance.means.tolist() for _ in range(rounds)]


@pytest.mark.parametrize("inside", [True, False])
def test_outcomes_and_regret_follow_a_switch_and_reset_undoes_it(inside):
    env, drift = (
        gymnasium.make("TopK-v0", means=[1, 0], k=1),
        partial(Drift, means=[[0, 1]], every=2),
    )
    env = drift(RecordRegret(env)) if inside else RecordRegret(drift(env))
    for _ in range(2):
        env.reset(seed=0)
        assert env.unwrapped.instance.means.tolist() == [1, 0]
        steps = [env.step(FIRST) for _ in range(7)]
        assert [step[1] for step in steps] == [1, 1, 0, 0, 1, 1, 0]
        assert [step[4]["regret"] for step in steps] == [0, 0, 1, 2, 2, 2, 3]


def test_gradual_means_slide_between_the_phases():
    firsts = [means[0] for means in trace(coins(means=[[0, 1]], every=4, gradual=True), 10)]
    assert firsts == [1, 0.75, 0.5, 0.25, 0, 0.25, 0.5, 0.75, 1, 0.75]


def test_a_function_gives_every_phase():
    env = coins(means=lambda phase: [phase / 4, 0.5], every=1)
    assert trace(env, 3) == [[0, 0.5], [0.25, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize("options", [{}, {"availability": 0.5}])
@pytest.mark.parametrize(("every", "gradual"), [(1, False), (3, False), (3, True)])
def test_a_function_drifts_as_the_list_of_its_results_does(options, every, gradual):
    phases = [[n / 12, 1 - n / 12] for n in range(12)]
    env = gymnasium.make("TopK-v0", means=phases[0], k=1, **options)
    both = [Drift(env, means, every, gradual) for means in (phases.__getitem__, phases[1:])]
    assert trace(both[0], 10) == trace(both[1], 10)
    finals = [combgym.simulate(each, {"cucb": CUCB}, 10, 1).final for each in both]
    assert finals[0].regret[0] == finals[1].regret[0]


def test_shuffles_follow_the_seed_and_survive_a_pickle_and_the_spec():
    env = Drift(gymnasium.make("TopK-v0"), every=1)
    phases = trace(env, 6)
    assert all(sorted(means) == sorted(phases[0]) for means in phases)
    assert phases != trace(env, 6, seed=1)
    for twin in (env, pickle.loads(pickle.dumps(env)), gymnasium.make(env.spec)):
        assert trace(twin, 6) == phases


@pytest.mark.parametrize("agent", [CTS, partial(CUCB, exploration=0.3)], ids=["cts", "cucb"])
def test_discounting_helps(agent):
    # The arm that was bad becomes the best, and the favourite does not change to give that away.
    env = Drift(gymnasium.make("TopK-v0", means=[0.5, 0.1], k=1), [[0.5, 0.9]], every=2000)
    agents = {"plain": agent, "discounted": partial(agent, discount=0.995)}
    regret = combgym.simulate(env, agents, rounds=4000, seeds=8).final.groupby("agent").regret
    assert regret.mean()["discounted"] < 0.5 * regret.mean()["plain"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": 0}, "every is 0"),
        ({"means": [0.2, 0.8]}, "for each phase"),
        ({"means": []}, "for each phase"),
        ({"means": [[0.2]]}, "flat list of 2"),
        ({"means": [[0.2, 3]]}, r"means\[1\] is 3"),
    ],
)
def test_bad_schedules_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        coins(**options)


def test_wrappers_can_share_an_environment_and_leave_it_still():
    env = gymnasium.make("TopK-v0", means=[1, 0], k=1)
    quick, slow = (Drift(env, [[0, 1]], every) for every in (1, 2))
    firsts = [[means[0] for means in trace(each, 4)] for each in (quick, slow, env)]
    assert firsts == [[1, 0, 1, 0], [1, 1, 0, 0], [1, 1, 1, 1]]


def test_episodes_that_an_inner_wrapper_begins_drift_too():
    env = gymnasium.make("TopK-v0", means=[1, 0], k=1, max_episode_steps=2)
    env = Drift(gymnasium.wrappers.Autoreset(env), [[0, 1]], every=1)
    assert [means[0] for means in trace(env, 5)] == [1, 0, 1, 1, 0]  # the third step resets


def test_an_answer_is_judged_by_the_last_phase():
    class First:
        done = False

        def __init__(self, problem, seed):
            self.act = self.recommend = lambda: np.array(FIRST)

        def observe(self, observation): ...

    env = coins(means=[[0, 1]], every=2)
    finals = [combgym.identify(env, {"a": First}, 1, rounds).final for rounds in (2, 3)]
    assert [final.correct[0] for final in finals] == [True, False]


def test_a_drift_that_would_have_no_effect_is_refused():
    with pytest.raises(ValueError, match="has a Drift already"):
        Drift(coins())
    with pytest.raises(ValueError, match=r"Call reset\(\) on Drift first"):
        Drift(gymnasium.make("TopK-v0", means=[1, 0], k=1).unwrapped).step(FIRST)


def test_replayed_measurements_are_refused():
    instance = combgym.Instance(combgym.Problem.from_labels("ab"), Replay(np.eye(2)))
    with pytest.raises(ValueError, match="no means to move"):
        Drift(combgym.make_env(instance))
