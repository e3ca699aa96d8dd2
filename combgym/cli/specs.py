"""From the text of `--set` and `--agent` to environments and agents."""

import ast
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gymnasium

from combgym.agent_registry import find_agent, registered_agents
from combgym.checks import known_options, one_of, whole
from combgym.envs.ids import BUILDERS, builder, make

_WORDS = {"true": True, "false": False, "none": None}
_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?(nan|inf)", re.IGNORECASE)
_OWN_AGENT = re.compile(r"([\w.]+):([A-Za-z_]\w*)(?:[:,](.*))?", re.DOTALL)
_NAMES = ("source", "target", "label")  # options whose value is a name, whatever it looks like


def parse_value(text: str) -> Any:
    """A number, true, false, none or a list if it reads as one; otherwise the text itself.

    Text such as 007, which a number would not be written as, keeps its spelling.
    """
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    if text[:1] in ("[", "{", '"', "'"):
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
            pass
    items = [item.strip() for item in text.strip("[]").split(",")]
    if len(items) > 1 and all(map(_NUMBER.fullmatch, items)):
        return [parse_value(item) for item in items]
    return _WORDS.get(text.lower(), text)


def parse_options(
    pairs: Iterable[str], parameters: Mapping[str, inspect.Parameter] | None = None
) -> dict[str, Any]:
    """Options from NAME=VALUE texts. One that names something keeps its spelling, even as 1.10."""
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not (name and equals):
            raise ValueError(f"Cannot read the option {pair!r}. Write it as NAME=VALUE.")
        if name in options:
            raise ValueError(f"The option {name!r} is given twice. Keep one.")
        annotation = getattr((parameters or {}).get(name), "annotation", None)
        is_name = name in _NAMES or annotation in (str, str | None)
        is_name |= name == "tab" and not text.startswith("[")
        is_unset = annotation == str | None and text == "none"
        options[name] = text if is_name and not is_unset else parse_value(text)
    return options


def parse_settings(env_id: str, pairs: Iterable[str]) -> dict[str, Any]:
    """The options of an environment, from the texts of `--set`."""
    build = builder(one_of("environment", env_id, BUILDERS))
    return parse_options(pairs, inspect.signature(build).parameters)


def parse_count(name: str, text: str) -> int:
    """A whole number, written as 1000000, 1e6, 1_000_000 or 1,000,000."""
    is_grouped = re.fullmatch(r"\d{1,3}([,_]\d{3})+", text)
    return whole(name, parse_value(re.sub("[,_]", "", text) if is_grouped else text))


def parse_checkpoints(texts: list[str] | None) -> list[Any] | None:
    """The numbers in lists such as 100,1e3,10_000, if any were given."""
    if not texts:
        return None
    text = ",".join(each.strip("[]") for each in texts)
    items = [item.strip() for item in text.split(",")]
    if any(re.match(r"0\d", item) for item in items):
        raise ValueError(
            f"checkpoints is {text!r:.60}, in which commas separate the checkpoints. "
            "Write a thousand as 1000 or 1e3."
        )
    return [parse_count("A checkpoint", item) for item in items]


def parse_seeds(text: str) -> int | Iterable[int]:
    """A count, a list such as 3,5,8, or a range such as 100-119 that includes both its ends."""
    if span := re.fullmatch(r"(\d+)-(\d+)", text):
        return range(int(span[1]), int(span[2]) + 1)
    return parse_value(text)


def make_environment(env_id: str, options: dict[str, Any]) -> gymnasium.Env:
    """`gymnasium.make`, for our ids."""
    return make(one_of("environment", env_id, BUILDERS), options)


def agent_factory(spec: str) -> Callable[..., Any]:
    """The factory for NAME or MODULE:CLASS, either followed by any :OPTION=VALUE,OPTION=VALUE."""
    return _parse_agent(spec)[1]


def named_agents(specs: Iterable[str]) -> dict[str, Callable[..., Any]]:
    """The factories for the texts of `--agent`, each under its text or its option `label`."""
    agents = {}
    for label, factory in map(_parse_agent, specs):
        if label in agents:
            raise ValueError(f"The agent {label!r} is given twice. Keep one, or add :label=NAME.")
        agents[label] = factory
    return agents


def _parse_agent(spec: str) -> tuple[str, Callable[..., Any]]:
    from combgym.experiments.batched import is_batched  # which `--help` need not wait for

    name, _, text = spec.partition(":")
    if name not in registered_agents() and (own := _OWN_AGENT.fullmatch(spec)):
        name, text = f"{own[1]}:{own[2]}", own[3]
    agent = find_agent(name)
    options = parse_options(re.split(r"[,:](?=\s*[\w-]+=)", text) if text else [])
    label = options.pop("label", None) or spec
    known_options(name, agent, options)
    if "seed" in options or ("seeds" in options and is_batched(agent)):
        raise ValueError(f"The seed of {name} is set for each run. Use --seeds.")
    return label, functools.partial(agent, **options)
