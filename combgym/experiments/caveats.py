"""What a reader of identification results must know about the world that they came from."""

import gymnasium
import numpy as np

from combgym.envs.env import bandit_of, wrappers_of
from combgym.envs.wrappers.drift import Drift
from combgym.families import Bounded, Gaussian
from combgym.instance import Instance
from combgym.outcomes import Correlated, Replay


def _has_fixed_means(env: gymnasium.Env) -> bool:
    """Whether neither Drift nor a new episode moves the means during a run."""
    kinds = set(map(type, wrappers_of(env)))
    is_redrawn = "redraw" in bandit_of(env).options and gymnasium.wrappers.TimeLimit in kinds
    return not is_redrawn and Drift not in kinds


def identification_notes(env: gymnasium.Env, has_budget: bool = False) -> list[str]:
    """Why an error rate may not hold. With a budget none is claimed, so only the first applies."""
    instance = bandit_of(env).instance
    if not _has_fixed_means(env) or not (instance.is_independent or _is_as_stated(instance)):
        return [
            "No error rate is guaranteed: that needs outcomes from the family, independent or with "
            "its stated correlation, and fixed means, which this world does not promise. Answers "
            "are judged by `instance.means` at the end of the run."
        ]
    if has_budget:
        return []
    if not instance.is_independent:
        return ['Outcomes are correlated. Of the thresholds, only "proven" allows for that.']
    if isinstance(instance.source, Replay) and not isinstance(instance.problem.family, Bounded):
        return [
            f"Outcomes are replayed measurements, which {instance.problem.family!r} only "
            "approximates, so the error rate is not guaranteed."
        ]
    return []


def _is_as_stated(instance: Instance) -> bool:
    """Whether outcomes are jointly Gaussian, with the covariance that the family states."""
    source, family = instance.source, instance.problem.family
    if type(source) is not Correlated or not isinstance(family, Gaussian) or not family.is_stated:
        return False
    scaled = source.root / family.sigma[:, None]
    varies = np.ix_(*[source.root.any(axis=1)] * 2)  # any σ bounds the noise of a constant arm
    return np.allclose((scaled @ scaled.T)[varies], family.correlations()[varies], atol=1e-5)
