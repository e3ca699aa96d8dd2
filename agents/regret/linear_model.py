"""Linear models of the arms' means: on features that are fixed, or that come with each round."""

import math

import numpy as np

from agents.regret.noise import NOMINAL, Noise
from agents.regret.regression import Regression
from combgym.checks import real
from combgym.compiled import compiled, kernel
from combgym.families import Family
from combgym.problem import Problem
from combgym.totals import Totals

MAX_FEATURES = 2_000
MAX_ENTRIES = 50_000_000  # in the arms' precision matrices together: 400 MB

_VAGUE = 1000  # the prior's deviation, in units of σ, where outcomes have no range
_STEADIEST = 1e-3  # a fitted σ counts as at least this share of the largest, against rounding
_TRUST = 10  # where the noise is learnt, the first guess counts as this many outcomes
_SAMPLE = 20  # so many contexts, or outcomes, show what is usual
_REACH = 1  # how far a feature may lie outside its range so far, in widths of that range
_LOOSE = 20  # a family's range is misleading if it is this many times that of the first outcomes


@compiled
class FeatureModel(Regression):
    """One θ for all arms, on their fixed features.

    With an `intercept`, an x is a constant and then the standardised features, and `offset` is the
    middle of the range, or else the average of the first outcomes. So the origin of the outcomes
    does not matter. Without one, the features are only scaled, and `offset` is 0.
    """

    statistics: Totals
    noise: Noise
    standard: np.ndarray  # the features, each of size 1
    n_constants: int  # 1 with an intercept
    width: float  # of the outcomes' range
    prior_scale: float  # 0 if it follows a fitted σ
    needs_offset: bool
    follows_noise: bool

    state_fields = ("factors", "moments", "sigma", "offset", "needs_offset")

    def __init__(
        self,
        problem: Problem,
        statistics: Totals,
        noise: Noise,
        rng: np.random.Generator,
        prior_scale: float | None = None,
        intercept: bool = True,
    ) -> None:
        features, family = problem.features, problem.family
        assert features is not None
        _check_size(features.shape[1], 1)
        self.statistics, self.noise, self.n_constants = statistics, noise, int(intercept)
        self.width = family.high - family.low if intercept else max(-family.low, family.high)
        if prior_scale is None and noise.is_fixed:
            prior_scale = self.width if math.isfinite(self.width) else _VAGUE * noise.sigma.max()
        if prior_scale is not None:
            self.prior_scale = real("prior_scale", prior_scale, low=0, ends="(]")
        if intercept:
            features = features - features[0]  # so that a constant column becomes exactly 0
            features = np.column_stack([np.ones(len(features)), features - features.mean(axis=0)])
        sizes = np.sqrt(np.mean(features**2, axis=0))
        self.standard = np.ascontiguousarray((features / np.where(sizes > 0, sizes, 1)).T)
        super().__init__(self.standard.copy(), noise.sigma.copy(), statistics.discount, rng)
        self.needs_offset = intercept and math.isinf(self.width)
        if intercept and not self.needs_offset:
            self.offset = family.low + self.width / 2
        self.follows_noise = not noise.is_fixed
        self.rebuild()

    @kernel
    def read(self, context: np.ndarray) -> None:
        pass

    @kernel
    def next_round(self, context: np.ndarray) -> None:
        self.age()

    @kernel
    def add(self, arm: int, outcome: float, weight: float) -> None:
        self.absorb(arm, weight * weight, weight * outcome)

    @kernel
    def end_round(self, is_refitted: bool) -> None:
        if is_refitted or self.needs_offset:
            self.rebuild()

    @kernel
    def rebuild(self) -> None:
        """Start from the prior, and take in all that the arms' statistics hold."""
        counts, sums, sigma = self.statistics.counts, self.statistics.sums, self.noise.sigma
        total = outcomes = largest = 0.0
        for arm in range(len(counts)):
            total, outcomes = total + sums[arm], outcomes + counts[arm]
            largest = max(largest, sigma[arm])
        if outcomes > 0 and self.n_constants and math.isinf(self.width):
            self.offset, self.needs_offset = total / outcomes, False
        for arm in range(len(counts) if self.follows_noise else 0):
            self.sigma[arm] = max(sigma[arm], _STEADIEST * largest)
        self.scale_features()
        for row in range(len(self.work)):
            self.moments[0, row] = 0.0
            for column in range(len(self.work)):
                self.factors[0, row, column] = 1.0 if row == column else 0.0
        for arm in range(len(counts)):
            if counts[arm] > 0:
                self.absorb(arm, counts[arm], sums[arm])

    @kernel
    def scale_features(self) -> None:
        """Multiply each by its prior deviation."""
        vague = 0.0
        for sigma in self.sigma:
            vague = max(vague, _VAGUE * sigma)
        for row in range(len(self.features)):
            scale = self.prior_scale or vague
            if row < self.n_constants:
                scale = vague if math.isinf(self.width) else self.width
            for arm in range(len(self.sigma)):
                self.features[row, arm] = scale * self.standard[row, arm]

    def after_load(self) -> None:
        super().after_load()
        if not (np.isfinite(np.append(self.sigma, self.offset)).all() and self.sigma.min() > 0):
            raise ValueError("the model's noise or offset is not one that outcomes could give")
        self.scale_features()


