"""`Agent.select` and `Agent.update`, which add no pass over the arms to `choose` and `learn`."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from agents.avoiding import follow
from agents.stock import label_list
from combgym.checks import is_labelled
from combgym.labelled import labels_of
from combgym.problem import Problem

Outcomes = Mapping[Any, float | None]

_FLOATS = (float, np.floating)


def select(agent: Any, available: Any, exclude: Any, context: Any) -> list[Hashable]:
    agent.reserve(1)
    if context is not None or agent.needs_context:
        agent._see(context, "Call select(context=...).")
    if available is None and exclude is None and agent._avoided.units is None:
        return _proposed_labels(agent, None)
    return select_within(agent, available, exclude)


def select_within(agent: Any, available: Any, exclude: Any) -> list[Hashable]:
    """The next action's labels, when some units are unavailable or to be avoided."""
    stock, avoided = agent.selectable, agent._avoided.units
    stock.read(available, exclude, avoided)
    if not agent.reads_selectable():
        if avoided is not None:  # `act_within` avoids them too, but only as far as it can
            stock.allow(*stock.sources[:2], None)
        return agent.problem.names(agent.act_within(stock.mask))
    try:
        stock.is_applied = True
        return _proposed_labels(agent, stock.mask)
    finally:
        stock.is_applied = False


def _proposed_labels(agent: Any, mask: Any) -> list[Hashable]:
    is_playable = agent._propose()
    units, labels = agent._proposed[: agent._n_proposed], agent.problem.unit_labels
    if not is_playable or (mask is not None and agent._is_checked and not mask[units].all()):
        agent._awaiting = False
        raise agent._refusal(agent._check, mask)
    return [labels[unit] for unit in units.tolist()]


def update(agent: Any, outcomes: Outcomes, played: Any, context: Any) -> None:
    remedy = "Call update(outcomes, context=...), with that of their round."
    if context is None and agent.needs_context:
        agent._see(None, remedy)
    if played is not None or not agent.problem.units.single:
        update_through_observe(agent, outcomes, played, context)
        return
    agent.reserve(1)
    agent._feedback.fill_by_label(_reported(agent.problem, outcomes))
    if context is not None:
        agent._see(context, remedy)
    if agent._learn_listed():
        follow(agent)


def select_through_act(agent: Any, available: Any, exclude: Any, context: Any) -> list[Hashable]:
    """For an agent with an `act` of its own, which is given only what the caller gave."""
    given = {} if context is None else {"context": context}
    if available is not None or exclude is not None:
        agent.selectable.read(available, exclude)
        given["available"] = agent.selectable.mask.copy()
    return agent.problem.names(agent.act(**given))


def update_through_observe(agent: Any, outcomes: Outcomes, played: Any, context: Any) -> None:
    problem, action, outcomes = agent.problem, None, _reported(agent.problem, outcomes)
    if played is not None:
        action = problem.action(label_list("played", played, problem))
    if context is not None:
        agent._see(context, "")
    agent.observe(agent.problem.observation(outcomes, action, context))


def _reported(problem: Problem, outcomes: Any) -> Any:
    """`outcomes` by label, with None for each that is missing."""
    if isinstance(outcomes, Mapping):
        return {label: None if _is_missing(value) else value for label, value in outcomes.items()}
    if not is_labelled(outcomes):
        return outcomes  # to be refused
    if labels_of(outcomes) is None and len(outcomes) == problem.n_arms:
        values = problem.by_arm("outcomes", outcomes)
        return _reported(problem, dict(zip(problem.arm_labels, values, strict=True)))
    return outcomes.astype(object).where(outcomes.notna(), None)


def _is_missing(value: Any) -> bool:
    """NaN, or the NA of pandas."""
    return value != value if isinstance(value, _FLOATS) else type(value).__name__ == "NAType"
