"""The methods for chats: `sessions.catalog.continue`, `chat.*` and `sessions.*`."""

import asyncio
from weakref import WeakValueDictionary

from doctor.encoding import well_formed
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.rows import MAX_PATH, MAX_TEXT
from doctor.runtime.chats.attaching import own_host
from doctor.runtime.chats.branching import continue_source, has_moved_on, left_out
from doctor.runtime.chats.commands import Sender
from doctor.runtime.chats.service import Chats
from doctor.runtime.chats.slash import is_command
from doctor.runtime.chats.views import refusal_of
from doctor.runtime.gateway.catalog_methods import LOCATOR, locate
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.store.records import Chat
from doctor.runtime.tools.specs import MAX_TEXT_CHARACTERS
from doctor.runtime.wire.callers import APPROVALS, WRITE, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import ANY, FLAG, integer, optional_text, text

DEFAULT_PAGE = 200
MAX_PAGE = 1000
MAX_ID = 2**53

_NAME, _LABEL = text(MAX_TEXT), optional_text(MAX_TEXT)
_LIMIT = integer(1, MAX_PAGE, DEFAULT_PAGE)
_WINDOW = {"limit": _LIMIT, "offset": integer(default=0)}
_TEXT, _FOLDER = text(MAX_TEXT_CHARACTERS), optional_text(MAX_PATH)
_CHAT, _KEY = {"sessionKey": _NAME, "agentId": ANY}, {"key": _NAME, "agentId": ANY}


def add_chat_methods(methods: Methods, chats: Chats, catalog: Catalog) -> None:
    context, registry, runner = chats.context, chats.registry, chats.runner
    # A repeat that arrives while its command is still running must wait for the outcome.
    commanding: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @methods.add("sessions.catalog.continue", WRITE, **LOCATOR, fresh=FLAG)
    async def continue_(caller: Caller, params: Json) -> Json:
        host_id, thread_id = locate(params)
        host, fresh = catalog.host(host_id), params["fresh"]
        chat, moved_on = await continue_source(context, host, thread_id, caller.actor, fresh=fresh)
        refusal = refusal_of(chat, context.settings())
        notice = {"notice": f"{refusal['message']} {refusal['hint']}"} if refusal else {}
        gaps = {"leftOut": left_out(context.store, chat) or None, "movedOn": moved_on or None}
        return {"sessionKey": chat.key, **notice, **present(gaps)}

    @methods.add("chat.origin", WRITE, **_CHAT)
    async def origin(caller: Caller, params: Json) -> Json:
        chat = registry.find(required_text(params, "sessionKey"))
        if not chat.source_thread:
            return {"movedOn": False}
        return {"movedOn": await has_moved_on(own_host(context, chat).threads, chat)}

    @methods.add("chat.history", WRITE, **_CHAT, limit=_LIMIT, before=integer(1, default=MAX_ID))
    async def history(caller: Caller, params: Json) -> Json:
        chat = registry.find(required_text(params, "sessionKey"))
        return registry.history(chat, params["limit"], params["before"])

    @methods.add("chat.items", WRITE, **_CHAT, limit=_LIMIT, cursor=_LABEL)
    async def items(caller: Caller, params: Json) -> Json:
        chat = registry.find(required_text(params, "sessionKey"))
        return registry.items(chat, params["limit"], params["cursor"])

    @methods.add("chat.events", WRITE, **_CHAT, after=integer(default=0))
    async def events(caller: Caller, params: Json) -> Json:
        chat = registry.find(required_text(params, "sessionKey"))
        page, more = context.store.events.after(chat.key, params["after"])
        return {"events": page, "hasMore": more}

    @methods.add("chat.send", WRITE, **_CHAT, idempotencyKey=_NAME, message=_TEXT, again=FLAG)
    async def send(caller: Caller, params: Json) -> Json:
        run_id, text = required_text(params, "idempotencyKey"), required_text(params, "message")
        key = registry.find(required_text(params, "sessionKey")).key
        if not is_command(text):
            message = (key, run_id, text, params["again"])
            status = runner.status_of_repeat(*message) or runner.send(*message)
            return {"runId": run_id, "status": status}
        async with commanding.setdefault(key, asyncio.Lock()):
            if repeated := runner.status_of_repeat(key, run_id, text):
                return {"runId": run_id, "status": repeated}
            sender = Sender(caller.actor, caller.identity.holds(APPROVALS))
            reply = await chats.commands.run(context.chat(key), text, sender)
            runner.record(key, run_id, text, reply)
        return {"runId": run_id, "status": "started"}

    @methods.add("chat.abort", WRITE, **_CHAT, runId=_LABEL)
    async def abort(caller: Caller, params: Json) -> Json:
        chat = registry.find(required_text(params, "sessionKey"))
        run_ids = runner.abort(chat.key, _clean(params["runId"]))
        if run_ids:
            context.store.audit.record(caller.actor, "stop", chat.key, chat.binding.thread_id)
        return {"ok": True, "aborted": bool(run_ids), "runIds": run_ids}

    def outcome(chat: Chat) -> Json:
        return {"ok": True, "key": chat.key, "session": context.describe(context.chat(chat.key))}

    @methods.add("sessions.list", WRITE, **_WINDOW, agentId=ANY)
    async def list_(caller: Caller, params: Json) -> Json:
        return registry.page(params["limit"], params["offset"])

    @methods.add(
        "sessions.create",
        WRITE,
        agentId=ANY,
        label=_LABEL,
        cwd=_FOLDER,
        model=_LABEL,
    )
    async def create(caller: Caller, params: Json) -> Json:
        label, cwd, model = (_clean(params[key]) for key in ("label", "cwd", "model"))
        return outcome(registry.create(label, cwd, model))

    @methods.add("sessions.patch", WRITE, **_KEY, label=_LABEL, model=_LABEL)
    async def patch(caller: Caller, params: Json) -> Json:
        chat = registry.find(required_text(params, "key"))
        registry.patch(chat, _clean(params["label"]), _clean(params["model"]))
        return outcome(chat)

    @methods.add("sessions.reset", WRITE, **_KEY, reason=ANY)
    async def reset(caller: Caller, params: Json) -> Json:
        registry.reset(chat := registry.find(required_text(params, "key")))
        return outcome(chat)

    @methods.add("sessions.delete", WRITE, **_KEY)
    async def delete(caller: Caller, params: Json) -> Json:
        registry.delete(chat := registry.find(required_text(params, "key")))
        return {"ok": True, "key": chat.key, "deleted": True}

    @methods.add("doctor.audit", WRITE, **_WINDOW)
    async def audit(caller: Caller, params: Json) -> Json:
        limit = params["limit"]
        entries = context.store.audit.newest(limit + 1, params["offset"])
        names = ("at", "actor", "action", "sessionKey", "threadId", "subject", "hostId", "outcome")
        rows = [dict(zip(names, entry, strict=True)) for entry in entries[:limit]]
        return {"entries": rows, "hasMore": len(entries) > limit}


def _clean(given: str | None) -> str | None:
    """The text without lone surrogates, which SQLite and Codex refuse. None if blank."""
    return well_formed(given) if given and given.strip() else None


def required_text(params: Json, key: str) -> str:
    if given := _clean(params[key]):
        return given
    raise invalid(f"{key} must be given.", "INVALID_PARAMS")
