"""Watches, steers and stops a session that is running in Codex's daemon."""

import asyncio
from collections.abc import Callable

from doctor.runtime.client.catalog import with_whole_id
from doctor.runtime.client.link import Link
from doctor.runtime.wire.errors import INVALID_REQUEST, GatewayError, Unreachable
from doctor.runtime.wire.frames import Event, Json


async def steer_session(link: Link, thread: str, host: str, text: str) -> Json:
    return await link.call("sessions.steer", await _locate(link, thread, host) | {"text": text})


async def stop_session(link: Link, thread: str, host: str) -> Json:
    return await link.call("sessions.stop", await _locate(link, thread, host))


class SessionWatch:
    """Give `on_event` to the link, then `follow`."""

    def __init__(self) -> None:
        self._events: asyncio.Queue[Json | None] = asyncio.Queue()

    def on_event(self, event: Event) -> None:
        if event.name == "sessions.watch.event":
            self._events.put_nowait(event.payload)

    async def follow(
        self, link: Link, thread: str, host: str, show: Callable[[Json], None]
    ) -> None:
        """Show the session so far and then each event, until the session is closed."""
        show(
            {"type": "watching"}
            | await link.call("sessions.watch", await _locate(link, thread, host))
        )
        closed = asyncio.create_task(link.closed())
        closed.add_done_callback(lambda _: self._events.put_nowait(None))
        try:
            while event := await self._events.get():
                show(event)
                if event.get("type") == "ended":
                    if event.get("reason") == "CLOSED":
                        return
                    raise GatewayError(
                        INVALID_REQUEST, str(event.get("message")), {"reason": event.get("reason")}
                    )
            raise Unreachable("The connection to the gateway was lost.")
        finally:
            closed.cancel()


async def _locate(link: Link, thread: str, host: str) -> Json:
    return await with_whole_id(link, {"hostId": host, "threadId": thread})
