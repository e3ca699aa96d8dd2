"""Rounds to stop and error rates at δ = 0.1, as the tables of docs/measurements/identification.md.

python benchmarks/identification.py [batch] [errors] [ties] [search] [--help]
"""

import argparse
import functools
import itertools
import time

import gymnasium
import networkx as nx
import numpy as np
import pandas as pd

import combgym
from agents import CombGame, SoftChallenger, Uniform
from combgym import Instance, Problem, make_env
from combgym.experiments.loop import Loop
from combgym.experiments.statistics import half_width
from combgym.families import Gaussian
from combgym.reporting.tables import PLUS_OR_MINUS
from combgym.structures import Matching, Path

THRESHOLDS = ("proven", "paper", "heuristic")
AGENTS = {
    "Uniform": Uniform,
    "SoftChallenger": SoftChallenger,
    "LLOO": CombGame,
    "OFW": functools.partial(CombGame, learner="ofw"),
    "AdaHedge": functools.partial(CombGame, learner="adahedge"),
    "Hedge": functools.partial(CombGame, learner="hedge"),
}


def cell(
    env: gymnasium.Env,
    name: str,
    options: argparse.Namespace,
    seeds: int | None = None,
    answers: str = "best-arm",
) -> str:
    """Mean rounds with their 95% interval, and the wrong answers."""
    factory = functools.partial(AGENTS[name], threshold=options.threshold, answers=answers)
    runs: pd.DataFrame = combgym.identify(
        env, {name: factory}, seeds or options.seeds, 10**7, options.jobs
    ).final
    wrong, cut = (runs.stopped & ~runs.correct).sum(), (~runs.stopped).sum()
    text = f"{runs.rounds.mean():,.0f} ± {half_width(runs.rounds):,.0f} ({wrong}/{len(runs)})"
    return f"≥ {text}, {cut} not stopped" if cut else text


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: object) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def batch(options: argparse.Namespace) -> None:
    """The instance of Jourdan et al. (2021). At d = 50, exponential weights get fewer runs."""
    envs = {d: gymnasium.make("BestArm-Batch-v0", d=d) for d in options.sizes}
    header("d", *envs)
    row("T*", *(f"{combgym.theory.complexity(env).time:.1f}" for env in envs.values()))
    for name in options.agents or AGENTS:
        seeds = {50: min(options.seeds, 30)} if "Hedge" in name else {}
        row(name, *(cell(env, name, options, seeds.get(d)) for d, env in envs.items()))


def errors(options: argparse.Namespace) -> None:
    """Other families and answers."""
    top_k, rng = functools.partial(gymnasium.make, "TopK-v0"), np.random.default_rng(0)
    lattice, pairs = list(nx.grid_2d_graph(3, 3).edges), list(itertools.product("abcd", "wxyz"))

    def cheapest(structure: Path | Matching, family: object) -> gymnasium.Env:
        problem = Problem(structure, family=family, sense="min")
        return make_env(Instance(problem, rng.uniform(0.1, 0.9, structure.n)))

    cases = {
        "Bernoulli": (top_k(means=[0.6, 0.5, 0.45, 0.4, 0.1]), "best-arm"),
        "Poisson": (top_k(means=[3, 2.6, 2.4, 2, 0.5], family="poisson"), "best-arm"),
        "Exponential": (top_k(means=[2, 1.6, 1.5, 1, 0.5], family="exponential"), "best-arm"),
        "top 3 of 20": (gymnasium.make("BestArm-Batch-v0", d=20), "top-3"),
        "best path, 6 stages": (gymnasium.make("BestArm-Grid-v0"), "best-action"),
        "best path, cycles, Bernoulli": (
            cheapest(Path(lattice, (0, 0), (2, 2), directed=False), "bernoulli"),
            "best-action",
        ),
        "best matching, 4 × 4": (cheapest(Matching(pairs), Gaussian(0.5)), "best-action"),
    }
    names = options.agents or ["SoftChallenger"]
    header("", *names)
    for title, (env, answers) in cases.items():
        row(title, *(cell(env, n, options, answers=answers) for n in names))


def ties(options: argparse.Namespace) -> None:
    """How often an exact tie is mistaken for a lead."""
    seeds, jobs = options.seeds, options.jobs
    tied = gymnasium.make("TopK-v0", means=[0.5, 0.5, 0.3], family="gaussian", sigma=0.1)
    for threshold in THRESHOLDS:
        agent = functools.partial(Uniform, threshold=threshold)
        stopped = combgym.identify(tied, {"Uniform": agent}, seeds, 20_000, jobs).final.stopped
        print(f"A tie, {threshold}: {stopped.sum()} of {seeds} runs stop within 20,000 rounds.")


def search(options: argparse.Namespace) -> None:
    """One run on sets too large to list, and the cost of its last certificate."""
    rng = np.random.default_rng(0)

    def random(structure: Path | Matching) -> gymnasium.Env:
        problem = Problem(structure, family=Gaussian(0.1), sense="min")
        return make_env(Instance(problem, rng.uniform(0.1, 0.9, structure.n)))

    cases = {
        "16-stage grid": gymnasium.make("BestArm-Grid-v0", stages=16),
        "30-stage grid": random(Path(nx.grid_2d_graph(16, 16).edges, (0, 0), (15, 15))),
        "8 × 8 lattice, cycles": random(Path(nx.grid_2d_graph(8, 8).edges, (0, 0), (7, 7), False)),
        "12 × 12 matching": random(Matching(itertools.product(range(12), range(12, 24)))),
    }
    header("", "rounds", "correct", "µs a round", "ms for the closest rival", "exact")
    agent = functools.partial(SoftChallenger, answers="best-action", threshold=options.threshold)
    for title, env in cases.items():
        loop = Loop(env, agent, 0, until_done=True)
        start = time.process_time()
        loop.play_to(200_000)
        cost = (time.process_time() - start) / loop.rounds
        loop.agent.standing()  # compiles
        start = time.process_time()
        standing = loop.agent.standing()
        took, best = time.process_time() - start, env.unwrapped.instance.best.action
        rounds, correct = (
            f"{'' if standing.done else '≥'}{loop.rounds:,}",
            (standing.leader == best).all(),
        )
        row(title, rounds, correct, f"{cost * 1e6:.0f}", f"{took * 1e3:.0f}", standing.exact)


def main() -> None:
    parts = {"batch": batch, "errors": errors, "ties": ties, "search": search}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=" ".join(parts))
    parser.add_argument("--seeds", type=int, default=750)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--agents", nargs="+", choices=AGENTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=(5, 10, 20, 50))
    parser.add_argument("--threshold", default="heuristic", choices=THRESHOLDS)
    arguments = parser.parse_args()
    print(f"{PLUS_OR_MINUS}\n")
    for part in arguments.parts:
        start = time.process_time()
        parts[part](arguments)
        print(f"\n{part}: {time.process_time() - start:.0f} s of CPU time in this process")


if __name__ == "__main__":
    main()
