"""`combgym campaign`."""

import collections
import csv
import dataclasses
import json
import math
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import combgym
from combgym.cli.terminal import print_table, say
from combgym.text import list_text

if TYPE_CHECKING:
    from combgym.campaigns import Receipt

app = typer.Typer(
    help="Plan real measurements, record them, and learn when to stop.", no_args_is_help=True
)

File = Annotated[Path, typer.Argument(metavar="FILE", help="The campaign.")]
_SHOWN = 20


def _option(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, show_default=False)


Names = Annotated[list[str] | None, typer.Argument(metavar="[CANDIDATE]...", show_default=False)]
Levels = Annotated[list[str] | None, _option("NAME=LEVEL,LEVEL.", "--factor", "--across")]
Tab = Annotated[list[str] | None, _option("A workbook's tab to read, or all. Can be repeated.")]


@app.command()
def new(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that does not exist yet.")],
    candidates: Annotated[
        list[str] | None, _option("Names separated by commas, or a CSV or xlsx file of them.")
    ] = None,
    column: Annotated[
        list[str] | None, _option("The file's column of names. Repeat it to combine several.")
    ] = None,
    k: Annotated[
        int | None, _option("Candidates measured in a round; 1 by default.", "--k", "-k")
    ] = None,
    graph: Annotated[str | None, _option("Instead of candidates: a file or a network.")] = None,
    source: Annotated[str | None, _option("The node where routes start.")] = None,
    target: Annotated[str | None, _option("The node where routes end.")] = None,
    directed: Annotated[
        bool | None, _option("Are links one-way?", "--directed/--undirected")
    ] = None,
    goal: Annotated[str, typer.Option(help="identify the best, or earn the most.")] = "identify",
    find: Annotated[
        str, typer.Option(help="On a graph: the best route, or the worst-link.")
    ] = "best",
    best: Annotated[int | None, _option("Candidates to identify; 1 by default.")] = None,
    sense: Annotated[str | None, _option("max or min; by default min only for routes.")] = None,
    low: Annotated[float | None, _option("The least possible value.")] = None,
    high: Annotated[float | None, _option("The greatest possible value.")] = None,
    sigma: Annotated[
        float | None,
        _option(
            "The noise's standard deviation. Without both bounds, the noise must be about Gaussian."
        ),
    ] = None,
    delta: Annotated[float, typer.Option(help="The accepted chance of a wrong answer.")] = 0.05,
    epsilon: Annotated[float, typer.Option(help="This close to the best is good enough.")] = 0.0,
    seed: Annotated[int | None, _option("Fixes the random draws.")] = None,
    budget: Annotated[int | None, _option("How many measurements there may be.")] = None,
    factors: Annotated[
        list[str] | None,
        _option("NAME=LEVEL,LEVEL or a column of the candidates' file.", "--factor", "--factors"),
    ] = None,
    across: Annotated[list[str] | None, _option("Likewise, levels to average over.")] = None,
    blocks: Annotated[
        list[str] | None, _option("A column to adjust for, such as plate.", "--block", "--blocks")
    ] = None,
    tab: Tab = None,
    ends: Annotated[str | None, _option("A graph's two columns of ends, as FROM,TO.")] = None,
) -> None:
    """Start a campaign on a list of candidates, or on the routes across a graph."""
    campaign = combgym.Campaign.new(
        file,
        _candidates(candidates or []),
        k,
        column=column,
        graph=graph,
        source=source,
        target=target,
        directed=directed,
        goal=goal,
        find=find,
        best=best,
        sense=sense,
        low=low,
        high=high,
        sigma=sigma,
        delta=delta,
        epsilon=epsilon,
        seed=seed,
        budget=budget,
        factors=_layout(factors),
        across=_layout(across),
        blocks=[name for text in blocks for name in _split(text)] if blocks else None,
        tab=_tabs(tab),
        ends=None if ends is None else _split(ends),
    )
    names, noun = campaign.names, "candidates" if graph is None else "links"
    say(f"Started {file} with {len(names):,} {noun}: {list_text(names, 8)}")
    say(f"Now run: combgym campaign next {shlex.quote(str(file))} --sheet sheet.csv")


