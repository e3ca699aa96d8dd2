"""Whether the runs in a folder are those that an experiment would play."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

from combgym.compiled.cache import SOURCE_DIGEST
from combgym.envs.env import WORLD_OPTIONS
from combgym.experiments.fingerprints import fingerprint
from combgym.experiments.records import Experiment, Run, plain
from combgym.experiments.setups import Setup

# In a description, the digest of a function or of an object, as against that of plain data.
_CODE_DIGEST = re.compile(
    r"<(?!(?:array|table|ndarray|list|tuple|dict|set|str|partial) )(\S+) \w{16}>"
)


class Code:
    """The code that is about to play an experiment, as a stamp for each agent's runs."""

    def __init__(self, setup: Setup) -> None:
        self._environment = fingerprint(setup.env)
        self._agents = {name: fingerprint(factory) for name, factory in setup.agents.items()}

    def stamp(self, agent: str) -> dict[str, str]:
        return {
            "source": SOURCE_DIGEST,
            "environment": self._environment.digest,
            "agent": self._agents[agent].digest,
        }

    def doubt_about(self, runs: Iterable[Run]) -> tuple[str, str | None] | None:
        """Why this code may not give these runs, and the agent if it is the only one concerned."""
        for run in runs:
            name, agent = run.agent, self._agents[run.agent]
            if run.stamp.get("source") != SOURCE_DIGEST:
                return "the source of combgym, or the build of Python, has changed", None
            if run.stamp.get("environment") != self._environment.digest:
                return "the code or the attributes of the environment or a wrapper differ", None
            if self._environment.doubt:
                return f"the environment {self._environment.doubt}", None
            if run.stamp.get("agent") != agent.digest:
                return f"{name!r} has been edited in its code or in what that uses", name
            if agent.doubt:
                return f"{name!r} {agent.doubt}", name
        return None


def settings_digest(experiment: Experiment, agent: str) -> str:
    """A digest of the settings that decide one agent's runs."""
    environment = [experiment.environment[key] for key in ("digest", "wrappers", "on_infeasible")]
    factory = experiment.agents[agent]["factory"]
    settings = (
        experiment.kind,
        environment,
        _world_options(experiment),
        experiment.arguments,
        factory,
    )
    return hashlib.sha256(json.dumps(settings, default=plain).encode()).hexdigest()[:20]


def changed_setting(old: Experiment, new: Experiment) -> str | None:
    """The first setting that differs, other than the agents' options."""
    compared: list[Any] = [("the kind", old.kind, new.kind)]
    if old.environment["digest"] != new.environment["digest"]:
        compared.append(("the environment", old.title, new.title))
        compared.append(("the data's digest", *(e.environment["digest"] for e in (old, new))))
    for key in ("wrappers", "on_infeasible"):
        compared.append((key, *(without_code(str(e.environment[key])) for e in (old, new))))
    compared.append(("the world's options", _world_options(old), _world_options(new)))
    as_stored = json.loads(json.dumps(new.arguments, default=plain))
    for key in as_stored | old.arguments:  # `checkpoints` is stored only if it was given
        compared.append((key, old.arguments.get(key), as_stored.get(key)))
    compared.append(("the number of seeds", len(old.seeds), len(new.seeds)))
    compared.append(("the list of seeds", old.seeds, new.seeds))
    compared.append(("the list of agents", list(old.agents), list(new.agents)))
    return _first_difference(compared)


def changed_version(old: Experiment, new: Experiment) -> str | None:
    """The first numerical package whose version differs."""
    shared = sorted(old.versions.keys() & new.versions.keys())
    return _first_difference(
        (f"the version of {name}", old.versions[name], new.versions[name]) for name in shared
    )


def without_code(description: str) -> str:
    """A description that stays the same when only code is edited, which stamps detect."""
    return _CODE_DIGEST.sub(r"<\1>", description)


def _world_options(experiment: Experiment) -> dict[str, str]:
    """Those that were given. The digest of the instance does not cover them."""
    given = experiment.environment["options"]
    named = (name for name in WORLD_OPTIONS if given.get(name, "None") not in ("None", "False"))
    return {name: without_code(given[name]) for name in named}


def _first_difference(compared: Iterable[tuple[str, Any, Any]]) -> str | None:
    for what, was, now in compared:
        if was != now:
            return f"{what} was {was!s:.120} and is now {now!s:.120}"
    return None
