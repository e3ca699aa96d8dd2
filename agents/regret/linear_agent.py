"""What LinTS and LinUCB share: a linear model, and how it learns and reports."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.options import inherit_options
from agents.regret.base import RegretAgent
from agents.regret.linear_model import ContextModel, FeatureModel
from agents.regret.noise import Noise, make_noise
from combgym.compiled import kernel
from combgym.families import Gaussian
from combgym.indices import Indices

if TYPE_CHECKING:
    import pandas as pd


class LinearAgent(RegretAgent):
    """An agent that takes the means to be linear in the context, or else in the arms' features."""

    posterior: Any  # a ContextModel or a FeatureModel

    state_fields = ("posterior",)

    @inherit_options(RegretAgent)
    def __init__(
        self,
        env_or_problem: Any,
        *,
        sigma: Any = None,
        prior_scale: float | None = None,
        intercept: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(env_or_problem, **options)
        problem, name = self.problem, type(self).__name__
        shape, family = problem.context_shape, problem.family
        if shape is None and problem.features is None:
            raise ValueError(
                f"{name} needs features or contexts, and this problem has neither. Give `features` "
                "a row of numbers for each arm, or give a `context_shape`, or use CTS."
            )
        if intercept not in (True, False):
            raise ValueError(f"intercept is {intercept!r:.60}. Give True or False.")
        if shape is None:
            self.use_noise(sigma)
            self.posterior = FeatureModel(
                problem, self.statistics, self.noise_model, self.rng, prior_scale, intercept
            )
            is_resolved = self.noise_model.is_fixed
        elif self.statistics.counts.any():
            raise ValueError(
                f"With contexts an arm has no one mean, so {name} takes no prior_mean. Leave it "
                "out, and pass earlier rounds to `observe`."
            )
        elif not intercept:
            raise ValueError(f"With contexts {name} always has an intercept. Leave it out.")
        else:
            learn_noise = sigma is None and not (isinstance(family, Gaussian) and family.is_stated)
            noise = make_noise(problem, self.statistics, sigma)
            is_resolved, self.needs_context = noise.is_fixed, True
            # An arm's spread is partly the contexts', so here the model's errors give the noise.
            self.noise_model = Noise(noise.sigma)
            self.posterior = ContextModel(
                shape,
                family,
                noise.sigma,
                self.rng,
                prior_scale=prior_scale,
                discount=self.statistics.discount,
                learn_noise=learn_noise,
            )
            self.resolve_options(sigma=None if learn_noise else noise.sigma)
        if is_resolved:
            self.resolve_options(prior_scale=self.posterior.prior_scale)

    @kernel
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        self.posterior.next_round(self.context)
        self.statistics.next_round()
        is_refitted = self.noise_model.add_outcomes(self.statistics, arms, outcomes)
        for arm in arms:
            self.posterior.add(arm, outcomes[arm], 1.0)
        self.posterior.end_round(is_refitted)

    def recommend(self, context: Any = None) -> np.ndarray:
        """The oracle's action for the posterior means in a context; by default the average one."""
        with self._reporting_on(context):
            return super().recommend()

    def estimates(self, level: float = 0.95, context: Any = None) -> "pd.DataFrame":
        """A row for each arm: `count`, the posterior `mean`, and a credible `low` and `high`.

        They are for the given `context`; by default, for the average of those seen.
        """
        with self._reporting_on(context):
            return super().estimates(level)

    @contextlib.contextmanager
    def _reporting_on(self, context: Any) -> Iterator[None]:
        with self.fixed_ties():  # which also makes other threads wait
            self.posterior.asked = None if context is None else self.problem.check_context(context)
            try:
                yield
            finally:
                self.posterior.asked = None

    def after_add_arms(self) -> None:
        if isinstance(self.posterior, FeatureModel):
            self.posterior.rebuild()  # new arms change the scale of the features
