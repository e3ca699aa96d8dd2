"""Compiled structures, rewards and families of a user's own, and calls from Python."""

import math
import warnings

import gymnasium
import numba
import numpy as np
import pytest

import agents
import combgym
from combgym import Instance, Problem, make_env
from combgym.compiled import compiled, kernel
from combgym.families import Family, Gaussian, Replay
from combgym.outcomes import Source
from combgym.rewards import Linear, Reward
from combgym.structures import Structure, TopK
from combgym.wrappers import Drift, RecordRegret

MEANS = [0.9, 0.1, 0.9, 0.7, 0.8, 0.2]


@compiled
class Neighbours(Structure):
    @kernel
    def solve(self, scores):
        first = np.argmax(scores[1:] + scores[:-1])
        return np.array([first, first + 1])


@compiled
class AllWork(Reward):
    @kernel
    def value(self, chosen, means):
        return np.prod(means[chosen])


@compiled
class Coin(Family):
    @kernel
    def draw(self, arm, mean, rng):
        return 1.0 if rng.random() < mean else 0.0


def test_one_kernel_each_suffices_and_compiled_equals_plain():
    plays = []
    for compiles in (True, False):
        structure = Neighbours if compiles else type("Plain", (Neighbours,), {})
        problem = Problem(structure(6, 2), AllWork(), Coin(0, 1))
        env = make_env(Instance(problem, MEANS))
        results = combgym.simulate(env, {"cucb": agents.CUCB}, rounds=200, seeds=1)
        assert results.final.compiled.all() == (compiles and not numba.config.DISABLE_JIT)
        assert results.references["best"] == pytest.approx(0.63)
        plays.append(results.plays["cucb"].tolist())
        env.reset(seed=0)
        assert [env.step(a)[4]["repaired"] for a in ([0, 1, 1, 0, 0, 0], [1, 0, 1, 0, 0, 0])] == [
            0,
            1,
        ]
    assert plays[0] == plays[1]


def test_the_greedy_oracle_needs_only_a_compiled_value():
    assert Instance(Problem(TopK(6, 2), AllWork()), MEANS).greedy.value == pytest.approx(0.81)


def test_a_missing_kernel_is_named():
    agent = agents.KLCUCB(Problem(TopK(2, 1), family=Coin(0, 1)), prior_mean=0.5)
    agent.observe(agent.problem.observation({0: 1}))
    with pytest.raises((ValueError, NotImplementedError), match=r"Coin .* variance\(arm, mean\)"):
        agent.act()


def test_a_faulty_structure_is_refused_before_it_is_used():
    @compiled
    class OnlyBest(Structure):
        def best(self, scores):
            return np.eye(self.n)[0]

    @compiled
    class Mask(Structure):
        @kernel
        def solve(self, scores):
            return scores == scores.max()

    with pytest.raises(ValueError, match=r"needs solve\(scores\) as a @kernel"):
        Problem(OnlyBest(3))
    with pytest.raises(ValueError, match=r"Mask\.solve is .*np\.flatnonzero"):
        Problem(Mask(3))
    with pytest.raises(ValueError, match="max_size of 1"):
        Problem(Neighbours(6, 1))


def test_one_sigma_serves_every_arm():
    assert [Gaussian(2.0).kl(arm, 0.0, 1.0) for arm in (0, 1, 10**9)] == [0.125] * 3
    assert Gaussian([1.0, 2.0]).kl(1, 0.0, 1.0) == 0.125


@pytest.mark.parametrize("index", [-1, 2, 10**9, 0.5, "a"])
def test_calls_from_python_check_their_indices(index):
    problem, rng = Problem(TopK(2, 1), family=Gaussian(2.0)), np.random.default_rng(0)
    family, world = problem.family, make_env(Instance(problem, [0, 0]))._world
    calls = [
        lambda: family.kl(index, 0.0, 1.0),
        lambda: family.draw(index, 0.0, rng),
        lambda: family.variance(index, 0.0),
        lambda: family.interval(index, 0.0, 1, 1),
        lambda: Replay([[1], [2]]).draw(index, 0.0, rng),
        lambda: problem.reward.value([index], [0.0, 0.0]),
        lambda: problem.reward.realise([index], world),
        lambda: problem.structure.allows([index]),
        lambda: problem.units.of(index),
        lambda: world.reveal(index),
        lambda: agents.ArmStatistics(problem).add(index, 1.0),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="from 0 to 1"):
            call()


