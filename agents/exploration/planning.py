"""Choosing the sets of many rounds before any of their outcomes is known."""

import contextlib
import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from agents.saving.state import restore, state_of
from combgym.checks import reals, whole
from combgym.oracles import MaskedOracle
from combgym.oracles.masked import as_mask
from combgym.structures import TopK

_STEADY = 0.02  # a set is repeated until the count of one of its arms has grown by this share
_EFFORT = 2e7  # comparisons of the leader with a rival, for one plan


@contextlib.contextmanager
def undone(agent: Any) -> Iterator[None]:
    """Whatever the agent does in this block, it goes on afterwards as if it had not."""
    oracle, parts = agent.masked_oracle, (agent._failures, agent)
    states = [copy.deepcopy(state_of(part)) for part in parts]
    try:
        yield
    finally:
        agent.masked_oracle, agent._oracles = oracle, ()
        for part, state in zip(parts, states, strict=True):
            restore(part, state)


def sets(agent: Any, rounds: int, available: Any, pending: Any) -> Iterator[np.ndarray]:
    """`Explorer.plan`, which changes the agent: call it within `undone`."""
    problem, totals, rounds = agent.problem, agent.statistics, whole("rounds", rounds, 0)
    if available is not None:
        available = as_mask(problem.by_unit("available", available, missing=0), problem.n_units)
    if pending is not None:
        pending = problem.by_arm("pending", pending, missing=0)
        totals.pending[:] = reals("pending", pending, problem.n_arms, low=0)
    elif agent._awaiting:
        totals.pending[problem.units.arms_in(agent._proposal)] += 1
    totals.rounds += math.ceil(totals.pending.max())
    width = _widen_oracle(agent, rounds, available)
    while rounds:
        agent._awaiting = False  # or `act` would count its last set as pending once more
        action = agent.act(available=available)
        units, counts = np.flatnonzero(action), totals.counts + totals.pending
        if width > 1:  # the arms of a set get similar counts, since they are repeated together
            chosen = arms = units[np.argsort(counts[units], kind="stable")].reshape(width, -1)
        else:
            chosen, arms = units[None], problem.units.arms_in(action)[None]
        wanted = np.ones(width, np.int64)
        if agent.chooses_by_counts and arms.size:
            wanted += (_STEADY * counts[arms].min(axis=1)).astype(np.int64)
        repeats = np.clip(rounds - (wanted.cumsum() - wanted), 0, wanted)
        totals.pending[arms] += repeats[:, None]
        totals.rounds += repeats.sum()
        rounds -= int(repeats.sum())
        yield from np.sort(chosen).repeat(repeats, axis=0)


def _widen_oracle(agent: Any, rounds: int, available: np.ndarray | None) -> int:
    """Where planning would be slow, make each choice fill several sets. Return how many."""
    structure = agent.masked_oracle.structure
    is_plain = type(structure) is TopK and agent.problem.units.single and not agent._is_checked
    if not (agent.chooses_by_counts and is_plain):
        return 1
    width = 1 + int(rounds * agent.rule.rivals.leader_size * structure.n / _EFFORT)
    usable = (structure.n if available is None else int(available.sum())) - len(agent.set_aside)
    width = max(min(width, rounds, usable // structure.k), 1)
    if width > 1:
        agent.masked_oracle = MaskedOracle(TopK(structure.n, width * structure.k), agent.rng)
        agent._oracles = ()
    return width
