"""Instances that show a context before each round: synthetic, or replayed from a table."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from combgym.checks import one_of, reals, whole
from combgym.envs.builders.context_tables import read_rounds
from combgym.envs.builders.options import labels_among, refuse_unused, round_bounds
from combgym.families import Bernoulli, Bounded, Family, make_family
from combgym.instance import Instance
from combgym.io.tabs import Tabs
from combgym.outcomes.contextual import Contextual
from combgym.outcomes.scheduled import Rows
from combgym.problem import Problem
from combgym.streams import stream

MAX_ENTRIES = 10_000_000  # arms × features

_SYNTHETIC = ("n_arms", "n_features", "context", "link", "instance_seed")
_TABULAR = ("order", "bounds", "decimal", "tab")


def contextual(
    data: Any = None,
    features: Any = None,
    outcomes: Any = None,
    k: int | None = None,
    *,
    label: str | None = None,
    order: str = "random",
    bounds: Sequence[float] | None = None,
    decimal: str | None = None,
    tab: Tabs = None,
    n_arms: int = 20,
    n_features: int = 5,
    context: str = "per-arm",
    link: str = "linear",
    instance_seed: int = 0,
    family: str | Family | None = None,
    sigma: Any = None,
    sense: str = "max",
) -> Instance:
    """See a context, then choose k arms whose means depend on it.

    By default the features are random, and the means are linear in them. With a table, each round
    is one row: the agent sees its features, and then the outcomes of the arms that it chose.
    Regret is against the best action of each round.

    Action: k of the arms.
    Feedback: the outcome of each chosen arm, and the next round's context.
    Reward: the sum of those outcomes.

    Args:
        data: a table with a row for each round.
        features: its columns that make the context; by default all but the outcomes. Without
            `data`, an array of rounds × features, or of rounds × arms × features.
        outcomes: its columns of outcomes, one for each arm. Without `data`, an array of
            rounds × arms.
        k: how many arms to choose: by default 3, or 1 with a table.
        label: in place of `outcomes`, a column of classes. Each is an arm; the right one pays 1.
        order: "random" draws rows with replacement; "in-order" plays each once, from the top.
        bounds: the table's least and greatest possible outcome; by default, round numbers.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
        n_arms: how many arms, without a table.
        n_features: how many features, without a table.
        context: "per-arm" for a row of features for each arm, under one θ; "shared" for one
            vector, under a θ for each arm.
        link: "linear" or "logistic". Either keeps the means between 0 and 1.
        instance_seed: the seed of θ and of the average context.
        family: "bernoulli" (the default), "gaussian", "poisson" or "exponential". If it is given
            with a table, the table holds means, around which outcomes are drawn.
        sigma: the noise of Gaussian arms, one number or one for each; 1 by default.
        sense: "max", or "min" when outcomes are costs.
    """
    is_table = any(part is not None for part in (data, features, outcomes, label))
    if is_table:
        refuse_unused(contextual, locals(), "has no effect on a table", *_SYNTHETIC)
    else:
        refuse_unused(contextual, locals(), "has no effect without a table", *_TABULAR)
    noisy = family is not None or sigma is not None
    family = make_family("bernoulli" if family is None else family, sigma)
    if not is_table:
        source = _synthetic(n_arms, n_features, context, link, instance_seed, family)
        k = min(3, len(source.means)) if k is None else k
        return _instance(labels_among(len(source.means), sigma), k, family, sense, source)

    if noisy and bounds is not None:
        raise ValueError("bounds and family both give the range of the outcomes. Set only one.")
    low, high = (family.low, family.high) if noisy else (-math.inf, math.inf)
    if bounds is not None:
        family = Bounded(*reals("bounds", bounds, 2))
        low, high = family.low, family.high
    arms, contexts, table, names = read_rounds(
        data, features, outcomes, label, decimal, tab, low, high
    )
    if not noisy and bounds is None:
        family = Bernoulli() if np.isin(table, (0, 1)).all() else Bounded(*round_bounds(table))
    rows = Rows(table, contexts, order=order, noisy=noisy)
    return _instance(arms, 1 if k is None else k, family, sense, rows, names)


def _instance(
    arms: Any, k: int, family: Family, sense: str, source: Any, names: Any = None
) -> Instance:
    shape = source.context.shape
    problem = Problem.from_labels(
        arms, k, family=family, sense=sense, context_shape=shape, context_names=names
    )
    return Instance(problem, source)


def _synthetic(
    n_arms: int, n_features: int, context: str, link: str, seed: int, family: Family
) -> Contextual:
    n_arms = whole("n_arms", n_arms, 1, MAX_ENTRIES)
    n_features = whole("n_features", n_features, 1, MAX_ENTRIES // n_arms)
    shapes = [(n_features,), (n_arms, n_features)]
    if one_of("context", context, ("per-arm", "shared")) == "shared":
        shapes.reverse()
    rng = stream(whole("instance_seed", seed, low=0), "instance")
    weights, centres = rng.uniform(-1, 1, shapes[0]), rng.uniform(-0.25, 0.25, shapes[1])
    logistic = one_of("link", link, ("linear", "logistic")) == "logistic"
    span = (family.low, family.high) if math.isfinite(family.high - family.low) else (0.0, 1.0)
    return Contextual(weights, centres, logistic, *span)
