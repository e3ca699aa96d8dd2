"""When to stop."""

import copy
import math
from typing import Any, ClassVar, NamedTuple

import numpy as np

from combgym.checks import real
from combgym.compiled import Part, compiled, kernel
from combgym.compiled.part import Names
from combgym.families import Gaussian
from combgym.identification.bets import GaussianMixture, Rule
from combgym.identification.choice import make_criterion, make_rivals
from combgym.identification.criteria import Criterion, EqualShares
from combgym.identification.question import ask
from combgym.identification.rivals import Rivals
from combgym.identification.search import FULL_EFFORT
from combgym.problem import Problem, problem_of
from combgym.totals import Totals

_PATIENCE = 1.1  # after a search gives up, the next waits until the rounds grow by this factor
_STANDING_EFFORT = 5_000  # branches for the exact least capital, which only a reader needs


class Standing(NamedTuple):
    """Where an identification stands.

    Attributes:
        leader, rival: the best answer so far and its closest rival, as 0/1 arrays over the arms.
            `rival` is None if no answer could overtake the leader.
        evidence: the log-capital of the bets on the leader or, under a threshold on the GLR, the
            log-likelihood ratio. It is 0 while an arm is unseen, and never less.
        threshold: what the evidence must exceed.
        done: whether it does, against every rival.
        exact: False if the search for the closest rival gave up, so that a closer one may exist.
    """

    leader: np.ndarray
    rival: np.ndarray | None
    evidence: float
    threshold: float
    done: bool
    exact: bool


