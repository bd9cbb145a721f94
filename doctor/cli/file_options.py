"""Options of the commands that work on config files."""

from pathlib import Path
from typing import Annotated

import typer

from doctor.findings import Severity
from doctor.report.reporters import Format

PathsArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...",
        readable=False,
        show_default=False,
        help="Files, folders to search, or - for standard input. By default, OpenClaw's config.",
    ),
]
AtOption = Annotated[
    str | None,
    typer.Option("--at", metavar="KEY.PATH", help="Where in a YAML or TOML file the config is."),
]
ChangedOption = Annotated[
    bool,
    typer.Option(
        "--changed", help="The paths are changed files. Check the configs that are or include them."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the findings.")]
FailOnOption = Annotated[
    Severity, typer.Option("--fail-on", help="The least severity that makes the exit code 1.")
]
OnlyOption = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="CHECK", help="Report only these check ids or groups."),
]
SkipOption = Annotated[
    list[str] | None,
    typer.Option("--skip", metavar="CHECK", help="Leave out these check ids or groups."),
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Print the diff and write nothing.")]
InPlaceOption = Annotated[
    bool,
    typer.Option(
        "--in-place", help="Overwrite files instead of replacing them, as a bind mount needs."
    ),
]
AllowWiderOption = Annotated[
    bool,
    typer.Option(
        "--allow-wider-access", help="Accept changes by OpenClaw's doctor that may grant more."
    ),
]
