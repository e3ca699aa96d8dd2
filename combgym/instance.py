"""A problem together with its truth."""

import copy
import functools
import math
from typing import Any, NamedTuple, Self, cast

import numpy as np

from combgym.checks import reals
from combgym.families import Gaussian
from combgym.oracles import make_oracle
from combgym.outcomes import Correlated, Redraw, Source
from combgym.outcomes.source import fitted
from combgym.problem import Problem
from combgym.rewards import Linear
from combgym.structures import TopK
from combgym.structures.base import ENUMERATION_LIMIT


class Solution(NamedTuple):
    """A 0/1 action and its expected reward. Unless `optimal`, a better one may exist."""

    action: np.ndarray
    value: float
    optimal: bool


class Instance:
    """A `Problem` and its true means. Environments and scorers hold one; agents never do.

    `means` has a number for each arm, or is an `outcomes.Source`, such as a `Replay` of real
    measurements. If a source moves the means, `means`, `best` and `value` are for its typical ones.
    """

    def __init__(self, problem: Problem, means: Any) -> None:
        if not isinstance(problem, Problem):
            raise ValueError(f"problem is {problem!r:.60}. Give a combgym.Problem.")
        if not problem.family.is_stated and _draws_from_family(means):
            problem = copy.copy(problem)  # a simulation's σ is its truth, so agents may know it
            problem.family = cast(Gaussian, problem.family).simulated()
        self.problem = problem
        #: What outcomes are drawn from.
        self.source: Any = problem.family
        family = problem.family
        is_plain = not isinstance(means, Source)
        means = problem.by_arm("means", means) if is_plain else means
        if is_plain and isinstance(family, Gaussian) and family.correlation is not None:
            means = Correlated(reals("means", means, problem.n_arms), family.covariance())
        if isinstance(means, Source):
            self.source = fitted(means, problem)
            means = self.source.means
            if self.source.regret_against == "hindsight" and not isinstance(problem.reward, Linear):
                raise ValueError(
                    f"The best fixed action in hindsight is out of reach for {problem.reward!r}. "
                    "Use a linear reward, or regret_against='round'."
                )
        elif problem.context_shape is not None:
            raise ValueError(
                "The problem has contexts, which plain means do not supply. Give a source that "
                "does, such as combgym.outcomes.Rows(table, contexts)."
            )
        self.means = reals("means", means, problem.n_arms, *problem.mean_range)
        self.means.flags.writeable = False

    @property
    def is_independent(self) -> bool:
        """Whether every outcome is an independent draw about a fixed mean, as far as is known."""
        return not isinstance(self.source, Source) or self.source.is_independent

    @property
    def rounds(self) -> float:
        """How many rounds the source can serve."""
        return self.source.rounds if isinstance(self.source, Source) else math.inf

    def redrawn(self, redraw: Redraw) -> "Instance":
        """Another instance of the same problem."""
        problem, source = self.problem, self.source
        if isinstance(source, Source):
            redraw = Redraw(redraw.how, redraw.rng, source._labels_in(problem))
            return Instance(problem, source.redrawn(redraw, *problem.mean_range))
        redraw = Redraw(redraw.how, redraw.rng, problem.arm_index)
        return Instance(problem, redraw.values(self.means, *problem.mean_range))

    def value(self, action: Any) -> float:
        """The expected reward of a 0/1 array, allowed or not; for a cost, minus its total."""
        chosen = np.flatnonzero(self.problem.check_action(action))
        return float(self.evaluator.value(chosen))

    @functools.cached_property
    def evaluator(self) -> Any:
        """The part behind `value`, for kernels."""
        return self.problem.reward.evaluator(self.means.copy())

    @functools.cached_property
    def best(self) -> Solution:
        """The optimum; or, where that is out of reach, the best that local search finds."""
        structure, reward = self.problem.structure, self.problem.reward
        if reward.solver(self.problem, np.random.default_rng(0)) is None and (
            reward.is_estimated
            or (isinstance(structure, TopK) and structure.count() > ENUMERATION_LIMIT)
        ):
            found = self._solve("local-search", optimal=False)
            return max(found, self.greedy, key=lambda solution: solution.value)
        return self._solve("exact", optimal=True)

    @functools.cached_property
    def greedy(self) -> Solution:
        """What the greedy oracle picks; the optimum on a structure that has no greedy oracle."""
        problem = self.problem
        if problem.reward.greedy_is_exact(problem) or not isinstance(problem.structure, TopK):
            return self.best
        return self._solve("greedy", optimal=False)

    def _solve(self, oracle: str, optimal: bool) -> Solution:
        # An estimated reward keeps score with a larger sample than its oracles draw: search that.
        objective = self.evaluator if hasattr(self.evaluator, "gain") else None
        action = make_oracle(self.problem, oracle, objective=objective)(self.means)
        return Solution(action, self.value(action), optimal)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # it never changes, and `best` can be costly

    def __repr__(self) -> str:
        return f"Instance({self.problem!r})"


def _draws_from_family(means: Any) -> bool:
    """Whether the noise is the family's, and not that of measurements or of a source's own."""
    if not isinstance(means, Source):
        return True
    return getattr(means, "noisy", False) is True or type(means).draw is Source.draw
