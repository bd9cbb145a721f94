"""The chats that a gateway follows, and what other processes of this machine add to them."""

import asyncio
from contextlib import suppress

from doctor.findings import DoctorError
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.service import RECORD_EVENT

POLL_SECONDS = 2.0


class FollowedChats(dict[str, int]):
    """For each chat's key, the newest `seq` at the last look."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def add(self, key: str) -> None:
        self[key] = self._context.store.events.newest(key)

    async def announce_changes(self) -> None:
        """Repeat a changed chat's last event. A gateway that finds a gap before it catches up."""
        context = self._context
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(DoctorError):
                for key, seen in self.items():
                    if (newest := context.store.events.newest(key)) != seen:
                        self[key] = newest
                        for event in context.store.events.after(key, newest - 1)[0][:1]:
                            pushed = {"sessionKey": key, "prev": event["seq"] - 1, "event": event}
                            context.emit(RECORD_EVENT, pushed)
                        context.changed(key, "run")
