"""Thompson sampling on a linear model of the arms (Wen, Kveton and Ashkan 2015)."""

from agents.regret.linear_agent import LinearAgent
from combgym.compiled import compiled, kernel
from combgym.indices import Indices


@compiled
class LinTS(LinearAgent):
    """Takes each arm's mean to be x·θ for its features x, and draws θ from a Gaussian posterior.

    If the context has a row for each arm, that row is x and the arms share θ. If it is one vector,
    that is x and each arm has its own θ. Without contexts, x is the arm's row of the problem's
    `features`. All three add an intercept, and standardise the features.
    If the means are far from linear in x, it can settle on a wrong action for good.

    Args:
        oracle, discount, prior_mean, prior_weight: as for CTS. With contexts, no `prior_mean`.
        sigma: as for CUCB. With contexts, the errors of prediction give it unless it is stated.
        prior_scale: how much one feature of typical size may add to a mean, as a prior standard
            deviation. By default the family's range, or 1,000 σ if it has none. With a context of
            d features, half the family's range, or 1,000 σ, over √d.
        intercept: False for the published model on fixed features, whose means are 0 at x = 0.
    """

    @kernel
    def choose(self) -> Indices:
        means = self.posterior.sample(self.context, self.scores)
        for arm in range(len(means)):
            means[arm] = self.clip(means[arm])
        return self.oracle.solve(means)
