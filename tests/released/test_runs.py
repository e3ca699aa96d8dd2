"""A few seeded runs, which show a change in behaviour that nobody meant.

After one that was meant, record them again: python -m tests.released.test_runs
"""

import json
from pathlib import Path

import numpy as np
import pytest

import agents
from combgym.envs.ids import make

RECORD = Path(__file__).with_name("runs.json")
RUNS = {
    "CTS": "TopK-v0",
    "CTSGreedy": "PMC-LowerBound-v0",
    "CUCB": "Routing-v0",
    "LinTS": "Contextual-v0",
    "CombGame": "BestArm-Batch-v0",
    "SoftChallenger": "BestArm-Grid-v0",
}


def play(name):
    """How often each unit is played in 150 rounds."""
    env = make(RUNS[name], {})
    agent, (observation, _) = getattr(agents, name)(env, seed=0), env.reset(seed=0)
    plays = np.zeros(env.action_space.n, int)
    for _ in range(150):
        observation = env.step(agent.act(observation))[0]
        agent.observe(observation)
        plays += observation["played"]
    return plays.tolist()


@pytest.mark.parametrize("name", RUNS)
def test_a_seed_gives_the_recorded_run(name):
    assert play(name) == json.loads(RECORD.read_text())[name]


if __name__ == "__main__":
    lines = [f'"{name}": {play(name)}' for name in RUNS]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