@app.command("next")
def propose(
    file: File,
    sheet: Annotated[Path | None, _option("Write a .csv or .xlsx sheet to fill in.")] = None,
    rounds: Annotated[int, typer.Option(help="Sets to plan at once.")] = 1,
    without: Annotated[list[str] | None, _option("Unavailable this time. Can be repeated.")] = None,
    another: Annotated[
        bool, _option("A further sheet, while results are due.", "--another")
    ] = False,
    wells: Annotated[int | None, _option("Instead of rounds: the rows of a plate.")] = None,
) -> None:
    """Say what to measure next. Until something is recorded, the answer stays the same."""
    proposal = combgym.Campaign(file).next(
        rounds, sheet=sheet, without=without or (), another=another, wells=wells
    )
    say(f"Sheet {proposal.number}{', as proposed before' if proposal.repeated else ''}:")
    blank = [name for name, cells in proposal.columns.items() if not any(cells)]
    if sheet is None or len(proposal.trials) <= _SHOWN:
        columns = {name: cells for name, cells in proposal.columns.items() if name not in blank}
        columns = columns or {proposal.noun: proposal.names}
        rows = zip(proposal.trials, map(str, proposal.rounds), *columns.values(), strict=True)
        print_table(["trial", "round", *columns], rows, left=2 + len(columns))
    else:
        tally = collections.Counter(proposal.names).most_common()
        print_table([proposal.noun, "trials"], [(name, f"{times:,}") for name, times in tally])
    if sheet is not None:
        command = shlex.join(["combgym", "campaign", "record", str(file), str(sheet)])
        wanted = " and ".join(map(repr, [*blank, "value"]))
        say(f"Fill in the column{'s' * bool(blank)} {wanted}, then run: {command}")


@app.command()
def record(
    file: File,
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A filled CSV or xlsx sheet.")],
    correct: Annotated[bool, _option("Replace values recorded earlier.", "--correct")] = False,
    again: Annotated[bool, _option("All rows without a trial are new.", "--again")] = False,
    only_new: Annotated[
        bool, _option("Those that look like recorded ones are copies.", "--only-new")
    ] = False,
    label: Annotated[
        list[str] | None,
        _option("The column of names, if headed otherwise. Repeat it to combine several."),
    ] = None,
    value: Annotated[str | None, _option("The column of values, if headed otherwise.")] = None,
    decimal: Annotated[str | None, _option("The decimal mark, where it is ambiguous.")] = None,
    tab: Tab = None,
) -> None:
    """Add a filled sheet: all of it, or nothing if a row is wrong. An empty cell is a failure."""
    receipt = combgym.Campaign(file).record(
        sheet,
        correct=correct,
        again=again,
        only_new=only_new,
        label=label,
        value=value,
        decimal=decimal,
        tab=_tabs(tab),
    )
    _acknowledge(receipt)


@app.command()
def cancel(
    file: File, sheet: Annotated[int, typer.Argument(metavar="SHEET", help="The sheet's number.")]
) -> None:
    """Give up the pending trials of a sheet, which frees their budget."""
    say(f"Cancelled {combgym.Campaign(file).cancel(sheet):,} trials.")


@app.command()
def declare(
    file: File,
    block: Annotated[list[str] | None, _option("A column, or sheet, to adjust for.")] = None,
    note: Annotated[list[str] | None, _option("One that has no effect on the values.")] = None,
) -> None:
    """Say which recorded columns can affect the values, and which cannot."""
    combgym.Campaign(file).declare(blocks=block or (), notes=note or ())
    say("Declared.")


