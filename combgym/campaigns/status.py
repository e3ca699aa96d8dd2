"""Where a campaign stands, and what that claim rests on."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Status:
    """The state of the evidence, in the user's names and units.

    Attributes:
        leader: the best candidates so far, the links of the best route, or the worst link; empty
            at first.
        rival: the runner-up. While no other is fully measured, it is one that is not.
        lead: by how much the leader's average beats the rival's; None while that is unmeasured.
        may_stop: whether the evidence suffices. With a wrong leader, it is ever true with
            probability at most δ.
        rounds_left: the median of some simulated continuations; None if there can be no guess.
        guarantee: what you may claim on stopping; empty while `may_stop` is false.
        assumption: what the guarantee and the intervals rest on.
        warnings: what the data say against that assumption or against the plan.
        measured, failed, pending: the numbers of trials.
        rows: `estimates` as a list of dicts.
        leader_total, rival_total: the sum of the averages along each route; None for candidates,
            and for a route that is not fully measured.
        hardest_rival: what is hardest to rule out, while that is not the rival.
        rounds_left_low, rounds_left_high: a range that is meant to hold the truth four times in
            five. The high end is None if a tie is plausible, which could take for ever.
        retired: the candidates that are no longer in contention.
        beliefs: empty, or for a campaign with a model, a reminder that `estimates` and all that
            follows here are its beliefs.
        shortlist, shortlist_chance: a few candidates, and the chance that they hold the best.
        effect_rows: `effects` as a list of dicts.
        budget_left: the budget less the measured, the failed and the pending trials.
        set_aside: the candidates or links that are out of contention because they keep failing.
    """

    leader: list[str] = field(default_factory=list)
    rival: list[str] = field(default_factory=list)
    lead: float | None = None
    may_stop: bool = False
    rounds_left: int | None = None
    guarantee: str = ""
    assumption: str = ""
    warnings: list[str] = field(default_factory=list)
    measured: int = 0
    failed: int = 0
    pending: int = 0
    rows: list[dict[str, Any]] = field(default_factory=list, repr=False)
    leader_total: float | None = None
    rival_total: float | None = None
    hardest_rival: list[str] = field(default_factory=list)
    rounds_left_low: int | None = None
    rounds_left_high: int | None = None
    retired: list[str] = field(default_factory=list)
    beliefs: str = ""
    shortlist: list[str] = field(default_factory=list)
    shortlist_chance: float | None = None
    effect_rows: list[dict[str, Any]] = field(default_factory=list, repr=False)
    budget_left: int | None = None
    set_aside: list[str] = field(default_factory=list)

    @property
    def estimates(self) -> "pd.DataFrame":
        """`count`, `failed`, `mean`, `low` and `high` for each name, the best first.

        With probability 1 - δ, every interval holds its true mean at every look. In a campaign
        with a model they are credible intervals instead, and `chance` is that of being the best.
        """
        import pandas as pd

        return pd.DataFrame(self.rows).set_index("name")

    @property
    def effects(self) -> "pd.DataFrame":
        """For each factor and level: its candidates' average less that of all, under the model."""
        import pandas as pd

        columns = ["factor", "level", "mean", "low", "high"]
        return pd.DataFrame(self.effect_rows, columns=columns).set_index(columns[:2])
