"""Intervals and quantiles over seeds. What the data cannot support is NaN."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

LEAST_PAIRS = 5  # with fewer, even the range of the differences is too narrow for 95%
_RESAMPLES = 4_000
_DRAWS_AT_ONCE = 1_000_000


def mean_interval(values: np.ndarray, level: float = 0.95) -> tuple[np.ndarray, ...]:
    """The mean along the first axis, and the ends of Student's t interval around it."""
    n, mean = len(values), values.mean(axis=0)
    if n < 2:
        return mean, mean * np.nan, mean * np.nan
    half = special.stdtrit(n - 1, (1 + level) / 2) * values.std(axis=0, ddof=1) / math.sqrt(n)
    return mean, mean - half, mean + half


def half_width(values: ArrayLike) -> float:
    """What ± stands for everywhere: half the width of the 95% t interval for the mean."""
    mean, _, high = mean_interval(np.asarray(values, float))
    return float(high - mean)


def bootstrap_interval(values: np.ndarray, level: float = 0.95) -> tuple[float, float]:
    """The expanded percentile interval for the mean (Hesterberg 2014, arXiv:1411.5279).

    The plain percentile interval is too narrow for the few seeds that experiments have, so each
    tail holds Φ(-√(n / (n - 1)) t), with t Student's quantile, in place of (1 - level) / 2.
    """
    from scipy import stats

    if (n := len(values)) < LEAST_PAIRS:
        return math.nan, math.nan
    tail = special.ndtr(math.sqrt(n / (n - 1)) * special.stdtrit(n - 1, (1 - level) / 2))
    options = {"n_resamples": _RESAMPLES, "batch": max(_DRAWS_AT_ONCE // n, 1), "random_state": 0}
    found = stats.bootstrap(
        [values], np.mean, confidence_level=1 - 2 * tail, method="percentile", **options
    )
    return found.confidence_interval


def censored_quantile(values: np.ndarray, censored: np.ndarray, share: float) -> float:
    """A quantile, unless it depends on a run that was cut off at the common budget."""
    if math.ceil((len(values) - 1) * share) >= np.count_nonzero(~censored):
        return math.nan
    return float(np.quantile(values, share))


@functools.lru_cache(maxsize=1024)  # the checkpoints of a budget repeat the same few counts
def rate_interval(count: int, n: int, level: float = 0.95) -> tuple[float, float]:
    """The Clopper-Pearson interval for a probability, from `count` events in `n` trials."""
    from scipy import stats

    return stats.binomtest(count, n).proportion_ci(level)
