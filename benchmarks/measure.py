"""Each contender runs alone in a fresh process on one core, and prints one line of JSON."""

import contextlib
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ONE_CORE = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def compiling_at_once() -> contextlib.AbstractContextManager[None]:
    """A peer's environment may lack combgym, and release 0.2.0 always compiles at once."""
    try:
        from combgym.compiled.warmup import compile_now
    except ImportError:
        return contextlib.nullcontext()
    return compile_now()


def timed(play: Callable[[int, int], float], rounds: int, seeds: int) -> dict[str, float]:
    """The median CPU time of a round of `play(rounds, seed)`, and the mean of its results."""
    with compiling_at_once():
        play(2, 0)  # compiles, imports and warms up
    seconds, results = [], []
    for seed in range(seeds):
        start = time.process_time()
        results.append(play(rounds, seed))
        seconds.append(time.process_time() - start)
    median = sorted(seconds)[seeds // 2]
    return {"µs": median / rounds * 1e6, "result": sum(results) / seeds, "rounds": rounds}


def serve(contenders: dict[str, Any]) -> None:
    """Run the contender that the command line names."""
    measured = contenders[sys.argv[1]](**json.loads(sys.argv[2]))
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    scale = 1024**2 if sys.platform == "darwin" else 1024
    print(json.dumps(measured | {"MB": kilobytes / scale}))


def ask(script: str, name: str, python: str | Path = sys.executable, **options: Any) -> Any:
    """What a contender measures."""
    command = [str(python), str(HERE / script), name, json.dumps(options)]
    done = subprocess.run(command, env=os.environ | ONE_CORE, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{name} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def process_seconds(arguments: Sequence[str], checkout: Path, cache: Path, folder: Path) -> float:
    """The CPU time of a fresh Python in `folder`, which imports combgym from `checkout`."""
    variables = os.environ | ONE_CORE | {"PYTHONPATH": str(checkout), "COMBGYM_CACHE": str(cache)}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{arguments} failed in {checkout}:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
