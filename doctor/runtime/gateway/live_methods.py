"""The methods that watch, steer and stop a session in Codex's daemon."""

from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.catalog import Catalog, describe_session
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.catalog.rows import row_of
from doctor.runtime.chats.service import Chats
from doctor.runtime.gateway.catalog_methods import HOST_ID
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.live import control
from doctor.runtime.live.hosts import LiveHosts
from doctor.runtime.tools.specs import MAX_TEXT_CHARACTERS
from doctor.runtime.wire.callers import WRITE, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import optional_text, text

_THREAD = {"hostId": HOST_ID, "threadId": text()}


def add_live_methods(methods: Methods, live: LiveHosts, catalog: Catalog, chats: Chats) -> None:
    store = chats.context.store

    def running_chat(thread_id: str) -> str | None:
        """The key of the chat of ours that is running a turn on the thread."""
        bound = (c for c in store.chats.concerning([thread_id]) if c.binding.thread_id == thread_id)
        return next((chat.key for chat in bound if store.runs.open(chat.key)), None)

    def locate(params: Json) -> tuple[str, Json]:
        thread_id = canonical_id(params["threadId"])
        if key := running_chat(thread_id):
            message = "One of our chats is running that thread."
            raise CatalogError("BOUND", message, f"Use codex-doctor chat {key}.")
        return thread_id, {"hostId": params["hostId"], "threadId": thread_id}

    @methods.add("sessions.live.status", WRITE, hostId=optional_text())
    async def status(caller: Caller, params: Json) -> Json:
        hosts = await describe_daemons(catalog, params["hostId"])
        return {"attach": bool(live.all()), "hosts": hosts}

    @methods.add("sessions.watch", WRITE, **_THREAD)
    async def watch(caller: Caller, params: Json) -> Json:
        thread_id, where = locate(params)
        host = live.get(params["hostId"])
        client, thread = await host.find(thread_id)
        turn = await host.watches.watch(client, thread_id, caller)
        if not live.is_connected(caller):
            host.watches.unwatch(caller)
        row = host.daemon.row(thread_id) or row_of(thread)
        shown, *_ = host.host.with_chats([row]) or [row]
        return where | {"session": describe_session(host.host.info, shown)} | turn

    @methods.add("sessions.unwatch", WRITE, **_THREAD)
    async def unwatch(caller: Caller, params: Json) -> Json:
        live.get(params["hostId"]).watches.unwatch(caller, canonical_id(params["threadId"]))
        return {"ok": True}

    @methods.add("sessions.steer", WRITE, **_THREAD, text=text(MAX_TEXT_CHARACTERS))
    async def steer(caller: Caller, params: Json) -> Json:
        if not params["text"].strip():
            raise invalid("text must be given.", "INVALID_PARAMS")
        thread_id, where = locate(params)
        client, _ = await live.get(params["hostId"]).find(thread_id)
        done = await control.steer(client, thread_id, params["text"], store.audit, caller.actor)
        return {"ok": True} | where | done

    @methods.add("sessions.stop", WRITE, **_THREAD)
    async def stop(caller: Caller, params: Json) -> Json:
        if key := running_chat(thread_id := canonical_id(params["threadId"])):
            chats.runner.abort(key)
            store.audit.record(caller.actor, "stop", key, thread_id)
            return {
                "ok": True,
                "hostId": params["hostId"],
                "threadId": thread_id,
                "sessionKey": key,
            }
        thread_id, where = locate(params)
        client, _ = await live.get(params["hostId"]).find(thread_id)
        return (
            {"ok": True} | where | await control.stop(client, thread_id, store.audit, caller.actor)
        )


async def describe_daemons(catalog: Catalog, host_id: str | None) -> list[Json]:
    """For one host of this machine, or all. None while the catalog is off."""
    hosts = (
        [catalog.local_host(host_id)]
        if host_id
        else catalog.present_hosts()
        if catalog.enabled
        else []
    )
    described = []
    for host in hosts:
        if isinstance(host, LocalHost):
            if host.daemon:
                await host.daemon.connected()
            where = {"hostId": host.info.id, "label": host.info.label}
            described.append(present(where | {"daemon": host.describe_daemon()}))
    return described
