"""Building an agent again in place, as loading would, and giving it what it had learnt."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.saving.state import declared, growing_keys, restore, state_of
from combgym.problem import Problem


def rebuild(
    agent: Any,
    problem: Problem,
    options: dict[str, Any],
    restarted: Sequence[str] = (),
    kept: Sequence[str] = (),
) -> None:
    """If it raises, the agent is as it was.

    Args:
        restarted: keys of the state that start anew, beside the agent's `restarted_fields`.
        kept: attributes that stay as they are.
    """
    old, learnt, attributes = agent.problem, state_of(agent), dict(vars(agent))
    blank = type(agent).__new__(type(agent), problem, **options)
    try:
        _replace_attributes(agent, vars(blank) | {"_turn": agent._turn, "problem": old})
        agent.__init__(problem, **options)
        restore(agent, carried_state(agent, learnt, old, problem, restarted))
        agent.after_add_arms()
        for name in kept:
            setattr(agent, name, attributes[name])
    except BaseException:
        _replace_attributes(agent, attributes)
        raise


def _replace_attributes(agent: Any, attributes: dict[str, Any]) -> None:
    """Without a moment in which another thread would find no lock."""
    vars(agent).update(attributes)
    for name in vars(agent).keys() - attributes.keys():
        del vars(agent)[name]


def carried_state(
    agent: Any, learnt: dict[str, Any], old: Problem, problem: Problem, anew: Sequence[str] = ()
) -> dict[str, Any]:
    """The state of a newly built `agent`, overwritten by all that was learnt of the old arms."""
    state = {key: copy.copy(value) for key, value in state_of(agent).items()}
    restarted = tuple(f"{key}." for key in [*declared(agent, "restarted_fields"), *anew])
    n_old, growing = old.n_arms, growing_keys(agent)
    sizes = n_old, problem.n_arms
    new_keys = {*range(*sizes), *problem.arm_labels[n_old:]}
    for key, start in state.items():
        if f"{key}.".startswith(restarted):
            continue
        value = learnt[key]
        if isinstance(value, dict) and isinstance(start, dict):
            value = {name: item for name, item in start.items() if name in new_keys} | value
        elif isinstance(value, list | tuple) and type(start) is type(value):
            if len(start) == problem.n_arms:
                _check_shapes(agent, key, (len(value),), (len(start),), sizes)
                value = type(value)([*value, *start[n_old:]])
        elif isinstance(value, np.ndarray) and isinstance(start, np.ndarray):
            if key in growing and len(start) != problem.n_arms:  # its rows are not the arms
                start = np.zeros((len(value), *start.shape[1:]), start.dtype)
            _check_shapes(agent, key, value.shape, start.shape, sizes)
            start[tuple(map(slice, value.shape))] = value
            value = start
        state[key] = value
    return state


def _check_shapes(agent: Any, key: str, old: Any, new: Any, sizes: tuple[int, int]) -> None:
    """Each axis must have kept its length, or run over the arms."""
    if len(old) != len(new) or any(
        a != b and (a, b) != sizes for a, b in zip(old, new, strict=True)
    ):
        raise ValueError(
            f"{type(agent).__name__} cannot add arms: its state {key!r} has the shape {old}, and "
            f"would need {new}. Give it an entry for each arm, or list it in restarted_fields."
        )
