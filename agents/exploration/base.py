"""What the identification agents share: the arms' statistics, and the stopping rule."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from agents.avoiding import follow
from agents.base import Agent
from agents.estimates import chernoff_frame
from agents.exploration.error_budget import present_share, spend_share
from agents.statistics import ArmStatistics
from combgym.checks import bits
from combgym.compiled import kernel
from combgym.compiled.part import Names
from combgym.identification.samples import Samples
from combgym.identification.stopping import Standing, StoppingRule
from combgym.indices import Indices, mask_of
from combgym.oracles import MaskedOracle

if TYPE_CHECKING:
    import pandas as pd


class IdentificationAgent(Agent):
    """Plays to learn. `done` says whether the outcomes so far confirm `recommend()`.

    A subclass writes the sampling rule, as `choose`.
    """

    statistics: ArmStatistics
    rule: StoppingRule
    done: bool
    n_outcomes: int
    scores: np.ndarray  # room for what one more outcome of each arm is worth
    unit_scores: np.ndarray  # and for the same by unit

    state_fields: ClassVar[Names] = ("statistics", "rule", "done")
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
        self.statistics, self.done = ArmStatistics(problem), False
        self.scores, self.unit_scores = np.zeros(problem.n_arms), np.zeros(problem.n_units)
        samples = self.rule.samples
        samples.counts, samples.sums = self.statistics.counts, self.statistics.sums
        self._follow_statistics()

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        for arm in arms:
            self.rule.samples.add_deviation(arm, outcomes[arm])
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
        spreads = {"squares": squares, "variances": variances}
        new = Samples.from_labelled(self.problem, counts, sums, **spreads)
        with self._turn:
            self._failures.credit(new.counts)
            follow(self)  # first, since it may build the rule anew
            old, both = self.rule.samples, self.rule.samples.counts * new.counts
            apart = (new.sums * old.counts - old.sums * new.counts) / np.where(both > 0, both, 1)
            total = np.where(both > 0, old.counts + new.counts, 1)
            old.deviations += new.deviations + apart**2 * both / total
            old.counts += new.counts
            old.sums += new.sums
            self.statistics.rounds += new.counts.max()
            self.statistics.unseen = int((old.counts == 0).sum())
            self._follow_statistics()
            self.reserve(0)
            self.done = self.rule.update(self.statistics.rounds, float(self.n_outcomes))

    def reserve(self, rounds: int) -> None:
        self.rule.criterion.reserve(self.statistics.rounds, rounds)

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        self.statistics.mark_pending(unit, change)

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

    def act_within(self, available: Any) -> np.ndarray:
        """Among cycles it explores only some routes. If all those are closed, it takes any."""
        structure, explored = self.problem.structure, self.masked_oracle.structure
        mask = bits(
            "available", self.problem.by_unit("available", available, missing=0), structure.n
        )
        if structure.any_sign or mask[explored.solve(mask - 1.0)].all():
            return super().act_within(mask)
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
            return self.rule.standing_of(self.rule.samples, self.statistics.rounds)

    def estimates(self, level: float = 0.95) -> "pd.DataFrame":
        """A row for each arm: `count`, the average `mean`, and Chernoff bounds `low` and `high`.

        `level` holds for one arm and a count fixed beforehand. An unseen arm has no mean (NaN).
        """
        with self._turn:
            counts, sums = self.statistics.counts.copy(), self.statistics.sums.copy()
        return chernoff_frame(self.problem, counts, sums, level)

    def before_add_arms(self, options: dict[str, Any]) -> None:
        spend_share(options, self.delta, self.statistics)

    def after_load(self) -> None:
        super().after_load()
        self._follow_statistics()

    def _follow_statistics(self) -> None:
        self.n_outcomes = round(self.statistics.counts.sum())
        self.rule.unseen = self.rule.estimate(self.rule.samples, self.rule.rivals)
