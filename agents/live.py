"""The cases of `Agent.select` and `Agent.update` that are not the commonest."""

from collections.abc import Hashable
from typing import Any

from agents.selectable import label_list


def select_within(agent: Any, available: Any, exclude: Any) -> list[Hashable]:
    """The next action's labels, when some units are unavailable or to be avoided."""
    selectable, avoided = agent.selectable, agent._avoided.units
    selectable.read(available, exclude, avoided)
    if not agent.reads_selectable():
        if avoided is not None:  # `_act_within` avoids them too, but only as far as it can
            selectable.allow(*selectable.sources[:2], None)
        return agent.problem.names(agent._act_within(selectable.mask))
    try:
        selectable.is_applied = True
        return proposed_labels(agent, selectable.mask)
    finally:
        selectable.is_applied = False


def proposed_labels(agent: Any, mask: Any) -> list[Hashable]:
    is_playable = agent._propose()
    units, labels = agent._proposed[: agent._n_proposed], agent.problem.unit_labels
    if not is_playable or (mask is not None and agent._is_checked and not mask[units].all()):
        agent._awaiting = False
        raise agent._refusal(agent._check, mask)
    return [labels[unit] for unit in units.tolist()]


def select_through_act(agent: Any, available: Any, exclude: Any, context: Any) -> list[Hashable]:
    """For an agent with an `act` of its own, which is given only what the caller gave."""
    given = {} if context is None else {"context": context}
    if available is not None or exclude is not None:
        agent.selectable.read(available, exclude)
        given["available"] = agent.selectable.mask.copy()
    return agent.problem.names(agent.act(**given))


def update_through_observe(agent: Any, outcomes: Any, played: Any, context: Any) -> None:
    problem, action = agent.problem, None
    if played is not None:
        action = problem.action(label_list("played", played, problem))
    observation = problem.observation(outcomes, action, context)
    if context is not None:  # an `observe` of the user's own is given an array
        agent._see(context, "")
        observation["played_context"] = agent.context.copy()
    agent.observe(observation)
