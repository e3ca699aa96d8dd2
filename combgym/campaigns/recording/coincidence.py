"""How likely it is that new measurements equal earlier ones by chance. A rough heuristic."""

import collections
import math
import re
from collections.abc import Hashable, Iterable, Sequence


class Frequencies:
    """How often each value has occurred, for each candidate and in all. Values are text."""

    def __init__(self, results: Iterable[tuple[Hashable, str]]) -> None:
        self._pairs = collections.Counter(listed := list(results))
        self._candidates = collections.Counter(candidate for candidate, _ in listed)
        self._values, self._total = collections.Counter(value for _, value in listed), len(listed)

    def chance(self, candidate: Hashable, value: str, tries: int = 1) -> float:
        """That one of `tries` new measurements of the candidate repeats this value of it."""
        among_own = (self._pairs[candidate, value] - 1) / max(self._candidates[candidate] - 1, 1)
        among_all = (self._values[value] - 1) / max(self._total - 1, 1)
        return 1 - (1 - max(_chance_by_digits(value), among_own, among_all)) ** tries


def _chance_by_digits(value: str) -> float:
    """Before there are data to tell: the more digits a value has, the less likely it recurs."""
    if value in ("", "0", "1"):
        return 0.5
    digits = re.sub(r"e.*|\D", "", value).lstrip("0")
    return 0.2 ** max(len(digits.rstrip("0")), min(len(digits), 2))


def coincidence(matches: int, chances: Sequence[float]) -> float:
    """Chernoff's bound on the chance that so many rows match, given the chance of each.

    Those chances are rough, so a mild excess counts for nothing: half of the rows that could match
    must do so, or ten times as many as expected.
    """
    n, expected = sum(chance > 0 for chance in chances), sum(chances)
    if matches <= expected or (2 * matches < n and matches < 10 * expected):
        return 1.0
    surprise = matches * math.log(matches / expected)
    if matches < n:
        surprise += (n - matches) * math.log((n - matches) / (n - expected))
    return math.exp(-surprise)
