"""Means that an adversary moves: the published schedule, a table, or a function of the round."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from combgym.checks import is_labelled, real, reals, whole
from combgym.envs.builders.arm_tables import read_arms
from combgym.envs.builders.options import labelled_values, refuse_unused
from combgym.families import Bernoulli, Bounded
from combgym.instance import Instance
from combgym.io.tabs import Tabs
from combgym.labelled import Labels, by_label
from combgym.outcomes import FunctionOfRound, Rows
from combgym.outcomes.adversary import Adversary
from combgym.problem import Problem

_MOST_ARMS = 10**7


def adversarial(
    data: Any = None,
    k: int | None = None,
    *,
    n: int | None = None,
    gap: float | None = None,
    stochastic: bool = False,
    columns: str | Sequence[str] | None = None,
    header: bool | None = None,
    bounds: Sequence[float] | None = None,
    noisy: bool = False,
    sense: str = "max",
    decimal: str | None = None,
    tab: Tabs = None,
) -> Instance:
    """Choose k arms whose means move, and compete with the best fixed action in hindsight.

    Without `data` this is the experiment of Zimmert, Luo and Wei (2019): k of n Bernoulli arms are
    better by `gap`, and all the means swing together between the ends of [0, 1], ever more slowly.

    Action: k of the arms.
    Feedback: the outcome of each chosen arm.
    Reward: their sum.

    Args:
        data: a table with a row for each round and a column for each arm; or a function from the
            round, which counts from 1, to a list of outcomes or a dict of them by label.
        k: how many arms to choose; by default half of them.
        n: the number of arms, without `data`; 10 by default.
        gap: how much better the first k arms are, without `data`; 0.125 by default.
        stochastic: hold the means still, around 0.5, without `data`.
        columns: the table's arms. By default, its columns of numbers, less leading ones with no
            name or one such as "round", "date" or "id".
        header: whether a file's first row names the arms, if it holds numbers.
        bounds: the least and greatest possible outcome in `data`; 0 and 1 by default.
        noisy: take `data` as means, and draw each outcome as one of the two bounds.
        sense: "max", or "min" when outcomes are losses.
        decimal: "." or ",", for a file whose numbers could be read both ways.
        tab: a workbook's tab, a list of them, or "all", if several have the same columns.
    """
    for name, flag in {"stochastic": stochastic, "noisy": noisy}.items():
        if flag not in (True, False, None):
            raise ValueError(f"{name} is {flag!r:.60}. Give True or False.")
    if data is None or callable(data):
        refuse_unused(
            adversarial, locals(), "needs a table as data", "columns", "header", "decimal", "tab"
        )
    if data is None:
        refuse_unused(adversarial, locals(), "needs data", "bounds", "noisy")
        return _published(
            10 if n is None else n, k, 0.125 if gap is None else gap, stochastic, sense
        )

    refuse_unused(adversarial, locals(), "does not go with data", "n", "gap", "stochastic")
    family = Bounded(*reals("bounds", (0, 1) if bounds is None else bounds, 2))
    source: Any
    if callable(data):
        labels, function = _labelled(data)
        source = FunctionOfRound(function, noisy=noisy, regret_against="hindsight")
    else:
        labels, rows = read_arms(data, columns, header, decimal, tab, family.low, family.high)
        source = Rows(rows, order="in-order", noisy=noisy, regret_against="hindsight")
    k = max(len(labels) // 2, 1) if k is None else k
    return Instance(Problem.from_labels(labels, k, family=family, sense=sense), source)


def _published(n: int, k: int | None, gap: float, stochastic: bool, sense: str) -> Instance:
    n, gap = whole("n", n, 2, _MOST_ARMS), real("gap", gap, 0, 1)
    problem = Problem.from_labels(
        range(n), n // 2 if k is None else k, family=Bernoulli(), sense=sense
    )
    means = 0.5 + problem.sign * np.where(np.arange(n) < problem.structure.max_size, gap, -gap) / 2
    return Instance(problem, means if stochastic else Adversary(means))


def _labelled(function: Callable[[int], Any]) -> tuple[list[Hashable], Callable[[int], Any]]:
    """The arms' labels, and a function that gives their outcomes in that order."""
    first = function(1)
    labels = Labels(labelled_values("data(1)", first)[0])
    if not is_labelled(first):
        return list(labels), function

    def in_order(t: int) -> Any:
        outcomes = function(t)
        if not is_labelled(outcomes):
            raise ValueError(f"data({t}) is {outcomes!r:.60}. Give the same labels as in round 1.")
        return by_label(f"data({t})", outcomes, labels)

    return list(labels), in_order
