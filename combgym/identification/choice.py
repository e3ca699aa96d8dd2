"""Which statistic, which table of rivals and which criterion suit a question."""

import math
from typing import Any

import numpy as np

from combgym.checks import one_of
from combgym.families import Bernoulli, Family, Gaussian
from combgym.identification.bets import GaussianMixture, Rule, bets_for
from combgym.identification.criteria import Criterion, EqualShares, RankedShares, rank_weights
from combgym.identification.glr import GLR, GaussianGLR
from combgym.identification.near_swaps import NearSwaps
from combgym.identification.nonconvex import NonconvexGLR
from combgym.identification.question import Question, most_arms
from combgym.identification.rivals import Rivals
from combgym.identification.search import Search
from combgym.identification.swaps import GroupSwaps, TreeSwaps
from combgym.identification.thresholds import FunctionThreshold, Threshold
from combgym.structures import Partition, SpanningTree, TopK
from combgym.totals import Totals

MOST_IN_FULL = 10_000  # swaps; a table of more would make up most of a round's cost


def make_rivals(question: Question) -> Rivals:
    """A table of swaps where those suffice, and otherwise a search."""
    glr = make_glr(question)
    if question.by_swaps and type(question.structure) in (TopK, Partition):
        is_short = question.n_rivals <= max(MOST_IN_FULL, question.structure.n)
        return GroupSwaps(question, glr) if is_short else NearSwaps(question, glr)
    if question.by_swaps and type(question.structure) is SpanningTree:
        return TreeSwaps(question, glr)
    return Search(question, glr)


def make_glr(question: Question) -> GLR:
    """The fastest kind that is exact for the question's family."""
    family = question.problem.family
    family.check_stated("A stopping rule")
    if isinstance(family, Gaussian) and question.structure.any_sign:
        return GaussianGLR(question)
    return GLR(question) if type(family).bend is Family.bend else NonconvexGLR(question)


def _variance_inflation(question: Question) -> float:
    """The v of docs/stopping-rule.md: how far a stated correlation can widen a round's bets."""
    problem = question.problem
    if (correlation := getattr(problem.family, "correlation", None)) is None:
        return 1.0
    k = min(most_arms(problem.units, problem.structure.max_size), question.distance)
    if np.ndim(correlation) == 0:
        return 1 + (k - 1) * abs(correlation)
    return float(np.sort(np.abs(correlation))[:, -k:].sum(axis=1).max())


def make_criterion(
    question: Question, rivals: Rivals, totals: Totals, threshold: Any, delta: float
) -> Criterion:
    """The criterion for a user's `threshold`."""
    if callable(threshold) and not isinstance(threshold, type | Rule):
        return FunctionThreshold(threshold, delta)
    bets, family = threshold, question.problem.family
    if isinstance(threshold, Rule):
        if type(threshold).log_capital is Rule.log_capital:
            raise ValueError(f"{type(threshold).__name__} makes no bets. Define its log_capital.")
        threshold.check(family)
    else:
        name = one_of("threshold", threshold, ("proven", "paper", "heuristic"))
        bets = bets_for(family, question.by_swaps) if name == "proven" else None
        if isinstance(bets, GaussianMixture) and (inflation := _variance_inflation(question)) > 1:
            bets = GaussianMixture(bets.sigma * math.sqrt(inflation), bets.width)
        if bets is None:
            return Threshold(question, name != "heuristic", delta)
    if question.is_ranked:
        ranks = np.arange(1, question.n_rivals + 1)
        levels = np.log(ranks / rank_weights(len(ranks))) - math.log(delta)
        criterion: EqualShares = RankedShares(bets, question, rivals, totals, levels)
    else:
        level = math.log(question.most_rivals) - math.log(delta)
        criterion = EqualShares(bets, question, rivals, totals, np.array([level]))
    # A mixture of likelihood ratios cannot beat the best of them. Other bets can.
    is_parametric = isinstance(family, Bernoulli) or math.isinf(family.high - family.low)
    criterion.adapts = bets is threshold or not is_parametric
    return criterion
