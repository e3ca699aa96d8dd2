"""How many of combgym's files and functions one step crosses: what a reader has to follow.

NUMBA_DISABLE_JIT=1 python benchmarks/crossings.py
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium

import agents
import combgym

PACKAGES = tuple(str(Path(package.__file__).parent) for package in (agents, combgym))


def report(name: str, step: Callable[[], Any]) -> None:
    codes = set()
    sys.setprofile(lambda frame, event, _: event == "call" and codes.add(frame.f_code))
    step()
    sys.setprofile(None)
    ours = [c for c in codes if c.co_filename.startswith(PACKAGES) and c.co_name[0] != "<"]
    print(f"{name}: {len({code.co_filename for code in ours})} files, {len(ours)} functions")


def a_round(env_id: str, kind: type) -> Callable[[], Any]:
    agent = kind(env := gymnasium.make(env_id), seed=0)
    env.reset(seed=0)

    def play() -> None:
        agent.observe(env.step(agent.act())[0])

    for _ in range(200):
        play()
    return play


if __name__ == "__main__":
    report("A round of CTS-Greedy", a_round("PMC-LowerBound-v0", agents.CTSGreedy))
    report("A round of CombGame", a_round("BestArm-Batch-v0", agents.CombGame))
    with tempfile.TemporaryDirectory() as folder:
        campaign = combgym.Campaign.new(Path(folder, "c"), list("abcd"), 2, low=0, high=100)
        campaign.record(campaign.next(4).frame().assign(value=range(8)))
        report("A campaign's next", campaign.next)
