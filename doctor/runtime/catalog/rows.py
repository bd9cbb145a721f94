"""A thread as a catalog row. A field that is not named here never leaves the host."""

import re
import sys
from typing import Any, NamedTuple

from doctor.encoding import truncate
from doctor.runtime.app_server.records import Status, Thread
from doctor.runtime.app_server.wire import present

Json = dict[str, Any]

# OpenClaw's limits, in UTF-16 units. Its Gateway fails a whole host over one longer value.
MAX_TEXT = 500
MAX_PATH = 4096
MAX_FLAGS = 16
MAX_FLAG = 128

INTERACTIVE_SOURCES = frozenset({"cli", "vscode", "atlas", "chatgpt"})
ACTIVITIES = ("waiting", "active", "idle", "error", "unknown")
_TERMINALS = ("codex-tui", "codex_cli_rs")
_STATUSES = ("idle", "active", "notLoaded")


class Row(NamedTuple):
    thread_id: str
    # idle, active, error or notLoaded. The last says nothing of what other programs are doing.
    status: str
    title: str | None = None
    cwd: str | None = None
    active_flags: tuple[str, ...] = ()
    # Seconds since the epoch.
    created_at: int | None = None
    updated_at: int | None = None
    recency_at: int | None = None
    source: str | None = None
    model_provider: str | None = None
    cli_version: str | None = None
    git_branch: str | None = None
    # The chat that continues it or runs on it, and why a chat keeps it from being archived.
    chat_key: str | None = None
    hold: str | None = None

    @property
    def label(self) -> str:
        """The title, or words that give away nothing of the conversation."""
        if self.title:
            return self.title
        project = re.split(r"[/\\]", (self.cwd or "").rstrip("/\\"))[-1]
        return clip(f"Untitled session in {project}", MAX_TEXT) if project else "Untitled session"

    @property
    def activity(self) -> str:
        """One of ACTIVITIES."""
        if self.status == "active" and self.active_flags:
            return "waiting"
        return "unknown" if self.status == "notLoaded" else self.status

    def to_json(self) -> Json:
        fields = {
            "threadId": self.thread_id,
            "name": self.label,
            "untitled": None if self.title else True,
            "cwd": self.cwd,
            "status": self.status,
            "activeFlags": list(self.active_flags) if self.active_flags else None,
            "createdAt": self.created_at,
            "updatedAt": self.updated_at,
            "recencyAt": self.recency_at,
            "source": self.source,
            "modelProvider": self.model_provider,
            "cliVersion": self.cli_version,
            "gitBranch": self.git_branch,
            "archived": False,
        }
        return present(fields)


def row_of(thread: Thread) -> Row:
    flags = thread.status.flags
    return Row(
        thread_id=thread.id,
        status=status_name(thread.status),
        title=clip((thread.name or "").strip(), MAX_TEXT) or None,
        cwd=_shared(thread.cwd, MAX_PATH),
        active_flags=tuple(filter(None, (_shared(flag, MAX_FLAG) for flag in flags[:MAX_FLAGS]))),
        created_at=thread.created_at,
        updated_at=thread.updated_at,
        recency_at=thread.recency_at,
        source=_shared(_source_of(thread)),
        model_provider=_shared(thread.model_provider),
        cli_version=_shared(thread.cli_version),
        git_branch=_shared(thread.git_branch),
    )


def status_name(status: Status) -> str:
    # A status that we do not know must not pass for one that allows archiving.
    return sys.intern(status.type) if status.type in _STATUSES else "error"


def _source_of(thread: Thread) -> str:
    # Codex gives every client of its server this source, its own terminal included.
    if thread.source == "vscode" and thread.originator in _TERMINALS:
        return "cli"
    return (thread.source or "").removeprefix("custom:")


def is_in_catalog(thread: Thread) -> bool:
    """Whether a list would show the thread."""
    return _source_of(thread) in INTERACTIVE_SOURCES and not (thread.ephemeral or thread.archived)


def clip(text: str, units: int) -> str:
    """At most so many UTF-16 units, with no character split."""
    if len(text) * 2 <= units:
        return text
    return truncate(text, units * 2, "utf-16-le")


def _shared(value: str | None, units: int = MAX_TEXT) -> str | None:
    """Clip and intern a value that thousands of rows have in common."""
    return sys.intern(clip(value, units)) if value else None
