"""`codex_threads`: a chat's model manages the user's native threads."""

from dataclasses import replace

from doctor.config.settings import Connection, Endpoint, Settings
from doctor.runtime.app_server.records import Thread
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.archiving import audited
from doctor.runtime.catalog.claims import Claims, home_id
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.catalog.rows import MAX_TEXT, row_of
from doctor.runtime.chats.attaching import attach
from doctor.runtime.chats.binding import check_unlocked
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.policy import THREAD_CONFIG
from doctor.runtime.store.records import Chat
from doctor.runtime.tools.access import Access
from doctor.runtime.tools.errors import BAD_CALL, ToolRefusal
from doctor.runtime.tools.results import describe_text, redact
from doctor.runtime.tools.specs import Policy, ToolSpec
from doctor.runtime.tools.threads import newest_turns

_WRITES = ("fork", "rename", "archive", "unarchive")


def _field(type: str, description: str, **rules: object) -> Json:
    return {"type": type, "description": description, **rules}


THREADS = ToolSpec(
    "codex_threads",
    "List, read, fork, rename, archive and restore the user's native Codex threads.",
    {
        "type": "object",
        "additionalProperties": False,
        "required": ["action"],
        "properties": {
            "action": _field("string", "What to do.", enum=["list", "read", *_WRITES]),
            "thread_id": _field("string", "Needed by every action but list.", maxLength=256),
            "archived": _field("boolean", "list: the archived threads instead."),
            "search": _field("string", "list: text to look for.", maxLength=MAX_TEXT),
            "limit": _field("integer", "list: 25 by default.", minimum=1, maximum=100),
            "cursor": _field("string", "list: the last page's nextCursor.", maxLength=4096),
            "include_turns": _field("boolean", "read: add the newest turns."),
            "attach": _field("boolean", "fork: run this chat's next turns on the fork."),
            "name": _field("string", "rename: the new title.", maxLength=MAX_TEXT),
            "confirm": _field("boolean", "archive: the user says that nothing else is using it."),
        },
    },
)


def policy_for(arguments: Json) -> Policy | None:
    if arguments["action"] in _WRITES:
        return "allowWriteControls"
    # Codex's search matches the first message, and so would give it away.
    revealing = arguments.get("include_turns") or arguments.get("search")
    return "allowRawTranscripts" if revealing else None


class CodexThreads:
    """One call. It addresses a continued chat's own home, and otherwise supervision's."""

    def __init__(self, context: Context, chat: Chat, arguments: Json) -> None:
        self._context = context
        self._chat = chat
        self._arguments = arguments
        self._access = Access(self._settings, context.pool, policy_for(arguments))
        (self._endpoint,) = self._access.endpoints
        self._threads = self._access.threads(self._endpoint)

    async def run(self) -> Json:
        action = self._arguments["action"]
        if action == "list":
            return await self._list()
        thread = await self._threads.read(self._required("thread_id"))
        if action == "read":
            return await self._read(thread)
        target: Json = {"threadId": thread.id}
        if action == "archive":
            await self._archive(thread.id)
            return {"action": action, **target}
        if action == "fork":
            target = await self._fork(thread.id)
        elif action == "rename":
            await self._threads.rename(thread.id, self._required("name"))
        else:
            await self._threads.unarchive(thread.id)
        self._context.store.audit.record(self._actor, action, self._chat.key, thread.id)
        return {"action": action, **target}

    async def _list(self) -> Json:
        given = self._arguments.get
        page = await self._threads.page(
            given("cursor"),
            int(given("limit", 25)),
            rescan=True,
            archived=bool(given("archived")),
            search=given("search"),
        )
        raw = self._access.confirm().allow_raw_transcripts
        threads = [_describe(thread, raw=raw) for thread in page.data]
        return {"threads": threads, "nextCursor": page.next_cursor}

    async def _read(self, thread: Thread) -> Json:
        transcript: Json = {}
        if self._arguments.get("include_turns"):
            turns, omitted = await newest_turns(self._threads, thread.id)
            transcript = {"turns": redact(turns), "olderTurnsOmitted": omitted}
        raw = self._access.confirm().allow_raw_transcripts
        return {"thread": _describe(thread, raw=raw), **transcript}

    async def _fork(self, source_id: str) -> Json:
        context, attaching = self._context, bool(self._arguments.get("attach"))
        if attaching:
            check_unlocked(self._chat.binding, "be given another thread")
            own, theirs = connection_for(self._chat, context.settings()), self._endpoint.connection
            if not isinstance(theirs, Connection) or home_id(own) != home_id(theirs):
                message = "This chat runs in another Codex home, so the fork cannot be attached."
                raise ToolRefusal(BAD_CALL, message, "Leave out attach.")
        client = await self._access.client(self._endpoint)
        async with client.subscriptions.fork(source_id, config=THREAD_CONFIG) as fork:
            fork_id = fork.thread.id
        if attaching:
            await attach(context, self._chat, fork_id, self._actor)
        return {"threadId": fork_id, "sourceThreadId": source_id, "attached": attaching}

    async def _archive(self, thread_id: str) -> None:
        if not self._arguments.get("confirm"):
            hint = "Ask the user whether it is closed everywhere else, then set confirm."
            raise ToolRefusal(BAD_CALL, "Archiving needs confirmation.", hint)
        store, pool = self._context.store, self._context.pool
        host = LocalHost("", "", self._endpoint.connection, pool, None, Claims(store))
        with audited(store.audit, self._actor, self._chat.key, thread_id, None):
            self._access.confirm()
            await host.archive(thread_id)

    @property
    def _actor(self) -> str:
        return f"the model, through {THREADS.name}"

    def _settings(self) -> Settings:
        settings = self._context.settings()
        own = self._chat.binding.locked and settings.tools
        connection = connection_for(self._chat, settings) if own else settings.supervision
        return replace(settings, endpoints=(Endpoint("local", None, connection),))

    def _required(self, name: str) -> str:
        if name not in self._arguments:
            raise ToolRefusal(BAD_CALL, f"{self._arguments['action']} needs {name}.")
        return str(self._arguments[name])


def _describe(thread: Thread, *, raw: bool) -> Json:
    fields = row_of(thread).to_json()
    hidden = ("name", "untitled", "archived")
    shown = {key: value for key, value in fields.items() if key not in hidden}
    return shown | (describe_text(thread) if raw else {})
