"""How often the check for blocks delays an honest stop.

    python benchmarks/campaign_blocks.py [RUNS]

Each run plays a campaign file until the stopping rule alone would stop, and then until `status`
says so. Every sheet comes back with a date, an operator, a well, a raw signal and a supplier.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from combgym import Campaign
from combgym.campaigns.stopping import procedure_of
from combgym.campaigns.storage import file as store

WORLDS = {  # the candidates' means, the noise or None for coins, and the spread of a day's effect
    "yields": ([35, 62, 50, 20], 8, 0),
    "coins": ([0.6, 0.35, 0.3], None, 0),
    "rare hits": ([0.15, 0.02, 0.02], None, 0),
    "yields, with an effect of the day": ([35, 62, 50, 20], 8, 5),
}


def rule_alone(campaign: Campaign) -> bool:
    plan = store.read_plan(campaign.path)
    with store.open_log(campaign.path, plan) as log:
        sample = log.results().totals(len(plan.names))
    return procedure_of(plan.in_contention(), sample).is_settled()


def play(path: Path, world: tuple, seed: int) -> dict[str, float]:
    means, noise, drift = world
    rng, high = np.random.default_rng(seed), 100 if noise else 1
    campaign = Campaign.new(path, range(len(means)), k=2, low=0, high=high)
    first = 0
    for day in range(1, 200):
        sheet = campaign.next(12).frame()
        truth = np.array(means)[sheet.candidate.astype(int)] + rng.normal(0, drift)
        values = rng.normal(truth, noise).clip(0, 100) if noise else rng.random(24) < truth
        columns = {"value": 1.0 * values, "date": f"day {day}", "well": range(24)}
        columns |= {"operator": rng.choice(["x", "y"], 24), "supplier": sheet.candidate + " Ltd"}
        campaign.record(sheet.assign(**columns, raw=rng.poisson(20 + 200 * values / high)))
        first = first or day * rule_alone(campaign)
        if first and (state := campaign.status()).may_stop:
            break
    wrong = state.leader != [str(np.argmax(means))]
    return {"sheets": first, "delayed": day > first, "extra sheets": day - first, "wrong": wrong}


def main(runs: int = 200) -> None:
    for name, world in WORLDS.items():
        with tempfile.TemporaryDirectory() as folder:
            table = pd.DataFrame(play(Path(folder, f"{i}"), world, i) for i in range(runs))
        worst = table["extra sheets"].max()
        print(f"{name}: means {table.mean().round(3).to_dict()}; longest delay {worst}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
