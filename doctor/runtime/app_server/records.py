"""Codex's threads, turns and items as typed values. No I/O.

`raw` is the value as Codex sent it, for the replies of ours that pass it on whole.
"""

import json
import re
from typing import NamedTuple

from doctor.runtime.app_server.errors import BadReply
from doctor.runtime.app_server.failures import failure_in_words
from doctor.runtime.app_server.wire import Json, integer_in, object_in, objects_in, text_in

_ATTACHMENTS = {
    "image": "[Image attachment]",
    "localImage": "[Image attachment]",
    "audio": "[Audio attachment]",
    "localAudio": "[Audio attachment]",
}


class Status(NamedTuple):
    # idle, active, systemError or notLoaded, as one server process sees it.
    type: str
    flags: tuple[str, ...] = ()

    @classmethod
    def of(cls, value: object) -> "Status":
        flags = object_in(value).get("activeFlags")
        names = tuple(f for f in flags if isinstance(f, str)) if isinstance(flags, list) else ()
        return cls(text_in(object_in(value), "type") or "unknown", names)


class Thread(NamedTuple):
    id: str
    status: Status
    name: str | None
    # The whole first message.
    preview: str | None
    cwd: str | None
    # Seconds since the epoch.
    created_at: int | None
    updated_at: int | None
    recency_at: int | None
    # A name such as cli, subAgent or custom:atlas.
    source: str | None
    # The name of the client that started it.
    originator: str | None
    model: str | None
    model_provider: str | None
    cli_version: str | None
    git_branch: str | None
    session_id: str | None
    parent_id: str | None
    ephemeral: bool
    raw: Json

    @classmethod
    def of(cls, value: object) -> "Thread":
        raw = _identified(value)
        times = (integer_in(raw, key) for key in ("createdAt", "updatedAt", "recencyAt"))
        created_at, updated_at, recency_at = times
        source = raw.get("source")
        if isinstance(source, dict):
            source = f"custom:{source['custom']}" if "custom" in source else min(source, default="")
        return cls(
            raw["id"],
            Status.of(raw.get("status")),
            text_in(raw, "name"),
            text_in(raw, "preview"),
            text_in(raw, "cwd"),
            created_at,
            updated_at,
            recency_at or updated_at,
            source if isinstance(source, str) and source else None,
            text_in(raw, "originator"),
            text_in(raw, "model"),
            text_in(raw, "modelProvider"),
            text_in(raw, "cliVersion"),
            text_in(object_in(raw.get("gitInfo")), "branch"),
            text_in(raw, "sessionId"),
            text_in(raw, "parentThreadId"),
            bool(raw.get("ephemeral")),
            raw,
        )

    @property
    def effort(self) -> str | None:
        """How hard its model reasons, if that was chosen."""
        return text_in(self.raw, "reasoningEffort")

    @property
    def archived(self) -> bool:
        # Codex reports no archived flag; it moves the rollout into this folder.
        return re.split(r"[/\\]", str(self.raw.get("path")))[-2:-1] == ["archived_sessions"]


class Item(NamedTuple):
    """One step of a turn: a message, a command, a change of files, a tool call."""

    id: str
    type: str
    status: str | None
    started_at_ms: int | None
    # What the sender of a user message gave as its `marker`.
    marker: str | None
    raw: Json

    @classmethod
    def of(cls, raw: Json) -> "Item":
        began = integer_in(raw, "startedAtMs") or integer_in(raw, "completedAtMs")
        status, marker = text_in(raw, "status"), text_in(raw, "clientId")
        return cls(str(raw.get("id")), str(raw.get("type")), status, began, marker, raw)

    @property
    def text(self) -> str:
        """What a message says, with a few words in place of each attachment."""
        if self.type == "userMessage":
            parts = objects_in(self.raw.get("content"))
            texts = (
                _ATTACHMENTS.get(str(p.get("type"))) or text_in(p, "text", "name") for p in parts
            )
            return "\n".join(filter(None, texts))
        if self.type == "reasoning":
            thoughts = self.raw.get("summary") or self.raw.get("content")
            return "\n\n".join(map(str, thoughts)) if isinstance(thoughts, list) else ""
        return text_in(self.raw, "text", "review") or ""

    @property
    def is_reply(self) -> bool:
        """Whether it is part of the model's reply, as the plan is in Plan mode."""
        return self.type in ("agentMessage", "plan")

    @property
    def running(self) -> bool:
        return self.status == "inProgress"

    @property
    def summary(self) -> str:
        """What a tool was asked to do: the command, the files, the query or the tool's name."""
        paths = "\n".join(text_in(change, "path") or "" for change in self.changes)
        return paths or text_in(self.raw, "command", "query", "tool", "name", "path") or ""

    @property
    def output(self) -> str:
        if self.type == "imageGeneration":
            return ""  # Its result is the image itself.
        diffs = "\n".join(text_in(change, "diff") or "" for change in self.changes)
        keys = ("aggregatedOutput", "result", "contentItems", "output", "error")
        found = next((self.raw[key] for key in keys if self.raw.get(key)), diffs)
        return found if isinstance(found, str) else json.dumps(found, indent=2, ensure_ascii=False)

    @property
    def changes(self) -> list[Json]:
        return objects_in(self.raw.get("changes"))

    @property
    def spawned_threads(self) -> list[str]:
        """The sub-agents that this item started."""
        match self.raw:
            case {"tool": "spawnAgent", "receiverThreadIds": list(ids)}:
                return ids
            case {"type": "subAgentActivity", "kind": "started", "agentThreadId": str(id)}:
                return [id]
        return []


class Turn(NamedTuple):
    id: str
    # inProgress, completed, interrupted or failed.
    status: str | None
    started_at: int | None
    completed_at: int | None
    # Codex's words for a failure, and its own name or details for the cause.
    error: str | None
    error_kind: str
    raw: Json

    @classmethod
    def of(cls, value: object) -> "Turn":
        raw = _identified(value)
        error = object_in(raw.get("error"))
        times = integer_in(raw, "startedAt"), integer_in(raw, "completedAt")
        failure = failure_in_words(error), str(error.get("codexErrorInfo"))
        return cls(raw["id"], text_in(raw, "status"), *times, *failure, raw)

    @property
    def items(self) -> list[Item]:
        """The turn's items, oldest first."""
        return [Item.of(each) for each in objects_in(self.raw.get("items"))]

    def with_items(self, items: list[Item], *, keep_error: bool) -> "Turn":
        error = self.raw.get("error") if keep_error else None
        return Turn.of(self.raw | {"items": [item.raw for item in items], "error": error})

    @property
    def running(self) -> bool:
        return self.status == "inProgress"

    @property
    def finished(self) -> bool:
        """A turn that another process is running reads as interrupted too, but has no end time."""
        if self.status == "interrupted":
            return self.completed_at is not None
        return self.status in ("completed", "failed")


def _identified(value: object) -> Json:
    if isinstance(value, dict) and isinstance(value.get("id"), str):
        return value
    raise BadReply()
