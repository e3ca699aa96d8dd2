"""A page about a campaign, to show to colleagues."""

import functools
import shlex
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from combgym.campaigns import status_text
from combgym.campaigns.plan import Plan
from combgym.campaigns.status import Status
from combgym.reporting import style
from combgym.reporting.report import Picture, Section, write_report
from combgym.reporting.tables import TextTable
from combgym.text import list_text

_SHOWN, _MOST_LEVELS = 20, 30
_BLUE, _ORANGE = (style.line_style(place)["color"] for place in range(2))


def write_page(file: Path, folder: Path, plan: Plan, state: Status, log: pd.DataFrame) -> Path:
    if folder.is_file() or (any(folder.glob("*")) and not (folder / "report.html").exists()):
        raise ValueError(f"{folder} holds other things than a report. Name a new folder.")
    estimates, top = state.estimates, state.estimates.head(_SHOWN)
    frames = {"estimates": estimates.reset_index(), "log": log}
    kind = "The model's estimates, with credible" if state.beliefs else "Averages, with confidence"
    which = (
        f" These are the first {_SHOWN} of {len(estimates):,}." if len(estimates) > _SHOWN else ""
    )
    blocks: list[TextTable | Picture | str] = [*status_text.conclusions(state)]
    if state.measured:
        draw = functools.partial(_draw_estimates, top, state.leader)
        blocks.append(Picture("estimates", f"{kind} intervals.{which}", draw, _height(len(top))))
        blocks.append(TextTable("The same, as numbers.", *status_text.table(state.rows[:_SHOWN])))
    if state.measured and state.effect_rows:
        frames["effects"] = state.effects.reset_index()
        blocks += _factor_pictures(plan, state)
    if len(done := log[log.state.isin(["measured", "failed"])]):
        draw = functools.partial(_draw_spending, done, plan.noun, list(top.index))
        caption = "Where the measurements went, from the first sheet to the latest."
        blocks.append(Picture("spending", caption, draw, _height(len(top) + 1)))
    blocks += [text for text in (state.beliefs, state.assumption) if text]
    command = shlex.join(["combgym", "campaign", "report", file.name, folder.name])
    details = {
        "Goal": f"{plan.goal}, {plan.sense}",
        "δ": f"{plan.delta:g}",
        "ε": f"{plan.epsilon:g}",
    }
    details |= {"Retired": list_text(state.retired)} if state.retired else {}
    section = Section(
        file.stem, status_text.progress(state), blocks, state.warnings, command, details, frames
    )
    return write_report(folder, [section])


