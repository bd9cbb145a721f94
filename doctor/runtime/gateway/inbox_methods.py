"""The one inbox: what waits in Codex's daemons and in our own chats, and answering it."""

from collections.abc import Callable
from typing import Protocol

from doctor.runtime.app_server.prompts import Answers
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID
from doctor.runtime.catalog.rows import Row
from doctor.runtime.chats.approvals import ALLOW, DENY
from doctor.runtime.chats.service import Chats
from doctor.runtime.gateway.approval_methods import read_answers
from doctor.runtime.gateway.live_methods import describe_daemons
from doctor.runtime.gateway.methods import Methods, dispatch
from doctor.runtime.live.hosts import LiveHosts
from doctor.runtime.live.requests import Entry, not_pending, outcome_of
from doctor.runtime.wire.callers import APPROVALS, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import OBJECT, optional_text, text

ADDED_EVENT, REMOVED_EVENT = INBOX_EVENTS = ("sessions.inbox.added", "sessions.inbox.removed")
_DECISION = {"enum": ["allow", "decline", None], "title": "allow or decline"}


class Source(Protocol):
    """Requests that wait on other machines."""

    on_inbox_change: Callable[[], None]

    def requests(self) -> dict[str, Json]: ...

    def set_inbox_open(self, looked_at: bool) -> None: ...


class MergedInbox:
    """Tells its followers, the callers who have listed it, of each change."""

    def __init__(self, live: LiveHosts, chats: Chats) -> None:
        self.requests: dict[str, Json] = {}
        self._live = live
        self._chats = chats
        self._followers: set[Caller] = set()
        self._sources: list[Source] = []
        live.on_inbox_change = chats.approvals.on_change = self.refresh

    def add_source(self, source: Source) -> None:
        self._sources.append(source)
        source.on_inbox_change = self.refresh

    def follow(self, caller: Caller) -> None:
        if self._live.is_connected(caller):
            self._followers.add(caller)
            self._set_open()

    def forget(self, caller: Caller) -> None:
        self._followers.discard(caller)
        self._set_open()

    def _set_open(self) -> None:
        self._live.set_inbox_open(bool(self._followers))
        for each in self._sources:
            each.set_inbox_open(bool(self._followers))

    def chat_entries(self) -> dict[str, tuple[Entry, str]]:
        """Each with its chat's key."""
        return {
            r.id: (Entry(r.id, r.thread_id, r.created_at, r.prompt, True, r.item_id), r.chat_key)
            for r in self._chats.approvals.waiting
        }

    def refresh(self) -> None:
        before, self.requests = self.requests, self._collect()
        for caller in tuple(self._followers):
            for id in before.keys() - self.requests.keys():
                caller.emit(REMOVED_EVENT, {"hostId": before[id]["hostId"], "requestId": id})
            for id, request in self.requests.items():
                if id not in before:
                    caller.emit(ADDED_EVENT, {"hostId": request["hostId"], "request": request})

    def _collect(self) -> dict[str, Json]:
        found = {id: each for source in self._sources for id, each in source.requests().items()}
        of_chats = set()
        for id, (entry, key) in self.chat_entries().items():
            of_chats.add(entry.thread_id)
            if chat := self._chats.context.store.chats.get(key):
                shown = entry.to_json(chat.source_host or LOCAL_HOST_ID, chat.label, chat.cwd)
                found[id] = shown | {"sessionKey": key}
        for live in self._live.all():
            for id, entry in live.inbox.entries.items():
                # On a shared server, a chat's request also reaches the attached connection.
                if entry.thread_id not in of_chats:
                    row = live.daemon.row(entry.thread_id) or Row(entry.thread_id, "active")
                    parent = live.daemon.parent_row(entry.thread_id)
                    label = f"Sub-agent of {parent.label}" if parent else row.label
                    found[id] = entry.to_json(live.host.info.id, label, row.cwd)
        return found


def add_inbox_methods(
    methods: Methods, live: LiveHosts, catalog: Catalog, chats: Chats
) -> MergedInbox:
    inbox = MergedInbox(live, chats)

    async def look(caller: Caller, host_id: str | None) -> list[Json]:
        hosts = await describe_daemons(catalog, host_id)
        inbox.follow(caller)
        for host in live.all():
            await host.inbox.settle()
        inbox.refresh()
        return hosts

    @methods.add("sessions.inbox", APPROVALS, hostId=optional_text())
    async def list_(caller: Caller, params: Json) -> Json:
        hosts = await look(caller, host_id := params["hostId"] or None)
        requests = (each for each in inbox.requests.values() if host_id in (None, each["hostId"]))
        return {"requests": sorted(requests, key=lambda each: each["createdAtMs"]), "hosts": hosts}

    @methods.add(
        "sessions.answer",
        APPROVALS,
        requestId=text(),
        hostId=optional_text(),
        decision=_DECISION,
        answers=OBJECT,
    )
    async def answer(caller: Caller, params: Json) -> Json:
        id, answers = params["requestId"], _answers(params)
        if id not in inbox.requests:
            await look(caller, params["hostId"] or None)
        request = inbox.requests.get(id)
        if request is None or (params["hostId"] or request["hostId"]) != request["hostId"]:
            raise not_pending()
        notice = None
        if "sessionKey" not in request:
            notice = await live.get(request["hostId"]).inbox.answer(id, answers, caller.actor)
        elif pending := inbox.chat_entries().get(id):
            pending[0].check(answers)
            await dispatch(methods, caller, *_chat_answer(request, answers))
        else:
            raise not_pending()
        about = {key: request[key] for key in ("requestId", "hostId", "threadId")}
        return present({"ok": True, **about, "outcome": outcome_of(answers), "notice": notice})

    return inbox


def _answers(params: Json) -> Answers | None:
    """The answers in a call: None to decline, and an empty mapping to allow."""
    if bool(params["decision"]) == bool(params["answers"]):
        raise invalid("Give either decision or answers.", "INVALID_PARAMS")
    return None if params["decision"] == "decline" else read_answers(params)


def _chat_answer(request: Json, answers: Answers | None) -> tuple[str, Json]:
    """The call that answers a chat's request, so that every rule of chats applies to it."""
    id = {"id": request["requestId"]}
    if "questions" not in request:
        return "plugin.approval.resolve", id | {"decision": DENY if answers is None else ALLOW}
    return "question.resolve", id | (
        {"answers": {"answers": answers}} if answers else {"cancel": True}
    )
