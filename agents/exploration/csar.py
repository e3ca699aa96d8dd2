"""CSAR, from Chen, Lin, King, Lyu and Chen (NeurIPS 2014)."""

import copy
import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from agents.estimates import chernoff_frame
from agents.exploration.explorer import Explorer
from agents.regret.noise import Noise, make_noise
from combgym.checks import whole
from combgym.compiled.part import Names
from combgym.families import Gaussian
from combgym.identification import ask
from combgym.identification.question import MOST_LISTED
from combgym.indices import Indices, mask_of
from combgym.oracles import MaskedOracle
from combgym.structures import Explicit, Structure
from combgym.totals import Totals

if TYPE_CHECKING:
    import pandas as pd

MAX_UNITS = 1_000  # a run calls the oracle about n² / 2 times
ACCEPTED, ACTIVE, REJECTED = 1, 0, -1
_USUAL_BUDGET = 100  # for each arm
_TILT = 1e-10  # relative to the largest score


class CSAR(Explorer):
    """Combinatorial successive accepts and rejects (Chen et al. 2014), for a fixed budget.

    It splits the budget into a phase for each unit of the answers. A phase measures the undecided
    units equally, then accepts or rejects the one whose place is clearest. The paper pulls one arm
    at a time. Here a round plays the action that best covers the arms still owed a measurement,
    and all its outcomes are used and paid for. So the budget can end before the last phases, and
    the paper's bound on the error holds only where an action is one arm.

    Args:
        budget: the number of outcomes that it plans for; by default, 100 for each arm.
        answers, epsilon: as for Uniform. `epsilon` only says which answers count as right.
    """

    #: Tells `identify` that an answer midway through a run is not what a smaller budget gives.
    plans_by_budget = True

    state_fields: ClassVar[Names] = ("verdicts", "tilts", "noise_model")

    def __init__(
        self,
        env_or_problem: Any,
        *,
        seed: int | None = None,
        budget: int | None = None,
        answers: Any = "best-arm",
        epsilon: float = 0.0,
    ) -> None:
        super().__init__(env_or_problem, seed=seed)
        problem = self.problem
        self.budget = _USUAL_BUDGET * problem.n_arms if budget is None else whole("budget", budget)
        self.resolve_options(budget=self.budget)
        self.question, self.answers, self.epsilon = ask(problem, answers, epsilon), answers, epsilon
        self.structure = _with_constrained_solves(self.question.structure)
        self.masked_oracle = MaskedOracle(self.question.actions, self.rng)
        self.statistics, n = Totals(problem), self.structure.n
        # Only `estimates` needs σ.
        is_stated = problem.family.is_stated
        self.noise_model = Noise(np.ones(1)) if is_stated else make_noise(problem, self.statistics)
        # A unit that no answer holds gets no phase: it may be out of every action's reach.
        held = mask_of(np.concatenate(self.structure.cover()), n)
        self.verdicts = np.where(held, ACTIVE, REJECTED).astype(np.int8)
        self.phases, self.n_needed = int(held.sum()), len(self.question.units.arms_in(held))
        self.tilts = self.rng.random(n)  # these break ties, in the same way throughout a run

    def choose(self) -> Indices:
        units, statistics = self.problem.units, self.statistics
        arms, scores = self.active_arms(), np.zeros(units.n_arms)
        if len(arms):  # one arm that is owed a measurement outweighs all that are not
            counts = statistics.counts[arms] + statistics.pending[arms]
            scores[arms] = (1 + len(units.arms) * (counts < self.quota())) / (1 + counts)
        return self.masked_oracle.best_not_empty(units.add_up(scores, 1.0, np.zeros(len(units))))

    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        if not self.noise_model.is_fixed:
            for arm in arms.tolist():
                self.noise_model.add(arm, outcomes[arm])
        self.statistics.update(arms, outcomes)
        if not self.noise_model.is_fixed:
            self.noise_model.end_round()
        counts = self.statistics.counts
        while ACTIVE in self.verdicts and (counts[self.active_arms()] >= self.quota()).all():
            self.end_phase()

    def quota(self) -> int:
        """How many outcomes each active arm needs by the end of this phase.

        In phase t of n it is ⌈(T - n) / (H(n) (n - t + 1))⌉, where H is the harmonic number and T
        is the budget in pulls. To pull a unit is to measure each of its arms.
        """
        n, n_active = self.phases, np.count_nonzero(self.verdicts == ACTIVE)
        pulls, harmonic = self.budget * n / max(self.n_needed, 1), (1 / np.arange(1, n + 1)).sum()
        return max(math.ceil((pulls - n) / (harmonic * n_active)), 1)

    def end_phase(self) -> None:
        """Decide the active unit whose change of side would cost the best answer most."""
        scores, verdicts = self.unit_scores(), self.verdicts
        leader, value = self.constrained_best(scores, verdicts)
        sides, gaps = np.where(leader, ACCEPTED, REJECTED), np.full(len(verdicts), -np.inf)
        for unit in np.flatnonzero(verdicts == ACTIVE):
            changed = verdicts.copy()
            changed[unit] = -sides[unit]
            gaps[unit] = value - self.constrained_best(scores, changed)[1]
        clearest = gaps.argmax()
        verdicts[clearest] = sides[clearest]

    def constrained_best(
        self, scores: np.ndarray, verdicts: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The best answer with all accepted units and no rejected one, as a mask, and its value.

        The value is -inf if there is none.
        """
        push = 2 * np.abs(scores).sum() + 1  # more than any two answers differ by
        answer = mask_of(self.structure.solve(scores + push * verdicts), len(scores))
        obeys = not np.where(answer, verdicts == REJECTED, verdicts == ACCEPTED).any()
        return answer, float(scores @ answer) if obeys else -math.inf

    def unit_scores(self) -> np.ndarray:
        """Each unit's total of empirical means, scaled to at most 1. An unseen arm is the worst."""
        question, counts = self.question, self.statistics.counts
        means = question.sign * self.statistics.sums / np.maximum(counts, 1)
        if counts.any():
            means[counts == 0] = means[counts > 0].min()
        scores = question.units.add_up(means, 1.0, np.zeros(self.structure.n))
        if self.structure.is_matroid:  # all answers are of one size, so the origin does not matter
            scores -= scores.min()
        return scores / (np.abs(scores).max() or 1.0) - _TILT * self.tilts

    def active_arms(self) -> Indices:
        return self.question.units.arms_in(self.verdicts == ACTIVE)

    @property
    def done(self) -> bool:
        """Whether the budget is spent or every unit decided. The answer may still be wrong."""
        return bool(self.statistics.counts.sum() >= self.budget or ACTIVE not in self.verdicts)

    def recommend(self) -> np.ndarray:
        """The best answer that agrees with the verdicts so far, as a 0/1 array over the arms."""
        with self._turn:
            answer, _ = self.constrained_best(self.unit_scores(), self.verdicts)
            return self.question.arms_of(np.flatnonzero(answer))

    def estimates(self, level: float = 0.95) -> "pd.DataFrame":
        """A row for each arm: `count`, the average `mean`, and Chernoff bounds `low` and `high`.

        An unstated σ is estimated, and the bounds are then approximate.
        """
        with self._turn:
            counts, sums = self.statistics.counts.copy(), self.statistics.sums.copy()
            problem, noise = copy.copy(self.problem), self.noise_model
            if not noise.is_fixed:
                problem.family = Gaussian(noise.sigma)
                problem.family.sigma[:] = noise.sigma if noise.has_scale else np.inf
        return chernoff_frame(problem, counts, sums, level)

    def before_add_arms(self, options: dict[str, Any]) -> None:
        raise ValueError(
            "CSAR cannot add arms: its phases and verdicts are for the arms that it began with. "
            "Use BayesChallenger."
        )

    def after_load(self) -> None:
        super().after_load()
        verdicts, tilts = self.verdicts, self.tilts
        if not (np.isin(verdicts, (-1, 0, 1)).all() and ((tilts >= 0) & (tilts <= 1)).all()):
            raise ValueError("a verdict or a tie-break is out of range")
        if self.constrained_best(np.zeros(len(verdicts)), verdicts)[1] < 0:
            raise ValueError("no answer agrees with the accepted and rejected units")


def _with_constrained_solves(structure: Structure) -> Structure:
    """The answers, with an oracle that a large score can force to take a unit."""
    if structure.n > MAX_UNITS:
        raise ValueError(
            f"The answers are made from {structure.n:,} units. Give CSAR at most {MAX_UNITS:,}."
        )
    if structure.any_sign:
        return structure
    if structure.count(MOST_LISTED) > MOST_LISTED:
        raise ValueError(
            f"CSAR needs the best route through given links, which among cycles is NP-hard, and "
            f"there are over {MOST_LISTED:,} routes to list. Use BayesChallenger or SoftChallenger."
        )
    return Explicit(structure.sets(), structure.n)
