"""The stopping rule "joint", which is that of the agents."""

import dataclasses

import numpy as np

from combgym.campaigns.stopping.base import Procedure
from combgym.campaigns.stopping.verdict import Verdict, leading_arms, leading_route


class Joint(Procedure):
    """Stops when, for every rival, the capitals of the arms in which it differs rule it out."""

    def is_settled(self) -> bool:
        return bool(self.agent.done)

    def verdict(self) -> Verdict:
        plan, agent = self.plan, self.agent
        leading = leading_route if plan.compares_routes else leading_arms
        if agent.n_unseen:
            return leading(plan, self.totals)
        leader, hardest = agent.recommend(), agent.hardest_rival()
        if hardest is not None:  # a route, or the arm that it swaps in
            hardest = (
                self.in_order(hardest) if plan.compares_routes else np.flatnonzero(hardest > leader)
            )
        verdict = leading(plan, self.totals, leader)
        return dataclasses.replace(verdict, settled=self.is_settled(), hardest=hardest)
