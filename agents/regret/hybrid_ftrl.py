"""Follow the regularised leader, with a hybrid regulariser (Zimmert, Luo and Wei 2019)."""

import math
from typing import Any, ClassVar

import numpy as np

from agents.options import inherit_options
from agents.regret.weighting.base import WeightingAgent
from agents.regret.weighting.marginals import HybridMarginals
from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.compiled.part import Names
from combgym.indices import Indices
from combgym.problem import problem_of
from combgym.structures import Partition, TopK
from combgym.structures.graph import adjacency
from combgym.structures.partition import groups_and_quotas


@compiled
class HybridFTRL(WeightingAgent):
    """One agent for fixed means and for adversaries, on TopK and Partition.

    Round t takes the marginals x that minimise ⟨L, x⟩ + √t Σ [-√x + γ (1 - x) ln(1 - x)], plays a
    set that has them, and adds (ℓ + 1) played / x - 1 to L, for losses ℓ scaled to [-1, 1].

    The paper proves regret of order ln t for fixed means with one best action, and √t against an
    adversary. It assumes a linear reward, bounded outcomes, prompt feedback and no masks.

    Args:
        gamma: γ. By default 1 if an action has m of d units and m < d / 2, and else
            1 / √(ln(d - m)), but at most 1. The authors' code has ln m, the same at m = d / 2.
        learning_rate: a factor on L.
        max_delay: for how many further rounds a round's marginals are kept; 1,000 by default.
    """

    marginals: HybridMarginals
    quotas: np.ndarray
    starts: np.ndarray  # group g has the units members[starts[g]:starts[g + 1]]
    members: np.ndarray
    offered: np.ndarray
    chosen: np.ndarray

    state_fields: ClassVar[Names] = ("marginals",)
    scratch_fields: ClassVar[Names] = ("offered", "chosen")

    @inherit_options(WeightingAgent)
    def __init__(self, env_or_problem: Any, *, gamma: float | None = None, **options: Any) -> None:
        structure = problem_of(env_or_problem).structure
        if not isinstance(structure, TopK | Partition):
            raise ValueError(
                f"HybridFTRL works on TopK and Partition, not on {structure!r}. Use FTPL."
            )
        super().__init__(env_or_problem, **options)
        d, m = structure.n, structure.max_size
        if gamma is None:
            gamma = 1.0 if m < d / 2 else 1 / math.sqrt(max(math.log(max(d - m, 1)), 1))
        self.resolve_options(gamma=gamma)
        groups, self.quotas = groups_and_quotas(structure)
        self.starts, self.members = adjacency(groups, len(self.quotas))
        at_most = isinstance(structure, Partition) and structure.at_most
        gamma = real("gamma", gamma, 0.01, 1)
        self.marginals = HybridMarginals(d, len(self.quotas), gamma, at_most)
        self.offered, self.chosen = np.zeros(d, np.int64), np.zeros(m, np.int64)

    @kernel
    def choose(self) -> Indices:
        x, size = self.marginals.x, 0
        for group in range(len(self.quotas)):
            units, end = self.solve_group(group), size + self.quotas[group]
            # Systematic sampling: lay the x end to end, and take the units under u, u + 1, …
            ahead = self.rng.random()
            for place in range(len(units)):
                unit = units[place]
                ahead -= x[unit]
                # Rounding must not leave the set a unit short.
                is_needed = len(units) - place == end - size and not self.marginals.at_most
                if size < end and (ahead < 0 or is_needed):
                    self.chosen[size], self.weights[unit] = unit, 1 / x[unit]
                    ahead, size = ahead + 1, size + 1
        return self.propose(self.chosen[:size])

    @kernel
    def solve_group(self, group: int) -> Indices:
        """Find the marginals of a group's available units, and return those units."""
        units = self.members[self.starts[group] : self.starts[group + 1]]
        if self.masked_oracle.restricted:
            count = 0
            for unit in units:
                self.offered[count], self.marginals.x[unit] = unit, 0.0
                count += self.masked_oracle.available[unit] == 1
            units = self.offered[:count]
        eta = 2 * self.scale() / math.sqrt(self.rounds + 1)  # [-1, 1] has a range of 2
        self.marginals.solve(group, units, self.quotas[group], eta, self.losses)
        return units

    def probabilities(self, available: Any = None) -> np.ndarray:
        """Each unit's exact chance of being played.

        The chances hold from one `observe` to the next, for `act` with the mask `available`.
        """
        marginals = self.marginals
        with self.dry_run(available):
            start = marginals.s.copy(), marginals.multipliers.copy()
            for group in range(len(self.quotas)):
                self.solve_group(group)
            marginals.s[:], marginals.multipliers[:] = start  # another start would round otherwise
            return marginals.x.copy()
