"""How close "rounds left" comes to the truth, in campaigns that are replayed sheet by sheet.

    python benchmarks/campaign_forecasts.py buchwald-hartwig.csv

Each replay is forecast once, after a sheet drawn at random from those that did not end it.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from combgym import Campaign
from combgym.campaigns.plan import Plan
from combgym.campaigns.stopping import procedure_of
from combgym.campaigns.stopping.forecast import forecast
from combgym.campaigns.storage.file import read_plan
from combgym.totals import Totals

ABILENE = {"graph": "Abilene", "source": "Seattle", "target": "Atlanta", "low": 0, "high": 1000}


def replay(plan: Plan, pools: list[np.ndarray], rounds: int, seed: int) -> list[Totals]:
    """The sample before each sheet and after the last, by the code behind `next` and `status`."""
    rng, n = np.random.default_rng(seed), len(pools)
    samples = [Totals.from_means(*np.zeros((3, n)))]
    while not (procedure := procedure_of(plan, samples[-1])).is_settled():
        arms = np.sort(np.concatenate(procedure.allocate(rounds, np.ones(n, bool), np.zeros(n))))
        values = np.concatenate([*map(rng.choice, pools, np.bincount(arms, minlength=n))])
        samples.append(Totals.of(arms, values, n))
        samples[-1].merge(samples[-2])
    return samples


def check(name: str, plan: Plan, pools: list[np.ndarray], rounds: int, replays: int) -> None:
    rng, rows = np.random.default_rng(0), []
    for seed in range(replays):
        if (sheets := len(samples := replay(plan, pools, rounds, seed)) - 1) > 1:
            procedure = procedure_of(plan, samples[done := rng.integers(1, sheets)])
            guesses = [x or math.inf for x in forecast(procedure, procedure.verdict())]
            # The evidence came to suffice somewhere within the last sheet.
            rows.append([*guesses, rounds * (sheets - done - 0.5), rounds * sheets])
    low, median, high, truth, total = np.transpose(rows)
    print(
        f"{name}: {total.mean():,.0f} rounds. Of {len(rows)} forecasts, "
        f"{np.mean(abs(np.log(median / truth)) <= math.log(3)):.0%} are within 3× of the truth, "
        f"and {np.mean((low <= truth) & (truth <= high)):.0%} have it in their range. "
        f"Their median is {np.median(median / truth):.2f} times the truth.",
        flush=True,
    )


def plan_of(**options: object) -> Plan:
    with tempfile.TemporaryDirectory() as folder:
        return read_plan(Campaign.new(Path(folder, "c"), **options).path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--replays", type=int, default=100)
    options = parser.parse_args()
    table = pd.read_csv(options.data).dropna(subset=["ligand", "yield"])
    yields = {name: rows["yield"].to_numpy() for name, rows in table.groupby("ligand")}
    plan = plan_of(candidates=list(yields), k=2, low=0, high=100)
    check("Ligands", plan, list(yields.values()), 192, options.replays)
    for find, rounds in (("best", 200), ("worst-link", 2000)):
        plan, rng = plan_of(**ABILENE, find=find), np.random.default_rng(0)
        delays = [rng.gamma(9, mean / 9, 1000) for mean in rng.uniform(2, 12, len(plan.names))]
        check(f"Abilene, {find}", plan, delays, rounds, options.replays)


if __name__ == "__main__":
    main()
