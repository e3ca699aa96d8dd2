"""Loading an agent. A file names no code to import: only a built-in agent, or the user's `kind`."""

import os
from pathlib import Path
from typing import Any

from agents.naming import problem_with_names
from agents.saving import archive
from agents.saving.state import restore, state_of
from agents.saving.upgrades import upgrade
from agents.saving.values import decode
from combgym.agent_registry import registered_agents
from combgym.compiled import Part
from combgym.problem import problem_of

_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
_EXCESSIVE = (MemoryError, RecursionError)


def load(path: str | os.PathLike[str], *, kind: Any = None, **own: Any) -> Any:
    """The agent that `save` wrote, which continues exactly as the original would.

    A file holds no code. For an agent of your own, give its class or its index policy as `kind`.
    If the agent had a function or an object of yours, give it again under the name of its option,
    such as `oracle=my_oracle`, or give the whole `problem=`.
    """
    file = Path(path).expanduser()
    document, arrays = archive.read(file)
    try:
        saved = _decoded(document, arrays)
        upgrade(saved, kind)
        name, needed, is_built_in = (
            str(saved["class"]),
            set(map(str, saved["own"])),
            saved["built_in"],
        )
    except _MALFORMED + _EXCESSIVE as error:
        raise archive.damaged(file, _reason(error)) from None
    cls = _built_in(file, name, kind) if is_built_in else _users(file, name, kind)
    for key in sorted(needed - own.keys()):
        raise ValueError(
            f"The {key} of the agent in {file} held a function or an object of your own, which a "
            f"file cannot store. Give it again: agents.load(path, {key}=...)."
        )
    for key in sorted(own.keys() - needed):
        raise ValueError(f"{file} needs no {key!r}, and a saved agent cannot change. Leave it out.")
    for key in sorted(key for key, value in own.items() if isinstance(value, str)):
        raise ValueError(f"The {key} in {file} was your own, not {own[key]!r}. Give that again.")
    try:
        arguments, names = saved["arguments"] | own, saved.get("context_names")
        problem = problem_with_names(problem_of(arguments.pop("problem")), names)
        if names not in (None, problem.context_names):
            raise ValueError(f"its context_names were {names!r:.100}")
        agent = cls(problem, **arguments)
        # The failures come first, since they decide which question the state is about.
        agent._restore_failures(state_of(agent._failures) | saved["failures"])
        lacking = tuple(saved.get("as_built", ()))  # the starts of keys that an upgrade left open
        built = {key: value for key, value in state_of(agent).items() if key.startswith(lacking)}
        restore(agent, built | saved["state"])
    except _MALFORMED + _EXCESSIVE as error:
        if given := [*own, *([] if is_built_in else ["kind"])]:
            raise ValueError(
                f"{file} does not fit the {' and '.join(given)} given: {_reason(error)}. "
                "Give what the agent had when it was saved."
            ) from None
        raise archive.damaged(file, _reason(error)) from None
    return agent


def _decoded(document: dict[str, Any], arrays: list[Any]) -> dict[str, Any]:
    tables = {
        table: {key: decode(value, arrays) for key, value in document.pop(table).items()}
        for table in ("arguments", "state")
    }
    return tables | {key: decode(value, arrays) for key, value in document.items()}


def _built_in(file: Path, name: str, kind: Any) -> Any:
    points = (point for point in registered_agents().values() if point.value == f"agents:{name}")
    if (point := next(points, None)) is None:
        raise ValueError(f"{file} holds an unknown agent, {name!r:.40}. Upgrade combgym.")
    if kind not in (None, point.load()):
        raise ValueError(f"{file} holds combgym's own {name}, not {kind!r:.60}. Leave kind out.")
    return point.load()


def _users(file: Path, name: str, kind: Any) -> Any:
    if not (isinstance(kind, type) and issubclass(kind, Part) and kind.__name__ == name):
        given = "" if kind is None else f", not {getattr(kind, '__name__', kind)!r:.60}"
        raise ValueError(
            f"{file} holds an agent of your own, named {name!r:.60}{given}. A file holds no code, "
            "so give the class or the index policy of that name: agents.load(path, kind=...)."
        )
    return kind


def _reason(error: BaseException) -> str:
    return f"{error if isinstance(error, ValueError) else repr(error)!s:.200}".removesuffix(".")
