"""A campaign in Python. Every method reads the file afresh, so several people can share one."""

import dataclasses
import functools
import json
import os
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from combgym.campaigns import changes, sheets
from combgym.campaigns.failing import set_aside
from combgym.campaigns.layout import MAX_CONDITIONS, listed, read_screen
from combgym.campaigns.limits import available_arms, rows_allowed, rows_wanted
from combgym.campaigns.names import read_candidates, read_route
from combgym.campaigns.plan import MAX_SWAPS, RESERVE, Plan
from combgym.campaigns.recording import rows
from combgym.campaigns.recording.entries import Receipt, Recording
from combgym.campaigns.results import Results
from combgym.campaigns.sheets import Sheet
from combgym.campaigns.status import Status
from combgym.campaigns.storage import file as store
from combgym.campaigns.storage.log import Log
from combgym.checks import whole
from combgym.io.labels import tidy
from combgym.io.tabs import Tabs
from combgym.text import label_text, list_text

if TYPE_CHECKING:
    import pandas as pd

    from combgym.campaigns.planners.base import Planner
    from combgym.problem import Problem

PathLike = str | os.PathLike[str]


class Campaign:
    """A series of real measurements, kept in one file. `Campaign(path)` opens an existing one."""

    def __init__(self, path: PathLike) -> None:
        self._known = store.read_plan(Path(path).expanduser())
        self.path = Path(path).expanduser().absolute()

    @classmethod
    def new(
        cls,
        path: PathLike,
        candidates: Any = None,
        k: int | None = None,
        *,
        column: str | Sequence[str] | None = None,
        graph: Any = None,
        source: Any = None,
        target: Any = None,
        directed: bool | None = None,
        goal: str = "identify",
        find: str = "best",
        best: int | None = None,
        sense: str | None = None,
        low: float | None = None,
        high: float | None = None,
        sigma: float | None = None,
        delta: float = 0.05,
        epsilon: float = 0.0,
        seed: int | None = None,
        budget: int | None = None,
        factors: Mapping[str, Iterable[Any]] | Sequence[str] | None = None,
        across: Mapping[str, Iterable[Any]] | Sequence[str] | None = None,
        blocks: Sequence[str] | None = None,
        tab: Tabs = None,
        ends: Sequence[str] | None = None,
    ) -> Self:
        """Start a campaign in a file that does not exist yet.

        Args:
            candidates: a list of names, or a table that has them in its `column`.
            column: one heading, or several whose cells make up a name, as in "XPhos / MTBD".
            k: how many candidates are measured in a round; 1 by default.
            graph, source, target, directed: instead of candidates, the routes between two nodes.
            goal: "identify" the best in few rounds, or "earn" the most along the way.
            find: on a graph, the "best" route, or the "worst-link" among those that routes cross.
            best: how many candidates to identify; 1 by default.
            sense: "max", the default for candidates, or "min", the default for routes.
            low, high: the least and greatest possible value. With both, no `sigma` is needed.
            sigma: the standard deviation of the noise, if you know it. Without both bounds, the
                noise must be sigma-sub-Gaussian, as Gaussian noise is and rare hits are not.
            delta: the accepted chance of naming a wrong leader.
            epsilon: a leader that is within this much of the best counts as right.
            seed: fixes the random draws of the goal "earn", and of a model.
            budget: how many measurements there may be. With this or any of the next three,
                BayesChallenger plans the campaign, and `status` adds its model's beliefs.
            factors: the levels of each factor, whose combinations are the candidates; or columns
                of the table `candidates`. A round is then a plate of `k` wells.
            across: likewise, the levels over which a candidate is averaged, such as substrates.
            blocks: columns, such as the plate or the day, to record and adjust for.
            tab: which tabs of a workbook hold the candidates or the graph: names, or "all".
            ends: the two columns of a graph's table that hold the ends of its links.
        """
        if (candidates is None and factors is None) == (graph is None):
            raise ValueError("Give either candidates, or a graph with a source and a target.")
        layout = {"factors": factors, "across": across, "blocks": blocks, "budget": budget}
        route = screen = None
        if graph is None:
            _refuse("candidates", source=source, target=target, directed=directed, ends=ends)
            if any(option is not None for option in layout.values()):
                names, screen = read_screen(candidates, column, factors, across, budget, tab)
            else:
                names = read_candidates(candidates, column, tab)
        else:
            _refuse("a graph", **layout)
            _refuse("a graph", k=k, best=best, column=column)
            reading = {name: x for name, x in {"tab": tab, "ends": ends}.items() if x is not None}
            is_link = find == "worst-link"
            names, route = read_route(graph, source, target, directed, is_link, **reading)
        k = 1 if k is None else k
        if goal == "earn":
            _refuse("the goal 'earn'", best=best)
        plan = Plan(
            names=names,
            route=route,
            k=k,
            best=k if goal == "earn" else 1 if best is None else best,
            goal=goal,
            sense=sense or ("max" if route is None else "min"),
            low=low,
            high=high,
            sigma=sigma,
            delta=delta,
            epsilon=epsilon,
            seed=secrets.randbits(32) if seed is None else seed,
            # The tag has no vowels, so that a spreadsheet cannot take an id for a date like mar-12.
            tag="".join(secrets.choice("bcdfghjkmnpqrstvwxz") for _ in range(5)),
            rule="joint",
            find=find,
            screen=screen,
            blocks=listed(blocks),
            reserve=RESERVE,
        )
        if plan.best * (len(names) - plan.best) > MAX_SWAPS:  # the same guarantee, in less memory
            plan = dataclasses.replace(plan, rule="betting")
        if plan.compares_routes and plan.structure.count(1) < 2:
            raise ValueError(f"Only one route leads from {source!r} to {target!r}. Take it.")
        store.create(Path(path).expanduser(), plan)
        return cls(path)

    @property
    def names(self) -> list[str]:
        """The candidates that are not retired, or the links."""
        plan = self._plan
        return [plan.names[arm] for arm in plan.active]

    @property
    def problem(self) -> "Problem":
        """What is measured in a round, and with what noise. Add means to make an Instance."""
        from combgym.campaigns.stopping.agent import problem_for

        return problem_for(self._plain_plan())

    @property
    def agent_factory(self) -> "functools.partial[Any]":
        """The agent that plans and stops this campaign, for `combgym.identify` on `problem`."""
        from combgym.campaigns.stopping.agent import agent_factory

        plan = self._plain_plan()
        if (plan.rule, plan.goal) != ("joint", "identify"):
            raise ValueError(
                f"No agent plays a campaign with the rule {plan.rule!r} and the goal "
                f"{plan.goal!r}. Start a new one with the goal 'identify'."
            )
        return agent_factory(plan)

    def next(
        self,
        rounds: int = 1,
        *,
        sheet: PathLike | None = None,
        without: Iterable[Any] = (),
        another: bool = False,
        wells: int | None = None,
    ) -> Sheet:
        """What to measure next. Until something is recorded, asking again gives the same sheet.

        Args:
            rounds: how many sets to plan at once.
            sheet: a .csv or .xlsx file to write. It replaces only a sheet that is fully recorded.
            without: the candidates or links that are unavailable this time.
            another: a further sheet, planned around those whose results are still to come.
            wells: instead of `rounds`, how many rows the sheet has. A budget may cut it short.
        """
        plan = self._plan
        size = rows_wanted(plan, rounds, wells)
        labels = [without] if isinstance(without, str) else without
        left_out = sorted({*plan.retired, *map(plan.directory.find, labels)})
        asked = {"rounds": size // plan.k, "without": left_out}
        extras = {"wells": size % plan.k, "revision": plan.revision}
        request = json.dumps(asked | {name: value for name, value in extras.items() if value})
        with self._log(plan) as log:
            number = None if another else log.standing_sheet(request)
            seen, latest, results = log.last("records"), log.last("sheets"), log.results()
            pending = [log.well(trial) for trial in log.pending()]
        if sheet is not None:
            self._check_replaceable(sheet := Path(sheet).expanduser(), plan)
        if not (repeated := number is not None):
            # Planning can take seconds, during which others are free to record.
            size = rows_allowed(plan, size, len(results), len(pending))
            planner, late = _planner(plan, results), pending if another or plan.budget else []
            sizes = [min(plan.k, size - start) for start in range(0, size, plan.k)]
            planned = planner.rounds(
                sizes, available_arms(planner.plan, left_out), late, latest + 1
            )
        with self._log(plan, write=not repeated, check=False) as log:
            if number is None and (another or not (number := log.standing_sheet(request))):
                spent = log.last("trials") - sum(not log.trials[t].values for t in log.cancelled)
                if rows_allowed(plan, size, spent, 0) < size:
                    raise ValueError(
                        f"Somebody has just used the budget of {self.path}. Try again."
                    )
                number = log.add_sheet(request, seen, planned)
            trials, numbers, arms = zip(*log.sheet(number), strict=True)
            chosen = [(arm, log.levels.get(t, 0)) for t, arm in zip(trials, arms, strict=True)]
        ids, names = [plan.trial_id(t) for t in trials], [plan.names[arm] for arm in arms]
        columns = sheets.describe(plan, chosen) if plan.screen or plan.headings else {}
        proposal = Sheet(number, ids, list(numbers), names, plan.noun, repeated, columns)
        if sheet is not None:
            sheets.write_table(proposal.frame(), sheet)
        return proposal

    def record(
        self,
        results: Any,
        *,
        correct: bool = False,
        again: bool = False,
        only_new: bool = False,
        label: str | Sequence[str] | None = None,
        value: str | None = None,
        decimal: str | None = None,
        tab: Tabs = None,
    ) -> Receipt:
        """Add results: all of them, or none if any row is wrong. What is there already is skipped.

        Args:
            results: a filled sheet, as a path or a DataFrame; or a dict of values by name.
            correct: let the sheet's values, and its empty cells, replace those recorded earlier.
                Without trial ids, the table must be a copy of an earlier one but for some values.
            again: every row without a trial id is a new measurement, even if it looks like a copy.
            only_new: such rows are copies if they look like it, so that only the others are added.
            label, value: the columns of the names and the values, if headed otherwise. Several
                labels make up one name: a candidate's parts, or a link's two ends.
            decimal: "." or ",", for a file whose numbers could be read both ways.
            tab: which tabs of a workbook to read, if several have results: names, or "all".
        """
        plan, by_name = self._plan, isinstance(results, Mapping) or np.ndim(results) == 1
        if by_name and not hasattr(results, "items"):
            raise ValueError("The results are a bare list. Give a dict of values by name.")
        if by_name and correct:
            raise ValueError(
                "A name does not say which value to correct. Use correct(trial, value)."
            )
        if again and only_new:
            raise ValueError("again and only_new say the opposite of each other. Give one.")
        if by_name:
            found = rows.rows_of_mapping(results, plan)
        else:
            table = rows.open_sheet(results, plan, label, value, decimal, tab)
            found = rows.rows_of_table(table, plan, label, value)
        source = "Python"
        if isinstance(results, str | os.PathLike):
            source = label_text(Path(results).name).encode(errors="replace").decode()
        with self._log(plan, write=True) as log:
            recording = Recording(log, plan, source)
            if by_name:
                recording.take_names(found)
            else:
                recording.take_table(found, correct, again, only_new)
            receipt = recording.commit()
            if (
                plan.screen
                and log.afresh().results().worked.n_conditions(plan.blocks) > MAX_CONDITIONS
            ):
                raise ValueError(
                    f"The model takes {MAX_CONDITIONS:,} combinations of a candidate, a level and "
                    "blocks, and these rows would make more. Nothing was added. "
                    + ("Use coarser blocks." if plan.blocks else "Record fewer levels of across.")
                )
        return receipt

    def correct(self, trial: str, value: float | None) -> Receipt:
        """Give a trial a new value, or None to withdraw it. The old one stays in the history."""
        plan = self._plan
        if (number := plan.trial_number(tidy(trial))) is None:
            raise ValueError(
                f"{trial!r:.60} is not a trial of this campaign, whose ids look like "
                f"{plan.trial_id(1)!r}. Find it on the sheet or in an export."
            )
        row = rows.Row("The correction", number, None, rows.checked("The value", value, plan))
        with self._log(plan, write=True) as log:
            recording = Recording(log, plan, "correction")
            recording.take_table([row], correct=True)
            return recording.commit()

    def cancel(self, sheet: int) -> int:
        """Give up the pending trials of a sheet, which frees their budget. Returns how many."""
        with self._log(self._plan, write=True) as log:
            sheet, pending = whole("sheet", sheet), log.pending()
            if not (trials := [trial for trial in pending if log.trials[trial].sheet == sheet]):
                due = sorted({log.trials[trial].sheet or 0 for trial in pending})
                remedy = (
                    f"Name one of {list_text(map(str, due), 10)}" if due else "Nor has any other"
                )
                raise ValueError(f"Sheet {sheet} has no pending trials. {remedy}.")
            log.cancel(trials)
        return len(trials)

    def add(self, /, *candidates: Any, **levels: Any) -> None:
        """Take in candidates, as `new` does, or levels, as in `add(ligand="XPhos")`.

        A level is combined with those of the other factors. After the first measurement, a change
        of the candidates raises the evidence that stopping needs.
        """

        def change(plan: Plan, log: Log) -> Plan:
            aside = set_aside(plan, log.results())
            return changes.added(plan, candidates, levels, aside, log.last("records"))

        self._change(change)

    def retire(self, /, *candidates: Any, **levels: Any) -> None:
        """Take candidates or levels out of contention, as `add` takes them in. Results are kept."""
        self._change(lambda plan, _: changes.retired(plan, candidates, levels))

    def set_budget(self, budget: int) -> None:
        """Set how many measurements there may be in all."""
        self._change(lambda plan, _: changes.with_budget(plan, budget))

    def declare(self, *, blocks: str | Sequence[str] = (), notes: str | Sequence[str] = ()) -> None:
        """Say which recorded columns can affect the values, and which cannot.

        Args:
            blocks: columns to adjust for, or "sheet". There is then no proven stop.
            notes: columns, or "sheet", that have no effect. These never hold up the verdict.
        """
        self._change(lambda plan, log: changes.declared(plan, blocks, notes, log.results()))

    def status(self) -> Status:
        """The leader, the intervals, and whether to stop. Looking costs none of the guarantee."""
        with self._log(plan := self._plan) as log:
            results, pending = log.results(), len(log.pending())
        return _planner(plan, results).status(pending)

    def report(self, folder: PathLike) -> Path:
        """Write a page, with its figures and tables, into a folder, and return the page's path."""
        from combgym.campaigns.report import write_page

        return write_page(
            self.path, Path(folder).expanduser(), self._plan, self.status(), self.log()
        )

    def log(self, history: bool = False) -> "pd.DataFrame":
        """A row for each trial; with `history`, also one for each value that was replaced."""
        with self._log(plan := self._plan) as log:
            return sheets.listing(plan, log, history)

    def export(self, path: PathLike, *, history: bool = False, replace: bool = False) -> None:
        """Write `log` to a .csv or .xlsx file."""
        sheets.check_destination(path := Path(path).expanduser())
        if path.exists() and (not replace or path.samefile(self.path)):
            raise ValueError(f"{path} exists. Choose another name, or use the option replace.")
        sheets.write_table(self.log(history), path)

    def __repr__(self) -> str:
        return f"Campaign({str(self.path)!r})"

    @property
    def _plan(self) -> Plan:
        if not store.is_current(self.path, self._known):
            self._known = store.read_plan(self.path)
        return self._known

    def _plain_plan(self) -> Plan:
        if (plan := self._plan).screen is not None:
            raise ValueError("This campaign has a model. Try BayesChallenger on a Problem instead.")
        return plan.in_contention()

    def _log(
        self, plan: Plan, write: bool = False, check: bool = True
    ) -> AbstractContextManager[Log]:
        return store.open_log(self.path, plan, write, check)

    def _change(self, change: Callable[[Plan, Log], Plan]) -> None:
        with self._log(old := self._plan, write=True) as log:
            new = dataclasses.replace(change(old, log), revision=old.revision + 1)
            if log.last("entries") and (new.names, new.retired) != (old.names, old.retired):
                founders = old.founders if old.late_changes else len(old.names)
                new = dataclasses.replace(new, late_changes=old.late_changes + 1, founders=founders)
            log.add_plan(new)

    def _check_replaceable(self, path: Path, plan: Plan) -> None:
        """Refuse to write over anything that the log does not hold."""
        sheets.check_destination(path)
        if not path.exists():
            return
        try:
            found = rows.rows_of_table(rows.open_sheet(path, plan), plan)
            with self._log(plan, check=False) as log:
                recording = Recording(log, plan, path.name)
                recording.take_table(found)
            is_unsaved = any(entry.value is not None or entry.notes for entry in recording.entries)
            is_foreign = any(row.trial is None and not row.was_run for row in found)
            safe = not (is_unsaved or is_foreign or recording.notes)
        except ValueError:
            safe = False
        if not safe:
            raise ValueError(
                f"{path} exists, and holds something that is not in the campaign. "
                "Record it first, or choose another name."
            )


def _planner(plan: Plan, results: Results) -> "Planner":
    from combgym.campaigns.planners import planner_for  # it loads Numba, which `record` is spared

    return planner_for(plan, results)


def _refuse(context: str, **options: Any) -> None:
    for name, option in options.items():
        if option is not None:
            raise ValueError(f"{name} has no meaning with {context}. Leave it out.")
