"""Playing one run, of any kind of experiment."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

import gymnasium

from combgym.envs.regret import RegretTracker
from combgym.experiments.loop import NO_BUDGET, Factory, Loop
from combgym.experiments.records import Run


@dataclasses.dataclass(frozen=True)
class Trial:
    """When the runs of an experiment end, and what is recorded of them."""

    kind: str  # as in `Experiment`
    rounds: int  # the most that a run may play
    checkpoints: list[int]  # rounds, or budgets if that is the kind; a run ends at the last
    #: A run's columns of `final`, from its loop, its tracker and its answer.
    measure: Callable[[Loop, RegretTracker, Any], dict[str, Any]]
    curves: tuple[str, ...] = ()  # the columns that are kept at every checkpoint
    largest_round: int = 1  # in measurements, if there is a budget
    scoring: dict[str, Any] = dataclasses.field(default_factory=dict)  # alpha and beta

    def play(
        self,
        env: gymnasium.Env,
        name: str,
        factory: Factory,
        seed: int | list[int],
        advance: Callable[[float], None],
    ) -> list[Run]:
        """The run of a seed, or the runs of a batch. `advance` is told of each share played."""

        def start(budget: int) -> Loop:
            told = self.told(factory, budget)
            return Loop(env, told, seed, self.kind == "identify", **self.scoring)

        def report(played: int) -> None:
            advance(played / self.rounds)

        seeds, has_budget = seed if isinstance(seed, list) else [seed], self.kind == "budget"
        loop, history, runs = start(self.checkpoints[-1]), [], []
        # Half a plan is not a plan for half the budget, so each budget gets a run of its own.
        restarts = has_budget and plans_by_budget(loop.agent) and awaits_budget(factory)
        for checkpoint in self.checkpoints:
            loop = start(checkpoint) if restarts else loop
            rounds, budget = (self.rounds, checkpoint) if has_budget else (checkpoint, NO_BUDGET)
            loop.play_to(rounds, budget - self.largest_round + 1, report)
            # The last round that counts is the last to fit wholly, and the next may not.
            while loop.measurements <= budget:
                runs = self._standings(loop, name, seeds, has_budget or rounds == self.rounds)
                if loop.has_ended(rounds, budget):
                    break
                loop.play_to(loop.rounds + 1)
            history.append([run.final for run in runs])
            if has_budget:
                advance(1 / len(self.checkpoints))
        for row, run in enumerate(runs if self.curves else ()):
            run.curves = {"budget" if has_budget else "round": list(self.checkpoints)}
            run.curves |= {key: [finals[row][key] for finals in history] for key in self.curves}
        return runs

    def told(self, factory: Factory, budget: int) -> Factory:
        """The factory, with the budget if there is one and it waits for one."""
        is_told = self.kind == "budget" and awaits_budget(factory)
        return functools.partial(factory, budget=budget) if is_told else factory

    def _standings(self, loop: Loop, name: str, seeds: list[int], is_asked: bool) -> list[Run]:
        """The runs as if they ended now. Those of a batch share its seconds equally."""
        answers = loop.recommendations() if is_asked else [None] * len(seeds)
        shared = {"seconds": loop.seconds / len(seeds), "compiled": loop.is_fused}
        return [
            Run(name, seed, self.measure(loop, t, answer) | shared, {}, t.plays.copy(), answer)
            for seed, t, answer in zip(seeds, loop.trackers, answers, strict=True)
        ]


def awaits_budget(factory: Factory) -> bool:
    """Whether the factory takes a `budget`, and the user has not given it one."""
    if isinstance(factory, functools.partial) and factory.keywords.get("budget") is not None:
        return False
    return "budget" in inspect.signature(factory).parameters


def plans_by_budget(agent: Any) -> bool:
    return bool(getattr(agent, "plans_by_budget", False))
