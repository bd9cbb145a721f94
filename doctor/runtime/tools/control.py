"""The tools that act on a running turn: send and interrupt.

Neither starts a turn or loads a thread, because nobody would be there to answer its approvals.
"""

from doctor.config.settings import Endpoint
from doctor.runtime.app_server.errors import Disconnected, TimedOut
from doctor.runtime.app_server.wire import Json
from doctor.runtime.tools.access import ENDPOINT_DEADLINE, Access
from doctor.runtime.tools.errors import NOT_RUNNING, UNCONFIRMED, ToolRefusal
from doctor.runtime.tools.threads import locate

_CONTINUE = "To carry a session on, the operator runs codex-doctor continue."
_NOT_ACTIVE = {
    "idle": "The session is idle, so it has no active turn.",
    "systemError": "The session's last turn failed, so it has no active turn.",
    "notLoaded": (
        "This endpoint has not loaded the session, so its activity is unknown "
        "and no active turn can be reached."
    ),
}


async def send(
    access: Access, thread_id: str, text: str, endpoint_id: str | None = None, mode: str = "auto"
) -> Json:
    if mode == "start":
        raise ToolRefusal(NOT_RUNNING, "This tool never starts a turn.", _CONTINUE)
    endpoint, thread_id, turn_id = await _running_turn(access, thread_id, endpoint_id)
    try:
        await access.threads(endpoint).steer(thread_id, turn_id, text, ENDPOINT_DEADLINE)
    except (Disconnected, TimedOut):
        # The usual advice, to try again, could make Codex act on the message twice.
        doubt = "Codex did not confirm the message, which may or may not have arrived."
        raise ToolRefusal(UNCONFIRMED, doubt, "Check before you send it again.") from None
    result = {"endpointId": endpoint.id, "threadId": thread_id, "mode": "steer", "turnId": turn_id}
    return {"summary": f"codex steer: {turn_id}", "result": result}


async def interrupt(
    access: Access, thread_id: str, endpoint_id: str | None = None, turn_id: str | None = None
) -> Json:
    endpoint, thread_id, running = await _running_turn(access, thread_id, endpoint_id)
    if turn_id not in (None, running):
        raise ToolRefusal(NOT_RUNNING, f"That turn is not running. The active turn is {running}.")
    await access.threads(endpoint).interrupt(thread_id, running, ENDPOINT_DEADLINE)
    result = {"endpointId": endpoint.id, "threadId": thread_id, "turnId": running}
    return {"summary": f"codex interrupted: {running}", "result": result}


async def _running_turn(
    access: Access, thread_id: str, endpoint_id: str | None
) -> tuple[Endpoint, str, str]:
    endpoint, thread = await locate(access, thread_id, endpoint_id)
    if (status := thread.status.type) != "active":
        reason = _NOT_ACTIVE.get(status, "The session has no active turn.")
        raise ToolRefusal(NOT_RUNNING, reason, _CONTINUE)
    if thread.ephemeral:
        raise ToolRefusal(NOT_RUNNING, "The session is ephemeral, so its turns cannot be read.")
    if turn := await access.threads(endpoint).running_turn(thread.id):
        return endpoint, thread.id, turn.id
    raise ToolRefusal(NOT_RUNNING, "The session has no active turn that can be read.", "Try again.")
