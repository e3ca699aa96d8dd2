"""The plain data of an experiment: all that is stored, and all that a report needs."""

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np

# How the descriptions of the wrappers that are known to leave the instance alone begin.
_FIXED_INSTANCE = (
    "gymnasium.",
    *(
        f"combgym.envs.wrappers.{name}("
        for name in ("DiscreteActions", "RecordRegret", "ScoreActions")
    ),
)


def plain(value: Any) -> Any:
    """What JSON lacks: arrays become lists, and a label such as a date becomes its text."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


@dataclasses.dataclass
class Run:
    """One agent under one seed."""

    agent: str
    seed: int
    final: dict[str, Any]
    curves: dict[str, list[float]]
    plays: np.ndarray
    recommendation: np.ndarray | None
    #: For a run in a folder: digests of the settings and of the code that played it.
    stamp: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Failure:
    """A run that raised."""

    agent: str
    seed: int
    error: str
    traceback: str


@dataclasses.dataclass
class Layout:
    """The names of a problem's parts, and what it takes to draw them."""

    unit_labels: list[Hashable]
    arm_labels: list[Hashable]
    diagram: dict[str, Any] | None = None  # the fields of an envs.rendering.diagrams.Diagram


@dataclasses.dataclass
class Experiment:
    """What was run. docs/experiments.md describes each field."""

    kind: str  # "simulate", "identify", or "budget" for `identify` with one
    environment: dict[str, Any]
    agents: dict[str, dict[str, str]]
    seeds: list[int]
    arguments: dict[str, Any]
    versions: dict[str, str]
    command: str
    notes: list[str]
    references: dict[str, Any]
    layout: Layout
    #: For each agent, the digest of the settings that its stored runs must carry.
    stamps: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def instance_may_change(self) -> bool:
        """Whether the best action may change: by the world, by Drift or by a user's wrapper."""
        is_fixed = all(text.startswith(_FIXED_INSTANCE) for text in self.environment["wrappers"])
        return not is_fixed or "against" in self.references

    @property
    def regret_against(self) -> str:
        """What regret is measured against, in words."""
        usual = "the best action of each round" if self.instance_may_change else "the best action"
        words = str(self.references.get("against", usual))
        is_known = any("best known action" in note for note in self.notes)
        return words.replace("best", "best known") if is_known else words

    @property
    def title(self) -> str:
        """The environment with its options."""
        options = [f"{name}={value}" for name, value in self.environment["options"].items()]
        return ", ".join([self.environment["id"] or "Custom environment", *options])
