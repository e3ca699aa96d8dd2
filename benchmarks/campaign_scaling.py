"""The CPU time of every campaign command, at a usual size and at ten times that.

    python benchmarks/campaign_scaling.py

Linear cost would give a ratio of 10, and quadratic cost 100. Imports and compilation are left out.
"""

import functools
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from combgym import Campaign

USUAL = 2_000  # results; a twentieth as many candidates are added
CANDIDATES = {"candidates": [f"candidate {number}" for number in range(100)], "k": 8}
KINDS = {
    "100 candidates": CANDIDATES,
    "earn": CANDIDATES | {"goal": "earn"},
    "a budget": CANDIDATES | {"budget": 10**6},
    "88 links": {"graph": "germany50", "source": "Kiel", "target": "Muenchen"},
}


def measure(size: int, options: dict[str, object]) -> pd.Series:
    """Seconds for each command, on a campaign whose results came as twenty dated tables."""
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), np.random.default_rng(0)
        campaign = Campaign.new(folder / "c", low=0, high=1, **options)
        names = np.array(campaign.names)
        arms = rng.integers(len(names), size=size)
        means = rng.uniform(0.2, 0.8, len(names))[arms]
        days = [f"2026-03-{1 + 20 * row // size:02}" for row in range(size)]
        table = pd.DataFrame(
            {"name": names[arms], "value": rng.beta(9 * means, 9 - 9 * means), "date": days}
        )
        for _, day in list(table.groupby("date"))[:-1]:
            campaign.record(day)
        new = [f"new {number}" for number in range(size // 20)]
        calls = {
            "record": functools.partial(campaign.record, table),
            "next": campaign.next,
            "status": campaign.status,
            "correct": functools.partial(campaign.correct, campaign.log().trial[0], 0.5),
            "cancel": functools.partial(campaign.cancel, 1),
            "log": campaign.log,
            "export csv": functools.partial(campaign.export, folder / "log.csv"),
            "export xlsx": functools.partial(campaign.export, folder / "log.xlsx"),
            "report": functools.partial(campaign.report, folder / "report"),
            "declare": functools.partial(campaign.declare, notes="date"),
        }
        if "graph" not in options:
            calls["add"] = functools.partial(campaign.add, *new)
            calls["retire"] = functools.partial(campaign.retire, *new)
        if "budget" in options:
            calls["budget"] = functools.partial(campaign.set_budget, 10**5)
        seconds = {}
        for command, call in calls.items():
            start = time.process_time()
            call()
            seconds[command] = time.process_time() - start
    return pd.Series(seconds)


def main() -> None:
    for kind, options in KINDS.items():
        _, small, large = (measure(size, options) for size in (USUAL, USUAL, 10 * USUAL))
        times = {f"{USUAL:,}, ms": 1e3 * small, f"{10 * USUAL:,}, ms": 1e3 * large}
        print(kind, pd.DataFrame(times | {"ratio": large / small}).round(1), "", sep="\n")


if __name__ == "__main__":
    main()
