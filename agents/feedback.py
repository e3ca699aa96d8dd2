"""From an observation, or from outcomes by label, to the indices that kernels learn from."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from combgym.checks import bits
from combgym.compiled import Part, compiled, kernel
from combgym.indices import Indices, ones_in
from combgym.problem import PartialObservation, Problem


@compiled
class FeedbackBuffer(Part):
    """Holds one round's feedback while it is checked, so that bad feedback changes nothing."""

    played: np.ndarray
    observed: np.ndarray
    outcomes: np.ndarray
    unit_list: np.ndarray
    arm_list: np.ndarray
    failed_list: np.ndarray  # the arms that were named with no outcome
    n_failed: int
    is_played_stated: bool  # if not, the played units are those that hold a named arm
    n_played: int
    n_observed: int
    low: float
    high: float
    changed: np.ndarray  # the results of `compare`
    changes: np.ndarray

    def __init__(self, problem: Problem) -> None:
        self.problem, self.low, self.high = problem, problem.family.low, problem.family.high
        self.outcomes, self.arm_list = np.zeros(problem.n_arms), np.zeros(problem.n_arms, np.int64)
        self.unit_list, self.changed = np.zeros((2, problem.n_units), np.int64)
        self.failed_list = np.zeros(problem.n_arms, np.int64)
        self.changes = np.zeros(problem.n_units)
        self.played = np.zeros(problem.n_units, np.int8)
        self.observed = np.zeros(problem.n_arms, np.int8)

    @functools.cached_property
    def _views(self) -> tuple[Any, Any, Any]:
        return self.played.data, self.observed.data, self.outcomes.data

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_views"}

    def fill(self, observation: Mapping[str, Any]) -> None:
        played, observed, outcomes = self._views
        try:  # a memoryview takes only its own type and shape, so one step checks and copies
            played[:] = observation["played"]
            observed[:] = observation["observed"]
            outcomes[:] = observation["outcomes"]
        except (LookupError, TypeError, ValueError, BufferError):
            pass
        else:
            return
        for key in ("played", "observed", "outcomes"):
            self._convert(observation, key)

    def _convert(self, observation: Mapping[str, Any], key: str) -> None:
        buffer = getattr(self, key)
        try:
            given = observation[key]
        except (KeyError, TypeError, IndexError):
            raise ValueError(
                f"The observation has no {key!r}. Pass the first thing that env.step "
                "returns, or make one with problem.observation({label: outcome})."
            ) from None
        in_order = self.problem.by_unit if key == "played" else self.problem.by_arm
        values = np.asarray(in_order(f"The observation's {key!r}", given))
        if values.shape != buffer.shape:
            raise ValueError(
                f"The observation's {key!r} has shape {values.shape}, not {buffer.shape}. "
                "Pass one observation at a time, from this agent's own problem."
            )
        is_safe = key == "outcomes" or values.dtype.char in "b?"  # 0.5 must not become 0
        buffer[:] = values if is_safe else bits(key, values.astype(float), len(values))

    def fill_by_label(self, outcomes: Mapping[Any, float | None]) -> None:
        """Check and list a round, where each unit is one arm."""
        named, measured = self.problem.find_outcomes(outcomes)
        units = arms = np.array(named, np.int64)
        if len(measured) < len(named):
            arms = np.array(named := sorted(measured), np.int64)
        self.list_round(units, arms, np.array([measured[arm] for arm in named], np.float64))

    @kernel
    def list_round(self, units: Indices, arms: Indices, values: np.ndarray) -> None:
        for slot in range(self.n_observed):
            self.outcomes[self.arm_list[slot]] = 0.0
        self.n_played, self.n_observed = len(units), len(arms)
        self.n_failed, self.is_played_stated = 0, False
        for slot in range(len(units)):
            self.unit_list[slot] = units[slot]
            seen = slot - self.n_failed  # both lists ascend
            if seen == len(arms) or arms[seen] != units[slot]:
                self.failed_list[self.n_failed] = units[slot]
                self.n_failed += 1
        for slot in range(len(arms)):
            self.arm_list[slot], self.outcomes[arms[slot]] = arms[slot], values[slot]

    @kernel
    def read(self) -> bool:
        """List the units and the arms. False if the observation is not valid."""
        self.n_played = ones_in(self.played, self.unit_list)
        self.n_observed = ones_in(self.observed, self.arm_list)
        self.n_failed, self.is_played_stated = 0, True
        valid = self.n_played >= 0 and self.n_observed >= 0
        for slot in range(self.n_observed):
            outcome = self.outcomes[self.arm_list[slot]]
            valid &= self.low <= outcome <= self.high and math.isfinite(outcome)
        return valid

    def read_partial(self, observation: PartialObservation) -> None:
        """`read`, and why outcomes are missing. It raises if the observation is not valid."""
        if not self.read():
            self.explain()
        self.n_failed, self.is_played_stated = len(observation.failed), observation.is_played_stated
        self.failed_list[: self.n_failed] = observation.failed

    @kernel
    def compare(self, awaited: Indices) -> int:
        """Count and list the units that are only awaited (change 1) or only played (change -1)."""
        played, end = self.unit_list[: self.n_played], len(self.unit_list)
        i = j = count = 0
        while i < len(awaited) or j < len(played):  # both ascend
            one = awaited[i] if i < len(awaited) else end
            other = played[j] if j < len(played) else end
            if one != other:
                self.changed[count] = min(one, other)
                self.changes[count] = 1.0 if one < other else -1.0
                count += 1
            i, j = i + int(one <= other), j + int(other <= one)
        return count

    def explain(self) -> None:
        """Raise the reason why `read` failed."""
        bits("played", self.played, len(self.played))
        for arm in np.flatnonzero(bits("observed", self.observed, len(self.observed))):
            self.problem.check_outcome(int(arm), self.outcomes[arm])
