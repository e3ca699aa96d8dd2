"""What the agents that stop by a `StoppingRule` share."""

import math
from typing import Any, ClassVar

import numpy as np

from agents.avoiding import follow
from agents.exploration import planning
from agents.exploration.explorer import Explorer, present_share
from combgym.compiled import kernel
from combgym.compiled.part import Names
from combgym.identification.stopping import Standing, StoppingRule
from combgym.indices import Indices, mask_of
from combgym.oracles import MaskedOracle
from combgym.totals import Totals

_RIVAL_EFFORT = 2_000  # branches in the search for the hardest rival, which is only shown


class IdentificationAgent(Explorer):
    """Plays to learn. `done` says whether the outcomes so far confirm `recommend()`.

    A subclass writes the sampler, as `choose`.
    """

    rule: StoppingRule
    done: bool
    n_outcomes: int
    scores: np.ndarray  # room for what one more outcome of each arm is worth
    unit_scores: np.ndarray  # and for the same by unit

    state_fields: ClassVar[Names] = ("rule", "done")
    scratch_fields: ClassVar[Names] = ("scores", "unit_scores", "n_outcomes")
    restarted_fields: ClassVar[Names] = ("rule.rivals", "rule.witness", "rule.wait_until", "done")

    def __init__(
        self,
        env_or_problem: Any,
        *,
        seed: int | None = None,
        answers: Any = "best-arm",
        delta: float = 0.1,
        epsilon: float = 0.0,
        threshold: Any = "proven",
        additions: int = 0,
    ) -> None:
        super().__init__(env_or_problem, seed=seed)
        problem, share = self.problem, present_share(delta, additions)
        self.rule = StoppingRule(
            problem, answers=answers, delta=share, epsilon=epsilon, threshold=threshold
        )
        self.answers, self.delta, self.epsilon = answers, delta, epsilon
        self.masked_oracle = MaskedOracle(self.rule.question.actions, self.rng)
        self.statistics, self.done = self.rule.totals, False
        self.scores, self.unit_scores = np.zeros(problem.n_arms), np.zeros(problem.n_units)
        self._follow_statistics()

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.statistics.update(arms, outcomes)
        self.n_outcomes += len(arms)
        self.done = self.rule.update(self.statistics.rounds, float(self.n_outcomes))

    def observe_totals(
        self, counts: Any, sums: Any, *, squares: Any = None, variances: Any = None
    ) -> None:
        """Take in many outcomes at once, as `StoppingRule.standing` describes them.

        `variances`, the mean squared deviations, can replace `squares`, which lose digits when
        the outcomes lie far from 0.
        """
        new = Totals.from_sums(self.problem, counts, sums, squares, variances)
        with self._turn:
            self._failures.credit(new.counts)
            follow(self)  # first, since it may build the rule anew
            self.statistics.merge(new)
            self._follow_statistics()
            self.reserve(0)
            self.done = self.rule.update(self.statistics.rounds, float(self.n_outcomes))

    def reserve(self, rounds: int) -> None:
        self.rule.criterion.reserve(self.statistics.rounds, rounds)

    @kernel
    def best_action(self, scores: np.ndarray) -> Indices:
        """The available action whose arms have the largest total score."""
        by_unit = self.statistics.units.add_up(scores, 1.0, self.unit_scores)
        return self.masked_oracle.best_not_empty(by_unit)

    @kernel
    def forced_exploration(self, least: float) -> Indices:
        """The action that best covers the arms seen under `least` times; empty if none can.

        Only the arms that some answer holds are counted, and late results count as seen.
        """
        statistics, needed, scores = self.statistics, self.rule.needed, self.scores
        behind = 0
        for arm in range(len(needed)):
            behind += (statistics.counts[arm] + statistics.pending[arm] < least) & (
                needed[arm] != 0
            )
        if not behind and not self.rule.unseen:
            return statistics.units.arms[:0]
        for arm in range(len(needed)):  # one arm that is behind outweighs all that are not
            count = statistics.counts[arm] + statistics.pending[arm]
            scores[arm] = needed[arm] * (len(needed) * (count < least) + 1) / (1 + count)
        chosen = self.best_action(scores)
        for unit in chosen:
            for arm in statistics.units.of(unit):
                count = statistics.counts[arm]
                if needed[arm] and (count == 0 or count + statistics.pending[arm] < least):
                    return chosen
        return chosen[:0]

    def _act_within(self, mask: np.ndarray) -> np.ndarray:
        """Among cycles it explores only some routes. If all those are closed, it takes any."""
        structure, explored = self.problem.structure, self.masked_oracle.structure
        if structure.any_sign or mask[explored.solve(mask - 1.0)].all():
            return super()._act_within(mask)
        network = MaskedOracle(structure, self.rng)
        with network.only(mask):
            return mask_of(network.random(), structure.n)

    def recommend(self) -> np.ndarray:
        """The leading answer, as a 0/1 array over the arms."""
        with self._turn:
            return self.rule.question.arms_of(self.rule.rivals.leader())

    def standing(self) -> Standing:
        """Who leads, the closest rival, the evidence and the threshold."""
        with self._turn:
            return self.rule.standing_of(self.statistics, self.statistics.rounds)

    @property
    def n_unseen(self) -> int:
        """How many of the arms that some answer holds have no outcome. `done` waits for them."""
        return self.rule.unseen

    def hardest_rival(self) -> np.ndarray | None:
        """The answer with the least likelihood ratio against the leader, as a 0/1 array of arms.

        It is None while an arm is unseen, or if no answer could overtake the leader. This is
        quicker than `standing`, and among very many answers may miss the very hardest.
        """
        with self._turn, planning.undone(self):
            rivals = self.rule.rivals
            rivals.glr.weigh(self.statistics.counts)
            if self.n_unseen or math.isinf(rivals.closest(math.inf, _RIVAL_EFFORT)):
                return None
            return self.rule.question.arms_of(rivals.answer(rivals.nearest))

    def after_load(self) -> None:
        super().after_load()
        self._follow_statistics()

    def _follow_statistics(self) -> None:
        self.n_outcomes = round(self.statistics.counts.sum())
        self.rule.unseen = self.rule.estimate(self.statistics, self.rule.rivals)
