"""Searches the full text of one host's sessions."""

from doctor.runtime.client.catalog import records
from doctor.runtime.client.link import Link
from doctor.runtime.wire.frames import Json


async def search_sessions(link: Link, text: str, host: str, limit: int, cursor: str | None) -> Json:
    params = {"text": text, "hostId": host, "limit": limit, "cursor": cursor}
    reply = await link.call("sessions.search", params)
    records(reply, "results", "threadId")
    return reply
