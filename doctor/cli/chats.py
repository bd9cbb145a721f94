"""`codex-doctor chats`."""

import json
import sys
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    Target,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal


def chats(
    audit: Annotated[
        bool, typer.Option("--audit", help="Show who continued, archived and approved what.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many to show.")] = 50,
    offset: Annotated[int, typer.Option(min=0, help="How many of the newest to skip.")] = 0,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """List the chats, or their audit log, newest first."""
    from doctor.cli.catalog_calls import records
    from doctor.cli.link import Link, run_linked

    method, field, required, show = (
        ("doctor.audit", "entries", "action", _show_entry)
        if audit
        else ("sessions.list", "sessions", "key", _show_chat)
    )

    async def fetch(link: Link) -> dict[str, Any]:
        reply = await link.call(method, {"limit": limit, "offset": offset or None})
        return {field: records(reply, field, required), "hasMore": bool(reply.get("hasMore"))}

    page = run_linked(Target(url, token, timeout, config, profile), fetch)
    if as_json:
        print(json.dumps(page, indent=2))
        return
    terminal, notes = Terminal(sys.stdout), Terminal(sys.stderr)
    for row in page[field]:
        show(terminal, row)
    if page["hasMore"]:
        notes.line((f"For older ones, add --offset {offset + limit}", "dim"))
    elif not page[field]:
        notes.line(
            "Nothing yet. Begin with codex-doctor continue THREAD, or codex-doctor chat new."
        )


def _show_chat(terminal: Terminal, chat: Mapping[str, Any]) -> None:
    title = str(chat.get("label") or "Untitled chat")
    terminal.line((_time(chat.get("updatedAt")), "dim"), "  ", (title, "bold"))
    facts = (
        chat["key"],
        chat.get("model"),
        chat.get("modelSelectionLocked") and "locked",
        chat.get("binding") == "pending" and "not started",
        chat.get("hasActiveRun") and "running",
    )
    terminal.line("  ", " · ".join(str(fact) for fact in facts if fact))
    if refusal := chat.get("refusal"):
        terminal.line("  ", (str(refusal.get("message")), "yellow"))


def _show_entry(terminal: Terminal, entry: Mapping[str, Any]) -> None:
    deed = " ".join(str(entry[key]) for key in ("action", "subject") if entry.get(key))
    terminal.line((_time(entry.get("at")), "dim"), "  ", (deed, "bold"), f"  by {entry['actor']}")
    where = (entry.get("sessionKey"), entry.get("threadId") and f"thread {entry['threadId']}")
    terminal.line("  ", " · ".join(str(part) for part in where if part))


def _time(millis: object) -> str:
    if not isinstance(millis, int):
        return "?"
    return f"{datetime.fromtimestamp(millis / 1000):%Y-%m-%d %H:%M:%S}"