@compiled
class ContextModel(Regression):
    """A θ for each arm if the context is one vector, or one for all if it has a row for each arm.

    An x is a constant, then the features less their `origin` and divided by their `scale`. These
    follow the mean and the deviation of the contexts so far, so the features' units do not matter.
    A feature that has not varied yet is left out.

    Two heuristics limit what an outlier can do. A feature far outside its range so far is clipped,
    though the range grows each time. And if the noise is learnt, and the first outcomes fill little
    of the family's range, then their own range sets the prior and the first guess.

    Where the family has no range, the prior is centred on the first outcome. If the noise is then
    learnt, the first guess is half the range of the outcomes so far.

    Args:
        shape: that of a context.
        sigma: the noise of each arm, which also says how many there are.
        prior_scale: the prior deviation of what a feature adds when it moves by its own deviation.
        learn_noise: whether `sigma` is only a first guess, which the residuals correct by a factor.
    """

    intercept_scale: float
    prior_scale: float
    learn_noise: bool
    origin: np.ndarray
    scale: np.ndarray
    rounds: float
    totals: np.ndarray  # of each row of the contexts, less `origin`
    squares: np.ndarray  # of each feature, less `origin`, over all rows
    errors: float  # the sum of the squared errors of prediction, each over its predicted variance
    n_errors: float
    gram: np.ndarray
    lows: np.ndarray  # the range of each feature so far, after clipping
    highs: np.ndarray
    varied: np.ndarray  # for how many rounds that range has had a width
    guess: float  # the first guess of the noise's variance, over `sigma`²
    n_first: int  # how many of the first outcomes have come; then their range
    lowest: float
    highest: float
    is_bounded: bool
    holds_prior: bool  # whether `prior_scale` is in the outcomes' units, though `sigma` is not
    prior_gain: float  # then about 1 / `inflation`, and else 1

    state_fields = (
        *("factors", "moments", "origin", "scale", "rounds", "totals", "squares", "errors"),
        *("n_errors", "lows", "highs", "varied", "offset", "guess", "n_first", "lowest"),
        *("highest", "prior_gain"),
    )

    def __init__(
        self,
        shape: tuple[int, ...],
        family: Family,
        sigma: np.ndarray,
        rng: np.random.Generator,
        *,
        prior_scale: float | None = None,
        discount: float = 1.0,
        learn_noise: bool = False,
    ) -> None:
        rows, width = (1, *shape)[-2:]
        _check_size(width, len(sigma) // rows)
        super().__init__(np.zeros((1 + width, rows)), sigma, discount, rng)
        self.intercept_scale = (family.high - family.low) / 2
        self.is_bounded, self.guess = math.isfinite(self.intercept_scale), 1.0
        if self.is_bounded:
            self.offset = family.low + self.intercept_scale
        else:
            self.intercept_scale = _VAGUE * sigma.max()
        self.holds_prior = learn_noise and not self.is_bounded and prior_scale is not None
        self.prior_gain = 1.0
        if prior_scale is None:  # the features together may move a mean as far as the intercept
            prior_scale = self.intercept_scale / math.sqrt(width)
        self.prior_scale = real("prior_scale", prior_scale, low=0, ends="(]")
        self.origin, self.scale, self.squares = np.zeros((3, width))
        self.lows, self.highs, self.varied = np.zeros((3, width))
        self.totals, self.gram = np.zeros((rows, width)), np.zeros((1 + width, 1 + width))
        self.features[0], self.learn_noise = self.intercept_scale, learn_noise

    @kernel
    def read(self, context: np.ndarray) -> None:
        rows = context.reshape(self.totals.shape)
        for column in range(len(self.scale)):
            values, origin, scale = (
                self.features[1 + column],
                self.origin[column],
                self.scale[column],
            )
            gain = self.prior_gain * self.prior_scale / scale if scale > 0 else 0.0
            low, high = self.limits(column)
            for row in range(len(values)):
                values[row] = gain * (min(max(rows[row, column], low), high) - origin)

    @kernel
    def limits(self, column: int) -> tuple[float, float]:
        """What a feature is clipped to."""
        low, high = self.lows[column], self.highs[column]
        if self.varied[column] < _SAMPLE:
            return -math.inf, math.inf
        return low - _REACH * (high - low), high + _REACH * (high - low)

    @kernel
    def next_round(self, context: np.ndarray) -> None:
        is_too_large = False
        for value in context.reshape(-1):
            is_too_large |= abs(value) > 1e100
        if is_too_large:  # its square could overflow, and spoil all that was learnt
            raise ValueError("A feature of the context is beyond ±1e100. Correct or rescale it.")
        self.age()
        self.errors, self.n_errors = self.discount * self.errors, self.discount * self.n_errors
        rows = context.reshape(self.totals.shape)
        origin, totals, squares = self.origin, self.totals, self.squares
        if self.rounds == 0:
            for column in range(len(origin)):
                origin[column] = self.lows[column] = self.highs[column] = rows[0, column]
        self.rounds += 1
        for column in range(len(origin)):
            low, high = self.limits(column)
            centre, square = origin[column], squares[column]
            for row in range(len(rows)):
                distance = min(max(rows[row, column], low), high) - centre
                totals[row, column] += distance
                square += distance * distance
            squares[column] = square
        is_stale = self.holds_prior and not 1 / 1.5 <= self.prior_gain * self.inflation <= 1.5
        for column in range(len(origin)):
            expected = self.rounds * len(rows) * self.scale[column] ** 2
            if is_stale or not expected / 1.5 <= squares[column] <= 1.5 * expected:
                self.standardise()
                break
        self.read(context)
        for column in range(len(origin)):  # only now, so that `read` clips as the sums did
            low, high = self.limits(column)
            least, most = self.lows[column], self.highs[column]
            for row in range(len(rows)):
                least, most = min(least, rows[row, column]), max(most, rows[row, column])
            self.lows[column], self.highs[column] = max(least, low), min(most, high)
            self.varied[column] += least < most

    @kernel
    def add(self, arm: int, outcome: float, weight: float) -> None:
        if not self.is_bounded:
            self.widen(outcome)
        if self.learn_noise:
            centre, spread = self.marginal(arm)
            variance = self.sigma[arm] ** 2 + (weight * spread) ** 2
            self.errors += (outcome - weight * centre) ** 2 / variance
            self.n_errors += 1
            self.inflate()
        self.absorb(arm, weight * weight, weight * outcome)
        if self.learn_noise and self.is_bounded and self.n_first < _SAMPLE:
            self.lowest = min(self.lowest, outcome) if self.n_first else outcome
            self.highest = max(self.highest, outcome) if self.n_first else outcome
            self.n_first += 1
            share = (self.highest - self.lowest) / (2 * self.intercept_scale)
            if self.n_first == _SAMPLE and 0 < share < 1 / _LOOSE:
                self.narrow((self.lowest + self.highest) / 2, share)

    @kernel
    def widen(self, outcome: float) -> None:
        """Follow the range of outcomes that have no bounds."""
        if self.n_first == 0:
            self.offset = self.lowest = self.highest = outcome
            self.n_first = 1
        self.lowest, self.highest = min(self.lowest, outcome), max(self.highest, outcome)
        if self.learn_noise:
            half = (self.highest - self.lowest) / 2 or abs(outcome) or NOMINAL
            self.guess = (half / self.sigma[0]) ** 2

    @kernel
    def narrow(self, middle: float, share: float) -> None:
        """Go on as if the family's range had this middle, and this share of its width."""
        # b loses Σ x/σ² times the move. As x[0] is constant, the first row of A - I holds that sum.
        move = (middle - self.offset) / self.intercept_scale
        for model in range(len(self.factors)):
            first = self.factors[model, 0]
            for row in range(len(first)):
                self.moments[model, row] -= move * first[0] * first[row]
            self.moments[model, 0] += move
        self.offset, self.guess, self.errors, self.n_errors = middle, share * share, 0.0, 0.0
        self.inflate()  # which scales the prior along with the noise

    @kernel
    def inflate(self) -> None:
        """The estimate of the noise, over `sigma`, under a normal-inverse-gamma prior."""
        self.inflation = math.sqrt((_TRUST * self.guess + self.errors) / (_TRUST + self.n_errors))

    @kernel
    def standardise(self) -> None:
        """Move to the features' present means and deviations, and restate the evidence in them."""
        stretch, shift = self.work, self.spare
        stretch[0], shift[0], count = 1.0, 0.0, self.rounds * len(self.totals)
        gain = 1 / self.inflation if self.holds_prior else 1.0
        for column in range(len(self.scale)):
            total = 0.0
            for row in range(len(self.totals)):
                total += self.totals[row, column]
            move = total / count
            for row in range(len(self.totals)):
                self.totals[row, column] -= self.rounds * move
            self.squares[column] = max(self.squares[column] - total * move, 0.0)
            scale = math.sqrt(self.squares[column] / count)
            inverse = 1 / scale if scale > 0 else 0.0
            stretch[1 + column] = self.scale[column] * inverse * (gain / self.prior_gain)
            shift[1 + column] = -move * inverse * gain * self.prior_scale / self.intercept_scale
            self.origin[column] += move
            self.scale[column] = scale
        self.prior_gain = gain
        for model in range(len(self.factors)):
            self.restate(self.factors[model], self.moments[model], stretch, shift)

    @kernel
    def restate(
        self, factor: np.ndarray, moments: np.ndarray, stretch: np.ndarray, shift: np.ndarray
    ) -> None:
        """Make R and b what they would be had each x been Tx = stretch * x + shift * x[0]."""
        gram, width = self.gram, len(moments)
        for row in range(width):
            moments[row] = stretch[row] * moments[row] + shift[row] * moments[0]
            for column in range(row, width):
                gram[row, column] = -1.0 if row == column else 0.0  # the evidence is A - I
                for earlier in range(row + 1):
                    gram[row, column] += factor[earlier, row] * factor[earlier, column]
        for row in range(width):  # Cholesky's method, on I + T(A - I)Tᵀ
            for column in range(row, width):
                entry = stretch[row] * (
                    stretch[column] * gram[row, column] + shift[column] * gram[0, row]
                ) + shift[row] * (stretch[column] * gram[0, column] + shift[column] * gram[0, 0])
                for earlier in range(row):
                    entry -= factor[earlier, row] * factor[earlier, column]
                if row == column:  # only rounding could take a pivot below the prior's
                    factor[row, row] = math.sqrt(1 + max(entry, 0.0))
                else:
                    factor[row, column] = entry / factor[row, row]

    def usual_context(self) -> np.ndarray:
        return self.origin + self.totals / max(self.rounds, 1)

    def after_load(self) -> None:
        super().after_load()
        tallies = [self.rounds, self.errors, self.n_errors, self.guess, self.n_first, *self.varied]
        tallies.append(self.prior_gain or -1.0)
        sizes = np.concatenate([self.scale, self.squares, self.highs - self.lows, tallies])
        places = np.append(self.origin + self.totals, [self.offset, self.lowest, self.highest])
        if not (np.isfinite(np.append(sizes, places)).all() and sizes.min() >= 0):
            raise ValueError("a sum over the contexts is not one that contexts could give")
        self.inflate()


def _check_size(width: int, n_models: int) -> None:
    if width > MAX_FEATURES:
        raise ValueError(f"There are {width:,} features. Give at most {MAX_FEATURES:,}.")
    if n_models * (1 + width) ** 2 > MAX_ENTRIES:
        raise ValueError(
            f"A model of {width:,} features for each of {n_models:,} arms is too large. Use at "
            f"most {math.isqrt(MAX_ENTRIES // n_models) - 1:,} features, or give the context a "
            "row for each arm, so that they share one model."
        )
