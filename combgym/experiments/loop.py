"""One agent in one environment: in the compiled loop where possible, else through Gymnasium."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from combgym.compiled.waiting import seconds_compiling
from combgym.compiled.warmup import compile_now
from combgym.envs.acting import actor
from combgym.envs.env import BanditEnv, bandit_of, bare_bandit, was_reset
from combgym.envs.regret import make_tracker
from combgym.envs.wrappers.drift import Drift
from combgym.envs.wrappers.record_regret import RecordRegret
from combgym.experiments.batched import Lockstep, recommended_rows
from combgym.experiments.fused import REFUSED, Scorer, fuse
from combgym.outcomes.phases import PhasesOfFunction

Factory = Callable[..., Any]

NO_BUDGET = 2**62
_SLICE_SECONDS = 0.1  # how long compiled code may keep Ctrl-C and the progress bar waiting
_SLICE_ROUNDS = 100_000


class Loop:
    """The hand-written act, step, observe loop with `seed` for both the agent and `reset`.

    A list of seeds is for a batched agent, which plays a run for each. With `until_done`, the loop
    ends once the agent's `done` is true. `scoring` is alpha and beta.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        factory: Factory,
        seed: int | list[int],
        until_done: bool = False,
        **scoring: Any,
    ) -> None:
        self.env: Any = copy.deepcopy(env)
        self.until_done, seeding = until_done, dict[str, Any](seed=seed)
        if isinstance(seed, list):
            self.env, seeding = Lockstep(self.env, len(seed)), {"seeds": list(seed)}
        self.observation, _ = self.env.reset(seed=seed)
        self.agent = factory(self.bandits[0].problem, **seeding)
        self.trackers = [make_tracker(bandit, **scoring) for bandit in self.bandits]
        self.rounds, self.seconds, self._slice = 0, 0.0, 1
        self.measurements = 0  # the outcomes that the world has shown
        self._act, self._fused = actor(self.agent), None
        self._types: Any = None
        self._follow()
        # These wrappers have done their work at `reset`, or change nothing that the agent sees.
        bandit = bare_bandit(self.env, (RecordRegret, Drift))
        if bandit and not isinstance(self._world.source, PhasesOfFunction):
            self.env = bandit
            self._fused = fuse(self.agent, bandit._world, self.trackers[0], until_done)
        self.is_fused = self._fused is not None
        self._play = self._play_fused if self.is_fused else self._play_stepwise
        with compile_now():  # before any round, so that all are timed at full speed
            self._play(0, 0)

    @property
    def bandits(self) -> Sequence[BanditEnv]:
        """Each run's environment under the wrappers, one of which may replace it at any time."""
        return self.env.vector.envs if isinstance(self.env, Lockstep) else [bandit_of(self.env)]

    def play_to(
        self, rounds: int, budget: int = NO_BUDGET, advance: Callable[[int], None] | None = None
    ) -> None:
        """Play on until the loop `has_ended`, telling `advance` of the rounds as they pass."""
        while not self.has_ended(rounds, budget):
            wanted = min(self._slice, rounds - self.rounds, budget - self.measurements)
            if self.is_fused:
                self.agent.reserve(wanted)
            start = time.perf_counter() - seconds_compiling()
            played = self._play(wanted, budget)
            elapsed = time.perf_counter() - seconds_compiling() - start
            self.rounds, self.seconds = self.rounds + played, self.seconds + elapsed
            fitting = int(played * _SLICE_SECONDS / max(elapsed, 1e-9))
            self._slice = max(1, min(fitting, 2 * self._slice, _SLICE_ROUNDS))
            if advance:
                advance(played)

    def has_ended(self, rounds: int, budget: int) -> bool:
        """Whether it has played so many rounds, or made so many measurements, or is done."""
        is_spent = self.rounds >= rounds or self.measurements >= budget
        return is_spent or (self.until_done and self.agent.done)

    def recommendations(self) -> Sequence[np.ndarray | None]:
        """The agent's best guess in each run, if it offers one."""
        if getattr(self.agent, "recommend", None) is None:
            return [None] * len(self.trackers)
        if isinstance(self.env, Lockstep):
            return recommended_rows(self.agent.recommend(), self.env.vector)
        return [np.array(self.agent.recommend())]

    def _play_fused(self, rounds: int, budget: int) -> int:
        fused: Any = self._fused
        if (played := fused.play(rounds, budget)) == REFUSED:
            raise self.agent._refusal(fused.check, fused.world.available)
        self.measurements = fused.measurements
        return played

    def _play_stepwise(self, rounds: int, budget: int) -> int:
        env, agent, act, until_done = self.env, self.agent, self._act, self.until_done
        observation, measurements, score = self.observation, self.measurements, self._scorer.score
        played = 0
        while played < rounds and measurements < budget and not (until_done and agent.done):
            action = act(observation)
            observation, _, terminated, truncated, _ = env.step(action)
            bandit = env.unwrapped
            if bandit._world is not self._world or bandit._drawn is not self._instance:
                if was_reset(env, terminated or truncated):  # by a wrapper, so no round was played
                    if bandit.problem.context_shape or bandit._world.available is not None:
                        action = act(observation)  # the new episode shows another round
                    observation, _, terminated, truncated, _ = env.step(action)
                self._follow()
                score = self._scorer.score
            measurements += score()
            agent.observe(observation)
            played += 1
            if (terminated or truncated) and not self._world.is_over:
                observation, _ = env.reset()
        self.observation, self.measurements = observation, measurements
        return played

    def _follow(self) -> None:
        """Score the present worlds, which a new episode or a wrapper may have replaced."""
        bandits = self.bandits
        self._world, self._instance = bandits[0]._world, bandits[0]._drawn
        for tracker, bandit in zip(self.trackers, bandits, strict=True):
            tracker.follow(bandit)
        types = self._world._numba_type_, self.trackers[0]._numba_type_
        if types != self._types:  # a new scorer costs as much as a short episode
            self._types, self._scorer = types, Scorer(self.trackers, [self._world] * len(bandits))
        for row, bandit in enumerate(bandits):
            self._scorer.worlds[row] = bandit._world
