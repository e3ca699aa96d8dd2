"""What the measurements say about the stated σ."""

import math

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.totals import Totals

_FALSE_ALARM = 1e-4  # each test's chance, at one look, of contradicting a σ that is right
_SUSPICIOUS = 0.01  # the same for tails that are too heavy, which no larger σ would mend
_REMEDY = "record the measurements in a new campaign with both low and high"


def doubts(
    plan: Plan, totals: Totals, arms: np.ndarray, values: np.ndarray
) -> tuple[list[str], bool]:
    """Warnings about σ, and whether the data contradict what the guarantee assumes."""
    if plan.sigma is None:
        return [], False
    stated, excess = f"the stated sigma of {plan.sigma:g}", excess_spread(plan, totals)
    if plan.is_bounded:
        fallback = f"{excess}, more than {stated} suggests, so only the bounds are relied on."
        return [fallback] if excess else [], False
    surprise, farthest = _outliers(values - totals.means[arms], plan.sigma)
    if not excess and surprise > -math.log(_FALSE_ALARM):
        name, value = plan.names[arms[farthest]], values[farthest]
        excess = f"Measurements such as {value:g} for {name} lie far from their average"
    if excess:
        return [
            f"{excess}, which contradicts {stated} for sub-Gaussian noise, so the guarantee does "
            f"not hold. Look for a mistyped value, or {_REMEDY} or a larger sigma."
        ], True
    if surprise > -math.log(_SUSPICIOUS) or _like_rare_hits(values, plan.sigma):
        return [
            "The measurements look like rare hits or have outliers. Such noise is not sub-Gaussian "
            "with its standard deviation as sigma, so the verdict is withheld. Measure on, or "
            f"{_REMEDY}."
        ], True
    spreads, surprises = _spreads(totals, plan.sigma)
    if surprises[-1] > 0 and spreads.max() < plan.sigma / 2:
        return [
            f"The measurements vary by only {spreads[-1]:.3g}, far less than {stated}. "
            "That is safe, but costs rounds."
        ], False
    return [], False


def excess_spread(plan: Plan, totals: Totals) -> str | None:
    """In words, any spread that σ-sub-Gaussian noise would hardly ever show."""
    if plan.sigma is None:
        return None
    spreads, surprises = _spreads(totals, plan.sigma)
    surprises = np.where(spreads > plan.sigma, surprises, 0)
    if surprises[worst := int(surprises.argmax())] <= 0:
        return None
    whose = f" of {plan.names[worst]}" if worst < len(plan.names) else ""
    return f"The measurements{whose} vary by {spreads[worst]:.3g}"


def _spreads(totals: Totals, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's standard deviation, then the pooled one; and a score, positive if it is not σ.

    With f degrees of freedom, a variance r times the stated one has probability at most
    exp(-f (r - 1 - ln r) / 2). This is Chernoff's bound on χ², and for r > 1 it holds for all
    sub-Gaussian noise.
    """
    squares, freedom = totals.counts * totals.variances, np.maximum(totals.counts - 1, 0)
    squares, freedom = np.append(squares, squares.sum()), np.append(freedom, freedom.sum())
    spreads = np.sqrt(squares / np.maximum(freedom, 1))
    ratios = np.clip(spreads / sigma, 1e-3, 1e100) ** 2
    surprises = freedom * (ratios - 1 - np.log(ratios)) / 2
    return spreads, surprises - math.log(len(squares) / _FALSE_ALARM)


def _outliers(residuals: np.ndarray, sigma: float) -> tuple[float, int]:
    """Minus the log of a p-value for tails this heavy, and the position of the farthest residual.

    Under σ-sub-Gaussian noise, m given residuals with given signs sum to s or more with probability
    at most exp(-s² / 2mσ²). Take a union over the 2^m C(n, m) choices, with a share 1 / m(m + 1)
    for each m.
    """
    if not (n := len(residuals)):
        return -math.inf, 0
    sizes, m = np.minimum(abs(residuals) / sigma, 1e100), np.arange(1.0, n + 1)
    log_choices = np.cumsum(np.log(2 * (n + 1 - m) / m)) + np.log(m * (m + 1))
    surprises = np.cumsum(np.sort(sizes)[::-1]) ** 2 / (2 * m) - log_choices
    return float(surprises.max()), int(sizes.argmax())


def _like_rare_hits(values: np.ndarray, sigma: float) -> bool:
    """A heuristic: only zeros and ones, or nearly all values at one extreme.

    Values within a range of 2σ are σ-sub-Gaussian whatever their distribution (Hoeffding's lemma).
    """
    if len(values) and np.isin(values, (0, 1)).all():
        return sigma < 0.5
    if len(values) < 10 or np.ptp(values) <= 2 * sigma:
        return False
    return bool(max(np.mean(values == values.min()), np.mean(values == values.max())) >= 0.8)
