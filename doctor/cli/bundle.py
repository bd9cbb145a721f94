"""`codex-doctor bundle`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from doctor.cli.options import JsonOption

app = typer.Typer(
    help="Package the runtime as an OpenClaw plugin, or prove a package whole.",
    add_completion=False,
    no_args_is_help=True,
)


@app.command()
def build(
    out: Annotated[
        Path, typer.Option(metavar="DIR", readable=False, help="The folder to write it to.")
    ] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write the .tgz that 'openclaw plugins install' takes. The same code gives the same bytes."""
    from doctor.bundle.build import build_bundle
    from doctor.cli.bundle_report import report_built

    report_built(build_bundle(out), as_json)


@app.command()
def verify(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]",
            readable=False,
            show_default=False,
            help="A .tgz or folder, ours or @openclaw/codex. None of its code is run.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a package. Without a path, check the installed runtime and list through it."""
    from doctor.cli.bundle_report import report_verification

    if path:
        from doctor.bundle.package import verify_package

        verification = verify_package(path)
    else:
        from doctor.bundle.installed import verify_installed

        verification = verify_installed(thorough=True)
    report_verification(verification, str(path or "installed"), as_json)
    raise typer.Exit(int(not verification.ok))


@app.command(hidden=True)
def hook() -> None:
    """Answer the plugin's hook: a config on standard input, repairs on standard output."""
    import json

    from doctor.bundle.hook import answer
    from doctor.config.environment import Environment
    from doctor.config.variables import with_dotenv_files

    print(json.dumps(answer(sys.stdin.buffer, with_dotenv_files(Environment.current()))))
