"""`codex-doctor transcript`."""

import json
import sys
from enum import StrEnum
from typing import Annotated

import typer

from doctor.cli.completion import completing
from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    ExpectFinalOption,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route

DEFAULT_ITEMS = 50


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def transcript(
    thread: Annotated[
        str,
        typer.Argument(
            help="A thread id or enough of its start, or a chat's key.",
            autocompletion=completing("threads"),
        ),
    ],
    host: Annotated[str, typer.Option(metavar="ID", help="The thread's host.")] = "gateway:local",
    limit: Annotated[
        int | None,
        typer.Option(min=1, help=f"Items to show: {DEFAULT_ITEMS} by default, all in Markdown."),
    ] = None,
    cursor: Annotated[str | None, typer.Option(help="Go back from an earlier page.")] = None,
    whole: Annotated[bool, typer.Option("--all", help="The whole transcript.")] = False,
    format: Annotated[Format, typer.Option(help="How to write it.")] = Format.TEXT,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Read the end of a session or a chat, or export it. Neither is touched."""
    from doctor.cli.render.progress import INDEXING, Progress
    from doctor.cli.render.transcript import markdown, print_note, print_text
    from doctor.operations.transcript import is_chat_key, read_transcript
    from doctor.runtime.client.catalog import locator
    from doctor.runtime.client.link import run_linked

    if whole and limit:
        raise typer.BadParameter("Give --all or --limit, not both.")
    if as_json and format is Format.MARKDOWN:
        raise typer.BadParameter("Give --json or --format markdown, not both.")
    wanted = limit or (None if whole or format is Format.MARKDOWN else DEFAULT_ITEMS)

    where = locator(thread, host)
    with Progress("Reading the chat" if is_chat_key(thread) else INDEXING) as progress:
        result = run_linked(
            Route(url, token, timeout, config, profile),
            lambda link: read_transcript(link, where, wanted, cursor, progress.show),
        )
    if as_json or format is Format.JSON:
        json.dump(result, sys.stdout, indent=2)
        print()
    else:
        if format is Format.MARKDOWN:
            what = "chat" if is_chat_key(thread) else "session"
            lines = markdown(result.get("threadId", thread), result["items"], what)
            sys.stdout.writelines(f"{line}\n" for line in lines)
        else:
            print_text(Terminal(sys.stdout), result["items"])
        print_note(Terminal(sys.stderr), result)
    if "error" in result:
        raise typer.Exit(1)
