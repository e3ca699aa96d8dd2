"""Combinatorial Thompson sampling (Wang and Chen 2018; Kong et al. 2021, Algorithm 2)."""

from typing import Any, ClassVar

import numpy as np

from agents.options import inherit_options
from agents.regret.base import RegretAgent
from agents.regret.sampling.covariance import (
    NoCovariance,
    SumCovariance,
    check_can_add_arms,
    make_covariance,
)
from agents.regret.sampling.joint import JointPosterior, check_joint_options
from agents.regret.sampling.lazy import LazySampler, NoSampler, make_sampler
from agents.regret.sampling.learned import RefittingSampler, with_learned_prior
from agents.regret.sampling.posteriors import Posterior, make_posterior, posterior_name
from combgym.checks import one_of
from combgym.compiled import compiled, kernel
from combgym.compiled.part import Names
from combgym.indices import Indices


@compiled
class CTS(RegretAgent):
    """Thompson sampling: draw every arm's mean from its posterior and play the oracle's answer.

    Args:
        oracle: "exact", "greedy", "local-search", or a function from means to a 0/1 action.
        posterior: "beta", "gaussian", "gamma" or "inverse-gamma"; by default the family's own.
        sigma: the scale of a Gaussian posterior; by default the problem's, or the width of the
            range, or else one that is fitted.
        prior: "flat", or "learned": one Beta or Gaussian prior for all the arms, refitted to their
            outcomes whenever those have grown by a fifth. It is a heuristic for many similar arms.
        covariance: that of a round's outcomes, to draw the means jointly: a matrix over at most
            1,000 arms, or "known" for the one that the problem states. It is a heuristic, and a
            round takes time in the cube of the arms.
        discount: below 1, the weight that evidence keeps from one round to the next.
        prior_mean, prior_weight: start as if each arm had shown this mean this many times.
        sampler: "plain" draws every arm each round. "lazy" has the same distribution of actions
            but visits few arms. By default, "lazy" where it applies and pays.
    """

    posterior: Posterior
    has_flat_prior: bool
    is_lazy: bool
    sum_covariance: SumCovariance | NoCovariance
    lazy: LazySampler | NoSampler | RefittingSampler

    state_fields: ClassVar[Names] = ("lazy", "sum_covariance")
    restarted_fields: ClassVar[Names] = ("lazy",)

    @inherit_options(RegretAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        posterior: str | None = None,
        sigma: Any = None,
        sampler: str | None = None,
        prior: str = "flat",
        covariance: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        # Line 2: each arm i starts from a prior G_i.
        if covariance is not None:
            check_joint_options(posterior, sigma, sampler, prior)
            matrix, self.noise_model = make_covariance(self.problem, self.statistics, covariance)
            self.sum_covariance = SumCovariance(self.statistics, matrix, self.noise_model)
            self.posterior = JointPosterior(self.problem, self.sum_covariance, self.rng)
            self.lazy = NoSampler()
        else:
            self.sum_covariance = NoCovariance()
            if (posterior := posterior_name(self.problem, posterior)) == "gaussian":
                sigma = self.use_noise(sigma, share_of_range=1.0)
            elif sigma is not None:
                raise ValueError(
                    f"A {posterior} posterior has no sigma. Set posterior='gaussian' too."
                )
            flat = make_posterior(self.problem, self.statistics, self.rng, posterior, sigma)
            if one_of("prior", prior, ("flat", "learned")) == "flat":
                self.posterior = flat
                self.lazy = make_sampler(sampler, flat, self.oracle, self.selectable)
            else:
                self.posterior = learned = with_learned_prior(self.problem, flat)
                inner = make_sampler(sampler, learned, self.oracle, self.selectable)
                self.lazy = RefittingSampler(learned, inner)
        self.has_flat_prior, self.oracle.may_tie = self.posterior.is_flat, False
        self.is_lazy = self.lazy.name == "lazy"
        self.resolve_options(sampler=self.lazy.name, posterior=self.posterior.name)

    @kernel
    def choose(self) -> Indices:
        chosen = self.lazy.choose()  # where it applies, lines 4 and 5 without visiting every arm
        if not len(chosen) and self.has_flat_prior:  # an arm must be seen before it can be drawn
            chosen = self.statistics.first_look(self.masked_oracle)
        if len(chosen):
            return chosen

        theta = self.posterior.sample(self.scores, self.unseen_mean)  # line 4: θ_i ~ G_i
        return self.oracle.solve(theta)  # line 5: S_t = Oracle(θ)

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.statistics.next_round()
        self.sum_covariance.add_round(arms)
        for arm in arms:  # lines 7 to 9: update G_i for each observed arm
            self.noise_model.add(arm, outcomes[arm])
            self.posterior.update(arm, outcomes[arm])
            self.lazy.reschedule(arm)
        if self.noise_model.end_round():
            self.lazy.restart()

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        # Only the first look reads these counts, and to fade them takes a pass over the arms.
        if not self.is_lazy or (self.has_flat_prior and self.statistics.counts[unit] == 0):
            self.statistics.mark_pending(unit, change)

    def reads_selectable(self) -> bool:
        lazy = self.lazy.sampler if isinstance(self.lazy, RefittingSampler) else self.lazy
        is_inherited = type(self).choose is CTS.choose  # another might ask the oracle itself
        return is_inherited and isinstance(lazy, LazySampler) and lazy.fits_stock()

    def before_add_arms(self, options: dict[str, Any]) -> None:
        check_can_add_arms(options.get("covariance"))

    def after_add_arms(self) -> None:
        if isinstance(self.lazy, LazySampler):
            self.lazy.gather_unseen()


@compiled
class CTSGreedy(CTS):
    """Thompson sampling with the greedy oracle. Its other options are those of CTS."""

    @inherit_options(CTS, without=["oracle"])
    def __init__(self, env_or_problem: Any, **options: Any) -> None:
        super().__init__(env_or_problem, oracle="greedy", **options)
