"""BayesChallenger, this library's own heuristic for the best answer within a budget."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from agents.base import Agent
from agents.estimates import estimates_frame
from agents.exploration.bayes.design import Design
from agents.exploration.bayes.measurements import Measurements
from agents.exploration.bayes.model import MAX_ARMS, Fit, make_terms
from combgym.checks import bits, index, indices, real, reals, whole
from combgym.compiled.part import Names
from combgym.families import Gaussian
from combgym.identification import ask
from combgym.indices import Indices, mask_of
from combgym.oracles import MaskedOracle
from combgym.streams import stream
from combgym.structures import TopK

if TYPE_CHECKING:
    import pandas as pd

_PAIRS, _DRAWS_FOR_CHANCES = 100, 2_000
_MOST_CONDITIONS, _MOST_WORK = 20_000, 5e9  # to choose among; and times the data's size squared
_NEW_BLOCK = -1  # the code of the plate or day still to come


class BayesChallenger(Agent):
    """Measures what best tells likely winners apart, under a Gaussian model of the arms.

    The model shares what it learns among arms with like `factors` or `problem.features`. Each
    round it draws pairs of answers from the posterior, and plays the action that most shrinks the
    variance of their differences. It is a heuristic, and its chances are the model's beliefs.

    Args:
        budget: the number of outcomes after which it is `done`. It does not plan by this.
        answers, epsilon: as for Uniform. `epsilon` only says which answers count as right.
        factors: for each arm, a row with its level of each factor, such as ligand and base.
        levels: over how many levels, such as substrates, an arm's mean is an average. Only
            `plan` and `record` can name one.
        blocks: how many kinds of block, such as the plate or the day, `record` is told of.
        retired: the indices of arms that are neither measured nor named, but inform the model.
    """

    state_fields: ClassVar[Names] = ("data", "pending")
    scratch_fields: ClassVar[Names] = ("_fit",)

    def __init__(
        self,
        env_or_problem: Any,
        *,
        seed: int | None = None,
        budget: int | None = None,
        answers: Any = "best-arm",
        epsilon: float = 0.0,
        factors: Any = None,
        levels: int = 1,
        blocks: int = 0,
        retired: Sequence[int] = (),
    ) -> None:
        super().__init__(env_or_problem, seed=seed)
        problem, n = self.problem, self.problem.n_arms
        if n > MAX_ARMS:
            raise ValueError(f"There are {n:,} arms. Give BayesChallenger at most {MAX_ARMS:,}.")
        self.budget = math.inf if budget is None else whole("budget", budget)
        self.question, self.answers, self.epsilon = ask(problem, answers, epsilon), answers, epsilon
        self.masked_oracle = MaskedOracle(self.question.actions, self.rng)
        self.levels = whole("levels", levels)
        self.retired = mask_of(indices("retired", retired, n), n)
        if self.retired.any():
            self._check_retired()
        codes = _level_codes(problem.by_arm("factors", factors), n)
        self.terms = make_terms(codes, problem.features, self.levels > 1)
        self.data, self.pending = Measurements(n, whole("blocks", blocks, 0, 10)), np.zeros(n)
        self._fit: Fit | None = None

    def choose(self) -> Indices:
        units, oracle = self.problem.units, self.masked_oracle
        arms = np.arange(units.n_arms)
        late = np.repeat(arms, self.pending.round().astype(int)).tolist()
        if units.single and type(oracle.structure) is TopK:
            waiting = [(arm, 0) for arm in late]
            wells = self.plan(oracle.structure.k, oracle.available, waiting, repeats=False)
            return np.array([arm for arm, _ in wells])
        design = Design(self.fit, *self.challenges(), self._conditions(arms, np.zeros_like(arms)))
        for arm in late:
            design.add(arm)
        return oracle.best_not_empty(units.add_up(design.scores(), 1.0, np.zeros(len(units))))

    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.record(arms, outcomes[arms])
        self.pending *= 0.95  # so that a lost result is not awaited for ever

    def challenges(self) -> tuple[np.ndarray, np.ndarray]:
        """The differences between likely winners, as rows over the arms, and how often each came.

        A winner is the best answer under a posterior draw. Its challenger is that of another draw
        or, if that is the same, the best without one of its units; for an empty winner, with one.
        """
        draws, pairs = self.fit.draw(_PAIRS, self.rng), dict[tuple[bytes, ...], Any]()
        winners = [self._best(draw) for draw in draws]
        for draw, winner, other in zip(draws, winners, winners[1:] + winners[:1], strict=True):
            if np.array_equal(winner, other):
                if len(winner):
                    other = self._best(draw, without=self.rng.choice(winner))
                else:
                    other = self._best(draw, holding=self.rng.integers(self.question.structure.n))
            key = tuple(sorted([winner.tobytes(), other.tobytes()]))
            pairs.setdefault(key, [winner, other, 0])[2] += 1
        contrasts = [
            self._by_arm(winner) - self._by_arm(other) for winner, other, _ in pairs.values()
        ]
        return np.array(contrasts), np.array([often for *_, often in pairs.values()], np.float64)

    def plan(
        self,
        wells: int,
        available: Any = None,
        pending: Iterable[tuple[int, int]] = (),
        repeats: bool = True,
    ) -> list[tuple[int, int]]:
        """An arm and a level for each well of a plate, each the best after those before it.

        `available` is a 0/1 array over the arms, and `pending` lists wells whose results are late.
        """
        n = self.problem.n_arms
        late = [(index("a pending arm", arm, n), level) for arm, level in pending]
        available = self.problem.by_arm("available", available)
        offered = (1 - self.retired) * (1 if available is None else bits("available", available, n))
        if not offered.any():
            raise ValueError("Every arm is unavailable or retired. Make one available.")
        contrasts, often = self.challenges()
        # With many conditions or much data, only the arms most in contention are considered.
        room = min(_MOST_CONDITIONS, _MOST_WORK / (1 + len(self.data.counts)) ** 2) // self.levels
        order = np.lexsort((self.rng.random(n), -(often @ np.abs(contrasts))))
        arms = order[offered[order] == 1][: int(max(room, 1 if repeats else wells, 2))]
        cells = [(arm, level) for arm in arms.tolist() for level in range(self.levels)]
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells + late))}
        design = Design(self.fit, contrasts, often, self._conditions(*np.array(list(places)).T))
        for cell in late:
            design.add(places[cell])
        chosen, is_open = [], np.ones(len(cells), bool)
        for _ in range(whole("wells", wells, 1, math.inf if repeats else len(cells))):
            scores = design.scores()[: len(cells)] * (1 + 1e-9 * self.rng.random(len(cells)))
            place = int(np.where(is_open, scores, -1).argmax())
            design.add(place)
            chosen.append(cells[place])
            is_open[place] = repeats
        return chosen

    def record(self, arms: Any, values: Any, levels: Any = 0, blocks: Any = 0) -> None:
        """Take in measurements, with the level and the blocks of each as codes from 0.

        A level past `levels` informs the model, but is no part of the average.
        """
        if not len(arms):
            return
        values = reals("values", values, len(arms))
        arms = [index("arm", arm, self.problem.n_arms) for arm in arms]
        for arm, value in zip(arms, values, strict=True):
            self.problem.check_outcome(arm, value)
        if (conditions := self._conditions(arms, levels, blocks)).min() < 0:
            raise ValueError("A level or a block is negative. Give codes from 0.")
        with self._turn:
            self.data.add(conditions, values)
            self._fit = None

    def mark_pending(self, unit: int, change: float) -> None:
        arms = self.problem.units.of(unit)
        self.pending[arms] = np.clip(self.pending[arms] + change, 0, 100)

    @property
    def fit(self) -> Fit:
        """The posterior: the arms' `mean` and `covariance`."""
        if self._fit is None:
            family = self.problem.family
            noise = family.sigma**2 if isinstance(family, Gaussian) and family.is_stated else None
            self._fit = Fit(self.terms, self.data, self.levels, noise)
        return self._fit

    @property
    def done(self) -> bool:
        """Whether the budget is spent. That says nothing of whether the answer is right."""
        return bool(self.data.counts.sum() >= self.budget)

    def recommend(self) -> np.ndarray:
        """The answer with the best posterior mean, as a 0/1 array over the arms."""
        with self._turn:
            return self.question.arms_of(self._best(self.fit.mean))

    def winners(self) -> np.ndarray:
        """For each of 2,000 draws from the posterior, whether each arm is in the best answer."""
        with self._turn:
            draws = self.fit.draw(_DRAWS_FOR_CHANCES, stream(0, "chances"))
        return np.array([self._by_arm(self._best(draw)) > 0 for draw in draws])

    def chances(self) -> np.ndarray:
        """The model's probability that each arm is in the best answer, to within about 0.01."""
        return self.winners().mean(axis=0)

    def estimates(self, level: float = 0.95) -> "pd.DataFrame":
        """For each arm: `count`, the posterior `mean`, credible `low` and `high`, and `chance`."""
        from scipy.special import ndtri

        with self._turn:
            fit, data, chances = self.fit, self.data, self.chances()
            counts = np.bincount(data.conditions[:, 0], data.counts, self.problem.n_arms)
        mean = fit.mean if counts.any() else np.full(len(counts), np.nan)
        z = ndtri((1 + real("level", level, 0, 1, "()")) / 2)
        half = z * np.sqrt(fit.covariance.diagonal())
        frame = estimates_frame(self.problem, counts, mean, mean - half, mean + half)
        return frame.assign(chance=chances)

    def before_add_arms(self, options: dict[str, Any]) -> None:
        if options.get("factors") is not None:
            raise ValueError(
                "BayesChallenger has factors, and would not know the levels of new arms. Build a "
                "new one, and `record` the measurements in it."
            )

    def after_load(self) -> None:
        super().after_load()
        if not ((self.pending >= 0) & (self.pending <= 100)).all():
            raise ValueError("a count of late results is out of range")

    def _check_retired(self) -> None:
        actions, answers = self.question.actions, self.question.structure
        if not (self.problem.units.single and type(actions) is TopK and type(answers) is TopK):
            raise ValueError("Only a top-k of single arms can retire some. Leave retired out.")
        if (left := len(self.retired) - self.retired.sum()) < max(actions.k, answers.k):
            raise ValueError(f"Only {left} arms are not retired. Retire fewer.")

    def _best(self, means: np.ndarray, without: Any = None, holding: Any = None) -> Indices:
        """The ascending units of the best answer for these means."""
        question, barred = self.question, -3 * np.abs(means).sum() - 1
        values = np.where(self.retired, barred, question.sign * means)
        scores = question.units.add_up(values, 1.0, np.zeros(question.structure.n))
        if without is not None:
            scores[without] = barred
        if holding is not None:
            scores[holding] = -barred
        return np.sort(question.structure.solve(scores))

    def _by_arm(self, answer: Indices) -> np.ndarray:
        arms = np.array([arm for unit in answer for arm in self.question.units.of(unit)], np.int64)
        return np.bincount(arms, minlength=self.problem.n_arms).astype(np.float64)

    def _conditions(self, arms: Any, levels: Any, blocks: Any = _NEW_BLOCK) -> np.ndarray:
        conditions = np.zeros((len(arms), self.data.conditions.shape[1]), np.int64)
        conditions[:, 0], conditions[:, 1], conditions[:, 2:] = arms, levels, blocks
        return conditions


def _level_codes(factors: Any, n_arms: int) -> np.ndarray:
    if factors is None:
        return np.zeros((n_arms, 0), np.int64)
    table = np.array(factors, dtype=object)
    if table.ndim != 2 or len(table) != n_arms or not table.size:
        raise ValueError(
            f"factors has shape {table.shape}. Give a row of levels for each of {n_arms:,} arms."
        )
    return np.transpose([np.unique(c, return_inverse=True)[1] for c in table.astype(str).T])
