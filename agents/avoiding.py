"""How an agent keeps away from the arms that `Failures` names.

Any agent plays under a mask. One that identifies could never confirm an answer against an arm that
has no outcome, so between that arm's later retries it is built again, to ask about the others. An
arm that has outcomes, or whose results may be late, stays a rival: leaving it out would break δ.
"""

from typing import Any

import numpy as np

from agents.failures import NEVER
from agents.rebuilding import rebuild
from agents.remaining import remaining
from combgym.compiled.cache import is_ours
from combgym.indices import Indices
from combgym.oracles import MaskedOracle

# These serve the user's problem, whatever the agent has been built to ask.
_KEPT = ("problem", "answers", "_options", "selectable", "_failures", "_avoided")
_WAIT_IF_LEFT_OUT = 32  # by then, five retries have failed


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
    """Call when the `clock` of the agent's `Failures` has reached its `review_at`."""
    failures, avoided, problem = agent._failures, agent._avoided, agent.problem
    barred, aside = failures.due > failures.clock, failures.waits > 0
    failures.review_at = int(failures.due[barred].min(initial=NEVER))
    if hasattr(agent, "done"):
        has_nothing = (failures.successes == 0) & (failures.silent_since == NEVER)
        out = barred & has_nothing & (failures.waits >= _WAIT_IF_LEFT_OUT)
        if (left_out := np.flatnonzero(out).tolist()) != avoided.left_out:
            options = vars(agent)["_options"]
            rest = remaining(problem, options, out.view(np.int8)) if left_out else None
            posed, options = rest or (problem, options)
            rebuild(agent, posed, options, ["verdicts"], _KEPT)  # CSAR decides anew
            avoided.left_out = left_out
        barred, aside = barred & ~out, np.zeros_like(aside)
    avoided.units, avoided.unadvised = _holding(problem, barred), _holding(problem, aside)


def _holding(problem: Any, arms: np.ndarray) -> Indices | None:
    """The units that hold an arm of this mask, if there are any."""
    units = problem.units
    return np.unique(units.owners[arms[units.arms] == 1]) if arms.any() else None


def within(agent: Any, mask: np.ndarray, units: Indices) -> np.ndarray:
    """`mask` without these units, but for the fewest that an action needs."""
    structure, narrow = agent.masked_oracle.structure, mask.copy()
    narrow[units] = 0
    misses = agent.problem.units.add_up(1.0 * agent._failures.strikes, 1.0, np.zeros(len(mask)))
    costs = (1 - narrow) * (1 + misses / (1 + misses.sum()))  # so that those take turns
    needed = structure.solve(-np.where(mask, costs, 1 + 2.0 * len(mask)))
    narrow[needed] = mask[needed]
    return narrow


def last_resort(agent: Any, mask: np.ndarray) -> Indices | None:
    """An action within `mask`, if the agent's question has left it none."""
    usable = mask.copy()
    if np.any(getattr(agent, "retired", 0)):  # BayesChallenger's actions still hold those arms
        usable[agent._avoided.left_out] = 0
    if usable[agent.masked_oracle.structure.solve(usable - 1.0)].all():
        return None
    oracle = MaskedOracle(agent.problem.structure, agent.rng)
    with oracle.only(mask):
        return oracle.random()
