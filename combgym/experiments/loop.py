"""One agent in one environment: fused into machine code where possible, else step by step."""

import copy
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from combgym.compiled.waiting import seconds_compiling
from combgym.compiled.warmup import compile_now
from combgym.envs.acting import actor
from combgym.envs.env import BanditEnv, bandit_of, bare_bandit, make_env, was_reset
from combgym.envs.regret import make_tracker
from combgym.envs.wrappers.drift import Drift
from combgym.envs.wrappers.record_regret import RecordRegret
from combgym.experiments.fused import REFUSED, fuse
from combgym.experiments.stepwise import Scorer

Factory = Callable[..., Any]

_TRANSPARENT = (OrderEnforcing, PassiveEnvChecker, RecordRegret)
_SLICE_SECONDS = 0.1  # how long compiled code may keep Ctrl-C and the progress bar waiting
_SLICE_ROUNDS = 100_000


class Loop:
    """The hand-written act, step, observe loop with `seed` for both the agent and `reset`.

    With `until_done`, it ends early once the agent's `done` is true. `scoring` is alpha and beta.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        factory: Factory,
        seed: int,
        until_done: bool = False,
        **scoring: Any,
    ) -> None:
        self.env, self.until_done = copy.deepcopy(env), until_done
        self.observation, _ = self.env.reset(seed=seed)
        self.agent = factory(self.bandit.problem, seed=seed)
        self.tracker = make_tracker(self.bandit, **scoring)
        self._act = actor(self.agent)
        self.rounds, self.seconds, self._slice = 0, 0.0, 1
        self.measurements = 0  # the outcomes that the world has shown
        self._fused: Any = None
        self._play = self._play_wrapped
        if _is_bare(self.env):
            self._fused = fuse(self.agent, self.bandit._world, self.tracker, until_done)
            self._scorer = Scorer(self.bandit._world, self.tracker)
            self._play = self._play_bare if self._fused is None else self._play_fused
        self.is_fused = self._fused is not None
        with compile_now():  # before any round, so that all are timed at full speed
            self._play(0)

    @property
    def bandit(self) -> BanditEnv:
        """The environment under the wrappers, one of which may replace it at any time."""
        return bandit_of(self.env)

    def play_to(self, rounds: int, advance: Callable[[int], None] | None = None) -> None:
        """Play on to round `rounds`, telling `advance` of the rounds as they pass."""
        while self.rounds < rounds and not (self.until_done and self.agent.done):
            wanted = min(self._slice, rounds - self.rounds)
            if self.is_fused:
                self.agent.reserve(wanted)
            start = time.perf_counter() - seconds_compiling()
            played = self._play(wanted)
            elapsed = time.perf_counter() - seconds_compiling() - start
            self.rounds, self.seconds = self.rounds + played, self.seconds + elapsed
            fitting = int(wanted * _SLICE_SECONDS / max(elapsed, 1e-9))
            self._slice = max(1, min(fitting, 2 * self._slice, _SLICE_ROUNDS))
            if advance:
                advance(played)

    def recommendation(self) -> np.ndarray | None:
        """The agent's best guess, if it offers one."""
        recommend = getattr(self.agent, "recommend", None)
        return None if recommend is None else np.asarray(recommend())

    def _play_fused(self, rounds: int) -> int:
        played = (self._fused.play_until_done if self.until_done else self._fused.play)(rounds)
        if played == REFUSED:
            raise self._fused.refusal()
        self.measurements = self._fused.measurements
        return played

    def _play_bare(self, rounds: int) -> int:
        """With no wrapper in the way, the world and its instance stay the same throughout."""
        agent, act, step, score = self.agent, self._act, self.bandit.step, self._scorer.score
        until_done, observation, played = self.until_done, self.observation, 0
        while played < rounds and not (until_done and agent.done):
            observation = step(act(observation))[0]
            score()
            agent.observe(observation)
            played += 1
        self.observation, self.measurements = observation, self._scorer.measurements
        return played

    def _play_wrapped(self, rounds: int) -> int:
        for played in range(rounds):
            if self.until_done and self.agent.done:
                return played
            action, world = self._act(self.observation), self.bandit._world
            observation, _, terminated, truncated, _ = self.env.step(action)
            if self.bandit._world is not world and was_reset(self.env, terminated or truncated):
                if self.bandit.problem.context_shape or world.available is not None:
                    action = self._act(observation)  # the new episode shows another round
                observation, _, terminated, truncated, _ = self.env.step(action)
            self.agent.observe(observation)
            self.tracker.record_round(self.bandit)
            self.measurements += self.bandit._world.n_observed
            self.observation = observation
            if (terminated or truncated) and not self.bandit._world.is_over:
                self.observation, _ = self.env.reset()
        return rounds


def without_drift(env: gymnasium.Env) -> gymnasium.Env:
    """If `Drift` is the only wrapper that matters, an environment with its schedule as a source."""
    outer = env
    while type(outer) in _TRANSPARENT:
        outer = outer.env  # type: ignore[attr-defined]
    if type(outer) is not Drift or not _is_bare(outer.env):
        return env
    bandit = bandit_of(env)
    return make_env(
        copy.deepcopy(outer).as_source(), on_infeasible=bandit.on_infeasible, **bandit.options
    )


def _is_bare(env: Any) -> bool:
    """Whether no wrapper could change what the agent does or sees."""
    return bare_bandit(env, (RecordRegret,)) is not None
