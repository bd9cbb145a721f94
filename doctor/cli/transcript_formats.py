"""A transcript for the terminal, or as Markdown. What was said stays text in both."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from doctor.report.terminal import Terminal, printable
from doctor.runtime.catalog.items import tool_summary

Json = dict[str, Any]

TOOL_LINES = 8
TOOL_LINE_LENGTH = 500
_SPEAKERS = {
    "userMessage": ("User", "bold cyan"),
    "agentMessage": ("Codex", "bold green"),
    "reasoning": ("Reasoning", "dim"),
    "toolCall": ("Tool", "yellow"),
    "toolResult": ("Tool", "yellow"),
}
_CUT = "[Cut at 512 KiB. The JSON export has all of it.]"
_FENCE = re.compile(r"\s*(`{3,})([\w+#-]*)\s*")
# A simple code span, which is kept, or a character that could begin HTML, a link or a code block.
_ACTIVE = re.compile(r"((?<!\S)`[^`|]+`(?!`))|[\\`<\[~]")


def print_text(terminal: Terminal, items: Sequence[Json]) -> None:
    for item in items:
        speaker, style = _speaker(item)
        terminal.line((speaker, style), (f"  {_when(item)}".rstrip(), "dim"))
        lines = _lines(item)
        shown = [*map(_shortened, lines[:TOOL_LINES])] if _is_tool(item) else lines
        for line in shown:
            terminal.line(f"  {line}".rstrip())
        if hidden := len(lines) - len(shown):
            terminal.line((f"  … {hidden} more in --format markdown", "dim"))
        terminal.line()


def markdown(thread_id: str, items: Sequence[Json]) -> Iterator[str]:
    yield f"# Codex session {_inert(printable(thread_id))}"
    for item in items:
        heading = " · ".join(filter(None, (_speaker(item)[0], _when(item))))
        yield from ("", f"## {_inert(printable(heading))}", "")
        lines = [printable(line) for line in _lines(item)]
        # A quotation keeps a message's own headings apart from ours.
        yield from _code(lines) if _is_tool(item) else (f"> {e}".rstrip() for e in _prose(lines))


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
            yield _inert(line)


def _code(lines: list[str], language: str = "") -> list[str]:
    longest = max((len(run) for line in lines for run in re.findall("`+", line)), default=0)
    fence = "`" * max(3, longest + 1)
    return [fence + language, *lines, fence]


def _inert(line: str) -> str:
    return _ACTIVE.sub(lambda match: match[1] or f"\\{match[0]}", line)


def _lines(item: Json) -> list[str]:
    asked = tool_summary(_raw(item)) if item["type"] == "toolResult" else ""
    cut = [_CUT] if item.get("truncated") else []
    return [*asked.splitlines(), *str(item.get("text", "")).splitlines(), *cut]


def _speaker(item: Json) -> tuple[str, str]:
    speaker, style = _SPEAKERS.get(item["type"], (str(_raw(item).get("type", "Other")), "dim"))
    return speaker + _outcome(_raw(item)), style


def _outcome(raw: Json) -> str:
    """Without this, a command that was refused would read as one that ran."""
    if raw.get("status") == "declined":
        return " (declined)"
    if type(code := raw.get("exitCode")) is int and code:
        return f" (exit code {code})"
    return " (failed)" if raw.get("status") == "failed" else ""


def _shortened(line: str) -> str:
    return f"{line[:TOOL_LINE_LENGTH]}…" if len(line) > TOOL_LINE_LENGTH else line


def _when(item: Json) -> str:
    return str(item.get("timestamp", "")).replace("T", " ").replace("Z", " UTC")


def _is_tool(item: Json) -> bool:
    return item["type"] in ("toolCall", "toolResult")


def _raw(item: Json) -> Json:
    raw = item.get("raw")
    return raw if isinstance(raw, dict) else {}
