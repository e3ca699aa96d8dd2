"""Tests that a user's family and reward give, on average, what they claim. Regret rests on that."""

import contextlib
import copy
import math
import time
import warnings
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from combgym.compiled.cache import is_ours
from combgym.envs.world import World
from combgym.instance import Instance
from combgym.oracles import MaskedOracle
from combgym.outcomes import Source
from combgym.streams import stream

_TRIALS, _DRAWS = 3, 1500
_SECONDS = 0.3  # of CPU time for one trial; a slow part gets fewer draws, and so a weaker test
_STANDARD_ERRORS = 5

_audited: weakref.WeakSet[object] = weakref.WeakSet()


def audit(instance: Instance) -> None:
    """Play some rounds in private, and warn if an average is far from what it should be."""
    problem = instance.problem
    if isinstance(instance.source, Source) and instance.source.has_hook:
        # Its draws need not average to `means`, so the family stands in for it.
        instance = Instance(problem, Source(instance.means, instance.source.context))
    drawn = problem.family if type(instance.source) is Source else instance.source
    own_family, own_reward = (not is_ours(type(p)) for p in (drawn, problem.reward))
    if not (own_family or own_reward) or problem in _audited:
        return
    _audited.add(problem)
    world = World(instance, stream(0, "audit"))
    try:  # copies, since a part may have a random stream of its own
        world.source, world.reward = copy.deepcopy((world.source, problem.reward))
    except TypeError:
        return
    with contextlib.suppress(NotImplementedError):  # the first real round will say so
        complaint = _of_family(instance, world) if own_family else None
        if not complaint and own_reward and not problem.reward.is_estimated:
            complaint = _of_reward(instance, world)
        if complaint:
            warnings.warn(complaint, stacklevel=4)


def require_effect(instance: Instance, redrawn: Instance) -> None:
    """Refuse a `redraw` of means that a user's `begin_round` then overwrites."""
    source = instance.source
    has_default = isinstance(source, Source) and type(source).redrawn is Source.redrawn
    if not has_default or is_ours(type(source).begin_round):
        return
    if np.array_equal(instance.means, redrawn.means):  # this draw happens to show nothing
        return
    one, other = (each.source.for_episode(instance.problem) for each in (instance, redrawn))
    for episode in (one, other):
        episode.begin_round(1, stream(0, "audit"))
    if np.array_equal(one.means, other.means):
        name = type(source).__name__
        raise ValueError(
            f"redraw would change nothing, since {name}.begin_round overwrites the means. Define "
            f"{name}.redrawn(redraw, low, high), or leave redraw out."
        )


def _of_family(instance: Instance, world: World) -> str | None:
    for arm in world.rng.permutation(len(instance.means))[:_TRIALS].tolist():
        mean = float(instance.means[arm])
        if (
            found := _other_average(partial(world.source.draw, arm, mean, world.rng), mean)
        ) is not None:
            return (
                f"{type(world.source).__name__}.draw averages {found:.4g} for the mean {mean:.4g}. "
                "Regret is measured by the means, so make its outcomes have the mean that it gets."
            )
    return None


def _of_reward(instance: Instance, world: World) -> str | None:
    def pay(chosen: np.ndarray) -> float:
        world.step(chosen)
        return world.earned

    oracle = MaskedOracle(world.structure, world.rng)
    for _ in range(_TRIALS):
        chosen = np.sort(oracle.random())
        value = float(world.reward.value(chosen, instance.means.copy()))
        if (found := _other_average(partial(pay, chosen), value)) is not None:
            labels = [instance.problem.unit_labels[unit] for unit in chosen]
            return (
                f"{type(world.reward).__name__} values the action {labels!r:.80} at {value:.4g}, "
                f"but pays {found:.4g} on average. Regret is measured by `value`, so define "
                "realise(chosen, world) to pay that on average. Its default does so only if the "
                "value is linear in each mean."
            )
    return None


def _other_average(draw: Callable[[], float], claimed: float) -> float | None:
    """The average of some draws, if it is clearly not the one claimed."""
    listed = [draw()]  # compiles, outside the time allowed
    deadline = time.process_time() + _SECONDS
    while len(listed) < _DRAWS and time.process_time() < deadline:
        listed.append(draw())
    draws = np.array(listed, np.float64)
    if np.ptp(draws) == 0 and math.isfinite(claimed):
        return None  # a prize that never came could be of any size
    # The second term is for skewed draws, whose standard error a sample understates.
    error = draws.std() / math.sqrt(len(draws)) + 2 * max(np.ptp(draws), abs(claimed)) / len(draws)
    return None if abs(draws.mean() - claimed) <= _STANDARD_ERRORS * error else float(draws.mean())
