"""For docs/measurements/regret.md: each regret agent, with its defaults, on several problems."""

import gymnasium
import numpy as np

import combgym
from combgym.cli.specs import agent_factory
from combgym.experiments.statistics import half_width
from combgym.reporting.tables import PLUS_OR_MINUS

ROUNDS, SEEDS = 10_000, 20
AGENTS = ["cts", "bg-cts", "kl-cucb", "cucb", "escb", "random"]
PROBLEMS = {
    "2 of 5": ("TopK-v0", {}),
    "10 of 100": ("TopK-v0", {"means": np.linspace(0.1, 0.9, 100), "k": 10}),
    "`PMC-v0`": ("PMC-v0", {}),
    "`Routing-v0`": ("Routing-v0", {}),
    "`Matching-v0`": ("Matching-v0", {}),
    "`Cascade-v0`": ("Cascade-v0", {}),
}


def cell(env: gymnasium.Env, name: str) -> str:
    factory = agent_factory(name)
    try:
        factory(env, seed=0)
    except ValueError:
        return "refused"
    regret = combgym.simulate(env, {name: factory}, ROUNDS, SEEDS).final.regret
    return f"{regret.mean():,.0f} ± {half_width(regret):,.0f}"


if __name__ == "__main__":
    print(f"Mean regret: {SEEDS} seeds, {ROUNDS:,} rounds. {PLUS_OR_MINUS}\n")
    print(f"| | {' | '.join(f'`{name}`' for name in AGENTS)} |\n|---" + "|--:" * len(AGENTS) + "|")
    for title, (env_id, options) in PROBLEMS.items():
        env = gymnasium.make(env_id, **options)
        print(f"| {title} | {' | '.join(cell(env, name) for name in AGENTS)} |", flush=True)
