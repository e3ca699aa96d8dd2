"""What a campaign is about. A change makes a new plan, and has a price in evidence."""

import dataclasses
import functools
import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from combgym.campaigns.layout import Screen, check_headings
from combgym.campaigns.names import Directory, check_distinct
from combgym.checks import one_of, real, whole

if TYPE_CHECKING:
    from combgym.structures import Structure

MAX_NAMES, MAX_WELLS = 100_000, 1_536
LARGEST = 1e100  # so that squares of outcomes stay finite
RULES = ("betting", "joint")  # the names of the stopping rules, as files store them
MAX_SWAPS = 5_000_000  # pairs of a leader and another candidate, under the rule "joint"
RESERVE = 0.1  # the share of δ that a new campaign keeps for changes to its candidates
SHEET = (
    "sheet"  # the block that needs no column: a trial's sheet, or else the table that it came in
)


@dataclass(frozen=True)
class Plan:
    """The arguments of `Campaign.new`, checked. `route` holds the arguments of a Path.

    A field's default is what a file that lacks it means, so a default can never change.
    """

    names: list[str]
    route: dict[str, Any] | None
    k: int
    best: int
    goal: str
    sense: str
    low: float | None
    high: float | None
    sigma: float | None
    delta: float
    epsilon: float
    seed: int
    tag: str  # opens the id of each trial, so that another campaign's sheet is noticed
    rule: str = "betting"
    find: str = "best"
    screen: Screen | None = None
    retired: list[int] = dataclasses.field(default_factory=list)
    retired_levels: list[int] = dataclasses.field(default_factory=list)
    revision: int = 0  # how many plans came before this one
    late_changes: int = 0  # how many of those changed the candidates after a measurement
    founders: int = 0  # how many names there were at the first such change
    reserve: float = 0.0  # the share of δ for claims after a change; 0 gives those a δ of their own
    blocks: list[str] = dataclasses.field(default_factory=list)  # the headings to adjust for
    notes: list[str] = dataclasses.field(default_factory=list)  # those declared to have no effect
    revived: list[list[int]] = dataclasses.field(default_factory=list)  # an arm, and since when

    def __post_init__(self) -> None:
        def keep(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        self._check_names()
        screen = self.screen or Screen(None, [], [], [], [])
        check_headings(screen.factors, screen.across, self.block_columns)
        one_of("goal", self.goal, ("identify", "earn"))
        one_of("sense", self.sense, ("max", "min"))
        one_of("rule", self.rule, RULES)
        one_of("find", self.find, ("best", "worst-link"))
        if self.find == "worst-link" and (self.route is None or self.goal == "earn"):
            raise ValueError("To find the worst link, give a graph and the goal 'identify'.")
        size = len(self.names)
        if self.screen is not None and (self.route is not None or self.goal == "earn"):
            raise ValueError(
                "budget, factors, across and blocks need candidates and the goal 'identify'."
            )
        most = MAX_WELLS if self.screen else size - (self.goal == "earn")
        keep("k", whole("k", self.k, 1, most))
        keep("best", whole("best", self.best, 1, size - 1))
        keep("seed", whole("seed", self.seed, 0))
        keep("delta", real("delta", self.delta, 1e-100, 1, "[)"))
        if self.low is not None:
            keep("low", real("low", self.low, -LARGEST, LARGEST))
        if self.high is not None:
            keep("high", real("high", self.high, -LARGEST, LARGEST))
        low, high = self.bounds
        if low >= high:
            raise ValueError(f"low is {low:g} and high is {high:g}. Give a low below the high.")
        if self.sigma is not None:
            keep("sigma", real("sigma", self.sigma, 1 / LARGEST, LARGEST))
        elif not self.is_bounded and self.screen is None:
            raise ValueError(
                "No guarantee is possible without knowing something of the noise. Give low and "
                "high, the least and greatest possible value, or sigma, the standard deviation of "
                "noise that is about Gaussian."
            )
        keep("epsilon", real("epsilon", self.epsilon, 0, high - low, "[)"))

    def _check_names(self) -> None:
        if not 2 <= len(self.names) <= MAX_NAMES:
            raise ValueError(
                f"A campaign cannot compare {len(self.names):,} candidates or links. "
                f"Give from 2 to {MAX_NAMES:,}."
            )
        for name in self.names:
            if not 0 < len(name) <= 1000 or re.search("[\0-\x1f\ud800-\udfff\ufffe\uffff]", name):
                raise ValueError(
                    f"{name!r:.60} cannot be a name. Use 1 to 1,000 printable characters."
                )
        check_distinct(self.names)
        if self.route is not None and len(self.route["edges"]) != len(self.names):
            raise ValueError("The links and their names differ in number.")

    @property
    def active(self) -> np.ndarray:
        """The arms that are not retired."""
        return np.flatnonzero(self.active_mask)

    @property
    def active_mask(self) -> np.ndarray:
        return np.isin(np.arange(len(self.names)), self.retired, invert=True)

    @property
    def has_one_answer(self) -> bool:
        """Whether the active arms leave nothing to compare."""
        if len(self.active) <= self.best:
            return True
        return (
            bool(self.retired)
            and self.compares_routes
            and (self.in_contention().structure.count(1) < 2)
        )

    @property
    def active_levels(self) -> list[int]:
        levels = range(len(self.screen.levels) if self.screen else 1)
        return sorted({*levels} - {*self.retired_levels})

    @property
    def budget(self) -> int | None:
        return self.screen.budget if self.screen else None

    @property
    def block_columns(self) -> list[str]:
        """The blocks that the user fills in."""
        return [heading for heading in self.blocks if heading != SHEET]

    @property
    def headings(self) -> list[str]:
        """The columns that factors, `across` and blocks add to a sheet."""
        chosen = [*self.screen.factors, *self.screen.across] if self.screen else []
        return chosen + self.block_columns

    def without(self, arms: list[int]) -> "Plan":
        """The plan with these arms out of contention too, for a reason that lies in the data."""
        if not arms:
            return self
        retired, changes = sorted({*self.retired, *arms}), max(self.late_changes, 1)
        founders = self.founders if self.late_changes else len(self.names)
        plan = dataclasses.replace(self, retired=retired, late_changes=changes, founders=founders)
        if self.find == "worst-link" and len(plan.active) > 1:  # others may be cut off with them
            crossed = plan.active[np.concatenate(plan.in_contention().structure.cover())]
            retired = np.setdiff1d(np.arange(len(self.names)), crossed).tolist()
        return dataclasses.replace(plan, retired=retired)

    def in_contention(self) -> "Plan":
        """The plan as the proven rule sees it: the active arms, and the δ that is left for them."""
        active = self.active.tolist()
        route = self.route and self.route | {"edges": [self.route["edges"][a] for a in active]}
        return dataclasses.replace(
            self,
            names=[self.names[arm] for arm in active],
            route=route,
            k=1 if self.screen else min(self.k, len(active)),
            delta=max(self.delta * self._share_of_delta(), 1e-100),
            screen=None,
            retired=[],
        )

    def _share_of_delta(self) -> float:
        """Over all that can ever be in contention, the errors add up to δ (docs/campaigns.md)."""
        if not (changes := self.late_changes):
            return 1 - self.reserve
        n, out = len(self.names), len(self.retired)
        if self.route is not None:  # among all sets of links that could have been left out
            return (self.reserve or 1) * (1 / (out * (out + 1) * math.comb(n, out)))
        if not self.founders:  # a file of version 2 began to spend in this way
            return 1 / (changes * (changes + 1) * math.comb(n, 2))
        return (self.reserve or 1) * self.founders / (1.5 * n**3)  # among all pairs, present or not

    @property
    def bounds(self) -> tuple[float, float]:
        low = -math.inf if self.low is None else self.low
        return low, math.inf if self.high is None else self.high

    @property
    def is_bounded(self) -> bool:
        return self.low is not None and self.high is not None

    @property
    def accepted(self) -> tuple[float, float]:
        """The range of the values that can be recorded."""
        return max(self.bounds[0], -LARGEST), min(self.bounds[1], LARGEST)

    @property
    def sign(self) -> float:
        """1 if the leader is what has the highest values, and otherwise -1."""
        return 1.0 if (self.sense == "max") == (self.find == "best") else -1.0

    @property
    def compares_routes(self) -> bool:
        """Whether an answer is a route, and not some candidates or a link."""
        return self.route is not None and self.find == "best"

    @property
    def noun(self) -> str:
        return "candidate" if self.route is None else "link"

    @functools.cached_property
    def directory(self) -> Directory:
        return Directory(self.names, self.route)

    @functools.cached_property
    def level_directory(self) -> Directory:
        return Directory(self.screen.level_names if self.screen else [""], None)

    @functools.cached_property
    def structure(self) -> "Structure":
        """Built on demand, since it loads Numba."""
        from combgym.structures import Path, TopK

        if self.route is None:
            return TopK(len(self.names), self.k)
        path = Path(**self.route)
        if self.compares_routes and self.sense == "max" and not path.any_sign:
            raise ValueError(
                "The heaviest route in a graph with cycles is NP-hard to find. "
                "Use sense 'min', or a directed graph without cycles."
            )
        return path

    def trial_id(self, trial: int) -> str:
        return f"{self.tag}-{trial}"

    def trial_number(self, text: str) -> int | None:
        """The inverse of `trial_id`; None for text that is no id of this campaign."""
        found = re.fullmatch(rf"{re.escape(self.tag)}-([0-9]{{1,15}})", text.strip().lower())
        return int(found[1]) if found else None
