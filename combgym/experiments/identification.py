"""Identification experiments."""

import contextlib
import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium

from combgym.checks import whole
from combgym.envs.env import bandit_of
from combgym.envs.regret import RegretTracker
from combgym.experiments.budget import prepare_budget
from combgym.experiments.caveats import identification_notes
from combgym.experiments.loop import Factory, Loop
from combgym.experiments.setups import Setup, make_setup
from combgym.experiments.simulation import MAX_ROUNDS
from combgym.experiments.trials import Trial
from combgym.families import Replay
from combgym.identification import Question, ask
from combgym.instance import Instance
from combgym.outcomes import Source
from combgym.problem import Problem
from combgym.rewards import Cascade, Influence

_MOST_ARMS_FOR_A_BOUND = 200


def prepare_identification(
    env: gymnasium.Env,
    agents: Mapping[str, Factory],
    seeds: int | Iterable[int] = 10,
    *,
    max_rounds: int = 1_000_000,
    budget: int | None = None,
    checkpoints: Iterable[int] | None = None,
) -> Setup:
    """All of `identify` that comes before the first run."""
    instance = bandit_of(env).instance
    max_rounds = int(min(whole("max_rounds", max_rounds, 1, MAX_ROUNDS), instance.rounds))
    if budget is not None:
        return prepare_budget(env, agents, seeds, budget, max_rounds, checkpoints)
    if checkpoints is not None:
        raise ValueError(
            "checkpoints need a budget: without one, each run stops at a round of its own. "
            "Give a budget, or leave the checkpoints out."
        )
    _refuse_biased_feedback(instance)
    trial = Trial("identify", max_rounds, [max_rounds], _measure)
    setup, samples = make_setup(trial, env, agents, seeds, {"max_rounds": max_rounds})
    for name, agent in samples.items():
        _require_stopping(name, agent)
        _question(agent, instance.problem)
    setup.experiment.notes = identification_notes(env)
    is_fixed = instance.is_independent and "redraw" not in bandit_of(env).options
    if is_fixed and not setup.experiment.instance_may_change:  # a bound is for one instance
        setup.references = functools.partial(_references, env, setup.agents)
    return setup


def _references(env: gymnasium.Env, agents: Mapping[str, Factory]) -> dict[str, Any]:
    bounds = lower_bounds(env, agents)
    finite = {name: bound for name, bound in bounds.items() if 0 < bound < math.inf}
    return {"lower_bounds": finite, "tied": math.inf in bounds.values()}


def lower_bounds(env: gymnasium.Env, agents: Mapping[str, Factory]) -> dict[str, float]:
    """T* ln(1 / (2.4δ)) for each agent's question, where it applies and is quick to find."""
    from combgym.theory.complexity import complexity

    instance, bounds = bandit_of(env).instance, {}
    if isinstance(instance.source, Replay) or instance.problem.n_arms > _MOST_ARMS_FOR_A_BOUND:
        return {}
    solve = functools.cache(functools.partial(complexity, instance, tolerance=0.01))
    for name, factory in agents.items():
        agent = factory(instance.problem, seed=0)
        if hasattr(agent, "delta") and not getattr(agent, "epsilon", 0):
            with contextlib.suppress(ValueError):  # too large to solve
                bounds[name] = solve(getattr(agent, "answers", "best-arm")).lower_bound(agent.delta)
    return bounds


def _measure(loop: Loop, tracker: RegretTracker, answer: Any) -> dict[str, Any]:
    instance = loop.bandits[0].instance
    correct = _question(loop.agent, instance.problem).accepts(answer, instance.means)
    return {"rounds": loop.rounds, "stopped": bool(loop.agent.done), "correct": correct}


def _refuse_biased_feedback(instance: Instance) -> None:
    """Where one outcome decides whether another is seen, joint draws bias the arms' averages."""
    source, reward = instance.source, instance.problem.reward
    is_joint = isinstance(source, Source) and source.has_hook and source.regret_against == "fixed"
    if is_joint and isinstance(reward, Cascade | Influence):
        raise ValueError(
            f"This world draws a round's outcomes together, and under {reward!r} some decide which "
            "others are seen. The arms' averages then miss their means, so no answer can be "
            "confirmed. Draw each arm alone, as Replay(columns) does, or use simulate."
        )


def _require_stopping(name: str, agent: Any) -> None:
    for needed in ("done", "recommend"):
        if not hasattr(agent, needed):
            raise ValueError(
                f"The agent {name!r} has no `{needed}`, so it cannot identify an answer. "
                "Use CombGame, SoftChallenger or Uniform. With a budget, `recommend` is enough."
            )


def _question(agent: Any, problem: Problem) -> Question:
    return ask(problem, getattr(agent, "answers", "best-arm"), getattr(agent, "epsilon", 0.0))
