"""What an agent needs to play the runs of all the seeds at once, with a row for each."""

import functools
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import TimeLimit

from combgym.checks import bits, is_labelled
from combgym.envs.env import ADDED_BY_MAKE, BanditEnv, bandit_of, wrappers_of
from combgym.envs.vector import VectorBanditEnv
from combgym.envs.wrappers.drift import Drift, supply_phase
from combgym.envs.wrappers.record_regret import RecordRegret
from combgym.structures.rows import has_rows, without_tensor

_KNOWN = (BanditEnv, *ADDED_BY_MAKE, RecordRegret, TimeLimit, Drift)


def is_batched(factory: Any) -> bool:
    """Whether a class, under any partials, has `batched = True`."""
    while isinstance(factory, functools.partial):
        factory = factory.func
    return getattr(factory, "batched", False) is True


def require_batchable(name: str, env: gymnasium.Env) -> None:
    """Refuse an environment with Python code around its `step`, which a batch would skip."""
    for kind in map(type, [*wrappers_of(env), bandit_of(env)]):
        if kind not in _KNOWN:
            raise ValueError(
                f"{name!r} is batched, and cannot run under {kind.__name__}. A batch allows a time "
                "limit, RecordRegret and Drift. Take the rest off, or use an unbatched agent."
            )


class Lockstep:
    """Copies of an environment, which step as one, and whose episodes all end together.

    It takes over an environment that `require_batchable` has passed, and builds its wrappers in.
    """

    def __init__(self, env: gymnasium.Env, rows: int) -> None:
        bandit, limits = bandit_of(env), []
        for wrapper in wrappers_of(env):
            if isinstance(wrapper, TimeLimit):
                limits.append(wrapper._max_episode_steps)
            elif isinstance(wrapper, Drift):
                bandit._drift = wrapper.drifting
        self.vector = VectorBanditEnv(
            bandit, rows, min(limits, default=None), AutoresetMode.DISABLED
        )
        self.unwrapped = self.vector.envs[0]  # its episodes stand for those of all

    def reset(self, seed: list[int] | None = None) -> tuple[Any, dict[str, Any]]:
        self._rounds = 0
        return self.vector.reset(seed=seed)

    def step(self, actions: Any) -> tuple[Any, Any, bool, bool, None]:
        """Quicker than the vector environment's own, which keeps a clock for each row."""
        for bandit in self.vector.envs if self.unwrapped._drift else ():
            supply_phase(bandit._world)
        observation, rewards, _ = self.vector._play(actions)
        self._rounds, self.unwrapped._has_played = self._rounds + 1, True
        truncated = self._rounds >= self.vector._last_round
        return self.vector._with_coming_round(observation), rewards, False, truncated, None


def recommended_rows(rows: Any, envs: VectorBanditEnv) -> list[np.ndarray]:
    """What a batched agent's `recommend` returned, as a 0/1 array for each run."""
    n, problem, rows = envs.num_envs, envs.problem, without_tensor(rows)
    rows = [row for _, row in rows.iterrows()] if hasattr(rows, "iterrows") else rows
    is_listed = isinstance(rows, list | tuple) and all(map(is_labelled, rows))
    if not (is_listed or has_rows(rows)) or len(rows) != n:
        raise ValueError(
            f"recommend() returned {rows!r:.60}. Return {n:,} rows, one for each seed."
        )
    rows = [without_tensor(row) for row in rows]
    size = problem.n_arms if len(rows[0]) == problem.n_arms else problem.n_units
    match = problem.by_arm if size == problem.n_arms else problem.by_unit
    rows = match("The recommendation", rows, axis=1)
    return [bits(f"The recommendation of row {i}", row, size) for i, row in enumerate(rows)]
