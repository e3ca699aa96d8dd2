"""Means that change over time."""

from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from combgym.checks import is_pandas, whole
from combgym.envs.env import bandit_of, wrappers_of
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
        own = bandit_of(env)._instance
        if any(isinstance(inner, Drift) for inner in wrappers_of(env)):
            raise ValueError("This environment has a Drift already. Give one Drift all the phases.")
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
        self._pace = whole("every", every), gradual
        self._function = means if callable(means) else None
        self._later = []
        if callable(means):
            self._first = Instance(own.problem, means(0)).means
        elif means is not None:
            rows = own.problem.by_arm("means", means, axis=1)
            rows = np.array(rows) if is_pandas(rows) else rows
            if not (isinstance(rows, Sequence | np.ndarray) and len(rows) and np.ndim(rows[0])):
                raise ValueError(f"means is {means!r:.60}. Give a list of means for each phase.")
            self._later = [Instance(own.problem, phase).means for phase in rows]

    def drifting(self, instance: Instance) -> Instance:
        """An episode's instance with the phases as its source, which is what moves the means."""
        if self._function is None:
            return Instance(instance.problem, Phases(instance.means, self._later, *self._pace))
        return Instance(
            instance.problem, PhasesOfFunction(self._first, self._function, *self._pace)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return self._with_drift(self.env.reset, seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        supply_phase(bandit_of(self.env)._world)
        return self._with_drift(self.env.step, action)  # an inner Autoreset may begin an episode

    def _with_drift(self, call: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """Only episodes that begin in this call drift, since others may share the environment."""
        bandit = bandit_of(self.env)
        bandit._drift = self.drifting
        try:
            result = call(*args, **options)
        finally:
            bandit._drift = None
        if not isinstance(self.env.unwrapped._world.source, Phases):  # type: ignore[attr-defined]
            raise ValueError(
                "This episode does not drift. Call reset() on Drift first. If a wrapper has "
                "replaced the environment or its instance, let it put Drift around each new one."
            )
        return result


def supply_phase(world: Any) -> None:
    """Before a step, ask a function of the phase for what the next unprepared round needs."""
    if isinstance(world.source, PhasesOfFunction):
        world.source.supply(world.t + 1 + world.is_prepared)
