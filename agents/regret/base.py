"""What the regret agents share: the arms' statistics, an oracle, and what they report."""

import functools
import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from agents.base import Agent
from agents.estimates import estimates_frame
from agents.regret.noise import NOMINAL, Noise, make_noise
from agents.regret.sampling.posteriors import Posterior, make_posterior, posterior_name
from combgym.checks import real
from combgym.compiled import kernel
from combgym.compiled.part import Names
from combgym.families import Gaussian
from combgym.indices import Indices
from combgym.oracles import Oracle, OracleChoice, default_oracle, make_oracle
from combgym.totals import Totals

if TYPE_CHECKING:
    import pandas as pd


class RegretAgent(Agent):
    """An agent that gives an oracle a score for each arm. A subclass writes `choose`."""

    statistics: Totals
    noise_model: Noise
    oracle: Oracle
    scores: np.ndarray  # room for what the oracle is given
    sign: float  # -1 if outcomes are costs
    unseen_mean: float  # the score of an unseen arm that `first_look` cannot reach
    floor: float  # from here to `ceiling`, a higher mean never lowers the reward
    ceiling: float

    state_fields: ClassVar[Names] = ("statistics", "noise_model")
    restarted_fields: ClassVar[Names] = ("noise_model.until_refit",)  # new arms need a σ
    scratch_fields: ClassVar[Names] = ("scores", "posterior")

    def __init__(
        self,
        env_or_problem: Any,
        *,
        seed: int | None = None,
        oracle: OracleChoice = None,
        discount: float = 1.0,
        prior_mean: Any = None,
        prior_weight: Any = 1,
    ) -> None:
        super().__init__(env_or_problem, seed=seed)
        problem = self.problem
        self.statistics = Totals(problem, discount, prior_mean, prior_weight)
        if posterior_name(problem) == "gaussian":
            self.noise_model = make_noise(problem, self.statistics)
        else:  # reports need no σ. An agent that does calls `use_noise`.
            self.noise_model = Noise(np.full(problem.n_arms, NOMINAL))
        oracle = default_oracle(problem) if oracle is None else oracle
        self.resolve_options(oracle=oracle)
        self.oracle = make_oracle(problem, oracle, self.rng)
        self.masked_oracle = self.oracle.masked
        self.scores, self.sign = np.zeros(problem.n_arms), problem.sign
        best_outcome = problem.family.high if problem.sense == "max" else problem.family.low
        self.unseen_mean = best_outcome if math.isfinite(best_outcome) else 0.0
        self.floor, self.ceiling = problem.reward.monotone_range

    def use_noise(self, sigma: Any = None, share_of_range: float = 0.5) -> np.ndarray:
        """For a constructor: each arm's σ, in an array that `learn` keeps up to date."""
        self.noise_model = make_noise(self.problem, self.statistics, sigma, share_of_range)
        self.resolve_options(sigma=self.noise_model.option())
        return self.noise_model.sigma

    @functools.cached_property
    def posterior(self) -> Posterior:
        """What `recommend` and `estimates` report from: by default, the family's conjugate."""
        family = self.problem.family
        is_stated = isinstance(family, Gaussian) and family.is_stated
        noise = make_noise(self.problem, self.statistics) if is_stated else self.noise_model
        return make_posterior(self.problem, self.statistics, self.rng, None, noise)

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.statistics.next_round()
        self.noise_model.add_outcomes(self.statistics, arms, outcomes)

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        self.statistics.mark_pending(unit, change)

    @kernel
    def clip(self, score: float) -> float:
        """The nearest score for which optimism about an arm is optimism about the reward."""
        return min(max(score, self.floor), self.ceiling)

    def recommend(self) -> np.ndarray:
        """The oracle's action for the posterior means. An arm without one is avoided."""
        with self.fixed_ties():
            return self.best_for(self.posterior.means())

    def best_for(self, means: np.ndarray) -> np.ndarray:
        """The oracle's action for these means, which avoids the arms whose mean is NaN."""
        means = np.asarray(self.problem.by_arm("means", means), np.float64)
        worst = -self.sign * (2 * np.nansum(np.abs(means)) + 1)  # no known arms make up for it
        return self.oracle(np.nan_to_num(means, nan=np.clip(worst, self.floor, self.ceiling)))

    def estimates(self, level: float = 0.95) -> "pd.DataFrame":
        """A row for each arm: `count`, the posterior `mean`, and a credible `low` and `high`.

        Under a flat prior an unseen arm has no mean (NaN), and the family's range as its interval.
        So has every arm, while σ is unstated and no two outcomes have differed.
        """
        tail, family = (1 - real("level", level, 0, 1, "()")) / 2, self.problem.family
        with self._turn:
            counts, means = self.statistics.counts.copy(), self.posterior.means()
            low, high = self.posterior.quantiles(tail), self.posterior.quantiles(1 - tail)
            if not self.noise_model.has_scale:
                low[:] = high[:] = np.nan
        low[np.isnan(low)], high[np.isnan(high)] = family.low, family.high
        return estimates_frame(self.problem, counts, means, low, high)
