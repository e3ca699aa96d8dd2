"""Campaigns with a budget, replayed on real screens: the tables of docs/measurements/campaigns.md.

    python benchmarks/campaign_budget.py DATA [pairs triples proteins captions model speed]

DATA is the folder of public data sets. Every replay is a campaign file with plates of 24.
"""

import argparse
import dataclasses
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from combgym import Campaign
from combgym.experiments.statistics import half_width
from combgym.reporting.tables import PLUS_OR_MINUS

WELLS, BUDGETS = 24, (96, 192)


@dataclasses.dataclass
class Screen:
    """`means` has a row for each candidate and a column for each level."""

    candidates: pd.DataFrame
    means: np.ndarray
    measure: Callable[[int, int, np.random.Generator], float]

    @property
    def averages(self) -> np.ndarray:
        return np.nanmean(self.means, axis=1)

    def start(self, folder: str, seed: int) -> Campaign:
        levels = self.means.shape[1]
        across = {"substrate": range(levels)} if levels > 1 else None
        layout = {"factors": list(self.candidates), "across": across, "budget": BUDGETS[-1]}
        return Campaign.new(Path(folder, "c"), self.candidates, WELLS, seed=seed, **layout)


def yields(data: Path, factors: list[str]) -> Screen:
    """Ahneman et al. (2018). A reaction that they did not run is one with another halide."""
    table = pd.read_csv(data / "batch/buchwald-hartwig.csv").dropna(
        subset=["aryl_halide", "additive"]
    )
    table = table.assign(
        arm=table.groupby(factors).ngroup(), level=table.aryl_halide.factorize()[0]
    )
    cells = table.groupby(["arm", "level"])["yield"]
    pools = {key: rows.to_numpy() for key, rows in [*cells, *table.groupby("arm")["yield"]]}
    return Screen(
        table.groupby("arm")[factors].first(),
        cells.mean().unstack().to_numpy(),
        lambda arm, level, rng: rng.choice(pools.get((arm, level), pools[arm])),
    )


def proteins(data: Path) -> Screen:
    """Log preferences for 20 residues at β-lactamase's first 10 sites, plus Gaussian noise."""
    logs = np.log(pd.read_csv(data / "protein/betaLactamase_prefs.csv", index_col=0)[:10]).stack()
    means, names = logs.to_numpy(), logs.index.to_frame(name=["site", "residue"], index=False)
    return Screen(names, means[:, None], lambda arm, _, rng: rng.normal(means[arm], 0.5))


def captions(data: Path) -> Screen:
    """Every fifth caption of a New Yorker contest, rated from 1 to 3. There are no factors."""
    table = pd.read_csv(data / "batch/559_summary_RandomSamping.csv")[::5]
    counts = table[["unfunny", "somewhat_funny", "funny"]].to_numpy()
    chances, names = counts / counts.sum(axis=1, keepdims=True), range(len(table))
    return Screen(
        pd.DataFrame({"caption": names}),
        chances @ [[1], [2], [3]],
        lambda arm, _, rng: rng.choice([1, 2, 3], p=chances[arm]),
    )


def drawn(rng: np.random.Generator) -> Screen:
    """4 × 3 candidates on 15 levels, with the model's effects at their default variances."""
    shapes = [(4, 1, 1), (1, 3, 1), (4, 3, 1), (4, 1, 15), (1, 3, 15), (4, 3, 15), (1, 1, 15)]
    spreads = np.sqrt([0.15, 0.15, 0.03, 0.03, 0.03, 0.1, 0.3])
    means = sum(map(rng.normal, [0] * 7, spreads, shapes)).reshape(12, 15)
    names = pd.DataFrame(itertools.product("abcd", "xyz"), columns=["ligand", "base"])
    return Screen(names, means, lambda arm, level, rng: rng.normal(means[arm, level], 0.4**0.5))


