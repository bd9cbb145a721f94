"""Finds out what became of a request, since Codex does not say whose answer it took."""

import asyncio
from contextlib import suppress

from doctor.runtime.app_server import events
from doctor.runtime.app_server.errors import RequestFailed
from doctor.runtime.app_server.records import Item
from doctor.runtime.app_server.threads import Threads

CONFIRM_SECONDS = 10.0
# A command that prints nothing sends no event until it has ended, so we ask whether it runs.
POLL_SECONDS = 0.05


async def was_declined(
    request: events.ServerRequest, stream: events.Watch, threads: Threads
) -> bool | None:
    """Wait until Codex has acted on an answer. None if nothing shows which it was."""

    async def is_running() -> bool:
        commands = await threads.background_commands(str(request.thread_id))
        return any(command.item_id == request.item_id for command in commands)

    with suppress(TimeoutError, RequestFailed):
        async with asyncio.timeout(CONFIRM_SECONDS):
            async for event in stream:
                if isinstance(event, events.RequestResolved) and event.request_id == request.id:
                    break
            while request.decides_item:
                match await _next_event(stream):
                    case events.ItemCompleted(item=Item(id=request.item_id) as item):
                        return item.status == "declined"
                    case events.OutputDelta(item_id=request.item_id):
                        return False
                    # The turn has gone on. Who subscribed late hears nothing of a declined command.
                    case events.TokensUsed() | events.TurnCompleted():
                        return not await is_running()
                    case None if await is_running():
                        return False
    return None


async def _next_event(stream: events.Watch) -> events.Event | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(POLL_SECONDS):
            return await anext(stream)
    return None
