"""The tables in docs/measurements/regret.md: regret, and the cost of a round."""

import argparse
import time
from functools import partial

import gymnasium
import numpy as np

import agents
import combgym
from combgym.experiments.statistics import half_width
from combgym.reporting.tables import PLUS_OR_MINUS

CONTENDERS = {
    "`CTS`": agents.CTS,
    '`CTS(covariance="known")`': partial(agents.CTS, covariance="known"),
    "`OLSUCB`": agents.OLSUCB,
    "`OLSUCB(exploration=0.1)`": partial(agents.OLSUCB, exploration=0.1),
    "`ESCB`": agents.ESCB,
    "`CUCB`": agents.CUCB,
}


def worlds() -> dict[str, dict]:
    """The arguments of Correlated-v0. In the last, an action can be one block of like arms."""
    equal = {f"{rho:g}": {"correlation": rho} for rho in (-0.1, 0.0, 0.5, 0.9)}
    same_block = np.kron(np.eye(3), np.ones((4, 4)))
    blocks = {"means": np.repeat([0.2, 0.1, 0.0], 4), "covariance": same_block}
    return equal | {"Blocks": blocks}


def regrets(rounds: int, seeds: int) -> None:
    print(f"| Agent | {' | '.join(worlds())} |\n|---|{'--:|' * len(worlds())}")
    envs = [gymnasium.make("Correlated-v0", k=4, **options) for options in worlds().values()]
    for name, agent in CONTENDERS.items():
        runs = [combgym.simulate(env, {name: agent}, rounds, seeds).final.regret for env in envs]
        cells = [f"{run.mean():,.0f} ± {half_width(run):,.0f}" for run in runs]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def costs() -> None:
    contenders = {
        '`CTS(sampler="plain")`': partial(agents.CTS, sampler="plain"),
        '`CTS(covariance="known")`': partial(agents.CTS, covariance="known"),
        '`OLSUCB(oracle="greedy")`': partial(agents.OLSUCB, oracle="greedy"),
    }
    sizes = (10, 100, 300)
    print(f"\n| µs a round | {' | '.join(f'{n} arms' for n in sizes)} |\n|---|--:|--:|--:|")
    envs = [gymnasium.make("Correlated-v0", means=np.linspace(0, 1, n), k=4) for n in sizes]
    for name, agent in contenders.items():
        cells = [f"{_microseconds(env, agent):,.1f}" for env in envs]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _microseconds(env: gymnasium.Env, agent: partial) -> float:
    """The least of three timings, in runs that take at least five times as long as setting up."""

    def seconds(rounds: int) -> float:
        start = time.process_time()
        combgym.simulate(env, {"agent": agent}, rounds, seeds=1)
        return time.process_time() - start

    setup, rounds = min(seconds(1) for _ in range(3)), 400
    while (first := seconds(rounds)) < 5 * setup:
        rounds *= 4
    return (min(first, seconds(rounds), seconds(rounds)) - setup) / rounds * 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=40)
    given = parser.parse_args()
    print(f"{PLUS_OR_MINUS}\n")
    regrets(given.rounds, given.seeds)
    costs()