@pytest.mark.parametrize("env_id", ["TopK-v0", "PMC-LowerBound-v0", "Cascade-v0", "Influence-v0"])
def test_every_reward_checks_its_arguments(env_id):
    problem = gymnasium.make(env_id).unwrapped.problem
    with pytest.raises(ValueError, match="chosen is"):
        problem.reward.value([10**9], np.zeros(problem.n_arms))
    with pytest.raises(ValueError, match="means has shape"):
        problem.reward.value([0], np.zeros(2))
    with pytest.raises(ValueError, match="scores has shape"):
        problem.structure.solve(np.zeros(2))
    with pytest.raises(ValueError, match=r"Use problem\.reward"):
        Linear().value([0], [0.0])


class Logit(Reward):
    """The chance of a purchase under the multinomial logit model."""

    def value(self, chosen, means):
        return means[chosen].sum() / (1 + means[chosen].sum())


def test_a_reward_that_does_not_pay_its_value_draws_a_warning():
    class Paid(Logit):
        def realise(self, chosen, world):
            return float(world.rng.random() < self.value(chosen, np.array(MEANS)))

    with pytest.warns(UserWarning, match=r"Logit values the action .* but pays .*realise"):
        make_env(Instance(Problem(TopK(6, 2), Logit()), MEANS))
    with warnings.catch_warnings(action="error"):
        make_env(Instance(Problem(TopK(6, 2), Paid()), MEANS))
        for scale in (1, 0.1, 0.01):
            make_env(Instance(Problem(TopK(6, 2), AllWork()), scale * np.array(MEANS)))


def test_a_family_whose_draws_have_another_mean_draws_a_warning():
    class Rate(Family):
        def draw(self, arm, mean, rng):
            return rng.exponential(1 / mean)

    with pytest.warns(UserWarning, match=r"Rate\.draw averages"):
        make_env(Instance(Problem(TopK(6, 2), family=Rate(0)), MEANS))


def test_a_best_that_agents_would_ignore_is_refused():
    class NotFirst(TopK):
        def best(self, scores):
            return super().best([-9, *scores[1:]])

    with pytest.raises(ValueError, match="NotFirst overrides `best`"):
        Problem(NotFirst(3, 1))


class Fresh(gymnasium.Wrapper):
    def reset(self, *, seed=None, options=None):
        self.env = gymnasium.make("TopK-v0", means=[0.1, 0.6], k=1)
        return self.env.reset(seed=seed)


class First:
    def __init__(self, problem, seed=None):
        pass

    def act(self):
        return np.array([1, 0])

    def observe(self, observation):
        pass


def test_regret_follows_an_environment_that_a_wrapper_replaces():
    def wrapped():
        return Fresh(gymnasium.make("TopK-v0", means=[0.9, 0.2], k=1))

    limited = gymnasium.wrappers.TimeLimit(wrapped(), 3)
    for env in (wrapped(), limited):
        assert math.isclose(combgym.simulate(env, {"first": First}, 10, 1).final.regret[0], 5)
    recorded = RecordRegret(wrapped())
    recorded.reset(seed=0)
    assert recorded.step(np.array([1, 0]))[4]["regret"] == 0.5
    with pytest.raises(ValueError, match="replaced the environment"):
        Drift(wrapped()).reset()


def test_a_redraw_that_a_hook_would_undo_is_refused():
    class Overwrites(Source):
        def begin_round(self, t, rng):
            self.means[:] = rng.random(6)

    class Decays(Source):
        def begin_round(self, t, rng):
            self.means *= 0.9

    make_env(Instance(Problem(TopK(6, 2)), Decays(MEANS)), redraw="uniform")
    with pytest.raises(ValueError, match="redraw would change nothing"):
        make_env(Instance(Problem(TopK(6, 2)), Overwrites(MEANS)), redraw="uniform")
