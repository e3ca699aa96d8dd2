"""Regret experiments."""

import functools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import gymnasium
import numpy as np

from combgym.checks import whole
from combgym.envs.env import bandit_of, wrappers_of
from combgym.envs.regret import RegretTracker
from combgym.envs.wrappers.drift import Drift
from combgym.experiments.checkpoints import chosen, log_spaced
from combgym.experiments.loop import Factory, Loop
from combgym.experiments.setups import Setup, make_setup
from combgym.experiments.trials import Trial
from combgym.instance import Instance
from combgym.text import label_text

MAX_ROUNDS = 10**12


def prepare_simulation(
    env: gymnasium.Env,
    agents: Mapping[str, Factory],
    seeds: int | Iterable[int] = 10,
    *,
    rounds: int = 10_000,
    alpha: float | None = None,
    beta: float = 1.0,
    watch: Iterable[Hashable] = (),
    checkpoints: Iterable[int] | None = None,
) -> Setup:
    """All of `simulate` that comes before the first run."""
    rounds, instance = whole("rounds", rounds, 1, MAX_ROUNDS), bandit_of(env).instance
    if rounds > (rows := instance.rounds):
        raise ValueError(
            f"rounds is {rounds:,}, but the table of outcomes has only {rows:,} rows. "
            f"Play at most {rows:,} rounds, or give a longer table."
        )
    # This checks alpha and beta, and finds the optimum once for all workers.
    totals = RegretTracker(instance, alpha, beta).totals()
    arguments: dict[str, Any] = {"rounds": rounds, "alpha": alpha, "beta": beta}
    labels = [watch] if isinstance(watch, str) else list(watch)
    watched = {f"plays[{label_text(u)}]": instance.problem.action([u]).argmax() for u in labels}
    stops = log_spaced(rounds) if checkpoints is None else chosen(checkpoints, 1, rounds)
    measure, curves = functools.partial(_measure, watched), (*totals, "reward", *watched, "seconds")
    trial = Trial(
        "simulate", rounds, stops, measure, curves, scoring={"alpha": alpha, "beta": beta}
    )
    arguments["watch"] = labels or None
    if checkpoints is not None:
        arguments["checkpoints"] = stops
    setup, _ = make_setup(trial, env, agents, seeds, arguments)
    setup.experiment.notes = _notes(instance)
    setup.experiment.references = _references(env)
    return setup


def _measure(
    watched: dict[str, np.intp], loop: Loop, tracker: RegretTracker, answer: Any
) -> dict[str, Any]:
    plays = {column: int(tracker.plays[unit]) for column, unit in watched.items()}
    return tracker.totals() | {"reward": tracker.received} | plays


def _references(env: gymnasium.Env) -> dict[str, Any]:
    """The values that regret counts from; or, if they change, what it is measured against."""
    bandit = bandit_of(env)
    if "availability" in bandit.options:
        return {"against": "the best allowed action of each round"}
    if bandit.regret_against == "round":
        return {"against": "the best action of each round"}
    if bandit.regret_against == "hindsight":
        return {"against": "the best fixed action in hindsight"}
    if "redraw" in bandit.options:
        is_drifting = Drift in map(type, wrappers_of(env))
        return {"against": f"the best action of each {'round' if is_drifting else 'episode'}"}
    return {"best": bandit.instance.best.value, "greedy": bandit.instance.greedy.value}


def _notes(instance: Instance) -> list[str]:
    notes = []
    if not instance.best.optimal:
        notes.append(
            "Regret is against the best known action, found by local search, "
            "since the optimum is too costly to find."
        )
    if instance.problem.reward.is_estimated:
        notes.append("Regret is estimated: expected rewards come from Monte Carlo samples.")
    return notes
