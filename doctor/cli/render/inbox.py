"""Prints the inbox. Each line of a request has a margin, so that none can pass for our own."""

import time

from doctor.cli.render.sessions import print_daemon_notice
from doctor.report.terminal import Terminal
from doctor.report.text import DIFF_STYLES
from doctor.runtime.client.catalog import LOCAL_HOST
from doctor.runtime.wire.frames import Json

_NO_HOSTS = "No host's sessions were looked at. Run codex-doctor explain: is the catalog on?"
_UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def print_inbox(terminal: Terminal, inbox: Json) -> None:
    for request in inbox["requests"]:
        _print_request(terminal, request)
        terminal.line()
    if not inbox["requests"]:
        terminal.line("Nothing that can be seen from here is waiting.")
    if not inbox["hosts"]:
        terminal.line((_NO_HOSTS, "yellow"))
    for host in inbox["hosts"]:
        print_daemon_notice(terminal, host, f"{host['label']}: " if "label" in host else "")


def _print_request(terminal: Terminal, request: Json) -> None:
    host = request.get("hostLabel") or request.get("hostId")
    terminal.line(
        (str(request.get("title")), "bold yellow"),
        f"  waiting {_waited(request)}  ",
        (str(request.get("session")), "bold"),
        "" if request.get("hostId") == LOCAL_HOST else f" on {host}",
        (f"  {request.get('threadId')}", "dim"),
    )
    print_asked(terminal, request)
    questions = request.get("questions") or ()
    yes = " ".join("-" if each.get("isSecret") else "ANSWER" for each in questions) or "allow"
    choices = [yes] * bool(request.get("canAllow")) + ["decline"] * bool(request.get("canDecline"))
    if choices:
        terminal.line(
            "  codex-doctor answer ", (request["requestId"], "cyan"), f" {' | '.join(choices)}"
        )


def print_asked(terminal: Terminal, request: Json) -> None:
    """Print all that a yes would allow, or the questions."""
    changes, questions = request.get("changes") or (), request.get("questions") or ()
    if not (changes or questions):
        quote(terminal, request.get("description"), "bold")
    for change in changes:
        moved = f" -> {change['movePath']}" if change.get("movePath") else ""
        quote(terminal, f"{change.get('kind')} {change.get('path')}{moved}", "bold")
        for line in str(change.get("diff")).removesuffix("\n").split("\n"):
            quote(terminal, line or " ", DIFF_STYLES.get(line[:1], ""))
    if questions and request.get("description") != questions[0].get("question"):
        quote(terminal, request.get("description"))
    for question in questions:
        name = f"{question['header']}: " if question.get("header") else ""
        optional = " (optional)" if question.get("isOptional") else ""
        quote(terminal, f"{name}{question.get('question')}{optional}", "bold")
        for option in question.get("options") or ():
            quote(terminal, f"- {option.get('label')}  {option.get('description') or ''}".rstrip())
    for name, key in (("In", "cwd"), ("Also", "detail"), ("Reason", "reason")):
        quote(terminal, request.get(key) and f"{name}: {request[key]}")


def quote(terminal: Terminal, text: object, style: str = "") -> None:
    for line in str(text).split("\n") if text else ():
        terminal.line("  | ", (line, style))


def _waited(request: Json) -> str:
    seconds = max(time.time() - request.get("createdAtMs", 0) / 1000, 0)
    spans = (f"{seconds // size:.0f} {unit}" for unit, size in _UNITS if seconds >= size)
    return next(spans, f"{seconds:.0f} s")
