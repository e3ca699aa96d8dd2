"""An agent that plays the runs of all the seeds at once, with a row for each."""

import copy
import functools
import inspect
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from combgym.checks import bits, is_labelled
from combgym.compiled import Part, compiled, kernel
from combgym.compiled.lists import PartList, nth
from combgym.compiled.waiting import seconds_compiling
from combgym.envs.acting import actor
from combgym.envs.env import BanditEnv, bandit_of, make_env, wrappers_of
from combgym.envs.regret import RegretTracker, make_tracker
from combgym.envs.vector import VectorBanditEnv
from combgym.envs.wrappers.drift import Drift
from combgym.envs.wrappers.record_regret import RecordRegret
from combgym.experiments.loop import Factory
from combgym.structures.rows import has_rows, without_tensor

_KNOWN_WRAPPERS = (OrderEnforcing, PassiveEnvChecker, RecordRegret, TimeLimit, Drift)
_SLICE_ROUNDS = 100  # between reports to the progress bar


def is_batched(factory: Any) -> bool:
    """Whether a class, under any partials, has `batched = True`.

    One that takes a `seed` and no `seeds` means something else by that name, and plays one run.
    """
    while isinstance(factory, functools.partial):
        factory = factory.func
    if getattr(factory, "batched", False) is not True:
        return False
    names = inspect.signature(factory).parameters
    return "seeds" in names or "seed" not in names


def require_batchable(name: str, env: gymnasium.Env) -> None:
    """Refuse an environment with Python code around its `step`, which a batch would skip."""
    kinds: list[type] = [type(each) for each in wrappers_of(env)]
    unknown = [kind for kind in kinds if kind not in _KNOWN_WRAPPERS]
    unknown += [Drift] * (kinds.count(Drift) - 1)
    if type(bandit_of(env)) is not BanditEnv:
        unknown.append(type(bandit_of(env)))
    if unknown:
        raise ValueError(
            f"{name!r} is batched, and cannot run under {unknown[0].__name__}. A batch allows a "
            "time limit, RecordRegret and one Drift. Take the rest off, or use an unbatched agent."
        )


@compiled
class BatchScorer(Part):
    """A tracker for each world."""

    trackers: PartList
    worlds: PartList

    def __init__(self, trackers: Sequence[RegretTracker], bandits: Sequence[BanditEnv]) -> None:
        self.trackers = PartList(trackers)
        self.worlds = PartList([bandit._world for bandit in bandits])

    @kernel
    def record(self) -> None:
        """Score the last round of every world."""
        for row in range(len(self.worlds.addresses)):
            nth(self.trackers, row).record(nth(self.worlds, row))


class BatchedLoop:
    """`Loop` for a batched agent. Row i meets the world that `Loop` makes for `seeds[i]`."""

    def __init__(
        self, env: gymnasium.Env, factory: Factory, seeds: list[int], **scoring: Any
    ) -> None:
        self.envs = _vector_env(copy.deepcopy(env), len(seeds))
        self.observation, _ = self.envs.reset(seed=seeds)
        self.agent = factory(self.envs.problem, seeds=list(seeds))
        self.trackers = [make_tracker(bandit, **scoring) for bandit in self.envs.envs]
        self._act = actor(self.agent)
        self.rounds, self.seconds = 0, 0.0
        self._scorer = BatchScorer(self.trackers, self.envs.envs)
        self._has_ended = False

    def play_to(self, rounds: int, advance: Callable[[int], None] | None = None) -> None:
        """Play on to round `rounds`, telling `advance` of the rounds as they pass."""
        while wanted := min(_SLICE_ROUNDS, rounds - self.rounds):
            start = time.perf_counter() - seconds_compiling()
            for _ in range(wanted):
                self._play_round()
            self.seconds += time.perf_counter() - seconds_compiling() - start
            self.rounds += wanted
            if advance:
                advance(wanted)

    def recommendations(self) -> Sequence[np.ndarray | None]:
        """The agent's best guess in each run, if it offers them."""
        n, problem = self.envs.num_envs, self.envs.problem
        if getattr(self.agent, "recommend", None) is None:
            return [None] * n
        rows = without_tensor(self.agent.recommend())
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

    def _play_round(self) -> None:
        if is_new_episode := self._has_ended:
            self.observation, _ = self.envs.reset()
        self.observation, self._has_ended = self.envs._step_together(self._act(self.observation))
        self.agent.observe(self.observation)
        if not is_new_episode:
            return self._scorer.record()
        for tracker, bandit in zip(self.trackers, self.envs.envs, strict=True):
            tracker.record_round(bandit)  # in Python, where a tracker learns of a new episode
        self._scorer = BatchScorer(self.trackers, self.envs.envs)


def _vector_env(env: gymnasium.Env, rows: int) -> VectorBanditEnv:
    """Copies of an environment that `require_batchable` has passed, with its wrappers built in."""
    bandit, limits = bandit_of(env), []
    for wrapper in wrappers_of(env):
        if isinstance(wrapper, TimeLimit):
            limits.append(wrapper._max_episode_steps)
        elif isinstance(wrapper, Drift):
            drifting = wrapper.as_source()
            bandit = make_env(drifting, on_infeasible=bandit.on_infeasible, **bandit.options)
    return VectorBanditEnv(bandit, rows, min(limits, default=None), AutoresetMode.DISABLED)
