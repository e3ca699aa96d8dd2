"""Changing a plan midway. Candidates and levels keep their numbers, and are never deleted."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from combgym.campaigns.layout import MAX_CANDIDATES, MAX_CONDITIONS, Screen, as_known, listed
from combgym.campaigns.names import JOINT, Directory, is_table, read_candidates
from combgym.campaigns.plan import MAX_SWAPS, SHEET, Plan
from combgym.campaigns.results import Results
from combgym.checks import nearest, one_of
from combgym.io.rows import key

Levels = Mapping[str, Any]  # for each heading, one level or several


def added(plan: Plan, names: Sequence[Any], levels: Levels, aside: list[int], now: int) -> Plan:
    """The plan with these too. What was retired, or set aside before the record `now`, is back."""
    names, by_factor, by_across = _sorted_out(plan, names, levels)
    screen = plan.screen
    rows: list[list[str]] = [[] for _ in names]
    changes: dict[str, Any] = {}
    if screen is not None and screen.factors:
        rows = _rows_named(names, plan, screen)
        rows += _crossed(
            [screen.candidates[arm] for arm in plan.active], by_factor, screen.candidates
        )
        names = [JOINT.join(row) for row in rows]
    known, named = set(plan.names), dict(zip(names, rows, strict=True))
    new = {name: row for name, row in named.items() if name not in known}
    if screen is not None:
        active = [screen.levels[level] for level in plan.active_levels]
        more = dict.fromkeys(map(tuple, _crossed(active, by_across, screen.levels)))
        retired_levels = (i for i in plan.retired_levels if tuple(screen.levels[i]) not in more)
        all_levels = dict.fromkeys([*map(tuple, screen.levels), *more])
        changes["retired_levels"] = list(retired_levels)
        changes["screen"] = dataclasses.replace(
            screen, candidates=[*screen.candidates, *new.values()], levels=[*map(list, all_levels)]
        )
    changes["retired"] = [arm for arm in plan.retired if plan.names[arm] not in named]
    changes["revived"] = plan.revived + [[arm, now] for arm in aside if plan.names[arm] in named]
    changed = dataclasses.replace(plan, names=[*plan.names, *new], **changes)
    if changed.rule == "joint" and changed.best * (len(changed.active) - changed.best) > MAX_SWAPS:
        raise ValueError(f"That would make over {MAX_SWAPS:,} pairs to compare. Add fewer.")
    if changed == plan:
        raise ValueError("The campaign has all of those already. Give new ones.")
    return changed


def retired(plan: Plan, names: Sequence[Any], levels: Levels) -> Plan:
    """The plan without these. Several factors together name only what has all those levels."""
    names, by_factor, by_across = _sorted_out(plan, names, levels)
    arms, dropped = {*plan.retired, *map(plan.directory.find, names)}, set(plan.retired_levels)
    if (screen := plan.screen) is not None:
        arms |= _matching(screen.candidates, by_factor)
        dropped |= _matching(screen.levels, by_across)
        if len(dropped) == len(screen.levels):
            raise ValueError("That would leave no level to measure on. Retire fewer.")
    needed = plan.best + 1 if screen is not None else max(plan.best + 1, plan.k)
    if (left := len(plan.names) - len(arms)) < needed:
        raise ValueError(
            f"That would leave {left:,} candidates, of {needed:,} needed. Retire fewer."
        )
    changed = dataclasses.replace(plan, retired=sorted(arms), retired_levels=sorted(dropped))
    if changed == plan:
        raise ValueError("Those are retired already. Name others.")
    return changed


def with_budget(plan: Plan, budget: int) -> Plan:
    if plan.screen is None:
        raise ValueError(
            "This campaign was started without a budget, and goes on until it may stop. "
            "Start one with a budget, and record an export there, without the column trial."
        )
    return dataclasses.replace(plan, screen=dataclasses.replace(plan.screen, budget=budget))


def declared(plan: Plan, blocks: Any, notes: Any, results: Results) -> Plan:
    """The plan with these columns as blocks, and those as notes. A column may change sides."""
    spellings = {key(heading): heading for heading in results.columns}
    for heading in listed(blocks) + listed(notes):
        if key(heading) not in spellings:
            raise ValueError(
                f"No trial has a {heading!r}. Record a sheet with that column first. "
                f"{nearest(heading, results.columns)}"
            )
    blocks, notes = ([spellings[key(h)] for h in listed(given)] for given in (blocks, notes))
    if not (blocks or notes) or set(blocks) & set(notes):
        raise ValueError(f"Name each column, or {SHEET!r}, either as a block or as a note.")
    blocks = [h for h in dict.fromkeys(plan.blocks + blocks) if h not in notes]
    notes = [h for h in dict.fromkeys(plan.notes + notes) if h not in blocks]
    screen, size = plan.screen, len(plan.names)
    fits = size <= MAX_CANDIDATES and results.worked.n_conditions(blocks) <= MAX_CONDITIONS
    if screen is not None and not fits:
        raise ValueError(
            f"The model takes {MAX_CONDITIONS:,} combinations of a candidate, a level and blocks, "
            "and these blocks would make more. Declare a coarser column."
        )
    if blocks and fits and plan.route is None and plan.goal == "identify":
        screen = screen or Screen(None, [], [[]] * size, [], [[]])
    return dataclasses.replace(plan, blocks=blocks, notes=notes, screen=screen)


def _sorted_out(
    plan: Plan, names: Sequence[Any], levels: Levels
) -> tuple[list[str], dict[int, list[str]], dict[int, list[str]]]:
    """The names, and the levels by their place among the factors and among `across`."""
    if plan.route is not None:
        raise ValueError("A campaign's graph cannot change. To avoid a link, use without in next.")
    if not (names or levels):
        raise ValueError("Nothing is named. Give candidates, or a factor and its level.")
    screen, by_factor, by_across = plan.screen, dict[int, list[str]](), dict[int, list[str]]()
    for heading, given in levels.items():
        if screen is None or not (screen.factors or screen.across):
            raise ValueError(f"This campaign has no factor {heading!r}. Name the candidates.")
        is_factor = one_of("factor", heading, screen.factors + screen.across) in screen.factors
        place = (screen.factors if is_factor else screen.across).index(heading)
        (by_factor if is_factor else by_across)[place] = listed(given)
    return [name for each in names for name in _names(each)], by_factor, by_across


def _names(given: Any) -> list[str]:
    """One name, or a list or table of them as `new` reads it."""
    if isinstance(given, str):
        is_one = not given.lower().endswith((".csv", ".tsv", ".xlsx"))
    else:
        is_one = not (is_table(given) or hasattr(given, "__iter__"))
    return read_candidates([given] if is_one else given)


def _rows_named(names: list[str], plan: Plan, screen: Screen) -> list[list[str]]:
    """The levels of candidates that are given by name."""
    known = dict(zip(plan.names, screen.candidates, strict=True))
    rows = [known.get(name) or name.split(JOINT) for name in names]
    if wrong := [row for row in rows if len(row) != len(screen.factors)]:
        raise ValueError(
            f"{JOINT.join(wrong[0])!r} does not give a level of each of "
            f"{', '.join(screen.factors)}. Say which factor it is a level of."
        )
    columns = (
        as_known([row[place] for row in rows], [row[place] for row in screen.candidates])
        for place in range(len(screen.factors))
    )
    return [list(row) for row in zip(*columns, strict=True)]


def _crossed(
    active: list[list[str]], levels: dict[int, list[str]], known: list[list[str]]
) -> list[list[str]]:
    """The given levels, combined with each other and with what the active rows have."""
    rows, new = dict.fromkeys(map(tuple, active)), dict[tuple[str, ...], None]()
    for place, given in levels.items():
        spelt = dict.fromkeys(as_known(given, [row[place] for row in known]))
        others = dict.fromkeys((row[:place], row[place + 1 :]) for row in rows)
        if (size := len(spelt) * len(others)) > MAX_CANDIDATES:
            raise ValueError(f"That would make {size:,} combinations. Add fewer levels.")
        pairs = itertools.product(spelt, others)
        new |= dict.fromkeys((*before, level, *after) for level, (before, after) in pairs)
        rows |= new
    return [list(row) for row in new]


def _matching(rows: list[list[str]], levels: dict[int, list[str]]) -> set[int]:
    """The rows that have one of the given levels of each factor named."""
    matches = set(range(len(rows))) if levels else set()
    for place, given in levels.items():
        known = Directory(list(dict.fromkeys(row[place] for row in rows)), None)
        wanted = {known.names[known.find(level)] for level in given}
        matches = {index for index in matches if rows[index][place] in wanted}
    return matches
