import asyncio
import json

import pytest

from doctor.config.settings import CatalogHome
from doctor.runtime.app_server.errors import ReplyTooLarge
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.chats import branching
from tests.support.chats import refused
from tests.support.codex import (
    listening_codex,
    run_turn,
    start_thread,
    start_turn,
    stdio,
)
from tests.support.make_codex_home import make_codex_home


async def test_continuing_only_reads_and_stores_a_pending_lock(world, operator):
    key = await operator.continue_(world.source)

    history = await operator.history(key)
    session = history["session"]
    assert (session["binding"], session["modelSelectionLocked"]) == ("pending", True)
    assert not {"model", "threadId"} & session.keys()
    assert session["source"] == {"hostId": "gateway:local", "threadId": world.source}
    assert [message["role"] for message in history["messages"]] == ["user", "assistant"] * 3
    assert "data:image" not in json.dumps(history)
    passive = {"initialize", "initialized", "thread/list", "thread/read", "thread/turns/list"}
    assert set(world.tap.methods) <= passive
    assert await operator.continue_(world.source.upper().replace("-", "")) == key
    row = (await operator.rows())[world.source]
    assert (row["sessionKey"], row["canContinue"], row["canArchive"]) == (key, True, False)
    for thread in world.threads.values():
        if thread.id not in world.sources:
            with refused("NOT_FOUND"):
                await operator.continue_(thread.id)


async def test_a_long_source_costs_one_page_and_may_be_in_another_home(world, operator, provider):
    home = world.folder / "other"
    source, *_ = make_codex_home(home, 1, 7, long_turns=400, base_url=provider.base_url)
    world.change(catalog_homes=(CatalogHome(home, None),))
    hosts = (await operator.call("sessions.catalog.list", {}))["catalogs"][0]["hosts"]

    key = await operator.continue_(source.id, hosts[1]["hostId"])

    assert len(await operator.texts(key)) == 200
    assert len(world.sent("thread/turns/list")) == 1
    await operator.say(key, "hello")
    assert list(home.rglob(f"*{(await operator.session(key))['threadId']}.jsonl"))


async def test_a_source_whose_turns_codex_cannot_list_yet_is_refused(world, operator, open_client):
    home = world.folder / "copied"
    (source,) = make_codex_home(home, 1, long_turns=3, history_mode="paginated")
    world.change(supervision=stdio(home))

    with refused("UNREADABLE"):
        await operator.continue_(source.id)

    native = await open_client(stdio(home))
    await native.request("thread/resume", {"threadId": source.id})
    assert len(await operator.texts(await operator.continue_(source.id))) == 6


async def test_pages_that_are_too_large_are_read_in_smaller_ones(world, open_client):
    client = await open_client(stdio(world.home))
    whole = (await branching.read_tail(client.threads, world.source)).items

    async def cramped(method, params, timeout):
        if params["limit"] > 1 or params.get("itemsView") == "full":
            raise ReplyTooLarge()
        return await client.request(method, params)

    items = (await branching.read_tail(Threads(cramped), world.source)).items
    assert items[: len(whole)] == whole and "over 20 MiB" in items[-1]["text"]


async def test_an_active_source_is_refused_unless_it_has_a_chat(world, open_client):
    with listening_codex(world.home) as connection:
        world.change(supervision=connection)
        operator, native = await world.operator(), await open_client(connection)
        known, busy, broken = [await start_thread(native) for _ in range(3)]
        await run_turn(native, known, "one")
        key = await operator.continue_(known)
        await run_turn(native, broken, "FAIL")
        for thread in (known, busy):
            await start_turn(native, thread, "SLOW 60")

        assert await operator.continue_(known) == key
        with refused("ACTIVE"):
            await operator.continue_(busy)
        with refused("ERRORED"):
            await operator.continue_(broken)


@pytest.mark.echo
async def test_a_turn_running_in_another_process_is_left_out(world, operator, open_client):
    native = await open_client(stdio(world.home))
    source = await start_thread(native)
    await run_turn(native, source, "finished")
    await start_turn(native, source, "SLOW 60")

    key = await operator.continue_(source)

    assert await operator.texts(key) == ["finished", "echo: finished"]
    assert await operator.say(key, "beside it") == "echo: beside it"


@pytest.mark.echo
async def test_archiving_waits_for_the_branch_and_never_takes_its_thread(world, monkeypatch):
    reading, proceed, read_tail = asyncio.Event(), asyncio.Event(), branching.read_tail

    async def slowly(*arguments):
        reading.set()
        await proceed.wait()
        return await read_tail(*arguments)

    monkeypatch.setattr(branching, "read_tail", slowly)
    operator = await world.operator()
    continuing = asyncio.create_task(operator.continue_(world.source))
    await reading.wait()
    archiving = asyncio.create_task(operator.archive(world.source))
    await operator.archive(world.sources[1])
    proceed.set()
    key = await continuing
    with refused("BRANCH_PENDING"):
        await archiving
    with refused("BRANCH_PENDING"):
        await operator.archive(world.source)

    await operator.say(key, "hello")

    own = (await operator.session(key))["threadId"]
    with refused("BOUND"):
        await operator.archive(own)
    assert await operator.continue_(own) == key
    fresh = await world.operator()
    assert list(await fresh.rows(limitPerHost=2)) == [world.source, world.sources[2]]
    await operator.archive(world.source)
    assert await operator.say(key, "without the source") == "echo: without the source"
    entries = (await operator.call("doctor.audit", {}))["entries"]
    assert [(each["action"], each["threadId"]) for each in entries] == [
        ("archive", world.source),
        ("continue", world.source),
        ("archive", world.sources[1]),
    ]


async def test_a_bound_descendant_keeps_its_ancestor(world, operator, open_client):
    client = await open_client(stdio(world.home))
    parent = await start_thread(client)
    await run_turn(client, parent, 'CALL multi_agent_v1.spawn_agent {"message": "child"}')
    query = {"ancestorThreadId": parent}
    while not (children := (await client.request("thread/list", query))["data"]):
        await asyncio.sleep(0.02)
    await client.close()
    chat = world.store.chats.get(await operator.create())
    bound = chat.binding._replace(state="attached", thread_id=children[0]["id"])
    world.store.chats.swap_binding(chat.key, chat.binding, bound)

    with refused("BOUND"):
        await operator.archive(parent)

    await operator.call("sessions.delete", {"key": chat.key})
    await operator.archive(parent)
