"""Agents as Stable-Baselines3 policies."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from combgym.envs.acting import actor


def predicted_actions(agent: Any, observation: Any, deterministic: bool) -> np.ndarray:
    """An action for an observation, or a row for each observation of a vector environment."""
    if not isinstance(observation, Mapping) or "played" not in observation:
        raise ValueError(
            f"The observation is {observation!r:.60}. Pass the dict that the environment returns."
        )
    copies = np.shape(observation["played"])[:-1]
    # What an identification agent recommends is an answer, which need not be playable.
    if deterministic and hasattr(agent, "recommend") and not hasattr(agent, "done"):
        act: Callable[[Any], Any] = functools.partial(_recommended, agent)
    else:
        act = actor(agent)
    if not copies:  # as it is, with any labels
        return np.asarray(act(observation))
    stacks = {key: np.asarray(stack) for key, stack in observation.items()}
    actions = [act({key: stacks[key][row] for key in stacks}) for row in np.ndindex(copies)]
    return np.reshape(actions, (*copies, -1))


def _recommended(agent: Any, obs: Mapping[str, Any]) -> np.ndarray:
    """`recommend` within the observation's mask, and for its context if it takes one."""
    with agent._only(obs["available"]) if "available" in obs else contextlib.nullcontext():
        if "context" in obs and "context" in inspect.signature(agent.recommend).parameters:
            return agent.recommend(context=obs["context"])
        return agent.recommend()
