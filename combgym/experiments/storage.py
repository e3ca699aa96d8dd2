"""Experiments in folders: JSON only, with each finished run in a file of its own."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from combgym.experiments import resuming
from combgym.experiments.records import Experiment, Failure, Layout, Run, plain
from combgym.io.atomic import replacing
from combgym.io.labels import as_labels

FORMAT, VERSION = "combgym-results", 2
MANIFEST, INDEX, LOCK = "experiment.json", "sweep.json", ".lock"
KINDS = ("simulate", "identify", "budget")

Folder = str | os.PathLike[str]
Outcomes = dict[tuple[str, int], Run | Failure]

_TABLES = ("final", "curves", "summary", "differences", "plays", "recommendations", "failures")
_FIGURES = ("regret", "greedy-regret", "reward", "distribution", "plays", "time", "by-budget")
_WRITTEN = (
    *("runs", INDEX, "report.html", "by-budget.csv"),
    *(f"{name}.csv" for name in _TABLES),
    *(f"{name}.{suffix}" for name in _FIGURES for suffix in ("pdf", "png")),
)


def write_json(path: Path, content: Any) -> None:
    """Write the whole file or, if the process dies, none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(json.dumps(content, default=plain).encode("ascii"))


def write_manifest(path: Path, content: dict[str, Any]) -> None:
    """Write a file that begins with our format and its version."""
    write_json(path, {"format": FORMAT, "version": VERSION} | content)


def read_manifest(path: Path) -> dict[str, Any]:
    """The content of a file that begins with our format and a version that we can read."""
    if not path.is_file():
        raise ValueError(f"{path.parent} has no {path.name}. Give a folder that --out wrote.")
    try:
        content = json.loads(path.read_bytes())
        has_our_format, version = content.pop("format") == FORMAT, content["version"]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        has_our_format = False
    if not has_our_format:
        raise ValueError(f"{path} is damaged, or is not combgym's. Use another folder.")
    if version not in range(1, VERSION + 1):
        raise ValueError(f"{path} has format version {version!r}, not {VERSION}. Upgrade combgym.")
    return content


def upgrade(manifest: dict[str, Any]) -> dict[str, Any]:
    """An experiment's manifest in the latest format, the only one that `Store` reads."""
    if manifest["version"] == 1:  # its runs have no stamp, so none is asked of them
        return manifest | {"stamps": dict.fromkeys(manifest["agents"])}
    return manifest