@app.command(context_settings={"ignore_unknown_options": True})  # such as a negative value
def correct(
    file: File,
    trial: Annotated[str, typer.Argument(metavar="TRIAL", help="Its id on a sheet or export.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="A number, or 'failed'.")],
) -> None:
    """Replace one value. The old one stays in the history."""
    try:
        number = None if value.lower() == "failed" else float(value)
    except ValueError:
        raise ValueError(
            f"The value is {value!r}. Give a number such as 1.5, or 'failed'."
        ) from None
    _acknowledge(combgym.Campaign(file).correct(trial, number))


@app.command()
def status(
    file: File,
    show_all: Annotated[bool, _option("List every candidate or link.", "--all")] = False,
    as_json: Annotated[bool, _option("Print JSON, for scripts.", "--json")] = False,
) -> None:
    """Show the leader, the intervals, the closest rival, and whether you may stop."""
    from combgym.campaigns import status_text

    state = combgym.Campaign(file).status()
    if as_json:
        print(json.dumps(_finite(dataclasses.asdict(state)), indent=2))
        return
    say(status_text.progress(state))
    named = {*state.leader, *state.rival}
    rows = [r for i, r in enumerate(state.rows) if show_all or i < _SHOWN or r["name"] in named]
    print_table(*status_text.table(rows))
    if len(rows) < len(state.rows):
        say(f"and {len(state.rows) - len(rows):,} more; --all lists them")
    if state.measured and state.effect_rows:
        effects = state.effects.groupby("factor").head(len(state.rows) if show_all else _SHOWN // 2)
        say("Effects, the best first:")
        print_table(*status_text.table(effects.reset_index().to_dict("records")), left=2)
    for line in filter(None, [*status_text.conclusions(state), state.beliefs]):
        say(line)
    say(f"Assumption: {state.assumption}")
    for warning in state.warnings:
        say(f"Warning: {warning}")


@app.command()
def report(
    file: File, out: Annotated[Path, typer.Argument(metavar="OUT", help="A folder for the page.")]
) -> None:
    """Write a page with the estimates, the chances, the factors, and where the budget went."""
    say(f"Wrote {combgym.Campaign(file).report(out)}.")


@app.command()
def add(
    file: File,
    names: Names = None,
    levels: Levels = None,
    candidates: Annotated[list[str] | None, _option("Names or a file, as for new.")] = None,
    column: Annotated[list[str] | None, _option("That file's column of names.")] = None,
    tab: Tab = None,
) -> None:
    """Take in candidates or levels, or bring back some that were retired or set aside."""
    from combgym.campaigns.names import read_candidates

    campaign, more = combgym.Campaign(file), _candidates(candidates or [], are_few=True)
    for name in names or ():
        if "," in name:
            quoted = shlex.quote(f'"{name}"')
            raise ValueError(
                f"{name!r} could be one name or several. For several, write --candidates "
                f"{shlex.quote(name)}, and for one, --candidates {quoted}."
            )
    campaign.add(
        *names or (), *read_candidates(more or [], column, _tabs(tab)), **_levels(levels or [])
    )
    say(f"Added. {len(campaign.names):,} candidates are in contention.")


@app.command()
def retire(file: File, candidates: Names = None, levels: Levels = None) -> None:
    """Take candidates or levels out of contention. Their results are kept."""
    (campaign := combgym.Campaign(file)).retire(*candidates or (), **_levels(levels or []))
    say(f"Retired. {len(campaign.names):,} candidates are in contention.")


@app.command("budget")
def set_budget(
    file: File, budget: Annotated[int, typer.Argument(metavar="N", help="Measurements in all.")]
) -> None:
    """Change the budget."""
    combgym.Campaign(file).set_budget(budget)
    say(f"The budget is {budget:,}.")


@app.command()
def export(
    file: File,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .csv or .xlsx file to write.")],
    history: Annotated[bool, _option("Include the values since replaced.", "--history")] = False,
    replace: Annotated[bool, _option("Write over OUT if it exists.", "--replace")] = False,
) -> None:
    """Write the log, with a row for each trial."""
    combgym.Campaign(file).export(out, history=history, replace=replace)
    say(f"Wrote {out}.")


def _acknowledge(receipt: "Receipt") -> None:
    words = {"repeated": "already there", "noted": "with new notes", "unrun": "not run"}
    counts = dataclasses.asdict(receipt).items()
    parts = [f"{count:,} {words.get(kind, kind)}" for kind, count in counts if count]
    changed = receipt.measured or receipt.failed or receipt.corrected or receipt.noted
    say(f"{'Recorded' if changed else 'Nothing new'}: {', '.join(parts) or 'no rows'}.")


def _split(text: str) -> list[str]:
    """Names separated by commas. Quotes keep a comma inside one."""
    return next(csv.reader([text], skipinitialspace=True), [])


def _candidates(texts: list[str], are_few: bool = False) -> Path | list[str] | None:
    """The file of candidates, or their names. One word is a file, unless one name can be enough."""
    files = [text for text in texts if os.path.isfile(text)]
    if len(texts) == 1 and (files or not (are_few or "," in texts[0])):
        return Path(texts[0])
    if files:
        raise ValueError(f"{files[0]} is a file, so give no other --candidates beside it.")
    return [name for text in texts for name in _split(text)] if texts else None


def _tabs(names: list[str] | None) -> str | list[str] | None:
    return names[0] if names and len(names) == 1 else names or None


def _layout(texts: list[str] | None) -> dict[str, list[str]] | list[str] | None:
    """Factors with their levels, or the columns that hold those."""
    if not texts:
        return None
    if any("=" in text for text in texts):
        return _levels(texts)
    return [name for text in texts for name in _split(text)]


def _levels(texts: list[str]) -> dict[str, list[str]]:
    levels: dict[str, list[str]] = collections.defaultdict(list)
    for text in texts:
        name, equals, listed = text.partition("=")
        if not equals:
            raise ValueError(f"{text!r} has no levels. Write it as {text}=LEVEL,LEVEL.")
        levels[name.strip()] += _split(listed)
    return dict(levels)


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
