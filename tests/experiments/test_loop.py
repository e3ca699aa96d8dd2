"""Every way of running gives the trajectory of the hand-written loop."""

import time
from functools import partial

import gymnasium
import numpy as np
import pytest

import combgym
from agents import CTS, CUCB, CTSGreedy, Random
from combgym.compiled.waiting import compiling
from combgym.experiments.loop import Loop
from combgym.oracles import make_oracle
from combgym.wrappers import RecordRegret

AGENTS = {
    "beta": CTSGreedy,
    "gaussian": partial(CTSGreedy, posterior="gaussian"),
    "cucb": CUCB,
    "random": Random,
}
REGRETS = ["regret", "greedy_regret", "approximation_regret"]


def by_hand(env, factory, seed, rounds):
    env, agent, plays = RecordRegret(env), factory(env, seed=seed), 0
    env.reset(seed=seed)
    for _ in range(rounds):
        observation, *_, info = env.step(agent.act())
        agent.observe(observation)
        agent.recommend()  # asking must change nothing
        plays += observation["played"].astype(int)
    return [info[key] for key in REGRETS], plays.tolist()


@pytest.mark.parametrize(
    ("env_id", "options"),
    [("PMC-LowerBound-v0", {}), ("TopK-v0", {"means": np.linspace(0.1, 0.9, 90), "k": 4})],
)
def test_fused_stepwise_and_parallel_runs_are_the_hand_written_loop(env_id, options):
    env = gymnasium.make(env_id, **options)
    expected = [by_hand(env, factory, seed, 400) for factory in AGENTS.values() for seed in (7, 2)]
    for wrapped, jobs, fused in [
        (env, 1, True),
        (env, 2, True),
        (gymnasium.Wrapper(env), 1, False),
    ]:
        players = dict([*AGENTS.items()][: 1 if jobs > 1 else None])  # a worker compiles each
        results = combgym.simulate(wrapped, players, rounds=400, seeds=[7, 2], jobs=jobs)
        plays = np.concatenate(list(results.plays.values())).tolist()
        found = zip(results.final[REGRETS].values.tolist(), plays, strict=True)
        assert list(found) == expected[: 2 * len(players)]
        assert set(results.final.compiled) == {fused}


def test_a_python_oracle_or_a_subclass_runs_the_same_algorithm():
    env, calls = gymnasium.make("PMC-LowerBound-v0"), []

    class Spy(CTSGreedy):
        def act(self):
            calls.append(1)
            return super().act()

    greedy = make_oracle(env.unwrapped.problem, "greedy")
    agents = {"built-in": CTSGreedy, "function": partial(CTS, oracle=greedy), "subclass": Spy}
    results = combgym.simulate(env, agents, rounds=300, seeds=1)
    assert results.final.compiled.tolist() == [True, False, False]
    assert results.final.regret.nunique() == 1
    assert len(calls) == 300


def test_a_plain_agent_gets_the_problem_and_is_scored_at_log_spaced_rounds():
    class Stubborn:
        def __init__(self, problem, seed):
            assert isinstance(problem, combgym.Problem)

        def act(self):
            return [0, 1, 0, 1]

        def observe(self, observation):
            pass

    env = gymnasium.make("PMC-LowerBound-v0", max_episode_steps=7)
    curves = combgym.simulate(env, {"stubborn": Stubborn}, rounds=250, seeds=1).curves
    assert {1, 10, 100, 250} <= set(curves["round"])
    assert curves.regret.tolist() == pytest.approx((curves["round"] * (0.97 - 0.836)).tolist())


def test_stepwise_seconds_leave_compiling_out(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    class Slow:
        def __init__(self, problem, seed): ...

        def act(self):
            with compiling():
                clock[0] += 100
            clock[0] += 1
            return [1, 1, 0, 0, 0]

        def observe(self, observation): ...

    loop = Loop(gymnasium.make("TopK-v0"), Slow, 0)
    loop.play_to(3)
    assert loop.seconds == pytest.approx(3)