def replay(screen: Screen, seed: int) -> list[tuple[float, float, float, bool]]:
    """At each budget: the loss, the leader's chance, and the shortlist's chance and success."""
    rng, averages, found = np.random.default_rng(seed), screen.averages, []
    with tempfile.TemporaryDirectory() as folder:
        campaign = screen.start(folder, seed)
        arms = {name: arm for arm, name in enumerate(campaign.names)}
        for spent in range(WELLS, BUDGETS[-1] + 1, WELLS):
            sheet = campaign.next()
            levels = map(int, sheet.columns.get("substrate", [0] * WELLS))
            wells = zip(sheet.names, levels, strict=True)
            values = [screen.measure(arms[name], level, rng) for name, level in wells]
            campaign.record(sheet.frame().assign(value=values))
            if spent in BUDGETS:
                state = campaign.status()
                loss = averages.max() - averages[arms[state.leader[0]]]
                is_held = averages.argmax() in map(arms.get, state.shortlist)
                found.append((loss, state.rows[0]["chance"], state.shortlist_chance, is_held))
    return found


def equally(screen: Screen, seed: int, budget: int, with_blocks: bool) -> float:
    """The loss of testing all alike. With blocks, each pass is on one level, whose average goes."""
    rng, (n, n_levels) = np.random.default_rng(seed), screen.means.shape
    passes = np.arange(budget) // n
    arms = np.concatenate([rng.permutation(n) for _ in range(passes[-1] + 1)])[:budget]
    levels = rng.permutation(n_levels)[passes % n_levels]
    levels = levels if with_blocks else rng.integers(n_levels, size=budget)
    values = pd.Series([screen.measure(a, b, rng) for a, b in zip(arms, levels, strict=True)])
    values -= values.groupby(levels).transform("mean") if with_blocks else 0
    scores = values.groupby(arms).mean().sample(frac=1, random_state=rng)
    return screen.averages.max() - screen.averages[scores.idxmax()]


def show(title: str, losses: np.ndarray) -> None:
    cells = (f"{np.mean(x == 0):.0%}, {x.mean():.2f} ± {half_width(x):.2f}" for x in losses.T)
    print(f"| {title} |", " | ".join(cells), "|", flush=True)


def compare(name: str, screen: Callable[[int], Screen], replays: int) -> None:
    runs = np.array([replay(screen(seed), seed) for seed in range(replays)])
    show(f"{name}: campaign", runs[..., 0])
    for with_blocks in (False, True)[: 1 + (screen(0).means.shape[1] > 1)]:
        losses = [[equally(screen(s), s, b, with_blocks) for b in BUDGETS] for s in range(replays)]
        show(f"{name}: equal{', with blocks' * with_blocks}", np.array(losses))
    loss, chance, claimed, held = runs.reshape(-1, 4).T
    print(f"Leaders: claimed {chance.mean():.0%}, best in {np.mean(loss == 0):.0%}.")
    if (sure := (chance >= 0.7) & (chance <= 0.9)).any():
        right = np.mean(loss[sure] == 0)
        print(f"{sure.sum()} claims of 70-90%: {chance[sure].mean():.0%}, and {right:.0%} right.")
    print(f"Shortlists: claimed {claimed.mean():.0%}, held {held.mean():.0%}.", flush=True)


def speed() -> None:
    rng, factors = np.random.default_rng(0), dict.fromkeys("abc", range(10))
    rows = pd.DataFrame(rng.integers(10, size=(2000, 4)), columns=[*factors, "substrate"])
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign.new(
            Path(folder, "c"), k=96, factors=factors, across={"substrate": range(10)}
        )
        campaign.next()  # loads the compiled code
        campaign.record(rows.assign(value=rng.normal(rows.sum(axis=1), 5)))
        for command in (campaign.next, campaign.status):
            start = time.process_time()
            command()
            print(f"{command.__name__}: {time.process_time() - start:.2f} s")


def main() -> None:
    screens = {
        "pairs": lambda data: yields(data, ["ligand", "base"]),
        "triples": lambda data: yields(data, ["ligand", "base", "additive"]),
        "proteins": proteins,
        "captions": captions,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=[*screens, "model", "speed"])
    parser.add_argument("--replays", type=int, default=400)
    options = parser.parse_args()
    print(f"{PLUS_OR_MINUS}\n")
    for part in options.parts:
        if part == "speed":
            speed()
        elif part == "model":
            compare(part, lambda seed: drawn(np.random.default_rng([1, seed])), options.replays)
        else:
            screen = screens[part](options.data)
            compare(part, lambda _, screen=screen: screen, options.replays)


if __name__ == "__main__":
    main()
