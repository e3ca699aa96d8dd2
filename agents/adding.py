"""Adding arms: the larger problem, and the options that fit it."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from agents.rebuilding import carried_state, rebuild
from agents.saving.state import state_of
from agents.saving.writing import check_loading
from combgym.checks import is_labelled, is_pandas, reals
from combgym.compiled.cache import is_ours
from combgym.families import Gaussian
from combgym.io.labels import as_labels
from combgym.labelled import Labels, by_label, labels_of
from combgym.problem import Problem
from combgym.rewards import Linear
from combgym.structures import TopK


def add_arms(agent: Any, labels: Any, sigma: Any, features: Any) -> None:
    """`Agent.add_arms`. If it raises, the agent is as it was."""
    if not isinstance(labels, Iterable):
        raise ValueError(f"labels is {labels!r:.40}. Give a list with a label for each new arm.")
    rows = getattr(labels, "index", None) if is_pandas(labels) else None
    labels = [labels] if isinstance(labels, str | bytes) else as_labels(labels)
    if not labels:
        return
    # Columns of the table that the labels came from are in their order already.
    known = Labels(labels, rows=rows)
    sigma, features = (
        given if is_pandas(given) and given.index.equals(rows) else by_label(name, given, known)
        for name, given in (("sigma", sigma), ("features", features))
    )
    sigma = sigma.to_numpy() if is_pandas(sigma) else sigma
    old, options = agent.problem, dict(vars(agent)["_options"])
    problem = _larger_problem(old, labels, sigma, features)
    if not is_ours(type(agent)):
        check_loading(agent, options, state_of(agent), "add arms")
    agent.before_add_arms(options)
    _extend_options(options, old, len(labels), sigma)
    failures = agent._failures
    rebuild(agent, problem, options)
    agent._restore_failures(carried_state(agent._failures, state_of(failures), old, problem))


def _larger_problem(old: Problem, labels: list[Hashable], sigma: Any, features: Any) -> Problem:
    structure, family = old.structure, old.family
    if not (type(structure) is TopK and type(old.reward) is Linear and old.units.single):
        raise ValueError(
            f"Arms can be added to TopK with a linear reward and one arm to a unit, not to "
            f"{old!r}. Build a new agent, and replay the observations into it."
        )
    if isinstance(family, Gaussian) and family.is_stated:
        family = type(family)(_extended_sigma(family.sigma, len(labels), sigma))
    if old.features is not None:
        shape = len(labels), old.features.shape[1]
        if old.feature_names is not None:
            features = by_label("features", features, old.feature_names, axis=1)
        if np.shape(np.array(features, dtype=object)) != shape:
            raise ValueError(
                f"features is {features!r:.40}. Give a row of {shape[1]} numbers for each of the "
                f"{shape[0]} new arms."
            )
        features = [*old.features, *np.array(features, dtype=object)]
    elif features is not None:
        raise ValueError("The present arms have no features. Leave `features` out.")
    shown, n_arms = old.context_shape, old.n_arms + len(labels)
    return Problem(
        TopK(n_arms, structure.k),
        family=family,
        sense=old.sense,
        unit_labels=[*old.unit_labels, *labels],
        arm_labels=None if old.arm_labels is old.unit_labels else [*old.arm_labels, *labels],
        features=features,
        context_shape=(n_arms, shown[1]) if shown and len(shown) == 2 else shown,
        feature_names=old.feature_names,
        context_names=old.context_names,
    )


def _extended_sigma(present: Any, n_new: int, sigma: Any) -> np.ndarray:
    if sigma is None and np.ptp(present) > 0:
        raise ValueError("The arms differ in sigma. Give that of the new ones, as sigma=...")
    return np.append(present, reals("sigma", present[0] if sigma is None else sigma, n_new))


def _extend_options(options: dict[str, Any], old: Problem, n_new: int, sigma: Any) -> None:
    """Fit the options that have a value for each arm to the larger problem."""

    def is_by_arm(name: str) -> bool:
        value = options.get(name, ())
        is_named = is_labelled(value) and labels_of(value) is not None
        return not is_named and np.shape(value) == (old.n_arms,)

    if callable(options.get("oracle")):
        raise ValueError(
            f"The agent's oracle is a function of yours for {old.n_arms:,} arms. Use a built-in "
            "oracle, or build a new agent and replay the observations into it."
        )
    if is_labelled(options.get("sigma")):
        options["sigma"] = np.asarray(old.by_arm("sigma", options["sigma"]))
    if is_by_arm("sigma"):
        options["sigma"] = _extended_sigma(options["sigma"], n_new, sigma)
    elif sigma is not None and not (isinstance(old.family, Gaussian) and old.family.is_stated):
        raise ValueError("The present arms have no sigma of their own. Leave `sigma` out.")
    for name in ("prior_mean", "prior_weight"):
        if is_pandas(options.get(name)) or is_by_arm(name):
            values = np.asarray(old.by_arm(name, options[name], missing=None)).tolist()
            pairs = zip(old.arm_labels, values, strict=True)
            options[name] = {label: value for label, value in pairs if value is not None}
