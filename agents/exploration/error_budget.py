"""One error rate for a run in which arms are added.

Each set of arms poses a question of its own, with its own best answer and its own rivals. To the
stopping rule for a larger set, the earlier rounds are just rounds in which the new arms were not
played, so it errs with at most its share of δ. A union bound adds up the shares. They must be set
aside at the start: a rule that has been asked at the whole of δ has spent it, even if it never
stopped.
"""

from typing import Any

from combgym.checks import real, whole
from combgym.totals import Totals


def present_share(delta: Any, additions: Any) -> float:
    """The error rate for the present arms: δ in equal shares, for them and for each addition."""
    return real("delta", delta, 0, 1, "()") / (1 + whole("additions", additions, 0))


def spend_share(options: dict[str, Any], delta: float, statistics: Totals) -> None:
    """Leave in `options` what remains of δ for larger sets of arms."""
    if not statistics.counts.any():  # nothing could have been confirmed yet
        return
    if not options.get("additions"):
        raise ValueError(
            "All of delta is spent on the present arms, so with more the error rate would not hold "
            "over the whole run. Build the agent with additions=, the number of times that you "
            "may add arms. Or replay the observations into a new agent, with a delta of its own."
        )
    options["delta"] = delta - present_share(delta, options["additions"])
    options["additions"] -= 1
