"""What experiments return. Matplotlib is imported only when a figure or a report is asked for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from combgym.experiments.measurements import Measurements
from combgym.experiments.runner import play
from combgym.experiments.setups import Setup
from combgym.experiments.storage import INDEX, Folder, Store
from combgym.experiments.sweeps import SweepMeasurements, point_folders, read_index

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from combgym.reporting.plots import Plots


class Results(Measurements):
    """The runs of an experiment.

    Attributes:
        final: a row for each finished run.
        curves: the same at each checkpoint, in the column `round`; or at each `budget`.
        plays: for each agent, how often each unit was played, as seeds × units.
        failures: a row for each run that raised, with its `error` and `traceback`.
        notes: what a reader must know, such as regret being against a best-known action.
        experiment: the settings, seeds, versions and labels.
        problem: the `Problem` that was played; None in results that were loaded.
    """

    @property
    def plot(self) -> "Plots":
        """Matplotlib axes: `regret`, `reward`, `by_budget`, `distribution`, `plays`, `time`."""
        from combgym.reporting.plots import Plots

        return Plots(self)

    def report(self, folder: Folder, *, math: bool = False, column: bool = False) -> Path:
        """Write report.html, the figures and the CSV files, and return the page's path.

        Args:
            math: in the figures, set what stands between two $ in a label as mathematics.
            column: make the figures as wide as one column of a paper, not as a page.
        """
        from combgym.reporting.report import write_report
        from combgym.reporting.sections import results_section

        return write_report(folder, [results_section(self, math, column)])


class Sweep(SweepMeasurements[Results]):
    """The `results` at each of the `points`, a dict of the varied options."""

    def plot(
        self,
        option: str | None = None,
        metric: str | None = None,
        *,
        axes: "Axes | None" = None,
        math: bool = False,
    ) -> "Axes":
        """Each agent's mean, with its 95% interval, against a varied option."""
        from combgym.reporting.sweep_sections import plot_sweep

        return plot_sweep(self, option, metric, axes, math)

    def report(self, folder: Folder, *, math: bool = False, column: bool = False) -> Path:
        """Write report.html, the figures and the CSV files, and return the page's path.

        Args:
            math: in the figures, set what stands between two $ in a label as mathematics.
            column: make the figures as wide as one column of a paper, not as a page.
        """
        from combgym.reporting.report import write_report
        from combgym.reporting.sweep_sections import sweep_section

        return write_report(folder, [sweep_section(self, math, column)])


def results_of(
    setups: Sequence[Setup],
    folders: Sequence[Folder | None],
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool | None = None,
    begin: Callable[[], None] | None = None,
    *,
    out: Folder | None,
    trust_code: bool = False,
) -> list[Results]:
    """Play the experiments, with the arguments of `play`, and return the results of each."""
    ended = play(setups, folders, jobs, scheduler, progress, begin, out=out, trust_code=trust_code)
    return [
        Results(setup.experiment, runs, setup) for setup, runs in zip(setups, ended, strict=True)
    ]


def load_results(folder: Folder) -> Any:
    """The `Results` in a folder that `out` or `--out` named; for a sweep, its `Sweep`.

    It needs neither the original data nor the agents, and runs no code from the folder.
    """
    if not Path(folder, INDEX).exists():
        return _stored(folder)
    points, command = read_index(folder)
    return Sweep(points, [_stored(each) for each in point_folders(folder, len(points))], command)


def _stored(folder: Folder) -> Results:
    store = Store.open(folder)
    return Results(store.experiment, store.read())
