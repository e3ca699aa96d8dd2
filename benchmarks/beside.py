"""The CPU time of each kind of loop in this checkout and in another, with compiling left out.

    python benchmarks/beside.py OTHER_CHECKOUT

Two processes take turns at each case, and the quickest of each one's turns counts.
"""

import functools
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from measure import HERE, ONE_CORE, compiling_at_once

import agents
import combgym

Work = Callable[[], Any]


def top(k: int, n: int, **options: Any) -> gymnasium.Env:
    means = np.random.default_rng(0).uniform(0.05, 0.95, n)
    return gymnasium.make("TopK-v0", means=means, k=k, **options)


def fused(env: gymnasium.Env, agent: Any, rounds: int) -> Work:
    return lambda: combgym.simulate(env, {"a": agent}, rounds, 1)


def identifying(env: gymnasium.Env, agent: Any, **options: Any) -> Work:
    factory = functools.partial(agent, delta=1e-100, **options)
    return lambda: combgym.identify(env, {"a": factory}, 1, 60_000)


def stepwise() -> Work:
    agent = agents.CTSGreedy(env := gymnasium.make("PMC-LowerBound-v0"), seed=0)
    env.reset(seed=0)
    return lambda: [agent.observe(env.step(agent.act())[0]) for _ in range(20_000)]


def live() -> Work:
    agent, rng = agents.CTS(top(10, 100_000), seed=0), np.random.default_rng(0)
    return lambda: [
        agent.update({arm: int(rng.random() < 0.1) for arm in agent.select()}) for _ in range(3_000)
    ]


def vector() -> Work:
    envs = combgym.make_vec("PMC-LowerBound-v0", 1024)
    envs.reset(seed=0)
    actions = np.tile(np.int8([1, 1, 0, 0]), (1024, 1))
    return lambda: [envs.step(actions) and None for _ in range(1_500)]


CASES: dict[str, Callable[[], Work]] = {
    "CTS-Greedy": lambda: fused(gymnasium.make("PMC-LowerBound-v0"), agents.CTSGreedy, 10**6),
    "CTS, 10 of 100": lambda: fused(top(10, 100), agents.CTS, 60_000),
    "CTS, 10 of 10,000": lambda: fused(top(10, 10_000), agents.CTS, 20_000),
    "CTS, Gaussian": lambda: fused(top(10, 10_000, family="gaussian"), agents.CTS, 40_000),
    "CUCB, 10 of 100": lambda: fused(top(10, 100), agents.CUCB, 10**5),
    "LinUCB": lambda: fused(gymnasium.make("Contextual-v0"), agents.LinUCB, 30_000),
    "CombGame": lambda: identifying(gymnasium.make("BestArm-Batch-v0"), agents.CombGame),
    "SoftChallenger, grid": lambda: identifying(
        gymnasium.make("BestArm-Grid-v0"), agents.SoftChallenger, answers="best-action"
    ),
    "act, step, observe": stepwise,
    "select, update": live,
    "make_vec": vector,
}


def serve() -> None:
    """For each line that names a case, print the seconds that it takes."""
    prepared: dict[str, Work] = {}
    for name in map(str.strip, sys.stdin):
        if name not in prepared:
            with compiling_at_once():
                prepared[name] = CASES[name]()
                prepared[name]()
        start = time.process_time()
        prepared[name]()
        print(time.process_time() - start, flush=True)


def compare(other: Path, names: list[str]) -> None:
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    variables = (os.environ | ONE_CORE | {"PYTHONPATH": str(c)} for c in (HERE.parent, other))
    pair: Any = [subprocess.Popen([sys.executable, __file__], env=v, **pipes) for v in variables]

    def seconds(process: Any, name: str) -> float:
        print(name, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    for name in names:
        ours, theirs = np.min([[seconds(each, name) for each in pair] for _ in range(7)], axis=0)
        print(f"{name:22}{ours:6.2f} s, against {theirs:5.2f} s: {ours / theirs:.2f}", flush=True)
    for each in pair:
        each.communicate()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare(Path(sys.argv[1]).resolve(), sys.argv[2:] or list(CASES))
    else:
        serve()
