"""Lists the ids that a half-typed argument could become, each with its title."""

from doctor.findings import DoctorError
from doctor.operations.chats import list_chats
from doctor.operations.inbox import read_inbox
from doctor.runtime.client.catalog import LOCAL_HOST, all_sessions, title_of
from doctor.runtime.client.link import Link, run_linked
from doctor.runtime.client.route import Route

LIMIT = 100

Candidate = tuple[str, str]


def candidates(kind: str, route: Route, host: str | None, start: str) -> list[Candidate]:
    """A failure has no place in the middle of a command line, so it gives none."""

    async def ask(link: Link) -> list[Candidate]:
        if kind == "threads":
            return await _threads(link, host or LOCAL_HOST, start)
        if kind == "requests":
            requests = (await read_inbox(link, host))["requests"]
            return [(each["requestId"], str(each.get("command") or "")) for each in requests]
        chats = (await list_chats(link, LIMIT, 0))["sessions"]
        return [(each["key"], str(each.get("label") or "")) for each in chats]

    try:
        found = run_linked(route._replace(attach=kind == "requests"), ask)
    except DoctorError:
        return []
    return [each for each in found if each[0].startswith(start)]


async def _threads(link: Link, host: str, start: str) -> list[Candidate]:
    found: list[Candidate] = []
    async for rows in all_sessions(link, host):
        found += [(r["threadId"], title_of(r)) for r in rows if r["threadId"].startswith(start)]
        if len(found) >= LIMIT:
            break
    return found
