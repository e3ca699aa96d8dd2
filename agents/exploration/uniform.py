"""Uniform sampling, the baseline of identification."""

from agents.exploration.base import IdentificationAgent
from combgym.compiled import compiled, kernel
from combgym.indices import Indices


@compiled
class Uniform(IdentificationAgent):
    """Identifies by random play: the baseline that a sampler must beat.

    It sees every arm once, then plays the best action for random scores. That is uniform over
    the actions of TopK and Partition, but not over those of every graph.

    Args:
        answers: "best-arm", "worst-arm", "best-action", "top-3" and the like, or a structure.
        delta: the error rate.
        epsilon: how far short of the best total an answer may fall.
        threshold: "proven"; "paper", the slower rule of Jourdan et al.; "heuristic", which stops
            sooner and guarantees nothing; a function of (t, delta); or bets, as a `Rule`.
        additions: how many times `add_arms` may be called once outcomes have come. Each of the
            `additions` + 1 sets of arms gets an equal share of `delta`.
    """

    @kernel
    def choose(self) -> Indices:
        if self.rule.unseen:
            chosen = self.forced_exploration(1.0)
            if len(chosen):
                return chosen
        return self.masked_oracle.random()
