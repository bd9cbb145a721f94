"""What the store holds. Times are milliseconds since the epoch."""

import time
from typing import Literal, NamedTuple

BindingState = Literal["pending", "committed", "active", "attached"]
Permissions = Literal["default", "guarded", "yolo"]
RunState = Literal["queued", "running", "ok", "error", "aborted"]
# `sending` is written before the message goes to Codex, and `sent` once Codex has taken it.
Delivery = Literal["unsent", "sending", "sent"]


def now() -> int:
    return time.time_ns() // 1_000_000


class Binding(NamedTuple):
    """Which Codex thread runs a chat. `chats.binding` has the rules for changing one."""

    state: BindingState = "pending"
    # A locked chat's model and thread are Codex's alone to choose.
    locked: bool = False
    # A digest of the Codex home, or of the server's address.
    home: str | None = None
    thread_id: str | None = None
    # As Codex last reported them. They are shown, and never sent back.
    model: str | None = None
    provider: str | None = None


class Chat(NamedTuple):
    key: str
    label: str
    cwd: str | None = None
    source_host: str | None = None
    source_thread: str | None = None
    # An ordinary chat's own choice.
    chosen_model: str | None = None
    permissions: Permissions = "default"
    # None leaves the service tier to Codex.
    fast: bool | None = None
    created_at: int = 0
    updated_at: int = 0
    # The last of the source's turns that a branch has.
    source_turn: str | None = None
    # Choices that the next turn hands to the thread.
    effort: str | None = None
    planning: bool | None = None
    binding: Binding = Binding()


class Run(NamedTuple):
    """One acknowledged message, and what became of it."""

    chat_key: str
    # The sender's idempotency key.
    id: str
    # Codex records this with the message, which lets us find it there after a crash.
    marker: str
    state: RunState = "queued"
    delivery: Delivery = "unsent"
    turn_id: str | None = None
    error: str | None = None

    @property
    def open(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def retryable(self) -> bool:
        return self.state == "error" and self.delivery != "sent"

    @property
    def cancelled(self) -> bool:
        return self.state == "aborted" and self.delivery == "unsent"


class AuditEntry(NamedTuple):
    """One audit entry: names and ids only, never a message, a command or an answer."""

    at: int
    actor: str
    action: str
    chat_key: str | None
    thread_id: str | None
    subject: str | None
    # The node that it was done on. None is this machine.
    host_id: str | None = None
    # ok, unknown, or the reason for a refusal.
    outcome: str = "ok"
