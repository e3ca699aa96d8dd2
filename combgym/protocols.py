"""What rewards and oracles may ask of the problem and of the round, which are built from them."""

from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np

from combgym.families import Family
from combgym.labelled import Labels
from combgym.structures import Structure
from combgym.units import Units


class ProblemView(Protocol):
    """A `Problem`, as its parts see it."""

    structure: Structure
    units: Units
    family: Family
    reward: Any
    sense: str
    sign: float
    n_units: int
    n_arms: int
    unit_labels: list[Hashable]
    arm_index: Labels

    def by_arm(self, name: str, values: Any, **options: Any) -> Any:
        """`values` in the order of the arms, if it has labels."""

    def check_action(self, action: Any, name: str = ...) -> np.ndarray:
        """`action` as a new 0/1 array."""


class Round(Protocol):
    """The round being played, as `Reward.realise` sees it."""

    outcomes: np.ndarray  # 0 for an arm that has not been revealed
    rng: np.random.Generator

    def reveal(self, arm: int) -> float:
        """The arm's outcome, which the agent will see too."""

    def reveal_new(self, arms: np.ndarray) -> None:
        """Reveal several arms, none of which this round has revealed before."""
