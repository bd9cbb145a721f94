"""`codex-doctor archive`."""

import re
import time
from typing import Annotated

import typer

from doctor.cli.completion import completing
from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    LOCAL_HOST,
    ExpectFinalOption,
    HostOption,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.findings import Code, Refusal, Severity
from doctor.runtime.client.route import Route

UNCONFIRMED = Code(
    "archive.unconfirmed",
    Severity.ERROR,
    "Archiving needs --confirm-no-other-runner. Not every Codex client can be seen.",
)
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


def archive(
    thread: Annotated[
        str | None,
        typer.Argument(
            help="A thread id from codex-doctor sessions, or its start.",
            autocompletion=completing("threads"),
        ),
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
    host: HostOption = LOCAL_HOST,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Archive a session, or preview and archive a selection. unarchive takes it back."""
    from doctor.cli.render.archive import ArchiveReport, print_archived, print_preview
    from doctor.cli.render.progress import Progress
    from doctor.operations.archive import archive_one, archive_selected, select_sessions
    from doctor.operations.archive_selection import SessionSelection
    from doctor.runtime.catalog.archiving import CONFIRMATION
    from doctor.runtime.client.link import Link, run_linked

    route = Route(url, token, timeout, config, profile)
    if (thread is None) == (older_than is None and cwd is None):
        raise typer.BadParameter("Give a thread id, or else select with --older-than or --cwd.")
    if thread is not None:
        if not confirmed:
            hint = "If it is not in use, add --confirm-no-other-runner."
            raise Refusal(UNCONFIRMED.at(None, CONFIRMATION, hint))
        with Progress():
            whole = run_linked(route, lambda link: archive_one(link, thread, host))
        print_archived(whole, as_json)
        return
    # An unset shell variable must not come to mean the current folder.
    if cwd is not None and not cwd.strip():
        raise typer.BadParameter("The folder's name is empty.", param_hint="--cwd")
    age = None if older_than is None else _seconds(older_than)
    selection = SessionSelection.of(age, cwd, time.time())

    async def work(link: Link) -> bool:
        with Progress() as progress:
            sessions = await select_sessions(link, host, selection, progress.show)
        if not confirmed:
            print_preview(sessions, as_json)
            return True
        report = ArchiveReport(len(sessions), as_json)
        try:
            await archive_selected(link, host, sessions, selection, report.add)
        finally:
            report.finish()
        return report.ok

    raise typer.Exit(int(not run_linked(route, work)))


def _seconds(age: str) -> int:
    # There is no "m", which some would read as minutes and others as months.
    if match := re.fullmatch(r"([1-9][0-9]{0,5})([hdwy])", age):
        return int(match[1]) * _SECONDS[match[2]]
    raise typer.BadParameter("Write an age such as 12h, 30d, 8w or 1y.", param_hint="--older-than")
