"""Playing the runs of setups, and keeping each as it ends."""

import contextlib
import functools
import pickle
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
from rich.console import Console
from rich.progress import Progress

from combgym.checks import whole
from combgym.experiments.batched import is_batched
from combgym.experiments.records import Failure, Run
from combgym.experiments.resuming import Code
from combgym.experiments.setups import Setup
from combgym.experiments.storage import Folder, Outcomes, Store, locked
from combgym.experiments.workers import cluster, in_parallel


class RunsFailedWarning(UserWarning):
    """Some runs raised. The others are in the results."""


def play(
    setups: Sequence[Setup],
    folders: Sequence[Folder | None],
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool | None = None,
    begin: Callable[[], None] | None = None,
    *,
    out: Folder | None,
    trust_code: bool = False,
) -> list[Outcomes]:
    """The ended runs of each setup. Runs that its folder already holds are not played again.

    `begin` is called once nothing more can be refused. `out`, which holds the folders or is the
    only one, is locked meanwhile.
    """
    jobs = -1 if jobs == -1 else whole("jobs", jobs, 1, 4096)
    workers = jobs if scheduler is None else -1
    stores = {i: Store(f, setups[i].experiment) for i, f in enumerate(folders) if f is not None}
    codes = {place: Code(setups[place]) for place in stores}
    payloads = {
        (place, name): _payload(setup, name, travels=workers != 1)
        for place, setup in enumerate(setups)
        for name in setup.agents
    }
    with cluster(scheduler), locked(out):
        for place, store in stores.items():
            store.check(codes[place], trust_code)
        ended: list[Outcomes] = [{} for _ in setups]
        for place, store in stores.items():
            setups[place].complete()
            ended[place].update(store.begin())
        if begin:
            begin()
        tasks = [
            (place, name, seed, payloads[place, name])
            for place, setup in enumerate(setups)
            for name, seed in _unplayed(setup, ended[place])
        ]
        with contextlib.closing(_play_all(tasks, workers, progress)) as outcomes:
            for place, outcome in outcomes:
                key = outcome.agent, outcome.seed
                if isinstance(outcome, Failure) and key in ended[place]:
                    continue  # a batch that fails when it is played again loses no stored run
                ended[place][key] = outcome
                if place in stores:
                    stores[place].write(outcome, codes[place])
    _report_failures([outcome for outcomes in ended for outcome in outcomes.values()])
    return ended


def _unplayed(setup: Setup, ended: Outcomes) -> Iterator[tuple[str, int | list[int]]]:
    """Each agent with a seed that it has yet to play; a batched one with all, if it lacks any.

    The rows of a batch may share a random stream, so a part of it would give other results.
    """
    seeds = setup.experiment.seeds
    batched = [name for name, factory in setup.agents.items() if is_batched(factory)]
    for name in batched:  # first, since they are the longest tasks
        if any((name, seed) not in ended for seed in seeds):
            yield name, seeds
    for seed in seeds:
        for name in setup.agents:
            if name not in batched and (name, seed) not in ended:
                yield name, seed


def _payload(setup: Setup, name: str, travels: bool) -> Any:
    """What a run needs. It is pickled once, and as bytes Dask can resend it if a worker is lost."""
    payload = setup.trial, setup.env, setup.agents[name]
    if not travels:
        return payload
    try:
        return cloudpickle.dumps(payload)
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(
            f"Cannot send {name!r} to other processes: {error}. Use one job."
        ) from None


def _play_all(tasks: list[Any], workers: int, progress: bool | None) -> Any:
    console = Console(stderr=True)
    hidden = not (console.is_terminal if progress is None else progress)
    with Progress(console=console, transient=True, disable=hidden) as bar:
        bar_id = bar.add_task("Playing", total=len(tasks))
        outcomes: Iterator[Any]
        if workers == 1 or not tasks:
            attempt = functools.partial(_attempt, advance=functools.partial(bar.advance, bar_id))
            outcomes = (attempt(*task) for task in tasks)
        else:
            outcomes = in_parallel((joblib.delayed(_attempt)(*task) for task in tasks), workers)
        with contextlib.closing(outcomes):  # type: ignore[type-var]
            for done, (place, runs) in enumerate(outcomes, 1):
                yield from ((place, run) for run in runs)
                bar.update(bar_id, completed=done)


def _attempt(
    place: int,
    name: str,
    seed: int | list[int],
    payload: Any,
    advance: Callable[[float], None] = lambda share: None,
) -> tuple[int, Sequence[Run | Failure]]:
    """Play one run, or a batch for a list of seeds. A batch fails as a whole."""
    try:
        trial, env, factory = pickle.loads(payload) if isinstance(payload, bytes) else payload
        return place, trial.play(env, name, factory, seed, advance)
    except (Exception, SystemExit) as error:
        cause: BaseException | None = error
        while cause is not None:  # compiled code turns Ctrl-C into a SystemError
            if isinstance(cause, KeyboardInterrupt):
                raise cause from None
            cause = cause.__context__
        last = traceback.extract_tb(error.__traceback__)[-1]
        summary = f"{type(error).__name__}: {error} ({Path(last.filename).name}:{last.lineno})"
        trace = traceback.format_exc()
        if not isinstance(seed, list):
            return place, [Failure(name, seed, summary, trace)]
        summary += ", which ended every run of its batch"
        return place, [Failure(name, each, summary, trace) for each in seed]


def _report_failures(outcomes: list[Run | Failure]) -> None:
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if not failures:
        return
    first = f"{failures[0].agent!r} under seed {failures[0].seed} raised {failures[0].error}"
    if len(failures) == len(outcomes):
        error = ValueError(f"Every run failed. {first}")
        error.add_note(failures[0].traceback)
        raise error
    count = f"{len(failures):,} of {len(outcomes):,} runs failed; see results.failures"
    warnings.warn(f"{count}. {first}", RunsFailedWarning, stacklevel=5)  # the user's call
