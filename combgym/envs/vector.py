"""Many copies of one environment, stepped in machine code."""

import copy
import dataclasses
import functools
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import length_hint
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from combgym.checks import bits, one_of, whole
from combgym.envs.batch import INFEASIBLE, NOT_BINARY, Batch
from combgym.envs.env import BanditEnv, bandit_of, bare_bandit
from combgym.envs.ids import make
from combgym.envs.seeding import stream_of
from combgym.envs.spaces import FeasibleSets
from combgym.envs.world import Observation
from combgym.instance import Instance
from combgym.labelled import by_label, without_labels
from combgym.structures.rows import without_tensor

MAX_ENVS = 1_000_000
MOVES = ("reset", "step", "begin_episode")  # the methods that no row may run alone
_OF_TIME_LIMIT = ("_max_episode_steps", "_elapsed_steps")


class VectorBanditEnv(VectorEnv):
    """What `make_vec` returns. Each row follows the trajectory of Gymnasium's `SyncVectorEnv`.

    Attributes:
        problem: the one `Problem` of all the environments.
        envs: the environments, each with its `instance`. Read them, but step only this one.
    """

    single_action_space: FeasibleSets

    def __init__(
        self,
        bandit: BanditEnv,
        num_envs: int,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode = AutoresetMode.NEXT_STEP,
        threads: int = 1,
    ) -> None:
        self.problem, self.num_envs, self.autoreset_mode = bandit.problem, num_envs, autoreset_mode
        self.metadata = bandit.metadata | {"autoreset_mode": autoreset_mode}
        self.render_mode, self.max_episode_steps = bandit.render_mode, max_episode_steps
        self.single_action_space = copy.deepcopy(bandit.action_space)
        self.single_observation_space = bandit.observation_space
        self.action_space = batch_space(bandit.action_space, num_envs)
        self.observation_space = batch_space(bandit.observation_space, num_envs)
        self._last_round = min(max_episode_steps or math.inf, bandit.instance.rounds)
        self._rounds, self._has_ended = np.zeros(num_envs, np.int64), np.zeros(num_envs, bool)
        self._verdicts = np.zeros(num_envs, np.int8)
        self._available: np.ndarray | None = None

        ends = np.linspace(0, num_envs, min(threads, num_envs) + 1).astype(int).tolist()
        self._shares = list(map(slice, ends, ends[1:]))
        self.envs: list[BanditEnv] = []
        for share in self._shares:
            self.envs += bandit.copies(share.stop - share.start)
        self._gather()
        self._never_reset = set(range(num_envs))

    @property
    def np_random(self) -> Any:
        """The generator of each environment."""
        return tuple(env.np_random for env in self.envs)

    @np_random.setter
    def np_random(self, generators: Any) -> None:
        for env, generator in zip(self.envs, generators, strict=True):
            env.np_random = generator

    @property
    def np_random_seed(self) -> Any:
        """The seed of each environment."""
        return tuple(env.np_random_seed for env in self.envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Row i gets `seed + i`, or `seed[i]`. `options["reset_mask"]` resets only some rows."""
        n = self.num_envs
        seed = without_labels(by_label("seed", seed, range(n)))
        if isinstance(seed, Sequence | np.ndarray):
            seeds = [None if each is None else whole("A seed", each, low=0) for each in seed]
            if len(seeds) != n:
                raise ValueError(f"seed has {len(seeds):,} entries. Give one, or {n:,}.")
        else:
            first = None if seed is None else whole("seed", seed, low=0)
            seeds = [None if first is None else first + row for row in range(n)]
        is_chosen = bits("reset_mask", (options or {}).get("reset_mask", np.ones(n)), n)
        for row in np.flatnonzero(is_chosen).tolist():
            self._begin_episode(row, seeds[row])
            self._never_reset.discard(row)
        keys = ("played", "observed", "outcomes")
        observation = {k: np.array([getattr(env._world, k) for env in self.envs]) for k in keys}
        return self._with_coming_round(observation), {}

    def step(self, actions: Any) -> tuple[Observation, Any, Any, Any, dict[str, Any]]:
        n, has_ended = self.num_envs, self._has_ended
        if self._never_reset:
            raise gymnasium.error.ResetNeeded(
                f"Row {min(self._never_reset)} has never been reset. Call reset() before step()."
            )
        ended = np.flatnonzero(has_ended).tolist() if self._last_round < math.inf else []
        if ended and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ValueError(
                f"The episode of row {ended[0]} has ended, and autoreset is disabled. "
                "Call reset(options={'reset_mask': truncated}) first."
            )
        observation, rewards, is_repaired = self._play(actions)
        has_played, truncated = ~has_ended, np.zeros(n, bool)
        info: dict[str, Any] = {}
        if self._last_round < math.inf:
            self._rounds += 1
            for row in ended:
                self._begin_episode(row)
                observation["played"][row] = 0
            has_ended[:] = truncated = self._rounds >= self._last_round
            if self.autoreset_mode is AutoresetMode.SAME_STEP and truncated.any():
                has_played, info = ~truncated, self._end_episodes(observation, is_repaired)
        if has_played.any():
            info |= {"repaired": is_repaired & has_played, "_repaired": has_played}
        return self._with_coming_round(observation), rewards, np.zeros(n, bool), truncated, info

    def action_masks(self) -> np.ndarray:
        """A row of `BanditEnv.action_masks` for each environment."""
        return np.array([env.action_masks() for env in self.envs])

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """What a method of each row's environment returns; or an attribute, if it is no method."""
        if name in MOVES:
            raise ValueError(
                f"The rows move together, so {name} cannot be called on each. Use the vector "
                "environment's own step or reset; options={'reset_mask': rows} resets only some."
            )
        found = self.attributes(name, range(self.num_envs))
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of each row's environment. As in Gymnasium, a method is called."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give each row's environment one value, or its own from a list or a tuple."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(
                f"{name} is given {len(values):,} values. Give one, or a list of {self.num_envs:,}."
            )
        self.assign(name, dict(enumerate(values)))

    def attributes(self, name: str, rows: Sequence[int]) -> list[Any]:
        """An attribute of some rows, uncalled, with those that a row's TimeLimit would hold."""
        if self.max_episode_steps is not None and name in _OF_TIME_LIMIT:
            is_limit = name == "_max_episode_steps"
            return [self.max_episode_steps if is_limit else int(self._rounds[r]) for r in rows]
        return [getattr(self.envs[row], name) for row in rows]

    def assign(self, name: str, by_row: dict[int, Any]) -> None:
        """Set an attribute of some rows."""
        if name in _OF_TIME_LIMIT:
            raise ValueError(
                f"The rows share one time limit, so {name} cannot be set. Give max_episode_steps "
                "to combgym.make_vec."
            )
        if name == "instance":
            by_row = {row: self._instance_for(row, value) for row, value in by_row.items()}
        for row, value in by_row.items():
            setattr(self.envs[row], name, value)

    def _instance_for(self, row: int, instance: Any) -> Instance:
        """The instance on the row's own copy of the problem, of which each thread has one."""
        own = self.envs[row].instance
        problems = [self.problem, *(self.envs[share.start].problem for share in self._shares)]
        if not (
            isinstance(instance, Instance)
            and any(instance.problem is problem for problem in problems)
            and (type(instance.source), instance.rounds) == (type(own.source), own.rounds)
        ):
            raise ValueError(
                f"Row {row} cannot take {instance!r:.60}. Give an Instance of `envs.problem`, with "
                "the same kind of outcomes and as many rounds as it has now."
            )
        instance = copy.copy(instance)
        instance.problem = own.problem
        return instance

    def render(self) -> Any:
        return tuple(env.render() for env in self.envs)

    def close_extras(self, **kwargs: Any) -> None:
        if self._pool is not None:
            self._pool.shutdown()

    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if name not in ("_batches", "_pool")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._gather()

    def _gather(self) -> None:
        """Make a batch for each thread. It sees its share of `_has_ended` and `_verdicts`."""
        worlds = [env._world for env in self.envs]
        self._batches = [
            Batch(worlds[share], self._has_ended[share], self._verdicts[share])
            for share in self._shares
        ]
        others = len(self._batches) - 1
        self._pool = ThreadPoolExecutor(others) if others else None

    def _each_batch(self, kernel: str, *arrays: np.ndarray) -> list[Any]:
        """Call a kernel of every batch on its rows: the first here, the others in threads."""
        if self._pool is None:
            return [getattr(self._batches[0], kernel)(*arrays)]
        calls = [
            functools.partial(getattr(batch, kernel), *(array[share] for array in arrays))
            for batch, share in zip(self._batches, self._shares, strict=True)
        ]
        futures = [self._pool.submit(call) for call in calls[1:]]
        try:
            first = calls[0]()
        finally:
            others = [future.result() for future in futures]
        return [first, *others]

    def _play(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray]:
        """What a round shows and earns in each row, and which actions were repaired."""
        played, is_repaired = self._allowed(actions)
        shape = self.num_envs, self.problem.n_arms
        observed, outcomes, rewards = np.zeros(shape, np.int8), np.zeros(shape), np.zeros(shape[0])
        self._each_batch("step", played, observed, outcomes, rewards)
        return {"played": played, "observed": observed, "outcomes": outcomes}, rewards, is_repaired

    def _begin_episode(self, row: int, seed: int | None = None) -> None:
        env = self.envs[row]
        env.begin_episode(seed)
        self._rounds[row], self._has_ended[row] = 0, False
        for batch, share in zip(self._batches, self._shares, strict=True):
            if share.start <= row < share.stop:
                batch.worlds[row - share.start] = env._world

    def _end_episodes(self, observation: Observation, is_repaired: np.ndarray) -> dict[str, Any]:
        """Reset the rows that have just ended, and move what they showed into the info."""
        ended, finals = self._has_ended.copy(), np.full(self.num_envs, None)
        for row in np.flatnonzero(ended).tolist():
            finals[row] = self.envs[row]._world.observation()
            self._begin_episode(row)
        for array in observation.values():
            array[ended] = 0
        last = {"repaired": is_repaired & ended, "_repaired": ended.copy()}
        return {"final_obs": finals, "_final_obs": ended, "final_info": last, "_final_info": ended}

    def _with_coming_round(self, observation: Observation) -> Observation:
        n, shape = self.num_envs, self.problem.context_shape
        has_availability = "availability" in self.envs[0].options
        if shape or has_availability:
            contexts, played = np.empty((n, *(shape or [0]))), np.empty((n, *(shape or [0])))
            available = np.empty((n, self.problem.n_units), np.int8)
            self._each_batch("show", contexts, played, available)
            if shape:
                observation |= {"context": contexts, "played_context": played}
            if has_availability:
                self._available, observation["available"] = available, available.copy()
        return observation

    def _allowed(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """The actions as a new array, and which were repaired. If it raises, no row has moved."""
        played, verdicts = self._as_bits(actions), self._verdicts
        count = sum(self._each_batch("check", played))
        if self._available is not None:
            is_barred = (played > self._available).any(axis=1) & ~self._has_ended
            np.maximum(verdicts, INFEASIBLE * is_barred, out=verdicts, casting="unsafe")
            count += is_barred.any()
        if not count:
            return played, np.zeros(self.num_envs, bool)
        for row in np.flatnonzero(verdicts == NOT_BINARY)[:1]:
            bits(f"The action of row {row}", played[row], self.problem.n_units)
        rows = np.flatnonzero(verdicts)
        for row in rows.tolist():
            if self.envs[row].on_infeasible == "raise":
                raise ValueError(f"Row {row}: {self.envs[row].why_not(played[row])}")
        rngs = [stream_of(self.envs[row].np_random, "repairs") for row in rows.tolist()]
        available = None if self._available is None else self._available[rows]
        played[rows] = self.single_action_space.nearest_rows(played[rows], rngs, available)
        return played, verdicts.astype(bool)

    def _as_bits(self, actions: Any) -> np.ndarray:
        """A new int8 array with a row for each environment. `check` looks at its values."""
        n, size = self.num_envs, self.problem.n_units
        actions = without_tensor(actions)
        if hasattr(actions, "columns"):
            table = by_label("The table of actions", actions, range(n))
            actions = self.problem.by_unit("The table of actions", table, axis=1).to_numpy()
        if isinstance(actions, np.ndarray) and actions.shape == (n, size):
            if actions.dtype in (np.int8, np.bool_) or ((actions == 0) | (actions == 1)).all():
                return np.array(actions, np.int8, order="C")
        elif getattr(actions, "ndim", 2) == 0 or _is_flat(actions) or length_hint(actions) != n:
            shape = getattr(actions, "shape", None)
            seen = f"have the shape {shape}" if shape else f"are {actions!r:.60}"
            raise ValueError(f"The actions {seen}. Give {n:,} rows of {size:,} zeros and ones.")
        played = np.empty((n, size), np.int8)
        for row, action in enumerate(by_label("The actions", actions, range(n))):
            name = f"The action of row {row}"
            played[row] = bits(name, self.problem.by_unit(name, without_tensor(action)), size)
        return played


def _is_flat(actions: Any) -> bool:
    """Whether these are numbers in place of rows, such as the action of one environment."""
    return isinstance(actions, Sequence | np.ndarray) and all(map(np.isscalar, actions))


def make_vec(
    env: str | gymnasium.Env,
    num_envs: int = 1,
    *,
    autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    threads: int = 1,
    max_episode_steps: int | None = None,
    **options: Any,
) -> VectorBanditEnv:
    """A compiled vector environment. See docs/rl.md.

    Args:
        env: an id, or an environment whose only wrapper is a time limit.
        autoreset_mode: one of Gymnasium's, or its name: "next-step", "same-step" or "disabled".
        threads: how many share the environments; -1 for every core. It changes no result.
        max_episode_steps: the length of an episode. It replaces an environment's own time limit.
        options: those of `gymnasium.make` for an id, such as `redraw`.
    """
    num_envs = whole("num_envs", num_envs, 1, MAX_ENVS)
    threads = (os.cpu_count() or 1) if threads == -1 else whole("threads", threads, 1, 1024)
    if not isinstance(autoreset_mode, AutoresetMode):
        names = {mode.name.lower().replace("_", "-"): mode for mode in AutoresetMode}
        by_value = {mode.value: mode for mode in AutoresetMode}.get(str(autoreset_mode))
        autoreset_mode = by_value or names[one_of("autoreset_mode", autoreset_mode, names)]
    for name in sorted(options.keys() & {"wrappers", "vectorization_mode", "vector_kwargs"}):
        raise ValueError(
            f"{name!r} is an argument of gymnasium.make_vec. Call that; or leave it out, and wrap "
            "the result of combgym.make_vec in vector wrappers."
        )
    if isinstance(env, str):
        env = make(env.removeprefix("combgym:"), options)
    elif options:
        raise ValueError(
            f"{next(iter(options))!r} is an option of an id. Give it to gymnasium.make."
        )
    bandit_of(env)
    steps, spec = None, env.spec
    if type(env) is gymnasium.wrappers.TimeLimit:
        steps, env = env._max_episode_steps, env.env
    if max_episode_steps is not None:
        steps = whole("max_episode_steps", max_episode_steps)
    if (bandit := bare_bandit(env)) is None:
        raise ValueError(
            f"make_vec cannot run the wrappers of {env!r:.80}. Wrap its result in vector wrappers, "
            "or use gymnasium.make_vec."
        )
    bandit = copy.copy(bandit)  # the rows' spec is that of the wrapped environment
    bandit.spec = spec and dataclasses.replace(spec, max_episode_steps=steps)
    return VectorBanditEnv(bandit, num_envs, steps, autoreset_mode, threads)
