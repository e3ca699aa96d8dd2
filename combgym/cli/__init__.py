"""The `combgym` command. Each command imports what it needs, so that `--help` is quick."""

import errno
import gc
import io
import logging
import os
import sys
import warnings
from typing import Any

import typer

from combgym.cli import benchmark, campaign, identify, listing, report, reproduce, run, sweep
from combgym.cli.repeats import CommandRefusingRepeats
from combgym.text import label_text

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

app = typer.Typer(
    help="Try, compare and use algorithms for combinatorial semi-bandits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(listing.list_all)
app.command("run")(run.run)
app.command("identify")(identify.identify)
app.command("sweep")(sweep.sweep)
app.command("benchmark")(benchmark.benchmark)
app.command("reproduce")(reproduce.reproduce)
app.command("report")(report.report)
app.add_typer(campaign.app, name="campaign")
for _command in (*app.registered_commands, *campaign.app.registered_commands):
    _command.cls = CommandRefusingRepeats


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and turn a user's mistake into one line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for what its encoding lacks
    hook, sys.unraisablehook = sys.unraisablehook, _exit_on_lost_interrupt
    log, handler = logging.getLogger("combgym"), _ShowOnce()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="combgym", obj=arguments)
    except (ValueError, OSError, ImportError) as error:
        print(f"Error: {label_text(error)}", file=sys.stderr)
        if isinstance(error, OSError) and error.errno in _DISK_FULL:
            # openpyxl leaves a temporary file open, which fails again when it is collected.
            sys.unraisablehook = lambda event: None
            error.__traceback__ = error.__context__ = None
            gc.collect()
        sys.exit(1)
    finally:
        sys.unraisablehook = hook
        log.removeHandler(handler)
        log.setLevel(level)


class _ShowOnce(logging.Handler):
    """Prints how a file was read, once, though a sweep reads it for each combination."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := label_text(record.getMessage())) not in self.shown:
            self.shown.add(line)
            print(line, file=sys.stderr)


def _exit_on_lost_interrupt(event: Any) -> None:
    """While LLVM compiles, Ctrl-C lands in a callback, where Python would print it and go on."""
    if not issubclass(event.exc_type, KeyboardInterrupt):
        return sys.__unraisablehook__(event)
    show_cursor = "\x1b[?25h" * sys.stderr.isatty()  # the progress bar hides it
    print(f"{show_cursor}Interrupted.", file=sys.stderr, flush=True)
    os._exit(130)


def _show_warning(message: Warning | str, *origin: object, **more: object) -> None:
    print(f"Warning: {label_text(message)}", file=sys.stderr)
