"""Prints the results of a full-text search."""

import shlex

from doctor.report.terminal import Terminal
from doctor.runtime.client.catalog import title_of
from doctor.runtime.wire.frames import Json


def print_results(terminal: Terminal, reply: Json) -> None:
    for result in reply["results"]:
        session = result.get("session") or {}
        title, folder = title_of(session), str(session.get("cwd") or "")
        terminal.line((result["threadId"], "dim"), "  ", (title, "bold"), "  ", (folder, "cyan"))
        terminal.line("  ", " ".join(str(result.get("snippet")).split()))
    if cursor := reply.get("nextCursor"):
        terminal.line((f"For older sessions, add: {shlex.join(['--cursor', str(cursor)])}", "dim"))
    elif not reply["results"]:
        terminal.line("No session holds that text.")
