"""Prints a session or a chat, for the terminal or as Markdown. What was said stays text."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from doctor.report.markdown import escape_markdown
from doctor.report.terminal import Terminal, printable, without_codes
from doctor.runtime.app_server.prompts import shown_change
from doctor.runtime.app_server.records import Item
from doctor.runtime.catalog.items import kind_of

Json = dict[str, Any]

TOOL_LINES = 8
TOOL_LINE_LENGTH = 500
_SPEAKERS = {
    "userMessage": ("User", "bold cyan"),
    "agentMessage": ("Codex", "bold green"),
    "plan": ("Plan", "bold green"),
    "steps": ("Plan", "green"),
    "reasoning": ("Reasoning", "dim"),
    "toolCall": ("Tool", "yellow"),
    "toolResult": ("Tool", "yellow"),
}
# Our own remarks, which have no speaker.
_REMARKS = {"notice": "yellow", "decision": "cyan", "turn": "red"}
_UNFINISHED = {"inProgress": "running", "leftRunning": "left running"}
_CUT = "[Cut at 512 KiB.]"
_FENCE = re.compile(r"\s*(`{3,})([\w+#-]*)\s*")


def print_text(
    terminal: Terminal,
    items: Sequence[Json],
    tool_lines: int = TOOL_LINES,
    rest: str = "--format markdown",
) -> None:
    """Print items. A long tool call is shortened, and `rest` says where all of it is."""
    for item in filter(_is_shown, items):
        lines = _lines(item)
        if style := _REMARKS.get(str(kind_of(item))):
            for line in lines:
                terminal.line((line, style))
        else:
            terminal.line(speaker_of(item), (f"  {_when(item)}".rstrip(), "dim"))
            if _is_tool(item):
                lines = [*map(_shortened, _both_ends(lines, tool_lines, rest))]
            for line in lines:
                terminal.line(f"  {line}".rstrip())
        terminal.line()


def print_note(terminal: Terminal, result: Json) -> None:
    if "error" in result:
        terminal.line((result["error"]["message"], "red"))
    elif older := result.get("nextCursor"):
        terminal.line((f"For older items, add --all, or --cursor {shlex.quote(str(older))}", "dim"))
    elif not result["items"]:
        terminal.line("Codex has no messages for this session.")


def markdown(name: str, items: Sequence[Json], what: str = "session") -> Iterator[str]:
    yield f"# Codex {what} {escape_markdown(printable(name))}"
    for item in filter(_is_shown, items):
        kind, lines = kind_of(item), [printable(line) for line in _lines(item)]
        speaker = "Note" if kind in _REMARKS else speaker_of(item)[0]
        heading = " · ".join(filter(None, (speaker, _when(item))))
        yield from ("", f"## {escape_markdown(printable(heading))}", "")
        if _is_tool(item) or kind in ("userMessage", *_REMARKS):
            yield from _code(lines)
        else:
            # A quotation keeps a message's own headings apart from ours.
            yield from (f"> {line}".rstrip() for line in _prose(lines))


def _prose(lines: list[str]) -> Iterator[str]:
    """A message's emphasis, lists and code still render. Its HTML, links and images do not."""
    rest = iter(lines)
    for line in rest:
        if fence := _FENCE.fullmatch(line):
            block = []
            for inner in rest:
                if inner.strip() == fence[1]:
                    break
                block.append(inner)
            yield from _code(block, fence[2])
        else:
            yield escape_markdown(line)


def _code(lines: list[str], language: str = "") -> list[str]:
    longest = max((len(run) for line in lines for run in re.findall("`+", line)), default=0)
    fence = "`" * max(3, longest + 1)
    return [fence + language, *lines, fence]


def _is_shown(item: Json) -> bool:
    return bool(item.get("text")) or kind_of(item) not in ("turn", "reasoning", "agentMessage")


def _lines(item: Json) -> list[str]:
    source, text = Item.of(_raw(item)), str(item.get("text", ""))
    if kind_of(item) == "decision":
        parts = [text, source.raw.get("command"), source.raw.get("detail")]
        parts += map(_diff, source.changes)
    elif source.changes:
        parts = [_diff(shown_change(change)) for change in source.changes]
    else:
        parts = [source.summary, without_codes(text)] if item["type"] == "toolResult" else [text]
    parts.append(_CUT if item.get("truncated") else None)
    return [line for part in parts if part for line in str(part).splitlines()]


def _diff(change: Json) -> str:
    moved = f" -> {change['movePath']}" if change.get("movePath") else ""
    return f"{change.get('kind')} {change.get('path')}{moved}\n{change.get('diff')}"


def speaker_of(item: Json) -> tuple[str, str]:
    kind = str(kind_of(item) or "Other")
    speaker, style = _SPEAKERS.get(kind, (kind, "dim"))
    return speaker + _outcome(_raw(item)), style


def _outcome(raw: Json) -> str:
    """How a command ended, so that a refused one does not read as one that ran."""
    status = str(raw.get("status") or "completed")
    if status != "declined" and type(code := raw.get("exitCode")) is int:
        return f" (exit code {code})"
    return "" if status == "completed" else f" ({_UNFINISHED.get(status, status)})"


def _both_ends(lines: list[str], most: int, rest: str) -> list[str]:
    """The first lines, which have the command, and the last, which tell how it went."""
    if len(lines) <= most + 1:
        return lines
    return [*lines[: most // 2], f"… {len(lines) - most} more in {rest}", *lines[-(most // 2) :]]


def _shortened(line: str) -> str:
    return f"{line[:TOOL_LINE_LENGTH]}…" if len(line) > TOOL_LINE_LENGTH else line


def _when(item: Json) -> str:
    return re.sub(r"(\.\d+)?Z", " UTC", str(item.get("timestamp", "")).replace("T", " "))


def _is_tool(item: Json) -> bool:
    return item["type"] in ("toolCall", "toolResult")


def _raw(item: Json) -> Json:
    raw = item.get("raw")
    return raw if isinstance(raw, dict) else {}
