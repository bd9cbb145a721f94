"""What the catalog says about a thread. A field that is not named here never leaves the host."""

import re
import sys
from typing import Any, NamedTuple

Json = dict[str, Any]

# OpenClaw's limits, in UTF-16 units. Its Gateway fails a whole host over one longer value.
MAX_TEXT = 500
MAX_PATH = 4096
MAX_FLAGS = 16
MAX_FLAG = 128

INTERACTIVE_SOURCES = frozenset({"cli", "vscode", "atlas", "chatgpt"})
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
    # The chat that continues it or runs on it, and whether a chat keeps it from being archived.
    chat_key: str | None = None
    held: bool = False

    @property
    def label(self) -> str:
        """The title, or words that give away nothing of the conversation."""
        if self.title:
            return self.title
        project = re.split(r"[/\\]", (self.cwd or "").rstrip("/\\"))[-1]
        return clip(f"Untitled session in {project}", MAX_TEXT) if project else "Untitled session"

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
        return {key: value for key, value in fields.items() if value is not None}


def row_of(thread: Json) -> Row:
    """The row for one of the App Server's threads."""
    status = _object(thread.get("status"))
    flags = status.get("activeFlags")
    flags = flags[:MAX_FLAGS] if isinstance(flags, list) else ()
    source = thread.get("source")
    updated_at = _time(thread.get("updatedAt"))
    return Row(
        thread_id=thread["id"],
        # A status that we do not know must not pass for one that allows archiving.
        status=sys.intern(status["type"]) if status.get("type") in _STATUSES else "error",
        title=_text(thread.get("name")),
        cwd=_shared(thread.get("cwd"), MAX_PATH),
        active_flags=tuple(filter(None, (_shared(flag, MAX_FLAG) for flag in flags))),
        created_at=_time(thread.get("createdAt")),
        updated_at=updated_at,
        recency_at=_time(thread.get("recencyAt")) or updated_at,
        source=_shared(source.get("custom") if isinstance(source, dict) else source),
        model_provider=_shared(thread.get("modelProvider")),
        cli_version=_shared(thread.get("cliVersion")),
        git_branch=_shared(_object(thread.get("gitInfo")).get("branch")),
    )


def is_in_catalog(thread: Json) -> bool:
    """Whether a list would show a thread. `thread/read` also finds those that it would not."""
    interactive = row_of(thread).source in INTERACTIVE_SOURCES
    return interactive and not thread.get("ephemeral") and not is_archived(thread)


def status_of(thread: Json) -> str:
    """As Codex states it. A row's status is narrowed to those that we know."""
    kind = _object(thread.get("status")).get("type")
    return kind if isinstance(kind, str) else "unknown"


def is_archived(thread: Json) -> bool:
    # Codex reports no archived flag; it moves the rollout into this folder.
    return re.split(r"[/\\]", str(thread.get("path")))[-2:-1] == ["archived_sessions"]


def clip(text: str, units: int) -> str:
    """At most so many UTF-16 units, with no character split."""
    if len(text) * 2 <= units:
        return text
    return text[:units].encode("utf-16-le", "replace")[: units * 2].decode("utf-16-le", "ignore")


def _text(value: object, units: int = MAX_TEXT) -> str | None:
    return clip(value.strip(), units) or None if isinstance(value, str) else None


def _shared(value: object, units: int = MAX_TEXT) -> str | None:
    """For values that thousands of rows have in common."""
    return sys.intern(clip(value, units)) if isinstance(value, str) and value else None


def _time(value: object) -> int | None:
    return value if type(value) is int else None


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
