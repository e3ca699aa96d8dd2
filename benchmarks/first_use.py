"""What a first use costs with an empty cache, in units of the imports that any use needs.

The unit is the CPU time of `python -c "import gymnasium, numba, pandas"`. Give the folder of
another checkout to measure it too.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import HERE, process_seconds

ROUND = """
import agents, combgym, gymnasium
env = gymnasium.make("{}")
agent = agents.{}(env)
agent.observe(env.step(agent.act(env.reset(seed=0)[0]))[0])
"""
PAIRS = {"TopK-v0": "CTS", "PMC-v0": "CTSGreedy", "BestArm-Batch-v0": "CombGame"}
NAMES = ",".join(f"L{i}" for i in range(24))
CAMPAIGNS = {
    "24 candidates": f"--candidates {NAMES} --k 4 --low 0 --high 100",
    "earn": f"--candidates {NAMES} --k 4 --sigma 8 --goal earn",
    "routes": "--graph Abilene --source Seattle --target Atlanta --low 0 --high 100",
    "screen": f"--factor ligand={NAMES} --factor base=a,b,c,d --k 4 --budget 960",
}
COMMANDS = [
    "next c --rounds 24 --sheet s.csv",
    "record c s.csv",
    "next c --rounds 24 --sheet s.csv",
    "record c s.csv",
    "status c",
    "export c log.xlsx",
    "report c page",
]


def fill_in(path: Path) -> None:
    sheet = pd.read_csv(path)
    means = 20 + 2 * pd.factorize(sheet.iloc[:, 2], sort=True)[0]
    values = np.random.default_rng(0).normal(means, 8).clip(0, 100).round(1)
    sheet.assign(value=values).to_csv(path, index=False)


def measure(checkout: Path) -> pd.Series:
    seconds = {}
    with tempfile.TemporaryDirectory() as root:

        def cold(*arguments: str, folder: Path = Path(root)) -> float:
            shutil.rmtree(cache := Path(root, "cache"), ignore_errors=True)
            return process_seconds(arguments, checkout, cache, folder)

        unit = min(cold("-c", "import gymnasium, numba, pandas") for _ in range(5))
        for env, agent in PAIRS.items():
            seconds[env, f"a round of {agent}"] = cold("-c", ROUND.format(env, agent))
        for kind, options in CAMPAIGNS.items():
            (folder := Path(root, kind)).mkdir()
            for step, command in enumerate([f"new c {options}", *COMMANDS]):
                if command.startswith("record"):
                    fill_in(folder / "s.csv")
                arguments = ["-m", "combgym", "campaign", *command.split()]
                seconds[kind, f"{step} {arguments[3]}"] = cold(*arguments, folder=folder)
    return pd.Series(seconds) / unit


if __name__ == "__main__":
    checkouts = [HERE.parent, *(Path(each).resolve() for each in sys.argv[1:])]
    print(pd.DataFrame({checkout.name: measure(checkout) for checkout in checkouts}).round(1))
