"""What the agents that identify from each arm's totals share."""

from typing import TYPE_CHECKING, Any, ClassVar

from agents.base import Agent
from agents.estimates import chernoff_frame
from agents.exploration import planning
from combgym.checks import real, whole
from combgym.compiled import kernel
from combgym.compiled.part import Names
from combgym.indices import Indices
from combgym.totals import Totals

if TYPE_CHECKING:
    import pandas as pd


class Explorer(Agent):
    """Keeps each arm's totals in `statistics`, and from those reports and plans ahead."""

    statistics: Totals
    delta: float  # the error rate, for an agent that has one

    state_fields: ClassVar[Names] = ("statistics",)
    #: Whether `choose` depends on earlier sets only through the counts, so that `plan` may repeat
    #: a set, and cut one large set into several.
    chooses_by_counts: ClassVar[bool] = False

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        self.statistics.mark_pending(unit, change)

    def plan(self, rounds: int, available: Any = None, pending: Any = None) -> list[Indices]:
        """The sets for this many rounds, each as the ascending indices of its units.

        Each is chosen as if the pending trials and the sets before it had been measured, and had
        moved no mean. The agent stays as it was.

        Args:
            available: a 0/1 array over the units, as for `act`.
            pending: how many trials of each arm are under way. By default, those that the agent
                has proposed and still expects.
        """
        with self._turn, planning.undone(self):
            return list(planning.sets(self, rounds, available, pending))

    def estimates(self, level: float = 0.95) -> "pd.DataFrame":
        """A row for each arm: `count`, the average `mean`, and Chernoff bounds `low` and `high`.

        `level` holds for one arm and a count fixed beforehand. An unseen arm has no mean (NaN).
        """
        with self._turn:
            counts, sums = self.statistics.counts.copy(), self.statistics.sums.copy()
        return chernoff_frame(self.problem, counts, sums, level)

    def before_add_arms(self, options: dict[str, Any]) -> None:
        """Leave in `options` what remains of δ for larger sets of arms."""
        if not self.statistics.counts.any():  # nothing could have been confirmed yet
            return
        if not options.get("additions"):
            raise ValueError(
                "All of delta is spent on the present arms, so with more the error rate would not "
                "hold over the whole run. Build the agent with additions=, the number of times "
                "that you may add arms. Or replay the observations into a new agent, with a delta "
                "of its own."
            )
        options["delta"] = self.delta - present_share(self.delta, options["additions"])
        options["additions"] -= 1


def present_share(delta: Any, additions: Any) -> float:
    """The error rate for the present arms: δ in equal shares, for them and for each addition.

    Each set of arms poses a question of its own. To the stopping rule for a larger set, the earlier
    rounds are just rounds in which the new arms were not played, so it errs with at most its share.
    A union bound adds up the shares. They must be set aside at the start: a rule that has been
    asked at the whole of δ has spent it, even if it never stopped.
    """
    return real("delta", delta, 0, 1, "()") / (1 + whole("additions", additions, 0))
