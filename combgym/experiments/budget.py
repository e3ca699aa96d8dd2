"""Identification within a budget of measurements."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium

from combgym.checks import whole
from combgym.envs.env import bandit_of
from combgym.envs.regret import RegretTracker
from combgym.experiments.caveats import identification_notes
from combgym.experiments.checkpoints import chosen
from combgym.experiments.judging import judge
from combgym.experiments.loop import Factory, Loop
from combgym.experiments.setups import Setup, make_setup
from combgym.experiments.simulation import MAX_ROUNDS
from combgym.experiments.trials import Trial, awaits_budget, plans_by_budget
from combgym.identification import ask
from combgym.identification.question import most_arms
from combgym.problem import Problem
from combgym.rewards import Linear

_CHECKPOINTS = 10
_CURVES = ("measurements", "correct", "shortfall")


def prepare_budget(
    env: gymnasium.Env,
    agents: Mapping[str, Factory],
    seeds: int | Iterable[int],
    budget: int,
    max_rounds: int,
    checkpoints: Iterable[int] | None = None,
) -> Setup:
    """All of `identify(budget=...)` that comes before the first run."""
    budget, problem = whole("budget", budget, 1, MAX_ROUNDS), bandit_of(env).problem
    budgets = _budgets(problem, budget, checkpoints)
    largest = problem.n_arms  # a reward that is not linear may trigger any arm
    if isinstance(problem.reward, Linear):
        largest = most_arms(problem.units, problem.structure.max_size)
    trial = Trial("budget", max_rounds, budgets, _measure, _CURVES, largest)
    arguments: dict[str, Any] = {"budget": budget, "max_rounds": max_rounds}
    if checkpoints is not None:
        arguments["checkpoints"] = budgets
    setup, samples = make_setup(trial, env, agents, seeds, arguments)
    setup.experiment.notes = identification_notes(env, has_budget=True)
    for name, agent in samples.items():
        if not callable(getattr(agent, "recommend", None)):
            raise ValueError(f"{name!r} has no recommend(), so it names no answer. Give it one.")
        if hasattr(agent, "answers"):
            ask(problem, agent.answers, getattr(agent, "epsilon", 0.0))
        if plans_by_budget(agent) and not awaits_budget(agents[name]):
            setup.experiment.notes.append(
                f"{name} plans for a budget of its own. At any other, its figures are those of an "
                "unfinished or an overrun plan. Leave its budget out to have it told each in turn."
            )
    return setup


def _budgets(problem: Problem, budget: int, checkpoints: Iterable[int] | None) -> list[int]:
    """The user's; or evenly spaced ones, in whole rounds if every round measures as much."""
    structure, is_linear = problem.structure, isinstance(problem.reward, Linear)
    size = structure.max_size if structure.is_matroid and problem.units.single and is_linear else 1
    if budget < size:
        raise ValueError(
            f"budget is {budget:,}, but one round makes {size:,} measurements. Give at least that."
        )
    if checkpoints is not None:
        return chosen(checkpoints, size, budget)
    step = size * math.ceil(budget / (size * _CHECKPOINTS))
    return [*range(step, budget, step), budget]


def _measure(loop: Loop, tracker: RegretTracker, answer: Any) -> dict[str, Any]:
    spent = {"measurements": loop.measurements, "rounds": loop.rounds}
    return judge(loop.agent, answer, loop.bandits[0].instance) | spent
