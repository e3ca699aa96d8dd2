"""Combinatorial Thompson sampling (Wang and Chen 2018; Kong et al. 2021, Algorithm 2)."""

from typing import Any

import numpy as np

from agents.options import inherit_options
from agents.regret.sampling_agent import SamplingAgent
from combgym.compiled import compiled, kernel
from combgym.indices import Indices


@compiled
class CTS(SamplingAgent):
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

    @kernel
    def choose(self) -> Indices:
        theta = self.sampler.sample(self.scores, self.unseen_mean)  # line 4: θ_i ~ G_i
        return self.solver.solve(theta)  # line 5: S_t = Oracle(θ)

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.sampler.update(arms, outcomes)  # lines 7 to 9: update G_i for each observed arm


@compiled
class CTSGreedy(CTS):
    """Thompson sampling with the greedy oracle. Its other options are those of CTS."""

    @inherit_options(CTS, without=["oracle"])
    def __init__(self, env_or_problem: Any, **options: Any) -> None:
        super().__init__(env_or_problem, oracle="greedy", **options)