@compiled
class StoppingRule(Part):
    """Stop once the evidence for the leader against every rival exceeds a threshold.

    Under "proven" and "paper", the chance of ever stopping on an answer that is more than
    `epsilon` from the best is at most `delta`, however the actions were chosen and however often
    the rule is asked. That assumes independent outcomes from the problem's family. A Gaussian one
    must state σ, unless `threshold` gives bets, which have their own assumptions.

    Args:
        answers: "best-arm", "worst-arm", "best-action", "top-3" and the like, or a structure over
            the arms. On a problem of costs the best is the lowest, and the worst the highest.
            "each-top-3" allows each of the three to fall `epsilon` short of the third best.
        delta: the error rate, in (0, 1).
        epsilon: how far short of the best total an answer may fall.
        threshold: "proven"; "paper", the slower rule of Jourdan et al.; "heuristic", which stops
            sooner and guarantees nothing; a function of (t, delta) that the GLR must exceed; or
            bets of your own, as a `combgym.identification.Rule`.
    """

    rivals: Rivals
    totals: Totals
    criterion: Criterion
    needed: np.ndarray  # a 0/1 mask of the arms that some answer holds
    unseen: int  # how many of those have no outcome
    blocker: int  # the rival that last stood in the way, and probably still does
    wait_until: float  # the round before which no search is worth trying again

    state_fields: ClassVar[Names] = {
        "rivals": "rivals",
        "samples.deviations": "deviations",  # an agent stores the rest of `totals` as its own
        "witness": "blocker",
        "wait_until": "wait_until",
    }

    def __init__(
        self,
        env_or_problem: Any,
        *,
        answers: Any = "best-arm",
        delta: float = 0.1,
        epsilon: float = 0.0,
        threshold: Any = "proven",
    ) -> None:
        problem = problem_of(env_or_problem)
        if isinstance(threshold, Rule):
            problem, threshold = _with_bets(problem, threshold)
        self.question = question = ask(problem, answers, epsilon)
        self.rivals = make_rivals(question)
        self.threshold, self.delta = threshold, real("delta", delta, 0, 1, "()")
        self.totals = Totals(problem)
        self.deviations = self.totals.keep_variances()
        self.criterion = make_criterion(question, self.rivals, self.totals, threshold, self.delta)
        self.needed = np.zeros(problem.n_arms, np.int8)
        self.needed[question.needed] = 1

    def standing(
        self, counts: Any, sums: Any, rounds: float | None = None, *, squares: Any = None
    ) -> Standing:
        """Judge the number and the sum of each arm's outcomes. Asking changes nothing.

        A Series or a dict is matched by its labels, and may leave out an arm that has no outcome.

        Args:
            rounds: by default, the fewest that could have given these counts.
            squares: the sum of each arm's squared outcomes. Bounded outcomes that vary little then
                stop sooner; without it, they are taken to vary as much as they can.
        """
        rounds = 0 if rounds is None else real("rounds", rounds, low=0)
        totals = Totals.from_sums(self.question.problem, counts, sums, squares)
        return self.standing_of(totals, rounds)

    def standing_of(self, totals: Totals, rounds: float) -> Standing:
        """`standing`, for totals that are known to be valid."""
        question, counts, rivals = self.question, totals.counts, make_rivals(self.question)
        criterion = make_criterion(question, rivals, totals, self.threshold, self.delta)
        criterion.reserve(rounds := float(max(counts.max(), rounds)), 0)
        level, unseen = criterion.level(rounds, counts.sum()), self.estimate(totals, rivals)
        rivals.glr.weigh(counts)
        evidence = rivals.closest(math.inf, 4 * rivals.leader_size if unseen else FULL_EFFORT)
        rival = None if rivals.nearest < 0 else question.arms_of(rivals.answer(rivals.nearest))
        exact = certain = rivals.certain
        if isinstance(criterion, EqualShares) and not unseen:
            evidence, certain = criterion.least(rivals, math.inf, _STANDING_EFFORT), rivals.certain
        if not (certain or unseen) and evidence > level:
            evidence = min(evidence, criterion.least(rivals, level, FULL_EFFORT))
            certain = rivals.certain
        evidence, leader = 0.0 if unseen else float(evidence), question.arms_of(rivals.leader())
        return Standing(leader, rival, evidence, level, certain and evidence > level, exact)

    def after_load(self) -> None:
        if not 0 <= self.blocker < max(len(self.rivals.sizes), self.question.n_rivals):
            raise ValueError("the stopping rule names a rival that it does not have")

    @kernel
    def estimate(self, totals: Totals, rivals: Rivals) -> int:
        """Give `rivals` the means, and count the unseen arms. Those get the worst mean seen."""
        counts, sums = totals.counts, totals.sums
        means, low, high = rivals.glr.means, rivals.glr.floor, rivals.glr.family.high
        missing, unseen, worst = 0, 0, math.inf
        for arm in range(len(means)):
            means[arm] = min(max(sums[arm] / max(counts[arm], 1e-300), low), high)
            missing += counts[arm] == 0
        if missing:
            for arm in range(len(means)):
                if counts[arm] > 0:
                    worst = min(worst, rivals.sign * means[arm])
            for arm in range(len(means)):
                if counts[arm] == 0:
                    unseen += int(self.needed[arm])
                    if math.isfinite(worst):
                        means[arm] = rivals.sign * worst
        rivals.follow()
        return unseen

    @kernel
    def update(self, rounds: float, outcomes: float) -> bool:
        """`standing_of(totals).done` for agents, which ask every round and try `blocker` first."""
        rivals, criterion = self.rivals, self.criterion
        self.unseen = self.estimate(self.totals, rivals)
        if self.unseen or rounds < self.wait_until:
            return False
        level = criterion.level(rounds, outcomes)
        rivals.glr.weigh(self.totals.counts)
        if self.blocker < rivals.count and criterion.blocks(rivals, self.blocker, level):
            return False
        if criterion.least(rivals, level, FULL_EFFORT) <= level:
            self.blocker = rivals.nearest
            return False
        if not rivals.certain:
            self.wait_until = rounds * _PATIENCE
        return rivals.certain


def _with_bets(problem: Problem, bets: Rule) -> tuple[Problem, Rule]:
    """The two, fitted to each other. Under bets, the family's σ only puts the rivals in order."""
    sigma: Any = 1.0
    if type(bets) is GaussianMixture:
        sigma = problem.by_arm("sigma", bets.definition()["sigma"])
        bets = GaussianMixture(sigma, bets.width)
    if not problem.family.is_stated:
        problem = copy.copy(problem)
        problem.family = Gaussian(sigma).for_arms(problem.n_arms)
    return problem, bets
