"""Threads can share a problem or an agent, and Ctrl-C stays Ctrl-C."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numba
import numpy as np
import pytest

import agents
from combgym import Problem
from combgym.compiled import Part, compiled, kernel
from combgym.rewards import Reward
from combgym.structures import TopK


@pytest.fixture
def in_threads():
    def run(function, items):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(function, items))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield run
    sys.setswitchinterval(interval)


class Product(Reward):
    def value(self, chosen, means):
        return np.prod(means[chosen])


def test_threads_share_a_structure(in_threads):
    structure, scores = TopK(8, 1), np.eye(8)
    found = in_threads(
        lambda i: {structure.best(scores[i]).argmax() for _ in range(2000)}, range(4)
    )
    assert found == [{0}, {1}, {2}, {3}]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Problem(TopK(6, 3), Product()),
        lambda: gymnasium.make("PMC-LowerBound-v0").unwrapped.problem,
    ],
    ids=["plain", "coverage"],
)
def test_agents_that_share_a_problem_play_as_they_do_alone(make, in_threads):
    problem = make()

    def play(seed):
        agent = agents.CTS(problem, seed=seed)
        return [agent.act().tolist() for _ in range(60)]

    assert in_threads(play, range(4)) == [play(seed) for seed in range(4)]


def test_threads_share_one_agent(in_threads):
    problem = Problem(TopK(8, 2))
    agent = agents.CTS(problem, seed=0)

    def serve(arm):
        mask, observation = problem.action([arm, arm + 4]), problem.observation({arm: arm % 2})
        for _ in range(300):
            assert agent.act(available=mask).tolist() == mask.tolist()
            agent.observe(observation)

    in_threads(serve, range(4))
    assert agent.statistics.counts.tolist() == [300] * 4 + [0] * 4
    assert agent.statistics.sums.tolist() == [0, 300] * 2 + [0] * 4


@compiled
class Busy(Part):
    values: np.ndarray

    @kernel
    def array(self, steps):
        for step in range(steps):
            self.values[0] = np.sin(self.values[0] + step)
        return self.values

    @kernel
    def number(self, steps):
        return self.array(steps)[0]


@pytest.mark.skipif(numba.config.DISABLE_JIT or sys.platform == "win32", reason="needs a timer")
@pytest.mark.parametrize("name", ["array", "number"])
def test_ctrl_c_during_machine_code_is_a_keyboard_interrupt(name):
    part = Busy()
    part.values = np.zeros(1)
    getattr(part, name)(1)
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            getattr(part, name)(10_000_000)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
