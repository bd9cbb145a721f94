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

    from doctor.cli.streams import note_change
    from doctor.operations.undo import undo
    from doctor.report.reporters import Format, report_one
    from doctor.report.terminal import Terminal

    result = undo(path, profile)
    note_change(*result.summary)
    if as_json:
        report_one(result, Format.JSON)
    else:
        Terminal(sys.stdout).line(*result.summary)
