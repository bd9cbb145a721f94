"""`codex-doctor archive`."""

import time
from functools import partial
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    ExpectFinalOption,
    Target,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.findings import Code, Refusal, Severity

UNCONFIRMED = Code(
    "archive.unconfirmed",
    Severity.ERROR,
    "Archiving needs --confirm-no-other-runner, since not every Codex client can be seen.",
)


def archive(
    thread: Annotated[
        str | None, typer.Argument(help="A thread id from codex-doctor sessions.")
    ] = None,
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Select sessions unused for this long: 12h, 30d, 8w, 1y."),
    ] = None,
    cwd: Annotated[
        str | None, typer.Option(metavar="DIR", help="Select sessions in this folder or below it.")
    ] = None,
    confirmed: Annotated[
        bool,
        typer.Option(
            "--confirm-no-other-runner",
            help="Your word that no other program is using the sessions, or is about to.",
        ),
    ] = False,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Archive a session, or preview and archive a selection. Codex can restore them."""
    from doctor.cli.archive_runs import archive_one, archive_selected, preview
    from doctor.cli.archive_selection import Selection
    from doctor.cli.link import run_linked
    from doctor.runtime.catalog.archiving import CONFIRMATION

    if (thread is None) == (older_than is None and cwd is None):
        raise typer.BadParameter("Give a thread id, or else select with --older-than or --cwd.")
    if thread is None:
        selection = Selection.of(older_than, cwd, time.time())
        work = partial(archive_selected if confirmed else preview, selection=selection)
    elif confirmed:
        work = partial(archive_one, thread_id=thread)
    else:
        hint = "If it is not in use, add --confirm-no-other-runner."
        raise Refusal(UNCONFIRMED.at(None, CONFIRMATION, hint))
    if not run_linked(Target(url, token, timeout, config, profile), partial(work, as_json=as_json)):
        raise typer.Exit(1)
