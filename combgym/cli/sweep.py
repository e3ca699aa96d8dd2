"""`combgym sweep`, and the TOML files that it reads."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from combgym.agent_registry import find_agent
from combgym.checks import known_options, one_of
from combgym.cli import options, specs
from combgym.cli.experiment import finish, print_results, resumable, show, typed_command
from combgym.cli.terminal import say

_LARGEST_FILE = 10_000_000
_DEEPEST = 20
# tomllib's time grows with the square of a dotted key's length, so a long one is refused unread.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){100}""")
_FILE_KEYS: dict[str, type] = {
    "env": str,
    "kind": str,
    "options": dict,
    "vary": dict,
    "agents": list,
}
_FILE_KEYS |= dict.fromkeys(
    ("seeds", "rounds", "max_rounds", "budget", "checkpoints", "alpha", "beta"), object
)
_AGENT_KEYS = {"name": str, "label": str, "options": dict, "vary": dict}
_SHAPES = {str: "text in quotes", dict: "a table", list: "an array of tables, [[agents]]"}


def sweep(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A TOML file that describes the sweep.")],
    jobs: options.Jobs = 1,
    out: options.Out = None,
    scheduler: options.Scheduler = None,
    trust_code: options.TrustCode = False,
    checkpoints: options.Checkpoints = None,
) -> None:
    """Run an experiment for every combination of the options in a TOML file."""
    import combgym
    from combgym.reporting.sweep_sections import sweep_notes, sweep_table

    text, arguments = _read(file)
    if checkpoints:
        arguments["checkpoints"] = specs.parse_checkpoints(checkpoints)
    command = f"{typed_command(context)}\n\n# {file}\n{text}"
    with resumable(out):
        found = combgym.sweep(
            **arguments,
            jobs=jobs,
            out=out,
            scheduler=scheduler,
            command=command,
            trust_code=trust_code,
        )
        if found.points[0]:
            show(sweep_table(found))
            for note in sweep_notes(found):
                say(note)
        else:
            print_results(found.results[0])
        finish(found.results, out and found.report(out))


def _read(file: Path) -> tuple[str, dict[str, Any]]:
    """The file's text, and the arguments of `combgym.sweep` that it stands for."""
    if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"There is no file {file} of under 10 MB. Give the path of a TOML file.")
    try:
        text = file.read_text(encoding="utf-8-sig")
        content = None if _LONG_KEY.search(text) else tomllib.loads(text)
    except RecursionError:
        content = None
    except ValueError as error:
        raise ValueError(f"{file} is not valid TOML, saved as UTF-8: {error}") from None
    if content is None or _is_deeper(content, _DEEPEST):
        raise ValueError(f"{file} nests keys or arrays more than {_DEEPEST} deep. Flatten them.")
    _check(content, _FILE_KEYS, ("env", "agents"), str(file))
    agents: dict[str, Any] = {}
    for entry in content.pop("agents"):
        for name, factory in _agents(entry, f"an agent of {file}").items():
            if agents.setdefault(name, factory) is not factory:
                raise ValueError(f"{file} has two agents named {name!r}. Give one a label.")
    return text, {"env_id": content.pop("env"), "agents": agents} | content


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(part, levels - 1) for part in parts)


def _agents(entry: Any, where: str) -> dict[str, Any]:
    from combgym import agent_grid

    entry = entry if isinstance(entry, dict) else {"name": entry}
    _check(entry, _AGENT_KEYS, ("name",), where)
    agent, fixed, vary = find_agent(entry["name"]), entry.get("options", {}), entry.get("vary", {})
    known_options(entry["name"], agent, fixed)
    for name in fixed.keys() & vary.keys():
        raise ValueError(f"The option {name!r} of {where} is both fixed and varied. Keep one.")
    return agent_grid(
        entry.get("label") or entry["name"], functools.partial(agent, **fixed), **vary
    )


def _check(
    table: dict[str, Any], keys: dict[str, Any], needed: tuple[str, ...], where: str
) -> None:
    for key, value in table.items():
        kind = keys[one_of(f"key in {where}:", key, keys)]
        if not isinstance(value, kind):
            raise ValueError(f"In {where}, {key} is {value!r:.60}. Give {_SHAPES[kind]}.")
    for key in needed:
        if not table.get(key):
            raise ValueError(f"The key {key!r} is missing from {where}. Add it.")
