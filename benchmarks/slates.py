"""The tables in docs/measurements/regret.md: clicks under position bias, and MovieLens users.

The second needs coverage/movielens-small-ratings.csv, the ratings of GroupLens's ml-latest-small.
Give the folder that holds that file, or `coverage`, as --data, or set COMBGYM_DATA.
"""

import argparse
import os
from pathlib import Path

import gymnasium
import numpy as np

import agents
import combgym
from combgym.compiled import compiled, kernel
from combgym.experiments.statistics import half_width
from combgym.outcomes.slates import PositionBased
from combgym.reporting.tables import PLUS_OR_MINUS

ROUNDS = 20_000
RATINGS = "movielens-small-ratings.csv"


@compiled
class CatalogueOrder(agents.Agent):
    """Top-k Thompson sampling that knows nothing of positions: it lists its items by number."""

    wins: np.ndarray
    losses: np.ndarray
    k: int

    state_fields = ("wins", "losses")

    def __init__(self, problem: combgym.Problem, *, seed: int | None = None) -> None:
        super().__init__(problem, seed=seed)
        self.wins, self.losses = np.ones((2, len(problem.structure.items)))
        self.k = problem.structure.k

    @kernel
    def choose(self) -> np.ndarray:
        draws = np.empty(len(self.wins))
        for item in range(len(draws)):
            draws[item] = self.rng.beta(self.wins[item], self.losses[item])
        return np.sort(np.argsort(draws)[-self.k :]) + len(draws) * np.arange(self.k)

    @kernel
    def learn(self, units: np.ndarray, arms: np.ndarray, outcomes: np.ndarray) -> None:
        for arm in arms:
            self.wins[arm % len(self.wins)] += outcomes[arm]
            self.losses[arm % len(self.wins)] += 1 - outcomes[arm]


def measure(env: gymnasium.Env, agent: type, seeds: list[int]) -> np.ndarray:
    """For each seed, the regret and the share of the optimal clicks in the second half."""
    source = env.unwrapped.instance.source
    effects = np.sort(source.position_effects)
    optimum = (np.sort(source.attractions)[:, -len(effects) :] @ effects).mean()
    half, whole = (
        combgym.simulate(env, {"agent": agent}, rounds, seeds).final.regret.to_numpy()
        for rounds in (ROUNDS // 2, ROUNDS)  # under one seed, the short run begins the long one
    )
    return np.column_stack([whole, 1 - (whole - half) / (optimum * ROUNDS / 2)])


def row(title: str, runs: list[np.ndarray]) -> np.ndarray:
    """Print the runs' figures, and return their mean regret and mean share."""
    regret, share = np.vstack(runs).T
    cells = f"{regret.mean():,.0f} ± {half_width(regret):,.0f} | {share.mean():.1%}"
    print(f"| {title} | {cells} | {share.min():.1%} |", flush=True)
    return np.array([regret.mean(), share.mean()])


def heading(title: str) -> None:
    print(f"\n{title}\n\n| Agent | Regret | Late share | Worst run |\n|---|--:|--:|--:|")


def position_bias(seeds: int) -> bool:
    """Each seed has its own attractions."""
    heading("5 of 50 items, attractions from Beta(1, 4), effects 1, 1/2, ..., 1/5")
    figures = {}
    for title, agent, known in [
        ("`SlateTS`, effects known", agents.SlateTS, True),
        ("`SlateTS`, effects learnt", agents.SlateTS, False),
        ("`CTS` on the pairs", agents.CTS, True),
        ("Top-k Thompson sampling, in catalogue order", CatalogueOrder, True),
        ("`Random`", agents.Random, True),
    ]:
        runs = []
        for seed in range(seeds):
            attractions = np.random.default_rng(seed).beta(1, 4, 50)
            env = gymnasium.make("Slate-v0", k=5, attractions=attractions, known=known)
            runs.append(measure(env, agent, [seed]))
        figures[title] = row(title, runs)
    return all(share >= 0.9 for title, (_, share) in figures.items() if "SlateTS" in title)


def movielens(path: Path, seeds: int) -> bool:
    """Each seed has its own split of the users."""
    heading("3 of the 20 most rated films, for MovieLens users with 5 features")
    columns = {"unit": "movieId", "target": "userId", "value": "rating"}
    envs = {
        known: [
            gymnasium.make("Slate-v0", data=path, known=known, split_seed=seed, **columns)
            for seed in range(seeds)
        ]
        for known in (True, False)
    }
    regrets = [
        row(title, [measure(env, agent, [seed]) for seed, env in enumerate(envs[known])])[0]
        for title, agent, known in [
            ("`SlateTS`, effects known", agents.SlateTS, True),
            ("`SlateTS`, effects learnt", agents.SlateTS, False),
            ("`LinTS` on the pairs", agents.LinTS, True),
            ("`CTS` on the pairs", agents.CTS, True),
            ("`Random`", agents.Random, True),
        ]
    ]
    shares = np.mean([hindsight_shares(env.unwrapped.instance.source) for env in envs[True]], 0)
    print(
        "\nKnowing the ratings, the best fixed slate earns {:.1%}, a linear fit {:.1%}.".format(
            *shares
        )
    )
    return max(regrets[:3]) < regrets[3] < regrets[4]


def hindsight_shares(source: PositionBased) -> np.ndarray:
    """The shares of the optimal clicks when items are ranked by their mean, and by a linear fit."""
    truth, effects = source.attractions, source.position_effects
    x = np.column_stack([np.ones(len(truth)), source.contexts])
    clicks = []
    for guess in (truth, np.tile(truth.mean(0), (len(x), 1)), x @ np.linalg.pinv(x) @ truth):
        shown = np.argsort(-guess)[:, : len(effects)]
        clicks.append((np.take_along_axis(truth, shown, 1) @ effects).mean())
    return np.array(clicks[1:]) / clicks[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("COMBGYM_DATA"))
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    print(f"{PLUS_OR_MINUS}\n")
    if not position_bias(given.seeds):
        raise SystemExit("SlateTS earned under 90% of the optimal clicks.")
    if given.data is None:
        parser.exit(message="MovieLens was left out. Give --data, or set COMBGYM_DATA.\n")
    folder = given.data if (given.data / RATINGS).exists() else given.data / "coverage"
    if not movielens(folder / RATINGS, given.seeds):
        raise SystemExit("On MovieLens, contexts did not beat CTS, or CTS did not beat chance.")
