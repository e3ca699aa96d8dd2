"""CLUCB (Chen, Lin, King, Lyu and Chen 2014)."""

import math
from typing import Any

import numpy as np

from agents.exploration.explorer import Explorer, present_share
from combgym.checks import real
from combgym.compiled import compiled, jit, kernel
from combgym.families import Gaussian
from combgym.identification import ask
from combgym.indices import Indices
from combgym.problem import Problem
from combgym.structures import Structure
from combgym.totals import Totals
from combgym.units import Units


@jit
def radius(scale: float, count: float, n: int, t: float, delta: float) -> float:
    """R √(2 ln(4nt³ / δ) / T), of Theorem 1, for T outcomes that are R-sub-Gaussian.

    By Hoeffding's inequality and a union bound over the `n` arms, the rounds `t` and the counts
    T <= t, some average ever strays this far with a chance of at most Σ δ / 2t² < δ.
    """
    return scale * math.sqrt(2 * math.log(4 * n * t**3 / delta) / count)


@compiled
class CLUCB(Explorer):
    """Identifies by a confidence interval for each arm: the classic baseline.

    It moves every mean to the end of its interval that is worse for the leader, and stops if the
    leader is then still within `epsilon` of the best answer. Otherwise the paper pulls the arm with
    the widest interval among those in which the two answers differ. Here the action holds that arm,
    and as many of those others as it can. The error rate is at most `delta`, for independent
    Gaussian or bounded outcomes.

    Args:
        answers, delta, epsilon, additions: as for Uniform.
    """

    structure: Structure  # of the answers
    units: Units  # theirs too
    sign: float
    share: float  # of delta, for the present arms
    epsilon: float
    scales: np.ndarray  # R for each arm
    needed: np.ndarray  # the arms that some answer holds
    done: bool
    leads: np.ndarray  # M_t, as a 0/1 mask
    disputed: np.ndarray  # where M_t and its rival differ, likewise
    by_arm: np.ndarray
    by_unit: np.ndarray
    weights: np.ndarray
    radii: np.ndarray

    scratch_fields = ("done", "leads", "disputed", "by_arm", "by_unit", "weights", "radii")

    def __init__(
        self,
        env_or_problem: Any,
        *,
        seed: int | None = None,
        answers: Any = "best-arm",
        delta: float = 0.1,
        epsilon: float = 0.0,
        additions: int = 0,
    ) -> None:
        super().__init__(env_or_problem, seed=seed)
        problem = self.problem
        self.question = question = ask(problem, answers, epsilon)
        if not (problem.structure.any_sign and question.structure.any_sign):
            raise ValueError(
                "CLUCB needs an oracle for weights of either sign, which is NP-hard in a network "
                "with cycles. Use an acyclic orientation, a list of routes, or SoftChallenger."
            )
        self.answers, self.epsilon = answers, question.epsilon
        self.delta, self.scales = real("delta", delta, 0, 1, "()"), _scales(problem)
        self.share = present_share(delta, additions)
        self.structure, self.units, self.sign = question.structure, question.units, question.sign
        self.statistics, self.needed = Totals(problem), question.needed
        self.leads, self.disputed = np.zeros((2, self.structure.n), np.int8)
        self.weights, self.radii = np.zeros((2, self.structure.n))
        self.by_arm, self.by_unit = np.zeros(problem.n_arms), np.zeros(problem.n_units)

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.statistics.update(arms, outcomes)
        self.test_to_stop()

    @kernel
    def test_to_stop(self) -> None:
        """With `epsilon`, this is the test of CLUCB-PAC."""
        self.done = self.compare(False) <= self.epsilon and not self.has_unseen()

    @kernel
    def compare(self, counts_late: bool) -> float:
        """Find the leader and its most optimistic rival, and return how far that one is ahead."""
        counts, by_arm, leads = self.statistics.counts, self.by_arm, self.leads
        for arm in range(len(by_arm)):
            by_arm[arm] = self.statistics.sums[arm] / max(counts[arm], 1.0)
        weights = self.units.add_up(by_arm, self.sign, self.weights)  # w̄_t
        for unit in range(len(leads)):
            leads[unit] = 0
        for unit in self.structure.solve(weights):  # M_t
            leads[unit] = 1

        t = max(self.statistics.rounds, 1.0)
        width = radius(1.0, 1.0, len(by_arm), t, self.share)  # one logarithm serves every arm
        for arm in range(len(by_arm)):
            count = counts[arm] + counts_late * self.statistics.pending[arm]
            by_arm[arm] = width * self.scales[arm] / math.sqrt(max(count, 1.0))
        radii = self.units.add_up(by_arm, 1.0, self.radii)  # rad_t
        for unit in range(len(leads)):
            weights[unit] += -radii[unit] if leads[unit] else radii[unit]  # w̃_t
            self.disputed[unit] = leads[unit]
        for unit in self.structure.solve(weights):  # M̃_t
            self.disputed[unit] = 1 - leads[unit]

        excess = 0.0  # w̃_t(M̃_t) - w̃_t(M_t)
        for unit in range(len(leads)):
            if self.disputed[unit]:
                excess += -weights[unit] if leads[unit] else weights[unit]
        return excess

    @kernel
    def choose(self) -> Indices:
        """Late results count as seen here, so that a batch of proposals varies."""
        self.compare(True)
        counts, pending, scores = self.statistics.counts, self.statistics.pending, self.by_arm
        for arm in range(len(scores)):
            scores[arm] = 0.0
        if self.has_unseen():  # initialisation: every arm once
            for arm in self.needed:
                scores[arm] = (counts[arm] == 0) / (1 + pending[arm])
        else:
            for unit in range(len(self.disputed)):
                if self.disputed[unit]:
                    for arm in self.units.of(unit):  # rad_t, but for a factor that all share
                        scores[arm] = self.scales[arm] / math.sqrt(counts[arm] + pending[arm])
            widest = np.argmax(scores)  # p_t
            if scores[widest] > 0:
                scores[widest] = math.inf
        by_unit = self.statistics.units.add_up(scores, 1.0, self.by_unit)
        return self.masked_oracle.best_not_empty(by_unit)

    @kernel
    def has_unseen(self) -> bool:
        found = False
        for arm in self.needed:
            found |= self.statistics.counts[arm] == 0
        return found

    def recommend(self) -> np.ndarray:
        """The leading answer, as a 0/1 array over the arms."""
        with self._turn:
            self.compare(False)
            return self.question.arms_of(np.flatnonzero(self.leads))

    def after_load(self) -> None:
        super().after_load()
        self.test_to_stop()


def _scales(problem: Problem) -> np.ndarray:
    """Each arm's sub-Gaussian constant: σ, or half the range."""
    family = problem.family
    family.check_stated("CLUCB")
    if isinstance(family, Gaussian):
        return np.sqrt([family.variance(arm, 0.0) for arm in range(problem.n_arms)])
    if math.isinf(family.high - family.low):
        raise ValueError(
            f"CLUCB's intervals hold for Gaussian or bounded outcomes, not for {family!r}. Use "
            "SoftChallenger or CombGame."
        )
    return np.full(problem.n_arms, (family.high - family.low) / 2)
