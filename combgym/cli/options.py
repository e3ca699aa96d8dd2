"""The options that the commands share."""

from pathlib import Path
from typing import Annotated

import typer

EnvId = Annotated[str, typer.Argument(metavar="ID", help="See `combgym list`.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="An option of the environment."),
]
Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="SPEC",
        help="NAME or MODULE:CLASS, then any :OPTION=VALUE,... Repeat it to compare.",
    ),
]
Seeds = Annotated[
    str, typer.Option(metavar="N", help="Runs of each agent, or their seeds: 3,5,8 or 100-119.")
]
Checkpoints = Annotated[
    list[str] | None,
    typer.Option(
        metavar="N,N,...", help="The rounds, or with a budget the measurements, at which to record."
    ),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="Processes; -1 for every core.")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="For the runs and the report. A rerun resumes from it."),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the runs on this Dask cluster.")
]
TrustCode = Annotated[
    bool,
    typer.Option("--trust-code", help="Resume even if the stored runs may come from other code."),
]
