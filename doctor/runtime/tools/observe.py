"""The tools that only look: probe, list and read."""

from doctor.config.settings import Endpoint
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.records import Thread
from doctor.runtime.app_server.wire import Json
from doctor.runtime.tools.access import Access
from doctor.runtime.tools.results import describe_endpoint, describe_session, redact
from doctor.runtime.tools.specs import DEFAULT_STORED_SESSIONS
from doctor.runtime.tools.threads import loaded_threads, locate, newest_turns, stored_threads


async def probe_endpoints(access: Access) -> Json:
    answers = await access.ask_each(lambda endpoint: access.threads(endpoint).loaded_page(None, 1))
    access.confirm()
    health = [
        {"endpointId": endpoint.id, "ok": not isinstance(answer, AppServerError)}
        for endpoint, answer in answers
    ]
    return {
        "summary": f"codex endpoints: {sum(1 for each in health if each['ok'])}/{len(health)} ok",
        "endpoints": [describe_endpoint(endpoint) for endpoint in access.endpoints],
        "health": health,
    }


async def list_sessions(
    access: Access, include_stored: bool = False, max_stored_sessions: int = DEFAULT_STORED_SESSIONS
) -> Json:
    async def threads(endpoint: Endpoint) -> list[tuple[Thread, bool]]:
        found = {
            thread.id: (thread, True) for thread in await loaded_threads(access.threads(endpoint))
        }
        if include_stored:
            # JSON Schema counts 5.0 as an integer. Codex does not.
            for thread in await stored_threads(access.threads(endpoint), int(max_stored_sessions)):
                found.setdefault(thread.id, (thread, False))
        return list(found.values())

    answers = await access.ask_each(threads)
    raw = access.confirm().allow_raw_transcripts
    sessions: list[Json] = []
    errors: list[Json] = []
    for endpoint, answer in answers:
        if isinstance(answer, AppServerError):
            detail = {"detail": str(answer)} if raw else {}
            errors.append({"endpointId": endpoint.id, "ok": False, **detail})
        else:
            sessions += (
                describe_session(endpoint, thread, loaded=loaded, raw=raw)
                for thread, loaded in answer
            )
    return {"summary": f"codex sessions: {len(sessions)}", "sessions": sessions, "errors": errors}


async def read_session(
    access: Access, thread_id: str, endpoint_id: str | None = None, include_turns: bool = False
) -> Json:
    endpoint, thread = await locate(access, thread_id, endpoint_id)
    response: Json = {"thread": thread.raw}
    if include_turns:
        thread.raw["turns"], omitted = await newest_turns(access.threads(endpoint), thread.id)
        if omitted:
            response["olderTurnsOmitted"] = True
    access.confirm()
    return {"summary": f"codex session: {thread.id}", "response": redact(response)}
