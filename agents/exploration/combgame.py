"""CombGame (Jourdan, Mutný, Kirschner and Krause 2021)."""

import math
from typing import Any

import numpy as np

from agents.exploration.base import IdentificationAgent
from agents.exploration.game import LEARNERS, Learner
from agents.exploration.game.pool import LearnerPool
from agents.exploration.game.tracking import Tracking
from agents.options import inherit_options
from combgym.checks import one_of, whole
from combgym.compiled import compiled, kernel
from combgym.families import Gaussian
from combgym.indices import Indices


@compiled
class CombGame(IdentificationAgent):
    """Identifies by a game between a learner of actions and the most confusing alternative.

    Each round the learner proposes weights, the alternative best-responds to them, the learner
    is paid an optimistic estimate of the divergence, and tracking turns the weights into an action.

    The paper proves that its rounds are the fewest as δ nears 0, but for a larger bonus f than the
    f = ln t of its experiments, which is used here. So the efficiency of this agent is
    measured, not proved. The error rate is the stopping rule's, whatever f is.

    Args:
        learner: "lloo" or "ofw", which need only the structure's oracle; or "adahedge" or
            "hedge", which first play every action once and take at most 50,000.
        tracking: "c" follows the sum of the weights so far, and "d" the present ones.
        shared: one learner for all the candidate answers, in place of one for each.
        max_learners: how many candidate answers keep a learner of their own, unless `shared`.
        answers, delta, epsilon, threshold, additions: as for Uniform.
    """

    learner: Learner
    pool: LearnerPool
    tracking: Tracking
    arm_weights: np.ndarray
    alternative: np.ndarray
    is_symmetric: bool  # whether KL(p, q) = KL(q, p)

    state_fields = ("learner", "pool", "tracking")
    restarted_fields = state_fields  # the game is over the actions, which new arms change
    scratch_fields = ("arm_weights", "alternative")

    @inherit_options(IdentificationAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        learner: str = "lloo",
        tracking: str = "c",
        shared: bool = False,
        max_learners: int = 16,
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        if shared not in (True, False):
            raise ValueError(f"shared is {shared!r:.60}. Give True or False.")
        copies = 1 if shared else whole("max_learners", max_learners, 1, 1000)
        self.learner = LEARNERS[one_of("learner", learner, LEARNERS)](self.masked_oracle, copies)
        self.pool = LearnerPool(self.learner, self.rule.rivals)
        self.tracking = Tracking(self.learner.mixture, self.masked_oracle, tracking)
        self.arm_weights, self.alternative = np.zeros((2, self.problem.n_arms))
        self.is_symmetric = isinstance(self.problem.family, Gaussian)

    @kernel
    def choose(self) -> Indices:
        """The paper's box. Its first two lines, the answer I_t and the test to stop, are `rule`."""
        row = self.tracking.next_of_opening()  # initialisation: some actions once each
        if row >= 0:
            return self.learner.actions.units_of(row)
        if self.rule.unseen:  # results of the opening failed, or are late
            chosen = self.forced_exploration(1.0)
            if len(chosen):
                return chosen

        weights = self.by_arm(self.pool.weights())  # w_t, from the learner of I_t
        alternative = self.best_response(weights)  # λ_t
        rewards = self.optimistic_rewards(alternative)  # r_t
        row = self.tracking.track()  # A_t
        self.learner.feed(self.statistics.units.add_up(rewards, 1.0, self.unit_scores))

        # Under a mask, no action that has weight may be available.
        return self.learner.actions.units_of(row) if row >= 0 else self.best_action(rewards)

    @kernel
    def best_response(self, weights: np.ndarray) -> np.ndarray:
        """The means λ that minimise Σ w KL(m, λ) among those under which I_t is not the best.

        `w` are the weights, not the counts, and `m` the empirical means.
        """
        rivals, alternative = self.rule.rivals, self.alternative
        rivals.glr.weigh(weights)
        rivals.refresh(self.statistics.rounds)
        for arm in range(len(alternative)):
            alternative[arm] = rivals.glr.means[arm]
        if rivals.nearest >= 0:  # only the arms in which the closest rival differs need to move
            for arm in rivals.respond(rivals.nearest):
                alternative[arm] = rivals.glr.alternative[arm]
        return alternative

    @kernel
    def optimistic_rewards(self, alternative: np.ndarray) -> np.ndarray:
        """For each arm max(f / N, KL(lo, λ), KL(hi, λ)), where [lo, hi] has KL(m, ·) <= f / N.

        `N` is the arm's count, `m` its empirical mean, `λ` its alternative, and f = ln t. The
        theory keeps means away from the family's bounds. At one, an infinite term is left out.
        """
        statistics, rewards = self.statistics, self.scores
        family, means = self.rule.rivals.glr.family, self.rule.rivals.glr.means
        f = math.log(max(statistics.rounds, 2.0))
        for arm in range(len(rewards)):
            rewards[arm] = f / max(statistics.counts[arm] + statistics.pending[arm], 1.0)
        for arm in range(len(rewards)):
            if self.is_symmetric and alternative[arm] == means[arm]:
                continue  # all three terms are f / N
            radius = rewards[arm]
            for side in (-1.0, 1.0):
                end = family.limit(arm, means[arm], radius, side)
                divergence = family.kl(arm, end, alternative[arm]) if end < math.inf else end
                if rewards[arm] < divergence < math.inf:
                    rewards[arm] = divergence
        return rewards

    @kernel
    def by_arm(self, unit_weights: np.ndarray) -> np.ndarray:
        """How often each arm is observed, if each unit is played as often as its weight."""
        units, weights = self.statistics.units, self.arm_weights
        if units.single:
            return unit_weights
        for arm in range(len(weights)):
            weights[arm] = 0.0
        for unit in range(len(unit_weights)):
            for arm in units.of(unit):
                weights[arm] = min(weights[arm] + unit_weights[unit], 1.0)
        return weights

    def reserve(self, rounds: int) -> None:
        super().reserve(rounds)
        self.learner.reserve(rounds)
        self.tracking.reserve(rounds)
