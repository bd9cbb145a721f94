"""Archiving one session, or a selection of them, each through the same guards."""

import json
import sys

from doctor.cli.archive_selection import Selection
from doctor.cli.catalog_calls import all_local_sessions, locator, transcript_pages
from doctor.cli.link import Link
from doctor.cli.progress import Progress
from doctor.cli.session_table import print_sessions, title_of
from doctor.report.terminal import Terminal
from doctor.runtime.catalog.archiving import CONFIRMATION
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import Json

_NO_ANSWER = {
    "code": "NO_ANSWER",
    "message": "No answer came, so this one may or may not be archived. The rest were not tried.",
}
_USED_LATELY = {
    "code": "USED_LATELY",
    "message": "Its transcript shows that it was used more recently than the list said.",
}


async def archive_one(link: Link, thread_id: str, as_json: bool) -> bool:
    with Progress():
        await _request(link, thread_id)
    if as_json:
        print(json.dumps({"ok": True, "threadId": thread_id, "archived": True}, indent=2))
    else:
        Terminal(sys.stdout).line(f"Archived {thread_id}.")
    return True


async def preview(link: Link, selection: Selection, as_json: bool) -> bool:
    sessions = await _selected(link, selection)
    terminal = Terminal(sys.stdout)
    if as_json:
        print(json.dumps({"ok": True, "preview": True, "sessions": sessions}, indent=2))
    elif not sessions:
        terminal.line("No session matches.")
    else:
        print_sessions(terminal, sessions)
        terminal.line()
        terminal.line((f"{len(sessions):,} selected. Nothing was archived.", "bold"))
        terminal.line(CONFIRMATION)
        terminal.line("If none of these is in use, add --confirm-no-other-runner.")
    return True


async def archive_selected(link: Link, selection: Selection, as_json: bool) -> bool:
    """Reports what was done even when a lost link or Ctrl-C cuts the run short."""
    sessions = await _selected(link, selection)
    terminal = Terminal(sys.stdout)
    results: list[Json] = []
    try:
        for session in sessions:
            error: Json | None = _NO_ANSWER
            try:
                error = await _attempt(link, session["threadId"], selection)
            finally:
                results.append(_result(session, error))
                if not as_json:
                    _print_result(terminal, results[-1])
            if error is _NO_ANSWER:
                break
    finally:
        done = sum(result["archived"] for result in results)
        ok = done == len(sessions)
        if as_json:
            print(
                json.dumps(
                    {"ok": ok, "preview": False, "selected": len(sessions), "results": results},
                    indent=2,
                )
            )
        else:
            terminal.line((f"Archived {done:,} of {len(sessions):,}.", "bold"))
    return ok


async def _selected(link: Link, selection: Selection) -> list[Json]:
    selected: dict[str, Json] = {}
    seen = 0
    with Progress() as progress:
        async for sessions in all_local_sessions(link):
            selected |= {each["threadId"]: each for each in sessions if selection.includes(each)}
            seen += len(sessions)
            progress.activity = f"Looked at {seen:,} sessions"
    return list(selected.values())


async def _attempt(link: Link, thread_id: str, selection: Selection) -> Json | None:
    """Why the thread was not archived, if it was not."""
    try:
        # A row's times miss what an older client or a sync has added to the rollout, and whatever
        # has happened since the list was read.
        if selection.used_before is not None:
            async for page in transcript_pages(link, locator(thread_id), 1, None):
                if any(map(selection.is_too_recent, page["items"])):
                    return _USED_LATELY
        await _request(link, thread_id)
    except GatewayError as error:
        reason = error.details.get("reason") or error.details.get("code") or error.code
        return {"code": reason, "message": error.message}
    except (Unreachable, TimeoutError):
        return _NO_ANSWER
    return None


async def _request(link: Link, thread_id: str) -> None:
    params = {**locator(thread_id), "confirmNoOtherRunner": True}
    if (await link.call("sessions.catalog.archive", params)).get("ok") is not True:
        raise Unreachable("The gateway did not confirm the archive.")


def _result(session: Json, error: Json | None) -> Json:
    result = {"threadId": session["threadId"], "name": title_of(session), "archived": not error}
    return result | {"error": error} if error else result


def _print_result(terminal: Terminal, result: Json) -> None:
    verdict = ("archived", "green") if result["archived"] else ("failed  ", "red")
    if result.get("error") is _NO_ANSWER:
        verdict = ("unknown ", "yellow")
    terminal.line(verdict, "  ", (result["threadId"], "dim"), "  ", result["name"])
    if not result["archived"]:
        terminal.line(f"          {result['error']['message']}")
