"""Experiments that have been checked and described, but not yet played."""

import dataclasses
import inspect
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gymnasium

from combgym.checks import whole
from combgym.envs.env import bandit_of
from combgym.experiments import provenance
from combgym.experiments.batched import is_batched, require_batchable
from combgym.experiments.loop import Factory
from combgym.experiments.records import Experiment, Layout
from combgym.experiments.trials import Trial
from combgym.problem import Problem

MAX_SEEDS = 1_000_000


@dataclasses.dataclass
class Setup:
    """Every agent under every seed, on one environment."""

    experiment: Experiment
    trial: Trial
    env: gymnasium.Env
    agents: Mapping[str, Factory]
    #: Finds the values that theory gives. That can be slow, so it waits until they are wanted.
    references: Callable[[], dict[str, Any]] = dict

    def complete(self) -> None:
        """Add to the experiment what a report will need once the environment is gone."""
        from combgym.envs.rendering.diagrams import diagram_of

        diagram = diagram_of(bandit_of(self.env).problem)
        self.experiment.layout.diagram = dataclasses.asdict(diagram) if diagram else None
        self.experiment.references = self.experiment.references or self.references()


def make_setup(
    trial: Trial,
    env: gymnasium.Env,
    agents: Mapping[str, Factory],
    seeds: int | Iterable[int],
    arguments: dict[str, Any],
) -> tuple[Setup, dict[str, Any]]:
    """The setup, and one of each agent: making them refuses a bad pairing before any run."""
    kind = "simulate" if trial.kind == "simulate" else "identify"  # the function that was called
    problem, listed = bandit_of(env).problem, _seed_list(seeds)
    check_factories(agents)
    for name in (name for name in agents if is_batched(agents[name])):
        if kind != "simulate":
            raise ValueError(
                f"{name!r} is batched, but {kind} stops each run at a round of its own. Use an "
                "unbatched agent; or simulate, whose results hold the recommendations."
            )
        require_batchable(name, env)
    described = {name: provenance.describe_agent(factory) for name, factory in agents.items()}
    told = {name: trial.told(factory, trial.checkpoints[-1]) for name, factory in agents.items()}
    samples = {name: _sample(name, factory, problem, listed) for name, factory in told.items()}
    environment = provenance.describe_environment(env)
    shown = arguments | {"seeds": len(listed) if listed == list(range(len(listed))) else listed}
    experiment = Experiment(
        kind=trial.kind,
        environment=environment,
        agents=described,
        seeds=listed,
        arguments=arguments,
        versions=provenance.versions(),
        command=provenance.python_command(kind, environment, described, shown),
        notes=[],
        references={},
        layout=Layout(problem.unit_labels, problem.arm_labels),
    )
    return Setup(experiment, trial, env, dict(agents)), samples


def check_factories(agents: Any) -> None:
    """Refuse anything but a dict from names to what makes agents."""
    is_dict = isinstance(agents, Mapping)
    for agent in agents.values() if is_dict else [agents]:
        if hasattr(agent, "act") and not callable(agent):
            name = type(agent).__name__
            raise ValueError(
                f"agents holds an instance of {name}, but each run needs a new agent. Give the "
                f"class, as in {{{name.lower()!r}: {name}}}, or functools.partial({name}, ...) to "
                "set its options."
            )
    if not is_dict or not agents or not all(map(callable, agents.values())):
        raise ValueError(f"agents is {agents!r:.60}. Give a dict such as {{'cts': agents.CTS}}.")


def _sample(name: str, factory: Factory, problem: Problem, seeds: list[int]) -> Any:
    if not isinstance(name, str):
        raise ValueError(f"An agent is named {name!r}. Name it with text.")
    seeding = {"seeds": list(seeds)} if is_batched(factory) else {"seed": seeds[0]}
    try:
        agent = factory(problem, **seeding)
    except ImportError:
        raise
    except Exception as error:
        reason = error if type(error) is ValueError else f"{type(error).__name__}: {error}"
        if isinstance(error, TypeError) and "seed" in seeding and _takes_seeds(factory):
            reason = "It takes `seeds`, so set `batched = True` on it. For options, use a partial."
        raise ValueError(f"Cannot make {name!r}. {reason}") from error
    for method in ("act", "observe"):
        if not callable(getattr(agent, method, None)):
            raise ValueError(f"{name!r} has no {method}(). Give an agent act() and observe(obs).")
    return agent


def _takes_seeds(factory: Factory) -> bool:
    try:
        return inspect.signature(factory).parameters.keys() & {"seed", "seeds"} == {"seeds"}
    except ValueError:  # a built-in type
        return False


def _seed_list(seeds: Any) -> list[int]:
    if isinstance(seeds, numbers.Real | str) or not isinstance(seeds, Iterable):
        return list(range(whole("seeds", seeds, 1, MAX_SEEDS)))
    if isinstance(seeds, range):
        whole("The number of seeds", len(seeds), 0, MAX_SEEDS)
    listed = [whole("A seed", seed, low=0) for seed in seeds]
    if not listed or len(set(listed)) < len(listed):
        raise ValueError(f"seeds is {listed!r:.60}. Give a count, or a list without repeats.")
    return listed
