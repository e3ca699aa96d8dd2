"""A fixed or a limited number of units from each group."""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from combgym.checks import whole
from combgym.compiled import compiled, kernel
from combgym.indices import select_largest
from combgym.io.labels import as_label
from combgym.labelled import by_label, keys_of, without_labels
from combgym.structures.base import ENUMERATION_LIMIT, Structure
from combgym.structures.graph import adjacency


@compiled
class Partition(Structure):
    """Exactly `quotas` units from each group, as in one residue at each site of a protein.

    Args:
        groups: the name of each unit's group. The names 0, 1, 2… are also the groups' indices;
            any others are numbered in order of first appearance.
        quotas: one number for all groups, a list in their order, or a dict or Series by name.
        at_most: allow fewer too, down to the empty set. A quota may then be 0, or exceed its group.
    """

    groups: np.ndarray  # the index of each unit's group
    quotas: np.ndarray
    at_most: bool
    starts: np.ndarray
    members: np.ndarray
    gathered: np.ndarray
    taken: np.ndarray
    chosen: np.ndarray

    is_matroid = True

    def __init__(self, groups: Iterable[Hashable], quotas: Any = 1, at_most: bool = False) -> None:
        if not isinstance(at_most, bool | np.bool_):
            raise ValueError(f"at_most is {at_most!r:.60}. Give True or False.")
        if isinstance(groups, str) or not isinstance(groups, Iterable):
            raise ValueError(f"groups is {groups!r:.60}. Give the group of each unit, as a list.")
        self._unit_keys = keys_of(groups)
        labels = [as_label(group) for group in without_labels(groups)]
        whole("The number of units", len(labels))
        self.names = list(dict.fromkeys(labels))
        if set(self.names) == set(range(len(self.names))):
            self.names = list(range(len(self.names)))
        index = {name: group for group, name in enumerate(self.names)}
        self.groups = np.array([index[label] for label in labels], np.int64)
        self.starts, self.members = adjacency(self.groups, len(index))
        sizes = np.diff(self.starts).tolist()
        asked = zip(self.names, _each(quotas, self.names), sizes, strict=True)
        self.quotas = np.array([_quota(name, quota, size, at_most) for name, quota, size in asked])
        if not self.quotas.any():
            raise ValueError("Every quota is 0, which allows nothing. Raise at least one.")
        self.at_most = bool(at_most)
        if at_most:  # the sets differ in size, so swaps do not lead from each one to the others
            self.is_matroid = False
        super().__init__(len(labels), int(self.quotas.sum()))
        self.gathered, self.taken = np.zeros(max(sizes)), np.zeros(len(sizes), np.int64)
        self.chosen = np.zeros(self.max_size, np.int64)

    def _reorder(self, order: np.ndarray) -> None:
        groups = [self.names[group] for group in self.groups[order]]
        quotas = dict(zip(self.names, self.quotas.tolist(), strict=True))
        Partition.__init__(self, groups, quotas, self.at_most)

    @kernel
    def solve(self, scores: np.ndarray) -> np.ndarray:
        filled = 0
        for group in range(len(self.quotas)):
            if not self.quotas[group]:
                continue
            members = self.members[self.starts[group] : self.starts[group + 1]]
            for place in range(len(members)):
                self.gathered[place] = scores[members[place]]
            slots = self.chosen[filled : filled + self.quotas[group]]
            select_largest(self.gathered[: len(members)], slots)
            for place in slots:
                if not self.at_most or self.gathered[place] > 0:
                    self.chosen[filled] = members[place]
                    filled += 1
        return self.chosen[:filled]

    @kernel
    def allows(self, units: np.ndarray) -> bool:
        for unit in units:
            self.taken[self.groups[unit]] += 1
        met = True
        for group in range(len(self.quotas)):
            spare = self.quotas[group] - self.taken[group]
            met &= spare >= 0 if self.at_most else spare == 0
            self.taken[group] = 0
        return met

    def why_not(self, action: Any) -> str | None:
        taken = np.bincount(self.groups, self.check_action(action))
        for group in np.flatnonzero(taken > self.quotas if self.at_most else taken != self.quotas)[
            :1
        ]:
            return (
                f"The action takes {taken[group]:.0f} from the group {self.names[group]!r}. "
                f"Choose {'at most' if self.at_most else 'exactly'} {self.quotas[group]}."
            )
        return None

    def cover(self) -> list[np.ndarray]:
        sizes = np.diff(self.starts)
        groups = np.repeat(np.arange(len(sizes)), self.quotas)
        slots = np.concatenate([np.arange(quota) for quota in self.quotas])
        turns = np.arange(math.ceil((sizes[groups] / self.quotas[groups]).max()))[:, None]
        places = (turns * self.quotas[groups] + slots) % sizes[groups]
        return list(np.sort(self.members[self.starts[groups] + places]))

    @property
    def diameter(self) -> float:
        if self.at_most:
            return math.sqrt(np.minimum(2 * self.quotas, np.diff(self.starts)).sum())
        return math.sqrt(2 * np.minimum(self.quotas, np.diff(self.starts) - self.quotas).sum())

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        sizes = enumerate(np.diff(self.starts).tolist())
        return math.prod(sum(math.comb(size, k) for k in self._takes(g)) for g, size in sizes)

    def _takes(self, group: int) -> range:
        """How many units a set may take from a group."""
        return range(0 if self.at_most else self.quotas[group], self.quotas[group] + 1)

    def sets(self) -> Iterator[Sequence[int]]:
        return (list(itertools.chain(*parts)) for parts in self._choices())

    def _choices(self) -> Iterator[Sequence[tuple[int, ...]]]:
        """`itertools.product`, which would first list every choice within each group."""
        members = [part.tolist() for part in np.split(self.members, self.starts[1:-1])]

        def within(group: int) -> Iterator[tuple[int, ...]]:
            for size in self._takes(group):
                yield from itertools.combinations(members[group], size)

        wheels = [within(group) for group in range(len(members))]
        parts = [next(wheel) for wheel in wheels]
        while True:
            yield parts
            for group, wheel in enumerate(wheels):
                if part := next(wheel, ()):
                    parts[group] = part
                    break
                wheels[group] = within(group)
                parts[group] = next(wheels[group])
            else:
                return

    def definition(self) -> dict[str, Any]:
        groups = [self.names[group] for group in self.groups]
        # Stored results are matched by a digest of this, so the default adds no key.
        limited = {"at_most": True} if self.at_most else {}
        return {"groups": groups, "quotas": self.quotas.tolist(), **limited}

    def __repr__(self) -> str:
        size = f"{'at most ' * self.at_most}{self.max_size}"
        return f"Partition({size} of {self.n} units in {len(self.quotas)} groups)"


def groups_and_quotas(structure: Structure) -> tuple[np.ndarray, np.ndarray]:
    """Those of a Partition; or of TopK, whose units are one group."""
    if isinstance(structure, Partition):
        return structure.groups, structure.quotas
    return np.zeros(structure.n, np.int64), np.array([structure.max_size])


def _quota(name: Hashable, quota: Any, size: int, at_most: bool) -> int:
    what = f"The quota of {name!r}"
    return min(whole(what, quota, 0), size) if at_most else whole(what, quota, 1, size)


def _each(quotas: Any, names: list[Hashable]) -> list[Any]:
    """The quota of each group, in order."""
    quotas = by_label("quotas", quotas, names)
    if np.ndim(quotas) == 0:
        return [quotas] * len(names)
    if len(quotas) != len(names):
        raise ValueError(f"quotas has {len(quotas)} entries. Give one, or {len(names)}.")
    return list(quotas)
