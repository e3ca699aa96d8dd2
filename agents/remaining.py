"""What is left of an identification once some arms are set aside. Every index keeps its meaning."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from combgym.compiled import compiled, kernel
from combgym.identification import ask
from combgym.indices import Indices, mask_of
from combgym.problem import Problem
from combgym.structures import Partition, Path, Structure, TopK
from combgym.structures.base import ENUMERATION_LIMIT


def remaining(
    problem: Problem, options: dict[str, Any], aside: np.ndarray
) -> tuple[Problem, dict[str, Any]] | None:
    """An agent's problem and options for the answers with no arm of the mask `aside`, if any."""
    answers, posed = options["answers"], copy.copy(problem)
    question = ask(problem, answers, options["epsilon"])
    by_unit = problem.units.add_up(1.0 * aside, 1.0, np.zeros(problem.n_units))
    actions = without(problem.structure, by_unit)
    if answers == "best-action":
        if actions is None:
            return None
    elif (answers := without(question.structure, aside)) is None:
        return None
    if "retired" in options and type(problem.structure) is type(question.structure) is TopK:
        retired = np.flatnonzero(aside | mask_of(np.array(options["retired"], int), len(aside)))
        size = max(problem.structure.max_size, question.structure.max_size)
        if problem.units.single and len(aside) - len(retired) >= size:
            return problem, options | {"retired": retired}  # BayesChallenger plans best on TopK
    if question.sign != problem.sign:  # "worst-arm"
        posed.sign, posed.sense = question.sign, "max" if question.sign > 0 else "min"
    # An arm that is set aside stays in the actions if others cannot be measured without it.
    if actions is not None:
        reached = mask_of(problem.units.arms_in(_held(actions)), problem.n_arms)
        if answers == "best-action" or (_held(answers) <= reached).all():
            posed.structure = actions
    return posed, options | {"answers": answers}


def without(structure: Structure, barred: np.ndarray) -> Structure | None:
    """The sets that hold no unit for which `barred` is above 0; None if there are none."""
    is_barred = barred > 0
    if not is_barred.any():
        return structure
    if is_barred[structure.solve(-1.0 * is_barred)].any():
        return None
    if type(structure) in (TopK, Partition) and structure.is_matroid:
        # The stopping rule is quickest on a Partition: the barred form a group with a quota of 0.
        quotas = getattr(structure, "quotas", [structure.max_size])
        groups = np.where(is_barred, len(quotas), getattr(structure, "groups", 0))
        rest = Partition(groups, dict(enumerate([*quotas, 0])), at_most=True)
        rest.at_most, rest.is_matroid = False, True
        return rest
    if isinstance(structure, Path):  # no route crosses a loop
        ends = structure.source, structure.target
        edges = [ends[:1] * 2 if out else e for e, out in zip(structure.edges, barred, strict=True)]
        return Path(edges, *ends, structure.directed)
    return Remaining(structure, is_barred) if structure.any_sign else None


@compiled
class Remaining(Structure):
    """The sets of `whole` that hold no `barred` unit. There must be one."""

    whole: Structure
    barred: np.ndarray
    scores: np.ndarray

    def __init__(self, whole: Structure, barred: np.ndarray) -> None:
        super().__init__(whole.n, whole.max_size)
        self.whole, self.barred, self.scores = whole, np.flatnonzero(barred), np.zeros(whole.n)
        self.is_matroid = whole.is_matroid

    @kernel
    def solve(self, scores: np.ndarray) -> Indices:
        total = 0.0
        for unit in range(len(scores)):
            self.scores[unit] = scores[unit]
            total += abs(scores[unit])
        for unit in self.barred:  # worse than all that the other units can make up
            self.scores[unit] = -3 * total if total > 0 else -1.0
        return self.whole.solve(self.scores)

    @property
    def diameter(self) -> float:
        return self.whole.diameter

    def sets(self) -> Iterator[Sequence[int]]:
        return filter(set(self.barred.tolist()).isdisjoint, self.whole.sets())

    def count(self, limit: int = ENUMERATION_LIMIT) -> int:
        """If `whole` has too many sets to list, these are taken to be too many as well."""
        return limit + 1 if self.whole.count(limit) > limit else super().count(limit)


def _held(structure: Structure) -> np.ndarray:
    return mask_of(np.concatenate(structure.cover()), structure.n)
