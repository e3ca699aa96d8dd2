"""For docs/measurements/regret.md: Thompson sampling under a flat prior and a learnt one.

The last row needs influence/1912.edges, a friendship network of the Stanford Network Analysis
Project. Give the folder that holds `influence` as --data, or set COMBGYM_DATA.
"""

import argparse
import os
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import agents
import combgym
from combgym.experiments.statistics import half_width
from combgym.reporting.tables import PLUS_OR_MINUS


def top_k_problems() -> dict[str, tuple[dict, int]]:
    """The arguments of TopK-v0 and the rounds. Means that are drawn are drawn once."""
    rare, close = (
        np.random.default_rng(0).beta(2, 98, 500),
        np.random.default_rng(0).normal(size=500),
    )
    return {
        "10 of 500, means from Beta(2, 98)": ({"means": rare, "k": 10}, 20_000),
        "1 of 200, one at 0.2 and the rest at 0.02": (
            {"means": [0.2] + [0.02] * 199, "k": 1},
            20_000,
        ),
        "10 of 100, means from 0.1 to 0.9": (
            {"means": np.linspace(0.1, 0.9, 100), "k": 10},
            10_000,
        ),
        "2 of 5": ({}, 10_000),
        "10 of 500, Gaussian, σ = 1, means from N(0, 0.2²)": (
            {"means": 0.2 * close, "k": 10, "family": "gaussian", "sigma": 1.0},
            2_000,
        ),
    }


def row(title: str, env: gymnasium.Env, kind: type, rounds: int, seeds: int) -> dict[str, float]:
    """Print each contender's regret, and return the means."""
    contenders = {"flat": kind, "learned": partial(kind, prior="learned"), "random": agents.Random}
    final = combgym.simulate(env, contenders, rounds, seeds).final
    regrets = {name: final.regret[final.agent == name] for name in contenders}
    cells = [f"{runs.mean():,.0f} ± {half_width(runs):,.0f}" for runs in regrets.values()]
    print(f"| {title} | {rounds:,} | {' | '.join(cells)} |", flush=True)
    return {name: runs.mean() for name, runs in regrets.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("COMBGYM_DATA"))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--network-seeds", type=int, default=2)
    given = parser.parse_args()
    print(f"{PLUS_OR_MINUS}\n")
    print("| Problem | Rounds | Flat | Learnt | Random play |\n|---|--:|--:|--:|--:|")
    for title, (options, rounds) in top_k_problems().items():
        row(title, gymnasium.make("TopK-v0", **options), agents.CTS, rounds, given.seeds)
    if given.data is None:
        parser.exit(message="The network was left out. Give --data, or set COMBGYM_DATA.\n")
    env = gymnasium.make("Influence-v0", graph=given.data / "influence" / "1912.edges", k=10)
    regret = row("10 seeds in `1912.edges`", env, agents.CTSGreedy, 300, given.network_seeds)
    if not regret["learned"] < regret["random"] < regret["flat"]:
        raise SystemExit("On the network, random play is not between the two priors.")
