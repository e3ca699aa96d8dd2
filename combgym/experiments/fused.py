"""The compiled loop, what it asks of an agent, and the compiled part of a stepwise round."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from combgym.compiled import Part, compiled, jit, kernel
from combgym.compiled.cache import is_ours
from combgym.compiled.kernels import is_kernel
from combgym.compiled.lists import PartList, nth
from combgym.compiled.nested import always_inlined
from combgym.compiled.part import is_marked_compiled
from combgym.envs.changing_world import ChangingWorld
from combgym.envs.regret import RegretTracker
from combgym.envs.world import World
from combgym.indices import copy_into
from combgym.structures.contract import ActionCheck

REFUSED = -1  # what `play` returns in place of a count if the agent chose a set that is not allowed


@compiled
class FusedLoop(Part):
    """Calls the agent's `choose` and `learn` where a user would call `act` and `observe`.

    A field that a run does not need is None. Numba drops the branch for it where it is an
    argument, so the kernels hand such fields on.
    """

    agent: Any
    world: Any
    tracker: RegretTracker
    stopper: Any  # the agent, if its `done` ends the loop
    check: Any  # an ActionCheck, unless the agent can be trusted to choose an allowed set
    oracles: Any  # the agent's masked oracles, in a ChangingWorld
    every_unit: np.ndarray
    measurements: int

    def __init__(self, agent: Any, world: World, tracker: RegretTracker, until_done: bool) -> None:
        self.agent, self.world, self.tracker = agent, world, tracker
        self.stopper, self.check, self.oracles = agent if until_done else None, None, None
        self.every_unit = np.ones_like(world.played)
        if isinstance(world, ChangingWorld):
            self.oracles = agent.masked_oracles()[: 1 if world.available is None else None]
        parts: tuple[Any, ...] = agent, world, tracker
        if self.oracles is not None or not all(part._numba_type_.ours for part in parts):
            self.check = ActionCheck(world.structure)

    @kernel
    def play(self, rounds: int, budget: int) -> int:
        """Play until the rounds or the budget are spent or the agent is done; count the rounds."""
        for played in range(rounds):
            if self.measurements >= budget or _is_done(self.stopper):
                return played
            if not self.play_round(self.check, self.oracles):
                return REFUSED
        return rounds

    @kernel
    @always_inlined
    def play_round(self, check: Any, oracles: Any) -> bool:
        agent, world = self.agent, self.world
        if oracles is not None:  # show the context and the available units, as `act(obs)` does
            world.prepare()
            copy_into(agent.context, world.source.context)
            self.restrict(world.availability.mask)
        if check is None:
            world.step(agent.choose())
        else:
            is_allowed = check.passes(agent.choose())
            if oracles is not None:
                is_allowed = is_allowed and oracles[0].offers(check.units[: check.size])
                self.restrict(self.every_unit)
            if not is_allowed:
                return False
            world.step(check.units[: check.size])
        self.tracker.record(world)
        self.measurements += world.n_observed
        agent.learn(world.units(), world.arms(), world.outcomes)
        return True

    @kernel
    def restrict(self, available: np.ndarray) -> None:
        if len(self.world.availability.chances):
            for oracle in self.oracles:
                oracle.restrict(available)


@jit
def _is_done(stopper: Any) -> bool:
    return False if stopper is None else stopper.done


@compiled
class Scorer(Part):
    """Holds worlds and their trackers, since a kernel without arguments is the cheapest to call."""

    trackers: PartList
    worlds: PartList

    def __init__(self, trackers: Sequence[RegretTracker], worlds: Sequence[World]) -> None:
        self.trackers, self.worlds = PartList(trackers), PartList(worlds)

    @kernel
    def score(self) -> int:
        """Score the last round of every world, and count the outcomes that the first showed."""
        for row in range(len(self.worlds.addresses)):
            nth(self.trackers, row).record(nth(self.worlds, row))
        return nth(self.worlds, 0).n_observed


def fuse(agent: Any, world: World, tracker: RegretTracker, until_done: bool) -> FusedLoop | None:
    """The loop, if every part is compiled and it would do just what `act` and `observe` do."""
    if not isinstance(agent, Part):
        return None
    if reason := _obstacle(agent, until_done):
        if _was_meant_to_compile(type(agent)):
            warnings.warn(f"{type(agent).__name__} runs step by step: {reason}.", stacklevel=2)
        return None
    if not (agent.is_compiled and world.is_compiled and tracker.is_compiled):
        return None
    # An agent that explores only part of a graph has its own way to follow a mask.
    oracles = () if world.available is None else agent.masked_oracles()  # type: ignore[attr-defined]
    is_whole = all(oracle.structure is world.structure for oracle in oracles)
    return FusedLoop(agent, world, tracker, until_done) if is_whole else None


def _obstacle(agent: Part, until_done: bool) -> str | None:
    if not is_marked_compiled(type(agent)):
        return "its class is not marked @compiled"
    for method in ("act", "observe"):
        if not is_ours(getattr(getattr(agent, method), "__func__", None)):
            return (
                f"it has its own `{method}`. For full speed, subclass agents.Agent and write "
                "only the kernels choose and learn"
            )
    if until_done and "done" not in agent._fields:
        return "`done` is not a field. For full speed, annotate it as `done: bool`"
    return None


def _was_meant_to_compile(cls: type) -> bool:
    return not is_ours(cls) and (is_marked_compiled(cls) or any(map(is_kernel, vars(cls).values())))
