"""`codex-doctor bundle`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from doctor.cli.file_options import DryRunOption
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption, ShowSecretsOption

app = typer.Typer(
    help="Install the hook for 'openclaw doctor --fix', or build or verify a package.",
    add_completion=False,
    no_args_is_help=True,
)


@app.command()
def install(
    dry_run: DryRunOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
    as_json: JsonOption = False,
    show_secrets: ShowSecretsOption = False,
) -> None:
    """Repair the config, install the hook into OpenClaw, and check that it loads."""
    from doctor.cli.render.progress import Progress
    from doctor.cli.render.results import print_results
    from doctor.config.environment import Environment
    from doctor.findings import Severity
    from doctor.operations.batch import Batch
    from doctor.operations.install_hook import repair_and_install
    from doctor.operations.selection import Selection
    from doctor.report.reporters import Format

    batch = Batch([config] if config else None, profile, None)
    selection, environment = Selection(None, None, Severity.ERROR), Environment.current(profile)
    with Progress("Planning the repairs") as progress:
        result = repair_and_install(batch, selection, environment, dry_run, progress.show)
    chosen = Format.JSON if as_json else Format.TEXT
    raise typer.Exit(print_results(batch, iter([result]), selection, chosen))


@app.command()
def build(
    out: Annotated[
        Path, typer.Option(metavar="DIR", readable=False, help="The folder to write it to.")
    ] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write the .tgz that 'openclaw plugins install' takes. The same code gives the same bytes."""
    from doctor.bundle.build import build_bundle
    from doctor.cli.render.bundle import report_built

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
    from doctor.cli.render.bundle import report_verification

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

    from doctor.config.environment import Environment
    from doctor.config.variables import with_dotenv_files
    from doctor.operations.hook import answer

    print(json.dumps(answer(sys.stdin.buffer, with_dotenv_files(Environment.current()))))
