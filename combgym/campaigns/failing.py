"""Setting aside the candidates and links that keep failing."""

import numpy as np

from combgym.campaigns.plan import Plan
from combgym.campaigns.results import Results
from combgym.text import list_text

_LEAST_RATE = 0.25  # of random failures that is allowed for, which makes the shortest run five
_BAD_LUCK = 1e-3  # the accepted chance that an arm which fails at random has such a run
_OCCASIONS = 3  # records that a run must span, since a whole plate can fail at once


def set_aside(plan: Plan, results: Results) -> list[int]:
    """The active arms whose latest failures are too many for bad luck, while others remain."""
    n, since = len(plan.names), np.zeros(len(plan.names))
    for arm, record in plan.revived:
        since[arm] = record
    arms, records, failed = results.arms, results.records, np.isnan(results.values)
    np.maximum.at(since, arms[~failed], records[~failed])
    in_run = failed & (records > since[arms])
    runs, successes = (np.bincount(arms[rows], minlength=n) for rows in (in_run, ~failed))
    earlier = results.failures(n) - runs

    # Failure rates leave out the runs that go on, or dead arms would excuse each other.
    works = successes > 0
    usual = max(earlier[works].sum() / max((successes + earlier)[works].sum(), 1), _LEAST_RATE)
    own = (earlier + 1) / (successes + earlier + 2) * works
    chance = (1 + successes) ** 2 * np.maximum(usual, own) ** runs  # a run can follow any success

    occasions = np.bincount(np.unique([arms[in_run], records[in_run]], axis=1)[0], minlength=n)
    others_worked = np.bincount(arms, in_run & np.isin(records, records[~failed]), n) > 0
    is_lasting = (occasions >= _OCCASIONS) | (~works & others_worked & (occasions > 1))
    found = np.flatnonzero((chance <= _BAD_LUCK) & is_lasting & works.any())
    return _leaving_a_choice(plan, np.intersect1d(found, plan.active), runs)


def _leaving_a_choice(plan: Plan, arms: np.ndarray, runs: np.ndarray) -> list[int]:
    """As many of these, the worst first, as leave a candidate or a route."""
    arms = arms[np.argsort(-runs[arms], kind="stable")]
    if plan.route is None:
        return sorted(arms[: len(plan.active) - 1].tolist())
    scores = np.zeros(len(plan.names))
    for arm in arms:
        scores[arm] = -1
        scores[arm] *= not scores[plan.structure.solve(scores)].any()
    return np.flatnonzero(scores).tolist()


def often_failed(plan: Plan, results: Results) -> list[str]:
    """A warning of the active arms whose averages rest on a minority of their trials."""
    failures, counts = (
        results.failures(n := len(plan.names)),
        np.bincount(results.worked.arms, minlength=n),
    )
    arms = np.intersect1d(np.flatnonzero((failures >= 3) & (failures > counts)), plan.active)
    names = list_text((plan.names[arm] for arm in arms), 5)
    text = (
        f"Most measurements of {names} have failed. An average speaks only for those that worked."
    )
    return [text] if len(arms) else []
