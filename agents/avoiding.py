"""How an agent keeps away from the arms that `Failures` names.

Any agent plays under a mask. One that identifies is also built again, to ask which of the other
arms is best: it could never confirm an answer against an arm that it cannot measure.
"""

from typing import Any

import numpy as np

from agents.rebuilding import rebuild
from agents.remaining import remaining
from combgym.compiled.cache import is_ours
from combgym.indices import Indices
from combgym.oracles import MaskedOracle

# These serve the user's problem, whatever the agent has been built to ask.
_KEPT = ("problem", "answers", "_options", "selectable", "_failures", "_avoided")


class Avoided:
    """What follows from an agent's `Failures`, as of the last `follow`."""

    def __init__(self) -> None:
        self.units: Indices | None = None  # not to be played
        self.unadvised: Indices | None = None  # not to be recommended
        self.left_out: list[int] = []  # the arms that the agent's question leaves out


def can_avoid(agent: Any) -> bool:
    """A user's `choose` or oracle need not heed a mask, nor a user's identifier bear rebuilding."""
    cls, oracle = type(agent), vars(agent)["_options"].get("oracle")
    is_plain = is_ours(cls.choose) and is_ours(cls.act) and not hasattr(cls, "done")
    return (is_ours(cls) or is_plain) and not callable(oracle)


def follow(agent: Any) -> None:
    """Call when the agent's `Failures` has changed."""
    failures, avoided, problem = agent._failures, agent._avoided, agent.problem
    failures.has_changed, barred, aside = False, failures.barred, failures.aside
    if hasattr(agent, "done"):
        if (left_out := np.flatnonzero(aside).tolist()) != avoided.left_out:
            options = vars(agent)["_options"]
            posed = (remaining(problem, options, aside) if left_out else None) or (problem, options)
            rebuild(agent, posed[0], posed[1], ["verdicts"], _KEPT)  # CSAR decides anew
            avoided.left_out = left_out
        barred, aside = barred & ~aside, np.zeros_like(aside)
    avoided.units, avoided.unadvised = _holding(problem, barred), _holding(problem, aside)


def _holding(problem: Any, arms: np.ndarray) -> Indices | None:
    """The units that hold an arm of this mask, if there are any."""
    units = problem.units
    return np.unique(units.owners[arms[units.arms] == 1]) if arms.any() else None


def within(agent: Any, mask: np.ndarray, units: Indices) -> np.ndarray:
    """`mask` without these units, but for the fewest that an action needs."""
    structure, narrow = agent.masked_oracle.structure, mask.copy()
    narrow[units] = 0
    misses = agent.problem.units.add_up(1.0 * agent._failures.misses, 1.0, np.zeros(len(mask)))
    costs = (1 - narrow) * (1 + misses / (1 + misses.sum()))  # so that those take turns
    needed = structure.solve(-np.where(mask, costs, 1 + 2.0 * len(mask)))
    narrow[needed] = mask[needed]
    return narrow


def last_resort(agent: Any, mask: np.ndarray) -> Indices | None:
    """An action within `mask`, if the agent's question has left it none."""
    if not agent._avoided.left_out or mask[agent.masked_oracle.structure.solve(mask - 1.0)].all():
        return None
    oracle = MaskedOracle(agent.problem.structure, agent.rng)
    with oracle.only(mask):
        return oracle.random()
