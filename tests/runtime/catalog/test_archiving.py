import itertools
import json

import pytest

from doctor.runtime.app_server.threads import Threads
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID, Query
from doctor.runtime.catalog.index import Pace
from doctor.runtime.catalog.local import LocalHost
from tests.support.codex import (
    listening_codex,
    make_settings,
    run_turn,
    start_thread,
    start_turn,
    stdio,
)
from tests.support.gateway import listed


async def statuses(catalog):
    page = await catalog.host(LOCAL_HOST_ID).sessions(Query())
    return {row.thread_id: row.status for row in page.rows}


async def refusal_of(catalog, thread_id, confirmed=True):
    with pytest.raises(CatalogError) as refusal:
        await catalog.archive(LOCAL_HOST_ID, thread_id, confirmed=confirmed)
    return refusal.value.reason


async def test_archiving_needs_confirmation_and_shows_at_once(home, fill_home, open_catalog):
    first, *rest = listed(fill_home(6))
    catalog = open_catalog(pace=Pace())
    await statuses(catalog)

    assert await refusal_of(catalog, first, confirmed=False) == "CONFIRMATION_REQUIRED"
    assert not list(home.glob(f"archived_sessions/*{first}*"))

    await catalog.archive(LOCAL_HOST_ID, first.upper(), confirmed=True)

    assert list(home.glob(f"archived_sessions/*{first}*"))
    assert list(await statuses(catalog)) == rest
    assert await refusal_of(catalog, first) == "NOT_FOUND"


async def test_a_thread_that_another_program_holds_is_a_refusal_of_its_own(
    codex, codex_home, open_catalog
):
    thread_id = await start_thread(codex)
    await run_turn(codex, thread_id, "hello")
    catalog = open_catalog(make_settings(stdio(codex_home)), pace=Pace())

    assert await refusal_of(catalog, thread_id) == "OPEN_ELSEWHERE"
    assert await statuses(catalog) == {thread_id: "notLoaded"}


async def test_the_status_is_read_afresh_and_only_an_idle_thread_goes(
    codex_home, open_client, open_catalog
):
    with listening_codex(codex_home) as connection:
        other = await open_client(connection)
        running, failed, idle = threads = [await start_thread(other) for _ in range(3)]
        for thread_id in threads:
            await run_turn(other, thread_id, "hello")
        catalog = open_catalog(make_settings(connection), pace=Pace(newest=600))
        assert await statuses(catalog) == dict.fromkeys(threads, "idle")
        await start_turn(other, running, "SLOW 30")
        await run_turn(other, failed, "FAIL")

        assert await refusal_of(catalog, running) == "ACTIVE"
        assert await refusal_of(catalog, failed) == "ERRORED"
        await catalog.archive(LOCAL_HOST_ID, idle, confirmed=True)

        fresh = open_catalog(make_settings(connection))
        assert await statuses(fresh) == {running: "active", failed: "error"}


async def test_a_running_sub_agent_protects_its_parent(home, fill_home, open_client, open_catalog):
    parent, child = [thread for thread in fill_home(6) if listed([thread])][:2]
    head, rest = (home / child.path).read_text().split("\n", 1)
    meta = json.loads(head)
    spawn = {"parent_thread_id": parent.id, "depth": 1}
    meta["payload"]["source"] = {"subagent": {"thread_spawn": spawn}}
    (home / child.path).write_text(f"{json.dumps(meta)}\n{rest}")

    with listening_codex(home) as connection:
        other = await open_client(connection)
        await other.request("thread/resume", {"threadId": child.id})
        await start_turn(other, child.id, "SLOW 30")

        assert await refusal_of(open_catalog(make_settings(connection)), parent.id) == "ACTIVE"


@pytest.mark.parametrize(
    "batch",
    [
        pytest.param(lambda n: ([f"t{n}"], "again"), id="cursor-cycle"),
        pytest.param(lambda n: (["same"], None if n else "next"), id="thread-cycle"),
        pytest.param(lambda n: (["parent"], None), id="own-descendant"),
        pytest.param(lambda n: ([f"t{n}"], f"c{n}"), id="endless"),
    ],
)
async def test_descendants_that_cannot_all_be_listed_refuse(batch, make_pool):
    numbers = itertools.count()

    async def request(method, params, timeout=None):
        assert method != "thread/archive"
        ids, cursor = batch(next(numbers)) if method == "thread/list" else ([], None)
        parent = {"id": "parent", "source": "cli", "status": {"type": "idle"}}
        return {"thread": parent, "data": [{"id": id} for id in ids], "nextCursor": cursor}

    host = LocalHost("", "", None, make_pool(None), None)
    host.threads = Threads(request)
    with pytest.raises(CatalogError, match="could not all be checked"):
        await host.archive("parent")
