"""CPU seconds of a first run with an empty cache, less those of the same run with a full one.

Give the folder of another checkout to measure it too, case by case, and see the ratios.
"""

import argparse
import tempfile
from pathlib import Path

from measure import HERE, process_seconds

CASES = {
    "CUCB, top k": "simulate(make('TopK-v0'), {'a': agents.CUCB}, 100, 1)",
    "CTS, coverage": "simulate(make('PMC-v0'), {'a': agents.CTSGreedy}, 100, 1)",
    "CombGame, batch": "identify(make('BestArm-Batch-v0'), {'a': agents.CombGame}, 1, 100)",
    "SoftChallenger, grid": "identify(make('BestArm-Grid-v0'), {'a': soft}, 1, 100)",
}
PROGRAM = """
import functools, agents, combgym
from gymnasium import make
soft = functools.partial(agents.SoftChallenger, answers="best-action")
combgym.{}
"""


def run_seconds(checkout: Path, call: str, cache: str) -> float:
    return process_seconds(["-c", PROGRAM.format(call)], checkout, Path(cache), checkout)


def compile_seconds(checkout: Path, call: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        cold = run_seconds(checkout.resolve(), call, cache)
        return cold - run_seconds(checkout.resolve(), call, cache)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", type=Path, help="another checkout of combgym")
    other = parser.parse_args().other
    if other and not (other / "combgym").is_dir():
        parser.error(f"{other} has no folder combgym. Give the root of a checkout.")
    for name, call in CASES.items():
        seconds = compile_seconds(HERE.parent, call)
        line = f"{name:22}{seconds:6.1f} s"
        if other:
            theirs = compile_seconds(other, call)
            line += f", against {theirs:5.1f} s: a ratio of {seconds / theirs:.2f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
