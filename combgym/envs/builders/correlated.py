"""Arms whose outcomes move together."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from combgym.checks import reals
from combgym.envs.builders.arm_tables import read_arms
from combgym.envs.builders.options import labelled_values, refuse_unused, round_bounds
from combgym.families import Bounded, Gaussian
from combgym.instance import Instance
from combgym.io.tabs import Tabs
from combgym.labelled import by_label
from combgym.outcomes import Replay
from combgym.outcomes.correlated import Correlated
from combgym.outcomes.covariance import covariance_matrix, standardised
from combgym.problem import Problem


def correlated(
    means: Any = None,
    k: int = 2,
    *,
    covariance: Any = None,
    correlation: Any = None,
    sigma: Any = None,
    data: Any = None,
    columns: str | Sequence[str] | None = None,
    header: bool | None = None,
    bounds: Sequence[float] | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
    sense: str = "max",
) -> Instance:
    """Choose k arms whose outcomes in a round depend on each other.

    Outcomes are jointly Gaussian, for up to 1,000 arms, and agents may know the covariance.
    With `data`, each round draws one row of a table, with replacement, and agents know only bounds.

    Action: k of the arms.
    Feedback: the outcome of each chosen arm.
    Reward: their sum.

    Args:
        means: a mean for each arm, or a dict from labels to means. By default they fall to 0 in
            steps of 0.2, over ten arms or those of `covariance`.
        k: how many arms to choose.
        covariance: a symmetric, positive semi-definite matrix; a DataFrame goes by its labels.
        correlation: without `covariance`, one number for all pairs, or a matrix; 0.5 by default.
        sigma: with `correlation`, the noise: one number or one for each arm; 1 by default.
        data: in place of all those but `k`, a table with a column for each arm.
        columns: the table's arms. By default, its columns of numbers, less leading ones with no
            name or one such as "round", "date" or "id".
        header: whether a file's first row names the arms, if it holds numbers.
        bounds: the least and greatest possible value; by default, round numbers around the table's.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
        sense: "max", or "min" when outcomes are costs.
    """
    if data is not None:
        unused = "means", "covariance", "correlation", "sigma"
        refuse_unused(correlated, locals(), "does not go with data", *unused)
        low, high = (-math.inf, math.inf) if bounds is None else reals("bounds", bounds, 2)
        arms, rows = read_arms(data, columns, header, decimal, tab, low, high)
        bounded = Bounded(*round_bounds(rows)) if bounds is None else Bounded(low, high)
        return Instance(
            Problem.from_labels(arms, k, family=bounded, sense=sense), Replay.rows(rows)
        )
    refuse_unused(
        correlated, locals(), "needs data", "columns", "header", "bounds", "decimal", "tab"
    )
    if means is None:
        means = _falling_means(covariance, correlation)
    labels, values = labelled_values("means", means, covariance, correlation, sigma)
    if covariance is None:
        correlation = 0.5 if correlation is None else correlation
        if hasattr(correlation, "columns"):  # the family does not know the labels to check
            correlation = covariance_matrix("correlation", correlation, labels)
        sigma = by_label("sigma", 1.0 if sigma is None else sigma, labels)
        family = Gaussian(sigma, correlation).for_arms(len(labels))
        covariance = family.covariance()
    else:
        refuse_unused(correlated, locals(), "does not go with covariance", "correlation", "sigma")
        covariance = covariance_matrix("covariance", covariance, labels)
        sigma, correlation = standardised(covariance)
        # A family needs σ > 0. For a constant arm, any σ is a true bound on the noise.
        sigma[sigma == 0] = min(sigma[sigma > 0], default=1.0)
        family = Gaussian(sigma, correlation)
    problem = Problem.from_labels(labels, k, family=family, sense=sense)
    return Instance(problem, Correlated(values, covariance))


def _falling_means(covariance: Any, correlation: Any) -> Any:
    name, matrix = (
        ("correlation", correlation) if covariance is None else ("covariance", covariance)
    )
    is_sized = covariance is not None or hasattr(correlation, "__len__")
    n_arms = len(covariance_matrix(name, matrix)) if is_sized else 10
    means = np.arange(n_arms)[::-1] / 5
    return dict(zip(matrix.columns, means, strict=True)) if hasattr(matrix, "columns") else means