def refuse_to_overwrite(folder: Path) -> None:
    """Refuse a folder that is not ours but has files with the names that we write."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Give a folder for the results.")
    for name in (MANIFEST, *_WRITTEN):
        if (folder / name).exists():
            raise ValueError(f"{folder} already holds {name} from other work. Use another folder.")


@contextlib.contextmanager
def locked(folder: Folder | None) -> Iterator[None]:
    """Keep other experiments out of a folder, if one is given, until this block or process ends."""
    if folder is None:
        yield
        return
    folder = Path(folder)
    if not any(any(folder.glob(name)) for name in (MANIFEST, INDEX, f"*/{MANIFEST}")):
        refuse_to_overwrite(folder)  # before a lock file is left among someone else's
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(
            f"Another experiment is running in {folder}. Wait for it, or use another folder."
        ) from None
    with lock:
        yield


class _ForeignRunError(ValueError):
    """A run's stamp is not that of the folder's experiment."""


class Store:
    """The folder of one experiment."""

    def __init__(self, folder: Folder, experiment: Experiment) -> None:
        self.folder, self.experiment = Path(folder), experiment
        self._places = {name: place for place, name in enumerate(experiment.agents)}

    @classmethod
    def open(cls, folder: Folder) -> "Store":
        """A folder that was written earlier."""
        path = Path(folder, MANIFEST)
        content = read_manifest(path)
        try:
            content = upgrade(content)
            layout = _layout(**_known_fields(Layout, content.pop("layout")))
            store = cls(folder, Experiment(**_known_fields(Experiment, content), layout=layout))
            store.experiment.stamps = {name: content["stamps"][name] for name in content["agents"]}
            store.experiment.seeds = [int(seed) for seed in store.experiment.seeds]
            title, kind = store.experiment.title, store.experiment.kind
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError(
                f"{path} is damaged. Restore it, or run again in another folder."
            ) from None
        if kind not in KINDS:
            raise ValueError(f"{path} holds {title} in the unknown kind {kind!r}. Upgrade combgym.")
        return store

    def check(self, code: resuming.Code, trust_code: bool = False) -> None:
        """Refuse a folder whose finished runs may not be those that this experiment would play."""
        if not (self.folder / MANIFEST).exists():
            return refuse_to_overwrite(self.folder)
        earlier = Store.open(self.folder)
        old, new = earlier.experiment, self.experiment
        runs = [run for run in earlier.read(skip_damaged=True).values() if isinstance(run, Run)]
        if not runs:
            return
        if change := resuming.changed_setting(old, new) or self._changed_agent(old, runs):
            raise ValueError(f"{self.folder} holds other results: {change}. Use another folder.")
        version = resuming.changed_version(old, new)
        if not trust_code and (doubt := (version, None) if version else code.doubt_about(runs)):
            reason, agent = doubt
            raise ValueError(
                f"{self.folder} holds runs that may come from other code: {reason}"
                f"{self._how_to_replay(agent)}. Use another folder; or, if you know that the "
                "results are the same, add --trust-code (in Python, trust_code=True)."
            )

    def begin(self) -> dict[tuple[str, int], Run]:
        """Record the experiment, and return the runs that need not be played again."""
        kept, experiment = {}, self.experiment
        experiment.stamps = {a: resuming.settings_digest(experiment, a) for a in experiment.agents}
        if (self.folder / MANIFEST).exists():
            earlier = Store.open(self.folder)
            for key, outcome in earlier.read(skip_damaged=True).items():
                if isinstance(outcome, Failure):
                    earlier._path(*key).unlink()
                else:
                    kept[key] = outcome
                    experiment.stamps[outcome.agent] = earlier.experiment.stamps[outcome.agent]
        content = vars(experiment) | {"layout": vars(experiment.layout)}
        write_manifest(self.folder / MANIFEST, content)
        return kept

    def write(self, outcome: Run | Failure, code: resuming.Code) -> None:
        """Stamp a run that has just ended, and store it."""
        stamp = {"experiment": self.experiment.stamps[outcome.agent]} | code.stamp(outcome.agent)
        if isinstance(outcome, Run):
            outcome.stamp = stamp
        content = dataclasses.asdict(outcome) | {"stamp": stamp}
        write_json(self._path(outcome.agent, outcome.seed), content)

    def read(self, skip_damaged: bool = False) -> Outcomes:
        """The runs that have ended, by agent and seed."""
        outcomes: Outcomes = {}
        for key in ((a, s) for a in self.experiment.agents for s in self.experiment.seeds):
            try:
                outcomes[key] = self._read_one(*key)
            except FileNotFoundError:
                pass
            except _ForeignRunError:
                raise
            except (ValueError, KeyError, TypeError, RecursionError):
                if not skip_damaged:
                    raise ValueError(
                        f"{self._path(*key)} is damaged. Repeat the command to play it again."
                    ) from None
        return outcomes

    def _read_one(self, agent: str, seed: int) -> Run | Failure:
        content = json.loads(self._path(agent, seed).read_bytes())
        if (content["agent"], content["seed"]) != (agent, seed):
            raise ValueError("another run's file")
        if "error" in content:
            return Failure(**_known_fields(Failure, content))
        run = Run(**_known_fields(Run, content))
        run.final, run.curves, run.stamp = dict(run.final), dict(run.curves), dict(run.stamp)
        if run.stamp.get("experiment") != self.experiment.stamps[agent]:
            raise _ForeignRunError(
                f"{self._path(agent, seed)} is a run of another experiment. Move it away, and "
                "repeat the command to play the right one."
            )
        run.plays = np.array(run.plays, np.int64).reshape(len(self.experiment.layout.unit_labels))
        if run.recommendation is not None:
            run.recommendation = np.array(run.recommendation, np.int8)
        return run

    def _path(self, agent: str, seed: int) -> Path:
        return self.folder / "runs" / str(self._places[agent]) / f"{seed}.json"

    def _changed_agent(self, old: Experiment, runs: list[Run]) -> str | None:
        """An agent with other options. One without finished runs is free to change."""
        for name in dict.fromkeys(run.agent for run in runs):
            was, now = (each.agents[name]["factory"] for each in (old, self.experiment))
            if resuming.without_code(was) != resuming.without_code(now):
                return f"{name!r} was {was} and is now {now}{self._how_to_replay(name)}"
        return None

    def _how_to_replay(self, agent: str | None) -> str:
        return "" if agent is None else f" (to replay it, delete {self._path(agent, 0).parent})"


def _known_fields(kind: Any, content: dict[str, Any]) -> dict[str, Any]:
    """A version may gain keys, which a reader that does not know them passes over."""
    return {f.name: content[f.name] for f in dataclasses.fields(kind) if f.name in content}


def _layout(unit_labels: list[Any], arm_labels: list[Any], diagram: Any) -> Layout:
    if diagram is not None:
        points = diagram["points"] and np.array(diagram["points"], float)
        ends, names = np.array(diagram["ends"], np.int64), as_labels(diagram["names"])
        diagram |= {"names": names, "ends": ends, "points": points}
    return Layout(as_labels(unit_labels), as_labels(arm_labels), diagram)
