"""`sessions.catalog.continue`, `chat.*` and `sessions.*`: parameters in, the chats' answer out."""

import asyncio
from weakref import WeakValueDictionary

from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.rows import MAX_PATH, MAX_TEXT
from doctor.runtime.chats.branching import continue_source
from doctor.runtime.chats.commands import Commands, Sender
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.roster import Roster
from doctor.runtime.chats.runner import Runner
from doctor.runtime.chats.slash import is_command
from doctor.runtime.chats.views import refusal_of
from doctor.runtime.gateway.catalog_methods import LOCATOR, locate
from doctor.runtime.gateway.methods import APPROVALS, WRITE, Caller, Method, Methods
from doctor.runtime.store.records import Chat
from doctor.runtime.tools.specs import MAX_TEXT_CHARACTERS
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.params import Params

DEFAULT_PAGE = 200
MAX_PAGE = 1000
MAX_ID = 2**53


def chat_methods(
    context: Context, catalog: Catalog, roster: Roster, runner: Runner, commands: Commands
) -> Methods:
    # A repeat that arrives while its command is still running must wait for the outcome.
    commanding: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def continue_(caller: Caller, params: Params) -> Json:
        host_id, thread_id = locate(params)
        chat = await continue_source(context, catalog.host(host_id), thread_id, caller.actor)
        refusal = refusal_of(chat, context.settings())
        notice = {"notice": f"{refusal['message']} {refusal['hint']}"} if refusal else {}
        return {"sessionKey": chat.key, **notice}

    async def history(caller: Caller, params: Params) -> Json:
        limit = params.integer("limit", 1, MAX_PAGE, DEFAULT_PAGE)
        before = params.integer("before", 1, MAX_ID, MAX_ID)
        return roster.history(roster.find(_text(params, "sessionKey")), limit, before)

    async def send(caller: Caller, params: Params) -> Json:
        run_id = _text(params, "idempotencyKey")
        text = _text(params, "message", MAX_TEXT_CHARACTERS)
        key = roster.find(_text(params, "sessionKey")).key
        if not is_command(text):
            status = runner.status_of_repeat(key, run_id, text) or runner.send(key, run_id, text)
            return {"runId": run_id, "status": status}
        async with commanding.setdefault(key, asyncio.Lock()):
            if repeated := runner.status_of_repeat(key, run_id, text):
                return {"runId": run_id, "status": repeated}
            sender = Sender(caller.actor, caller.identity.holds(APPROVALS))
            runner.record(key, run_id, text, await commands.run(context.chat(key), text, sender))
        return {"runId": run_id, "status": "started"}

    async def abort(caller: Caller, params: Params) -> Json:
        chat = roster.find(_text(params, "sessionKey"))
        run_ids = runner.abort(chat.key, _optional_text(params, "runId"))
        return {"ok": True, "aborted": bool(run_ids), "runIds": run_ids}

    chat = ("sessionKey", "agentId")
    return {
        "sessions.catalog.continue": Method(continue_, WRITE, LOCATOR),
        "chat.history": Method(history, WRITE, (*chat, "limit", "before")),
        "chat.send": Method(send, WRITE, (*chat, "message", "idempotencyKey")),
        "chat.abort": Method(abort, WRITE, (*chat, "runId")),
    }


def roster_methods(context: Context, roster: Roster) -> Methods:
    def outcome(chat: Chat) -> Json:
        return {"ok": True, "key": chat.key, "session": context.describe(context.chat(chat.key))}

    async def list_(caller: Caller, params: Params) -> Json:
        return roster.page(*_window(params))

    async def audit(caller: Caller, params: Params) -> Json:
        limit, offset = _window(params)
        entries = context.store.audit.newest(limit + 1, offset)
        names = ("at", "actor", "action", "sessionKey", "threadId", "subject")
        rows = [dict(zip(names, entry, strict=True)) for entry in entries[:limit]]
        return {"entries": rows, "hasMore": len(entries) > limit}

    async def create(caller: Caller, params: Params) -> Json:
        label, cwd = _optional_text(params, "label"), _optional_text(params, "cwd", MAX_PATH)
        return outcome(roster.create(label, cwd, _optional_text(params, "model")))

    async def patch(caller: Caller, params: Params) -> Json:
        chat = roster.find(_text(params, "key"))
        roster.patch(chat, _optional_text(params, "label"), _optional_text(params, "model"))
        return outcome(chat)

    async def reset(caller: Caller, params: Params) -> Json:
        roster.reset(chat := roster.find(_text(params, "key")))
        return outcome(chat)

    async def delete(caller: Caller, params: Params) -> Json:
        roster.delete(chat := roster.find(_text(params, "key")))
        return {"ok": True, "key": chat.key, "deleted": True}

    return {
        "sessions.list": Method(list_, WRITE, ("agentId", "limit", "offset")),
        "sessions.create": Method(create, WRITE, ("agentId", "label", "cwd", "model")),
        "sessions.patch": Method(patch, WRITE, ("agentId", "key", "label", "model")),
        "sessions.reset": Method(reset, WRITE, ("agentId", "key", "reason")),
        "sessions.delete": Method(delete, WRITE, ("agentId", "key")),
        "doctor.audit": Method(audit, WRITE, ("limit", "offset")),
    }


def _window(params: Params) -> tuple[int, int]:
    limit = params.integer("limit", 1, MAX_PAGE, DEFAULT_PAGE)
    return limit, params.integer("offset", 0, MAX_ID, 0)


def _optional_text(params: Params, key: str, longest: int = MAX_TEXT) -> str | None:
    """JSON can carry half a character, which neither SQLite nor Codex accepts."""
    text = params.optional_text(key, longest) or ""
    return text.encode(errors="replace").decode() if text.strip() else None


def _text(params: Params, key: str, longest: int = MAX_TEXT) -> str:
    if text := _optional_text(params, key, longest):
        return text
    raise invalid(f"{key} must be given.", "INVALID_PARAMS")