def _factor_pictures(plan: Plan, state: Status) -> list[Picture]:
    assert plan.screen is not None
    effects, factors = state.effects, plan.screen.factors
    if len(factors) < 2:
        return []
    best = effects.groupby("factor", sort=False).head(_MOST_LEVELS // 2)
    spread = effects["mean"].groupby("factor").std().fillna(0)
    down, along = spread.sort_values(ascending=False).index[:2]
    table = pd.DataFrame(plan.screen.candidates, plan.names, factors).loc[state.estimates.index]
    grid = state.estimates["mean"].groupby([table[down], table[along]]).mean().unstack()
    grid = grid.loc[effects.loc[down].index, effects.loc[along].index]
    grid = grid.iloc[:_MOST_LEVELS, : _MOST_LEVELS // 2]
    grid = grid.rename_axis(index=down, columns=along)
    others = ", averaged over the other factors" if len(factors) > 2 else ""
    return [
        Picture(
            "effects",
            "Each level's effect under the model: its candidates' average, less that of all.",
            functools.partial(_draw_effects, best),
            _height(len(best)),
        ),
        Picture(
            "factors",
            f"The model's estimates by {down} and {along}{others}. Darker is better.",
            functools.partial(_draw_heat_map, grid, plan.sign),
            _height(len(grid)) + 0.5,
        ),
    ]


def _draw_estimates(table: pd.DataFrame, leader: list[str], figure: Figure) -> None:
    has_chances = "chance" in table
    panels = figure.subplots(
        1, 1 + has_chances, sharey=True, width_ratios=[3, 1][: 1 + has_chances]
    )
    left, *right = (style.prepared(axes, "x") for axes in np.atleast_1d(panels))
    colours = [_ORANGE if name in leader else _BLUE for name in table.index]
    _draw_intervals(left, table, list(table.index), colours)
    left.set_xlabel("Mean value")
    for axes in right:
        bars = axes.barh(range(len(table)), 100 * table.chance, color=colours, height=0.6)
        axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=8)
        axes.set(xlim=(0, 115), xticks=[0, 50, 100], xlabel="% chance of best")


def _draw_effects(effects: pd.DataFrame, figure: Figure) -> None:
    axes, factors = style.prepared(figure.subplots(), "x"), effects.index.get_level_values(0)
    colours = [style.line_style(place)["color"] for place in pd.factorize(factors)[0]]
    _draw_intervals(
        axes, effects, [f"{factor}: {level}" for factor, level in effects.index], colours
    )
    axes.axvline(0, color=style.GREY, linewidth=0.8)
    axes.set_xlabel("Effect")


def _draw_intervals(axes: Any, table: pd.DataFrame, names: list[str], colours: list[str]) -> None:
    rows = np.arange(len(table))
    low, high = (
        table[end].where(np.isfinite(table[end]), table["mean"]) for end in ("low", "high")
    )
    axes.hlines(rows, low, high, colours, linewidth=1.4)
    axes.scatter(table["mean"], rows, 16, colours, zorder=3)
    _name_rows(axes, names)


def _draw_heat_map(grid: pd.DataFrame, sign: float, figure: Figure) -> None:
    axes, values = figure.subplots(), grid.to_numpy(float)
    image = axes.imshow(values, "Blues" if sign > 0 else "Blues_r", aspect="auto")
    shades = np.asarray(image.norm(values))
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            colour = "white" if sign * (shades[row, column] - 0.5) > 0.1 else "black"
            axes.text(column, row, f"{value:.3g}", color=colour, ha="center", va="center", size=8)
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len(grid.columns) > 5 else {}
    names = [style.shown(name, 20) for name in grid.columns]
    axes.set_xticks(range(len(names)), names, parse_math=False, **slant)
    _name_rows(axes, list(grid.index))
    axes.set_xlabel(style.shown(grid.columns.name), parse_math=False)
    axes.set_ylabel(style.shown(grid.index.name), parse_math=False)


def _draw_spending(log: pd.DataFrame, noun: str, names: list[str], figure: Figure) -> None:
    axes, sheets = style.prepared(figure.subplots(), "x"), log.sheet.fillna(0).astype(int)
    step = -(-max(sheets.max(), 1) // 8)  # sheets to a colour
    counts = pd.crosstab(
        pd.Index(names).get_indexer(log[noun]) % (len(names) + 1), -(-sheets // step)
    )
    labels = [*names, "All others"][: max(len(names), counts.index.max() + 1)]
    counts = counts.reindex(range(len(labels)), fill_value=0)
    colours = matplotlib.colormaps["viridis_r"](np.linspace(0.1, 0.95, len(counts.columns)))
    starts = counts.cumsum(axis=1) - counts
    for group, colour in zip(counts.columns, colours, strict=True):
        label = f"{'Up to sheet' if step > 1 else 'Sheet'} {group * step}" if group else "No sheet"
        axes.barh(counts.index, counts[group], 0.7, starts[group], color=colour, label=label)
    _name_rows(axes, labels)
    axes.set_xlabel("Measurements")
    figure.legend(loc="outside right upper", frameon=False)


def _name_rows(axes: Any, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [style.shown(name, 48) for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)


def _height(rows: int) -> float:
    return 0.9 + 0.27 * rows
