"""What a search over the rivals asks of a statistic, be it the GLR or a product of capitals.

A rival gains c_a on the leader when arm a's mean λ_a rises by 1. The evidence against it is the
least Σ g_a(λ_a) over the λ with Σ c_a λ_a >= ε, where g_a measures how far the data reject λ_a.
"""

import numpy as np

from combgym.compiled import Part, kernel, required
from combgym.identification.question import Question
from combgym.totals import Totals


class Evidence(Part):
    """Measures rivals, and bounds whole branches of them by Lagrangian duality."""

    epsilon: float
    multiplier: float  # the η of the constraint, at the last `measure`
    term: int  # the term of a mixture that was largest there; `price` uses that one alone
    penalty: float  # roughly how far the evidence there fell short of a parabola's height in η

    @required
    def measure(self, arms: np.ndarray, gains: np.ndarray) -> float:
        """The evidence, or 0 if that is more, against the rival that gains `gains` from `arms`."""
        raise NotImplementedError

    @kernel
    def measure_rows(
        self, arms: np.ndarray, gains: np.ndarray, sizes: np.ndarray, values: np.ndarray
    ) -> None:
        """Fill `values` with the evidence against the rival in each row."""
        for row in range(len(values)):
            values[row] = self.measure(arms[row][: sizes[row]], gains[row][: sizes[row]])

    @kernel
    def confine(self, box: float) -> None:
        """From now on, `price` need be right only where the evidence is below `box`."""

    @required
    def price(self, arm: int, pull: float, holders: int) -> float:
        """A lower bound on min over λ of g(λ) - pull · λ.

        Several `holders` may share the arm. Then the prices for those in which a rival differs
        must add up to at most the one for their total pull.
        """
        raise NotImplementedError

    @kernel
    def offset(self) -> float:
        """What every rival's bound has besides its prices."""
        return 0.0


class MixtureEvidence(Evidence):
    """The evidence where g_a is the log-capital of the bets on arm a."""

    totals: Totals
    bounds: tuple[float, float]  # of the outcomes

    def __init__(self, question: Question, totals: Totals) -> None:
        self.epsilon, self.totals = question.epsilon, totals
        self.bounds = float(question.problem.family.low), float(question.problem.family.high)

    @kernel
    def mean(self, arm: int) -> float:
        """The average of a seen arm, which rounding must not carry past a bound."""
        mean = self.totals.sums[arm] / self.totals.counts[arm]
        return min(max(mean, self.bounds[0]), self.bounds[1])

    @kernel
    def variance(self, arm: int) -> float:
        return self.totals.deviations[arm] / self.totals.counts[arm]

    @required
    def log_evidence(self, arms: np.ndarray, gains: np.ndarray) -> float:
        """ln E, which is negative while the bets have lost."""
        raise NotImplementedError

    @required
    def dual(self, arm: int, pull: float) -> float:
        """The least of g(λ) - pull · (λ - m), where `m` is the arm's average."""
        raise NotImplementedError

    @kernel
    def upper_bound(self, arms: np.ndarray, gains: np.ndarray, enough: float) -> float:
        """At least `log_evidence`. It may be quicker, and is exact if it is above `enough`."""
        return self.log_evidence(arms, gains)

    @kernel
    def measure(self, arms: np.ndarray, gains: np.ndarray) -> float:
        return max(self.log_evidence(arms, gains), 0.0)

    @kernel
    def price(self, arm: int, pull: float, holders: int) -> float:
        if self.totals.counts[arm] == 0:  # then no answer holds it
            return 0.0
        least = self.dual(arm, pull)
        if holders > 1:  # the dual is concave on each side of 0, so it is least at an end
            least = min(least, self.dual(arm, pull * holders), 0.0)
        return least - pull * self.mean(arm)
