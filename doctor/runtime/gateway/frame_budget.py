"""Limits the memory that the frames of all authenticated clients take together.

Large frames are received one at a time, while the others wait in their senders' sockets. Small ones
never wait. A frame is measured before it is parsed, and counted until it has been answered.
"""

import asyncio
import ctypes
import gc
from collections.abc import Callable
from typing import NamedTuple

from doctor.runtime.catalog.transcripts import KEPT_SECONDS
from doctor.runtime.wire.errors import UNAVAILABLE, GatewayError, invalid
from doctor.runtime.wire.frames import MAX_FRAME_BYTES
from doctor.runtime.wire.node_commands import MAX_PAGE_VALUES
from doctor.runtime.wire.raw_json import count_values

MIB = 1024 * 1024
SMALL_FRAME_BYTES = 256 * 1024
# How long one sender may keep the others waiting.
TURN_SECONDS = 15
MAX_HELD_BYTES = 56 * MIB
# So light a request is never refused for what others hold.
LIGHT_BYTES = 16 * 1024
QUIET_SECONDS = 1

# One emoji makes Python store every character of a string in four bytes.
_BYTES_A_CHARACTER = 4
_BYTES_A_VALUE = 120


class Limit(NamedTuple):
    ascii_size: int
    # Other text takes up to four times its size even before it is parsed.
    size: int
    values: int


# Room for the longest chat message, however it is escaped.
REQUEST = Limit(13 * MIB, 7 * MIB, 20_000)
# For a page of turns that a node was asked for.
PAGE = Limit(MAX_FRAME_BYTES, MAX_FRAME_BYTES, MAX_PAGE_VALUES)


def weigh(frame: bytes, limit: Limit) -> int:
    """About the most memory that the frame takes once parsed. Refuses one beyond the limit."""
    size = limit.ascii_size if frame.isascii() else limit.size
    if len(frame) > size:
        raise invalid(f"The request is larger than {size // MIB} MiB.", "BAD_FRAME")
    if (values := count_values(frame, limit.values)) > limit.values:
        raise invalid(f"The request has more than {limit.values:,} keys and values.", "BAD_FRAME")
    return len(frame) * _BYTES_A_CHARACTER + values * _BYTES_A_VALUE


def busy() -> GatewayError:
    message = "Too many requests are under way."
    return GatewayError(UNAVAILABLE, message, {"code": "BUSY"}, retry_after=1)


class FrameBudget:
    def __init__(self) -> None:
        # The weight of the requests that have yet to be answered.
        self.held = 0
        # Those with a large frame under way. It is the first one's turn.
        self._line: list[Share] = []
        self._deadline: asyncio.TimerHandle | None = None
        self._tidying: list[asyncio.TimerHandle] = []

    def check_room(self, weight: int) -> None:
        if weight > LIGHT_BYTES and self.held + weight > MAX_HELD_BYTES:
            raise busy()

    def release(self, weight: int) -> None:
        self.held -= weight
        if weight > MIB:
            self._tidy_later()

    def ask_turn(self, share: "Share") -> bool:
        if share not in self._line:
            self._line.append(share)
            self._watch_turn()
        return self._line[0] is share

    def leave(self, share: "Share") -> None:
        had_turn = self._line[0] is share
        self._line.remove(share)
        if self._deadline and (had_turn or len(self._line) == 1):
            self._deadline.cancel()
            self._deadline = None
        self._watch_turn()
        if had_turn and self._line:
            self._line[0].resume()
        self._tidy_later()

    def _watch_turn(self) -> None:
        if len(self._line) > 1 and self._deadline is None:
            self._deadline = asyncio.get_running_loop().call_later(TURN_SECONDS, self._line[0].cut)

    def _tidy_later(self) -> None:
        for timer in self._tidying:
            timer.cancel()
        # Twice, because a half-read page of turns is kept for a while.
        delays = (QUIET_SECONDS, QUIET_SECONDS + KEPT_SECONDS)
        self._tidying = [
            asyncio.get_running_loop().call_later(d, _give_memory_back) for d in delays
        ]


class Share:
    """One connection's share. It is told of the bytes that arrive, and of each whole message."""

    def __init__(self, budget: FrameBudget, transport: asyncio.Transport) -> None:
        self.cut: Callable[[], None] = transport.abort
        self._budget = budget
        self._transport = transport
        self._unread = 0
        self._paused = False

    def arrived(self, size: int) -> None:
        self._unread += size
        if self._unread > MAX_FRAME_BYTES + MIB:
            # No frame is so long. Its messages are piling up, because it does not read our pongs.
            self.cut()
        elif self._unread > SMALL_FRAME_BYTES and not self._budget.ask_turn(self):
            self._paused = True
            self._transport.pause_reading()

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            self._transport.resume_reading()

    def taken(self) -> None:
        if self._unread > SMALL_FRAME_BYTES:
            self._budget.leave(self)
            self.resume()
        self._unread = 0


def _give_memory_back() -> None:
    gc.collect()
    # glibc keeps what was freed until it is asked for it. Other C libraries have no such call.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
