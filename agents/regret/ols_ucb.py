"""OLS-UCB, for outcomes with a known covariance (Degenne and Perchet 2016)."""

import math
from typing import Any, ClassVar

import numpy as np

from agents.options import inherit_options
from agents.regret.action_search import UNSEEN, ActionIndex, check_searchable
from agents.regret.base import RegretAgent
from agents.regret.sampling.covariance import (
    SumCovariance,
    check_can_add_arms,
    make_covariance,
    states_covariance,
)
from combgym.checks import real
from combgym.compiled import compiled, jit, kernel
from combgym.compiled.part import Names
from combgym.indices import Indices
from combgym.oracles import Oracle, make_oracle
from combgym.outcomes.covariance import standardised
from combgym.problem import Problem
from combgym.units import Units


@compiled
class OLSUCB(RegretAgent):
    """Play the action with the largest Σ m_i + √(2 f(t) (λ Σ Γ_ii/n_i + ΣΣ Γ_ij n_ij/(n_i n_j))).

    `m_i` is an arm's average, `n_i` how often it was observed, and `n_ij` how often with arm j.
    Γ is the covariance, with negative entries raised to 0. In round `t`, with at most `K` arms in
    an action, f(t) = ln t + (K + 2) ln ln t + (K/2) ln(1 + e/λ). Each round visits every action.

    Args:
        covariance: a matrix over at most 1,000 arms; "known", which the problem states; or
            "independent", with ESCB's default σ. By default "known" if there is one.
        regularisation: λ.
        exploration: a factor on f(t). Below 1 it is a heuristic.
        oracle: as for ESCB.
        discount, prior_mean, prior_weight: as for CTS.
    """

    sum_covariance: SumCovariance
    index: "_Index"
    search: Oracle  # maximises the index; `oracle` maximises the reward, for `recommend`
    regularisation: float
    exploration: float
    most_arms: int

    state_fields: ClassVar[Names] = ("sum_covariance",)

    @inherit_options(RegretAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        covariance: Any = None,
        regularisation: float = 1.0,
        exploration: float = 1.0,
        oracle: str | None = "exact",
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        problem = self.problem
        oracle = check_searchable("OLSUCB", problem, oracle)
        self.regularisation = real("regularisation", regularisation, 1e-12, 1e12)
        self.exploration = real("exploration", exploration, 0, 1e12)
        if covariance is None:
            covariance = "known" if states_covariance(problem) else "independent"
        matrix, self.noise_model = make_covariance(problem, self.statistics, covariance)
        gamma = nonnegative_bound(matrix)
        self.sum_covariance = SumCovariance(self.statistics, gamma, self.noise_model)
        self.most_arms = np.sort(problem.units.sizes)[-problem.structure.max_size :].sum()
        self.index = _Index(problem, self.sum_covariance)
        self.search = make_oracle(problem, oracle, self.rng, objective=self.index)
        self.resolve_options(covariance=covariance)

    @kernel
    def choose(self) -> Indices:
        statistics, means, index = self.statistics, self.scores, self.index
        chosen = statistics.first_look(self.masked_oracle)  # each arm is played once
        if len(chosen):
            return chosen
        f = self.exploration * confidence(
            statistics.rounds + 1, self.most_arms, self.regularisation
        )
        for arm in range(len(means)):
            n = max(statistics.counts[arm], UNSEEN)
            means[arm] = statistics.mean(arm) if statistics.counts[arm] > 0 else self.unseen_mean
            shrunk = 2 * f / (n + statistics.pending[arm])  # late results narrow the bonus too
            shrunk *= self.sum_covariance.stretch(arm) ** 2
            gamma = self.sum_covariance.one_round[arm, arm]
            index.variances[arm] = (1 + self.regularisation) * gamma * shrunk
            index.weights[arm] = math.sqrt(shrunk / n)
        statistics.units.add_up(means, self.sign, index.totals)
        return self.search.solve(means)

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.statistics.next_round()
        self.sum_covariance.add_round(arms)
        self.noise_model.add_outcomes(self.statistics, arms, outcomes)

    def before_add_arms(self, options: dict[str, Any]) -> None:
        check_can_add_arms(options["covariance"])


@jit
def confidence(t: float, most_arms: int, regularisation: float) -> float:
    """f(t). Before round 3, where ln ln t is negative, ln t counts as 1."""
    log_t = max(math.log(t), 1.0)
    constant = most_arms / 2 * math.log1p(math.e / regularisation)
    return log_t + (most_arms + 2) * math.log(log_t) + constant


def nonnegative_bound(covariance: np.ndarray) -> np.ndarray:
    """Γ: a positive semi-definite matrix with no entry below 0, or below that of `covariance`.

    Raising entries to 0 can leave a negative eigenvalue, which larger variances then make up for.
    """
    gamma = np.maximum(covariance, 0)
    if (covariance < 0).any():
        shortfall = max(-np.linalg.eigvalsh(standardised(gamma)[1])[0], 0)
        gamma += shortfall * np.diag(np.diag(gamma))
    return gamma


@compiled
class _Index(ActionIndex):
    """The squared bonus has a term for each pair of arms."""

    units: Units
    sum_covariance: SumCovariance
    variances: np.ndarray  # 2f(t) (1 + λ) Γ_ii / n_i
    weights: np.ndarray  # √(2f(t)) / n_i

    def __init__(self, problem: Problem, sum_covariance: SumCovariance) -> None:
        super().__init__(problem.n_units)
        self.units, self.sum_covariance = problem.units, sum_covariance
        self.variances, self.weights = np.zeros(problem.n_arms), np.zeros(problem.n_arms)

    @kernel
    def between_arms(self, i: int, j: int) -> float:
        if i == j:
            return self.variances[i]
        return self.sum_covariance.matrix[i, j] * self.weights[i] * self.weights[j]

    @kernel
    def between(self, unit: int, other: int) -> float:
        """The terms of the squared bonus that pair an arm of one unit with an arm of the other."""
        if self.units.single:
            return self.between_arms(unit, other)
        total = 0.0
        for i in self.units.of(unit):
            for j in self.units.of(other):
                total += self.between_arms(i, j)
        return total

    @kernel
    def value(self, chosen: np.ndarray, means: np.ndarray) -> float:
        total = square = 0.0
        for place in range(len(chosen)):
            unit = chosen[place]
            total += self.totals[unit]
            square += self.between(unit, unit)
            for earlier in range(place):
                square += 2 * self.between(unit, chosen[earlier])
        return total + math.sqrt(square)

    @kernel
    def prepare(self, means: np.ndarray, rng: np.random.Generator) -> bool:
        return False  # a unit's gain can grow, once one that it is correlated with is in the set

    @kernel
    def clear(self) -> None:
        self.held = 0.0
        for unit in range(len(self.additions)):
            self.additions[unit] = self.between(unit, unit)

    @kernel
    def add(self, unit: int, means: np.ndarray) -> None:
        self.held += self.additions[unit]
        for other in range(len(self.additions)):
            self.additions[other] += 2 * self.between(unit, other)
