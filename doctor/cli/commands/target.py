"""`codex-doctor target`."""

from pathlib import Path
from typing import Annotated

import typer

from doctor.cli.options import JsonOption, ProfileOption

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.callback()
def target() -> None:
    """Record a release of OpenClaw, to check configs against it without Node."""


@app.command()
def record(
    release: Annotated[
        str, typer.Argument(help="openclaw@VERSION, or an openclaw command or package folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", readable=False, help="The file to write.")],
    profile: ProfileOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a release's version and schema, with its codex plugin's, for 'preflight --target'."""
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.target import print_record
    from doctor.operations.targets import record_target

    print_record(record_target(release, out, profile, Progress), out, as_json)
