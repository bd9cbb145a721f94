"""Continues a session as a chat, starts a chat, and lists chats and their audit log."""

from pathlib import Path

from doctor.runtime.client.catalog import records, with_whole_id
from doctor.runtime.client.link import Link
from doctor.runtime.wire.errors import Unreachable
from doctor.runtime.wire.frames import Json


async def continue_session(link: Link, where: Json) -> Json:
    reply = await link.call("sessions.catalog.continue", await with_whole_id(link, where))
    if not (isinstance(reply.get("sessionKey"), str) and reply["sessionKey"]):
        raise Unreachable("The gateway's reply has no usable sessionKey.")
    return reply


async def new_chat(link: Link, cwd: Path | None) -> str:
    """Start an ordinary chat. Returns its key."""
    created = await link.call("sessions.create", {"cwd": cwd and str(cwd.absolute())})
    if not (key := str(created.get("key") or "")):
        raise Unreachable("The gateway's reply has no usable key.")
    return key


async def list_chats(link: Link, limit: int, offset: int) -> Json:
    reply = await link.call("sessions.list", {"limit": limit, "offset": offset or None})
    return {"sessions": records(reply, "sessions", "key"), "hasMore": bool(reply.get("hasMore"))}


async def list_audit(link: Link, limit: int, offset: int) -> Json:
    reply = await link.call("doctor.audit", {"limit": limit, "offset": offset or None})
    return {"entries": records(reply, "entries", "action"), "hasMore": bool(reply.get("hasMore"))}
