"""The three ways to run an experiment: `simulate`, `identify` and `sweep`."""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium

from combgym.api.results import Results, Sweep, results_of
from combgym.envs.ids import make
from combgym.experiments.identification import prepare_identification
from combgym.experiments.loop import Factory
from combgym.experiments.simulation import prepare_simulation
from combgym.experiments.storage import Folder
from combgym.experiments.sweeps import index_writer, point_folders, prepare_sweep


def simulate(
    env: gymnasium.Env | str,
    agents: Mapping[str, Factory],
    rounds: int = 10_000,
    seeds: int | Iterable[int] = 10,
    jobs: int = 1,
    *,
    alpha: float | None = None,
    beta: float = 1.0,
    watch: Iterable[Hashable] = (),
    checkpoints: Iterable[int] | None = None,
    out: Folder | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    trust_code: bool = False,
) -> Results:
    """Play each agent for `rounds` rounds under each seed, and measure its regret and its reward.

    Args:
        env: an environment, or an id such as "TopK-v0", made with its default options.
        agents: names, each with something callable as `factory(problem, seed=...)`.
        seeds: a count or a list. Run s is the hand-written loop with seed=s, whatever `jobs` is.
        jobs: how many processes to use; -1 for every core.
        alpha, beta: `approximation_regret` is measured against alpha · beta times the optimum.
            By default alpha is 1 - 1/e where the default oracle is greedy, and otherwise 1.
        watch: labels of units whose plays to follow, in columns such as "plays[u3]".
        checkpoints: the rounds at which `curves` has a row, besides the last. By default there
            are 12 in every tenfold.
        out: a folder that receives each run as it ends. The same call then resumes from it.
        scheduler: the address of a Dask scheduler, whose workers take the place of `jobs`.
        progress: whether to show a bar; by default, only in a terminal.
        trust_code: resume from `out` even if its runs cannot be shown to come from this code.
    """
    setup = prepare_simulation(
        _environment(env),
        agents,
        seeds,
        rounds=rounds,
        alpha=alpha,
        beta=beta,
        watch=watch,
        checkpoints=checkpoints,
    )
    return results_of([setup], [out], jobs, scheduler, progress, out=out, trust_code=trust_code)[0]


def identify(
    env: gymnasium.Env | str,
    agents: Mapping[str, Factory],
    seeds: int | Iterable[int] = 10,
    max_rounds: int = 1_000_000,
    jobs: int = 1,
    *,
    budget: int | None = None,
    checkpoints: Iterable[int] | None = None,
    out: Folder | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    trust_code: bool = False,
) -> Results:
    """Play each agent under each seed until it is `done` or `budget` is spent; check its answer.

    In `final`, a run that is not `stopped` has `max_rounds` as its `rounds`, which is only a lower
    bound. `correct` says whether the last recommendation is within epsilon of the best, so either
    of two tied answers is. An error is a run that is `stopped` and not `correct`.

    With a `budget`, `done` is not read, and any agent with `recommend` can race. `final` has
    `correct` and `shortfall`, and `by_budget()` has both at checkpoints. See identification.md.

    Args:
        env: an environment, or an id such as "TopK-v0", made with its default options.
        agents: names, each with something callable as `factory(problem, seed=...)`. An agent of
            your own needs `act`, `observe`, `done` and `recommend`, and is asked for the best arm
            unless it has the attributes `answers` or `epsilon`.
        seeds, jobs, out, scheduler, progress, trust_code: as for `simulate`.
        max_rounds: the most rounds that a run may play.
        budget: how many measurements, which are observed outcomes, each run may make. An agent
            that takes a `budget` and was not given one is told it.
        checkpoints: the smaller budgets at which to judge the answers too; by default, up to nine.
    """
    setup = prepare_identification(
        _environment(env),
        agents,
        seeds,
        max_rounds=max_rounds,
        budget=budget,
        checkpoints=checkpoints,
    )
    return results_of([setup], [out], jobs, scheduler, progress, out=out, trust_code=trust_code)[0]


def sweep(
    env_id: str,
    agents: Mapping[str, Factory],
    vary: Mapping[str, Iterable[Any]] | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    kind: str = "simulate",
    seeds: int | Iterable[int] = 10,
    jobs: int = 1,
    out: Folder | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
    trust_code: bool = False,
    command: str | None = None,
    **arguments: Any,
) -> Sweep:
    """Run `simulate` or `identify` for every combination of the environment's options in `vary`.

    Args:
        vary: a list of values for each option that changes. For agents' options, see `agent_grid`.
        options: the environment's options that stay fixed.
        kind: "simulate" or "identify". `arguments`, such as `rounds` or `checkpoints`, go to it.
        command: what the report gives as the way to repeat the sweep; by default, this call.
    """
    fixed = dict(options or {})
    grid = prepare_sweep(env_id, agents, vary or {}, fixed, kind, seeds, command, arguments)
    count = len(grid.points)
    folders: list[Any] = [None] * count if out is None else point_folders(out, count)
    begin = None if out is None else index_writer(Path(out), grid.points, grid.command)
    results = results_of(
        grid.setups, folders, jobs, scheduler, progress, begin, out=out, trust_code=trust_code
    )
    return Sweep(grid.points, results, grid.command)


def _environment(env: gymnasium.Env | str) -> gymnasium.Env:
    return make(env, {}) if isinstance(env, str) else env
