"""Which chats are dropped from our store. Their threads stay in Codex. No I/O."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from doctor.runtime.store.records import Chat


class Limits(NamedTuple):
    idle_days: int = 90
    chats: int = 5000
    bytes: int = 1024**3


def expired(
    newest_first: Sequence[Chat], sizes: Mapping[str, int], limits: Limits, now: int
) -> list[Chat]:
    """The chats to drop. Locked ones are never among them, and do not count towards limits."""
    oldest = now - limits.idle_days * 86_400_000
    dropped, total = [], 0
    for rank, chat in enumerate(chat for chat in newest_first if not chat.binding.locked):
        total += sizes.get(chat.key, 0)
        if chat.updated_at < oldest or rank >= limits.chats or (rank and total > limits.bytes):
            dropped.append(chat)
    return dropped
