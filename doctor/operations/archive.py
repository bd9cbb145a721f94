"""Archives one session, or a selection of them, each through the same guards."""

from collections.abc import Callable, Sequence

from doctor.operations.archive_selection import SessionSelection
from doctor.runtime.catalog.archiving import UNRECORDED
from doctor.runtime.client.catalog import (
    all_sessions,
    locator,
    title_of,
    transcript_pages,
    with_whole_id,
)
from doctor.runtime.client.link import Link
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import Json

_NO_ANSWER = {
    "code": "NO_ANSWER",
    "message": "No answer came, so this one may or may not be archived. The rest were not tried.",
}
_ENDS_THE_RUN = ("NO_ANSWER", UNRECORDED, "NODE_OFFLINE", "HOST_TIMEOUT")
_USED_LATELY = {
    "code": "USED_LATELY",
    "message": "Its transcript shows that it was used more recently than the list said.",
}


async def archive_one(link: Link, thread_id: str, host_id: str) -> str:
    """Archive one session. Returns its whole id."""
    where = await with_whole_id(link, locator(thread_id, host_id))
    await _archive(link, where)
    return str(where["threadId"])


async def _archive(link: Link, where: Json) -> None:
    reply = await link.call("sessions.catalog.archive", where | {"confirmNoOtherRunner": True})
    if reply.get("ok") is not True:
        raise Unreachable("The gateway did not confirm the archive.")


async def unarchive_one(link: Link, thread_id: str, host_id: str) -> Json:
    return await link.call("sessions.catalog.unarchive", locator(thread_id, host_id))


async def select_sessions(
    link: Link, host_id: str, selection: SessionSelection, on_progress: Callable[[str], None]
) -> list[Json]:
    selected: dict[str, Json] = {}
    seen = 0
    async for sessions in all_sessions(link, host_id):
        selected |= {each["threadId"]: each for each in sessions if selection.includes(each)}
        seen += len(sessions)
        on_progress(f"Looked at {seen:,} sessions")
    return list(selected.values())


async def archive_selected(
    link: Link,
    host_id: str,
    sessions: Sequence[Json],
    selection: SessionSelection,
    on_result: Callable[[Json], None],
) -> None:
    """Archive in turn. The one in hand gets a result even if Ctrl-C cuts the run short."""
    for session in sessions:
        error: Json | None = _NO_ANSWER
        try:
            error = await _attempt(link, host_id, session["threadId"], selection)
        finally:
            on_result(_result(session, error))
        if error and error["code"] in _ENDS_THE_RUN:
            break


async def _attempt(
    link: Link, host_id: str, thread_id: str, selection: SessionSelection
) -> Json | None:
    """Why the thread was not archived, if it was not."""
    try:
        # A row's times miss what an older client or a sync has added to the rollout, and whatever
        # has happened since the list was read.
        if selection.used_before is not None:
            async for page in transcript_pages(link, locator(thread_id, host_id), 1, None):
                if any(map(selection.is_too_recent, page["items"])):
                    return _USED_LATELY
        await _archive(link, locator(thread_id, host_id))
    except GatewayError as error:
        if error.details.get("inDoubt") and error.reason in _ENDS_THE_RUN:
            return _NO_ANSWER
        return {"code": error.reason, "message": error.message}
    except (Unreachable, TimeoutError):
        return _NO_ANSWER
    return None


def _result(session: Json, error: Json | None) -> Json:
    result = {"threadId": session["threadId"], "name": title_of(session), "archived": not error}
    return result | {"error": error} if error else result
