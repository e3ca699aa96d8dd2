"""Campaigns for the best ligand, answered from the Buchwald-Hartwig yields of Ahneman et al. 2018.

    python benchmarks/campaign_ligands.py buchwald-hartwig.csv

First one campaign goes through the command line and its files. Then `combgym.identify` replays its
agent, which hears each result at once, and some campaigns are replayed sheet by sheet. A
measurement of a ligand is one of its reactions, drawn with replacement.
"""

import argparse
import contextlib
import dataclasses
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from campaign_forecasts import replay

import combgym
from combgym.campaigns.stopping import procedure_of
from combgym.campaigns.storage.file import read_plan
from combgym.cli import main as command_line
from combgym.envs.env import BanditEnv
from combgym.experiments.statistics import half_width
from combgym.outcomes import Replay
from combgym.reporting.tables import PLUS_OR_MINUS

K, ROUNDS, DELTA = 2, 192, 0.05  # a sheet fills a plate of 384 wells


def campaign(*arguments: object) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            command_line(["campaign", *map(str, arguments)])
        except SystemExit as stop:
            if stop.code:
                raise
    return output.getvalue()


def as_a_user(data: Path, yields: dict[str, np.ndarray], folder: Path) -> None:
    file, sheet, rng = folder / "ligands.campaign", folder / "sheet.csv", np.random.default_rng(0)
    options = ["--column", "ligand", "--k", K, "--low", 0, "--high", 100, "--delta", DELTA]
    campaign("new", file, "--candidates", data, *options)
    while not json.loads(campaign("status", file, "--json"))["may_stop"]:
        campaign("next", file, "--rounds", ROUNDS, "--sheet", sheet)
        rows = pd.read_csv(sheet)
        rows["value"] = [rng.choice(yields[name]) for name in rows.candidate]
        rows.to_csv(sheet, index=False)
        campaign("record", file, sheet)
    print(campaign("status", file))


def report(name: str, rounds: np.ndarray, correct: np.ndarray) -> None:
    half, wrong = half_width(rounds), len(rounds) - correct.sum()
    print(f"{name}: {rounds.mean():,.0f} ± {half:.0f} rounds, {wrong} of {len(rounds)} wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--replays", type=int, default=500)
    options = parser.parse_args()
    print(f"{PLUS_OR_MINUS}\n")
    table = pd.read_csv(options.data).dropna(subset=["ligand", "yield"])
    yields = {name: rows["yield"].to_numpy() for name, rows in table.groupby("ligand")}
    with tempfile.TemporaryDirectory() as folder:
        as_a_user(options.data, yields, Path(folder))
        lab = combgym.Campaign(Path(folder, "ligands.campaign"))
        plan, pools = read_plan(lab.path), [yields[name] for name in lab.names]
        problem, factory = lab.problem, lab.agent_factory
    best = np.argmax([pool.mean() for pool in pools])
    env = BanditEnv(combgym.Instance(problem, Replay(pools)))
    final = combgym.identify(env, {"campaign": factory}, options.replays).final
    report("round by round", final.rounds.to_numpy(), final.correct.to_numpy())
    for rule in ("joint", "betting"):
        stored = dataclasses.replace(plan, rule=rule).in_contention()
        runs = [replay(stored, pools, ROUNDS, seed) for seed in range(options.replays)]
        rounds = np.array([ROUNDS * (len(run) - 1) for run in runs])
        leaders = [procedure_of(stored, run[-1]).verdict().leader[0] for run in runs]
        report(f"{rule}, by the sheet", rounds, np.array(leaders) == best)


if __name__ == "__main__":
    main()
