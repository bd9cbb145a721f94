"""`codex-doctor undo`."""

from pathlib import Path
from typing import Annotated

import typer

from doctor.cli.options import JsonOption, ProfileOption


def undo(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]",
            readable=False,
            show_default=False,
            help="The config that was named in the write. By default, OpenClaw's config.",
        ),
    ] = None,
    profile: ProfileOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take back our last write, byte for byte. Refuses if a file has changed since."""
    import sys

    from doctor.config import saving
    from doctor.config.environment import Environment
    from doctor.config.variables import with_dotenv_files
    from doctor.report.reporters import Format, report_one
    from doctor.report.results import Result
    from doctor.report.terminal import Terminal

    environment = with_dotenv_files(Environment.current(profile))
    config = path or environment.config_path
    restored = [str(file) for file in saving.undo(config, environment)]
    if as_json:
        report_one(
            Result(str(config), status="restored", details={"changed": restored}), Format.JSON
        )
    else:
        Terminal(sys.stdout).line(f"Restored {', '.join(restored)}.")
