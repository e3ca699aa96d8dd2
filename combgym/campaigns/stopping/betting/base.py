"""What the two procedures of the rule "betting" share: they plan by intervals."""

import functools

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.campaigns.sample import Sample
from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.betting.bets import rule_for
from combgym.campaigns.stopping.intervals import Intervals
from combgym.campaigns.stopping.noise import excess_spread


class BettingProcedure(Procedure):
    """Chooses each set as if those before it had narrowed the intervals."""

    def __init__(self, plan: Plan, sample: Sample) -> None:
        super().__init__(plan, sample, rule_for(plan, not excess_spread(plan, sample)))
        self.comparisons = 20 * len(plan.names)  # a choice sorts the arms, whatever `best` is

    def planning_intervals(self) -> Intervals:
        """The intervals to plan by, with finite stand-ins for the unseen arms."""
        raise NotImplementedError

    def most_informative_set(self, limits: Intervals, available: np.ndarray, k: int) -> np.ndarray:
        """The arms of the set that would do most to settle the verdict."""
        raise NotImplementedError

    @functools.cached_property
    def _limits(self) -> Intervals:
        return self.planning_intervals()

    def choose(self, k: int, available: np.ndarray, pending: np.ndarray) -> np.ndarray:
        return self.most_informative_set(self._limits.with_pending(pending), available, k)
