"""How to bet against a claim about an arm's mean. docs/stopping-rule.md has the proof."""

import math

from combgym.families import Exponential, Family, Gaussian, Poisson
from combgym.identification.bets.base import Rule
from combgym.identification.bets.bennett import Bennett as Bennett
from combgym.identification.bets.betting import Betting
from combgym.identification.bets.gaussian import NARROW, WIDE, GaussianMixture
from combgym.identification.bets.ratios import ExponentialMixture, PoissonMixture


def bets_for(family: Family, by_swaps: bool = True) -> Rule | None:
    """The bets behind threshold="proven"; None for an unbounded family of a user's own."""
    if isinstance(family, Gaussian):
        return GaussianMixture(family.sigma, NARROW if by_swaps else WIDE)
    if math.isfinite(family.high - family.low):
        return Betting(family.low, family.high)
    if isinstance(family, Poisson):
        return PoissonMixture()
    return ExponentialMixture() if isinstance(family, Exponential) else None
