"""Record what release 0.1.0 (commit 7020205) does, for the tests in this folder.

Unpack that commit in a folder RELEASE, and run this from the root of the repository:

    NUMBA_DISABLE_JIT=1 PYTHONPATH=RELEASE:. python -P -m tests.released.record [PART ...]

The parts are trajectories and agents; by default, both. Record again only to add a
case. A test that fails here has found a change in behaviour, which a new recording cannot mend.

The exception is a run that the release got wrong. `--renew NAME ...` plays those cases with today's
code, and belongs in a commit of its own that says why.
"""

import json
import sys
from pathlib import Path

import agents
import combgym
from tests.released import cases, playing
from tests.released.playing import AGENT_FILES, FOLDER


def write(name, runs):
    lines = [f"{json.dumps(key)}: {json.dumps(run)}" for key, run in runs.items()]
    (FOLDER / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_trajectories():
    write("trajectories.json", {n: playing.trajectory(c) for n, c in cases.TRAJECTORIES.items()})
    write("experiments.json", {n: playing.experiment(c) for n, c in cases.COMPILED.items()})


def record_agents():
    AGENT_FILES.mkdir(exist_ok=True)
    runs = {}
    for name, case in cases.SAVED.items():
        factory = case.factory()
        if case.options.get("threshold") == "released":
            del factory.keywords["threshold"]  # as a user of the default would have saved it
        agent = factory(case.make_env(), seed=0)
        awaiting = playing.play(case, agent, case.rounds, seed=0)["awaiting"] if case.rounds else []
        agent.save(AGENT_FILES / f"{name}.agent")
        # The original plays on, so that the record owes nothing to `load`.
        runs[name] = {"awaiting": awaiting, "then": playing.continuation(case, agent, awaiting)}
    write("continuations.json", runs)


def renew(names):
    trajectories, continuations = map(playing.recorded, ("trajectories.json", "continuations.json"))
    for name in names:
        if name in cases.TRAJECTORIES:
            trajectories[name] = playing.trajectory(cases.TRAJECTORIES[name])
        else:
            agent, run = agents.load(AGENT_FILES / f"{name}.agent"), continuations[name]
            run["then"] = playing.continuation(cases.SAVED[name], agent, run["awaiting"])
    write("trajectories.json", trajectories)
    write("continuations.json", continuations)


if __name__ == "__main__" and sys.argv[1:2] == ["--renew"]:
    renew(sys.argv[2:])
elif __name__ == "__main__":
    if any(Path(m.__file__).resolve().is_relative_to(FOLDER.parents[1]) for m in (agents, combgym)):
        sys.exit("This is today's code. Put the release first on PYTHONPATH.")
    cases.RELEASED_THRESHOLD = "proven"  # its name in the release, whatever it is called today
    parts = {
        "trajectories": record_trajectories,
        "agents": record_agents,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
