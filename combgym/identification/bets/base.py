"""The contract of a stopping rule's bets."""

import math
from typing import Any

import numpy as np

from combgym.compiled import Part, jit, kernel, required
from combgym.families import Family
from combgym.identification.capital import CapitalTables
from combgym.identification.question import Question
from combgym.totals import Totals


class Rule(Part):
    """Bets against claims about one arm's mean. Give them as the `threshold` of an agent.

    A subclass writes `log_capital`. The stopping rule does the rest: it multiplies the capitals
    of the arms in which a rival differs from the leader, finds the means that favour the rival
    and leave the least capital, and shares the error rate among the rivals.
    """

    @required
    def log_capital(
        self, arm: int, count: float, mean: float, variance: float, null: float, side: float
    ) -> float:
        """ln of what a stake of 1 has become, bet on the true mean lying beyond `null`.

        `side` is 1 for a bet that it lies above, and -1 for below. The arm has `count` outcomes,
        with the average `mean` and the mean squared deviation `variance`. If that is not known,
        it is the largest possible, and so infinite for unbounded outcomes.

        The guarantee needs two things. If `null` is the true mean, the capital is at most a
        supermartingale that starts at 1. And its logarithm is convex in `null`, and falls as
        `null` moves towards `side`. Any mixture of fixed bets on the outcome minus `null` has both.
        """
        raise NotImplementedError

    def check(self, family: Family) -> None:
        """Raise ValueError if the bets would not be fair on this family's outcomes."""

    @kernel
    def convex_scale(self, null: float, side: float) -> float:
        """A rising, concave function of `null` in which the bets are convex, if not in `null`."""
        return null

    @kernel
    def effective_count(
        self, arm: int, count: float, mean: float, variance: float, side: float
    ) -> float:
        """How many outcomes of the family's own variance these are worth. It guides sampling."""
        return count

    def evidence(self, question: Question, totals: Totals, highest: float) -> Any:
        """The part that works out the evidence against a rival, exactly up to `highest`."""
        return CapitalTables(self, question, totals, highest)


def mixture_weights(weights: np.ndarray) -> np.ndarray:
    """The logarithms of these weights, scaled to add up to 1."""
    return np.log(weights / weights.sum())


@jit
def log_sum_exp(terms: np.ndarray) -> float:
    """ln Σ exp(term), from below: a term too small to matter is left out."""
    largest, total = -math.inf, 0.0
    for term in terms:
        largest = max(largest, term)
    if math.isinf(largest):
        return largest
    for term in terms:
        if term > largest - 30:
            total += math.exp(term - largest)
    return largest + math.log(total)
