"""`codex-doctor transcript`."""

import json
import shlex
import sys
from enum import StrEnum
from typing import Annotated, Any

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
from doctor.report.terminal import Terminal

DEFAULT_ITEMS = 50
TOO_LARGE = "Older items are missing: the turn before these is larger than 20 MiB."


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def transcript(
    thread: Annotated[str, typer.Argument(help="A thread id from codex-doctor sessions.")],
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
    """Read a session's latest messages, or export it. The session is not touched."""
    from doctor.cli.catalog_calls import locator, transcript_pages
    from doctor.cli.link import Link, run_linked
    from doctor.cli.progress import Progress
    from doctor.cli.transcript_formats import markdown, print_text
    from doctor.runtime.wire.errors import GatewayError
    from doctor.runtime.wire.frames import Json

    if whole and limit:
        raise typer.BadParameter("Give --all or --limit, not both.")
    if as_json and format is Format.MARKDOWN:
        raise typer.BadParameter("Give --json or --format markdown, not both.")
    wanted = limit or (None if whole or format is Format.MARKDOWN else DEFAULT_ITEMS)

    async def fetch(link: Link) -> Json:
        items: list[Json] = []
        with Progress() as progress:
            try:
                async for page in transcript_pages(link, locator(thread, host), wanted, cursor):
                    items += page["items"]
                    progress.activity = f"Read {len(items):,} items"
            except GatewayError as error:
                # Trying again cannot get past such a turn, so what came after it is shown.
                if not items or error.details.get("reason") != "PAGE_TOO_LARGE":
                    raise
                page |= {"error": {"code": "PAGE_TOO_LARGE", "message": TOO_LARGE}}
        return page | {"items": items[::-1]}

    result = run_linked(Target(url, token, timeout, config, profile), fetch)
    if as_json or format is Format.JSON:
        json.dump(result, sys.stdout, indent=2)
        print()
    else:
        if format is Format.MARKDOWN:
            sys.stdout.writelines(f"{line}\n" for line in markdown(thread, result["items"]))
        else:
            print_text(Terminal(sys.stdout), result["items"])
        _print_note(Terminal(sys.stderr), result)
    if "error" in result:
        raise typer.Exit(1)


def _print_note(terminal: Terminal, result: dict[str, Any]) -> None:
    if "error" in result:
        terminal.line((TOO_LARGE, "red"))
    elif older := result.get("nextCursor"):
        terminal.line((f"For older items, add --all, or --cursor {shlex.quote(str(older))}", "dim"))
    elif not result["items"]:
        terminal.line("Codex has no messages for this session.")
