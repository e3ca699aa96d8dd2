"""Agent files of earlier versions. Each function turns a decoded file into one of the next version.

The names here are frozen: they describe files that exist.
"""

from typing import Any

import numpy as np

from combgym.indices import along_lists

_REGRET = {"discount": 1.0, "prior_mean": None, "prior_weight": 1}
_IDENTIFICATION = {"answers": "best-arm", "delta": 0.1, "epsilon": 0.0, "threshold": "proven"}
_GAME = {"learner": "lloo", "tracking": "c", "shared": False, "max_learners": 16}

#: What each agent's options were in version 1, unless given.
DEFAULTS: dict[str, dict[str, Any]] = {
    "BGCTS": _REGRET,
    "CTS": _REGRET,
    "CTSGreedy": _REGRET,
    "CUCB": _REGRET | {"exploration": 1.5},
    "CombGame": _IDENTIFICATION | _GAME,
    "ESCB": _REGRET | {"oracle": "exact", "exploration": 1.0},
    "KLCUCB": _REGRET | {"exploration": 1.0},
    "LinTS": _REGRET,
    "SoftChallenger": _IDENTIFICATION,
    "Uniform": _IDENTIFICATION,
}

#: The start of a path, that in version 2, and the fields under it, each `name` or `old>new`.
#: Any other path was a constant, a buffer or an index, which is rebuilt.
PATHS = [
    ("", "", "rng proposal awaiting done"),
    ("tally.", "statistics.", "counts sums rounding pending rounds"),
    ("posterior.", "posterior.", "factor moments"),
    ("lazy.", "lazy.", "shuffled cursors tails.bars"),
    ("lazy.calendar.", "lazy.wheel.", "today>now end due"),
    ("rule.", "rule.", "witness wait_until"),
    ("rule.rivals.", "rule.rivals.", "leader_list leader_size changes"),
    ("rule.rivals.", "rule.rivals.", "answers lengths due"),
    ("learner.", "learner.", "seat>active points totals steps stiffness ranges variances"),
    ("learner.", "learner.", "gaps mixes anchors epochs horizons ends largest"),
    ("learner.catalogue.", "learner.actions.", "members lengths size"),
    ("learner.mixture.", "learner.mixture.", "shares offsets stored scale elapsed decay"),
    ("learner.mixture.", "learner.mixture.", "touches>n_changed touched>last_changed"),
    ("seating.", "pool.", "answers lengths last_used"),
    ("tracking.", "tracking.", "plays opened leaves horizon"),
]
#: These are state only beside a working set of rivals. A table of swaps is rebuilt.
WORKING_SET = ("rule.rivals.count", "rule.rivals.values")


def upgrade(saved: dict[str, Any], kind: Any) -> None:
    """Bring a file up to the latest version. `kind` is the class of a user's agent."""
    if saved["version"] <= 1:
        _from_version_1(saved)
    if saved["version"] <= 2:
        _from_version_2(saved, kind)


def _from_version_1(saved: dict[str, Any]) -> None:
    """It stored private field paths, and only the options that were given."""
    name, paths = saved["class"], saved["state"]
    options, state = DEFAULTS.get(name, {}) | saved["arguments"], {}
    for old_start, new_start, fields in PATHS:
        for field in fields.split():
            old, _, new = field.partition(">")
            if old_start + old in paths:
                state[new_start + (new or old)] = paths[old_start + old]
    if "rule.rivals.answers" in paths:
        state |= {path: paths[path] for path in WORKING_SET}
    if name in ("CTS", "CTSGreedy"):
        options["sampler"] = "lazy" if "lazy.shuffled" in paths else "plain"
    n_arms = len(paths["tally.sums"])
    if "threshold" in options:  # an agent keeps its rule: two in turn would spend δ twice
        options["threshold"] = "paper" if options["threshold"] == "proven" else options["threshold"]
        state["rule.samples.deviations"] = np.zeros(n_arms)  # no threshold on the GLR reads them
    if "lazy.shuffled" in paths:
        state["lazy.wheel.order"] = along_lists(paths["lazy.calendar.after"], n_arms)
    # A Series of priors for some arms was stored without its labels. The counts hold its effect.
    priors = [options.get(key) for key in ("prior_mean", "prior_weight")]
    if any(isinstance(p, np.ndarray) and p.size not in (1, n_arms) for p in priors):
        options |= {"prior_mean": None, "prior_weight": 1}
    saved |= {"arguments": options, "state": state, "built_in": True}


def _from_version_2(saved: dict[str, Any], kind: Any) -> None:
    """It had no fitted noise, no record of failures, and no intercept on fixed features."""
    options, state = saved["arguments"], saved["state"]
    saved["as_built"], saved["failures"] = ["noise_model."], {}
    if any(key.startswith("rule.") for key in state):  # an arm with outcomes must stay a rival
        saved["failures"]["successes"] = np.ceil(state["statistics.counts"]).astype(np.int64)
    if "posterior.factor" in state:  # a linear model on fixed features
        state["posterior.factors"] = state.pop("posterior.factor")[None]
        state["posterior.moments"] = state["posterior.moments"][None]
        saved["as_built"] += ["posterior.sigma", "posterior.offset", "posterior.needs_offset"]
        if saved["built_in"] or "prior_scale" in options:
            options["intercept"] = False
    for model in ("posterior.", "model.regression."):  # and one on contexts
        if model + "responses" in state:
            state[model + "moments"] = moments = state.pop(model + "responses")
            state[model + "prior_gain"] = 1.0
            # Its evidence is about `offset`, which the next outcome must not move as a first does.
            state[model + "n_first"] = max(state[model + "n_first"], int(moments.any()))
    is_own_cts = any(
        base.__module__ == "agents.regret.cts" for base in getattr(kind, "__mro__", ())
    )
    if is_own_cts or (saved["built_in"] and saved["class"] in ("CTS", "CTSGreedy")):
        is_lazy = any(key.endswith(".wheel.now") for key in state)
        if state.get("lazy.posterior.until_refit", 1) <= 0 and is_lazy:
            state["lazy.sampler.wheel.end"] = 0  # loading refits the prior, so the bars are stale
        for old, new in (
            ("lazy.posterior.", "sampler.posterior." if is_lazy else "sampler."),
            ("lazy.sampler.", "sampler."),
            ("lazy.", "sampler."),
            ("sum_covariance.", "sampler.sum_covariance."),
        ):
            for key in [key for key in state if key.startswith(old)]:
                state[new + key.removeprefix(old)] = state.pop(key)
