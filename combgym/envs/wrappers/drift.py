"""Means that change over time."""

from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from combgym.checks import is_pandas, whole
from combgym.envs.env import bandit_of
from combgym.envs.seeding import stream_of
from combgym.instance import Instance
from combgym.outcomes import Replay, Source
from combgym.outcomes.phases import Phases, PhasesOfFunction


class Drift(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Moves the true means on to a new phase every `every` rounds. Agents are not told.

    Regret follows the moving optimum, and `reset` goes back to the first phase.

    Args:
        means: the phases. By default each is a random shuffle of the environment's own means,
            seeded by `reset`. A list of means, or a table's rows, follow those in a cycle.
            A function is called with the phase's number, from 0.
        every: the length of a phase, in rounds.
        gradual: slide in a straight line from each phase to the next, instead of switching.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        means: Sequence[Any] | Callable[[int], Any] | None = None,
        every: int = 1000,
        gradual: bool = False,
    ) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, means=means, every=every, gradual=gradual
        )
        gymnasium.Wrapper.__init__(self, env)
        self._bandit, every = bandit_of(env), whole("every", every)
        own = self._bandit._instance
        if isinstance(own.source, Replay):
            raise ValueError(
                "Replayed measurements have no means to move. "
                "Use Instance(problem, instance.means), which draws from the family."
            )
        if isinstance(own.source, Source):
            raise ValueError(
                f"The means here are those of a source, {type(own.source).__name__}, and Drift "
                "cannot move them. Write a Source of your own, whose begin_round does both."
            )
        if callable(means):
            self._cycle = [Instance(own.problem, means(0))]
            self._phases: Phases = PhasesOfFunction(self._cycle[0].means, means, every, gradual)
        else:
            rows = own.problem.by_arm("means", means, axis=1)
            rows = np.array(rows) if is_pandas(rows) else rows
            is_list = isinstance(rows, Sequence | np.ndarray) and len(rows) and np.ndim(rows[0])
            if means is not None and not is_list:
                raise ValueError(f"means is {means!r:.60}. Give a list of means for each phase.")
            later = [] if means is None else [Instance(own.problem, phase) for phase in rows]
            self._cycle = [own, *later]
            self._phases = Phases(own.means, [phase.means for phase in later], every, gradual)
        self._bandit.instance = self._cycle[0]
        self._rewind()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._bandit.instance = self._cycle[0]
        result = self.env.reset(seed=seed, options=options)
        if bandit_of(self.env) is not self._bandit:
            raise ValueError(
                "A wrapper inside Drift replaced the environment whose means it moves. "
                "Let that wrapper put Drift around each new environment instead."
            )
        self._rewind()
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        # The means move before the round, so that afterwards they are those it was played under.
        bandit, phases = self._bandit, self._playing
        phases.begin_round(self._round + 1, stream_of(bandit.np_random, "drift"))
        if (phases.means != bandit.instance.means).any():
            # A listed phase keeps its Instance, which has already found its best action.
            listed = self._cycle[phases.number % len(self._cycle)]
            is_listed = (phases.means == listed.means).all()
            bandit.instance = listed if is_listed else Instance(bandit.problem, phases.means)
        result = self.env.step(action)
        self._round += 1
        return result

    def as_source(self) -> Instance:
        """The same drift as an instance, which needs no wrapper and so can run compiled."""
        return Instance(self._bandit.problem, self._phases)

    def _rewind(self) -> None:
        self._round, self._playing = 0, self._phases.for_episode(self._bandit.problem)
        self._playing.means[:] = self._bandit.instance.means  # which `redraw` may have changed
