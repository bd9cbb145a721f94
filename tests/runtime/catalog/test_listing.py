"""Listing real homes through the real Codex."""

import asyncio
import json
import os
import shutil
import signal

import pytest

from doctor.config.settings import CatalogHome
from doctor.runtime.app_server import stdio as children
from doctor.runtime.app_server.wire import LineSplitter
from doctor.runtime.catalog import scan
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID, Query
from doctor.runtime.catalog.index import Pace
from tests.support.codex import eventually, is_running, make_settings, stdio
from tests.support.gateway import listed
from tests.support.make_codex_home import make_codex_home

BRISK = Pace(newest=0.05, sweep=0.1, first_rescan=0.1, rescan=0.1, sweep_rest=0, rest=0)
BOTH_WAYS = pytest.mark.parametrize("pace", [None, Pace()], ids=["scan", "index"])


async def page(catalog, limit=100, search="", cursor=None):
    cursors = {LOCAL_HOST_ID: cursor} if cursor else {}
    hosts = await catalog.sessions(Query(limit, search), None, cursors, lambda host: None)
    return hosts[0]


def ids(host):
    return [row["threadId"] for row in host["sessions"]]


async def walk(catalogs, limit, search=""):
    """Every id, taking each page from the next catalog in turn."""
    found, cursor = [], None
    for number in range(200):
        host = await page(catalogs[number % len(catalogs)], limit, search, cursor)
        assert "error" not in host
        assert len(host["sessions"]) <= limit
        found += ids(host)
        if not (cursor := host.get("nextCursor")):
            return found
    raise AssertionError("the pages never ended")


async def until(catalog, expected, search=""):
    async with asyncio.timeout(20):
        while await walk([catalog], 100, search) != expected:
            await asyncio.sleep(0.05)


async def test_a_row_holds_only_the_permitted_fields(home, fill_home, open_catalog):
    thread = next(t for t in fill_home(8) if t.name and t.branch and listed([t]))

    host = await page(open_catalog())

    assert next(row for row in host["sessions"] if row["threadId"] == thread.id) == {
        "threadId": thread.id,
        "name": thread.name,
        "cwd": thread.cwd,
        "status": "notLoaded",
        "createdAt": thread.created_at,
        "updatedAt": thread.created_at + thread.turns,
        "recencyAt": thread.created_at + thread.turns,
        "source": thread.source,
        "modelProvider": "mock",
        "cliVersion": "0.154.0",
        "gitBranch": thread.branch,
        "archived": False,
        "canContinue": True,
        "canArchive": True,
    }
    assert not any(text in json.dumps(host) for text in ("preview-only", str(home), "git.example"))


async def test_paging_neither_loses_nor_doubles_threads_of_any_provider_or_equal_time(
    home, fill_home, open_catalog
):
    threads = fill_home(150)
    for thread in threads:
        os.utime(home / thread.path, (1_780_400_000, 1_780_400_000))
    config = home / "config.toml"
    config.write_text(config.read_text().replace('"mock"', '"other"').replace(".mock]", ".other]"))
    scanning = open_catalog()

    assert await walk([scanning], 37) == listed(threads)
    indexed = open_catalog(pace=Pace())
    assert await walk([indexed], 37) == listed(threads)
    assert await walk([indexed, scanning], 13) == listed(threads)


@BOTH_WAYS
async def test_search_matches_titles_alone_in_any_case_and_stays_with_us(
    home, fill_home, open_catalog, wire_tap, pace
):
    threads = fill_home(140)
    catalog = open_catalog(make_settings(stdio(home, command=wire_tap.command)), pace=pace)

    found = await walk([catalog], 4, "üBERSICHT")

    assert found == listed(t for t in threads if "Übersicht" in (t.name or ""))
    assert len(found) > 8
    assert await walk([catalog], 4, "preview-only") == []
    assert await walk([catalog], 4, "untitled") == []
    assert "bersicht" not in json.dumps(wire_tap.sent).lower()


async def test_long_first_messages_make_batches_smaller(fill_home, open_catalog, monkeypatch):
    threads = fill_home(30)
    monkeypatch.setattr(children, "LineSplitter", lambda: LineSplitter(10_000))

    assert await walk([open_catalog()], 20) == listed(threads)
    assert await walk([open_catalog(pace=Pace())], 20) == listed(threads)


async def test_one_reply_scans_a_bounded_number_of_batches(fill_home, open_catalog, monkeypatch):
    oldest = [thread for thread in fill_home(140) if thread.name and listed([thread])][-1]
    monkeypatch.setattr(scan, "MAX_BATCHES", 1)
    catalog = open_catalog()

    first = await page(catalog, search=oldest.name)
    second = await page(catalog, search=oldest.name, cursor=first["nextCursor"])

    assert (ids(first), ids(second)) == ([], [oldest.id])


@BOTH_WAYS
async def test_listing_and_reading_never_resume_or_subscribe(
    home, fill_home, open_catalog, wire_tap, pace
):
    threads = fill_home(12)
    before = {thread.path: (home / thread.path).read_bytes() for thread in threads}
    catalog = open_catalog(make_settings(stdio(home, command=wire_tap.command)), pace=pace)

    for thread_id in await walk([catalog], 5):
        assert (await catalog.read(LOCAL_HOST_ID, thread_id, 50, None))["items"]

    reads = {"initialize", "initialized", "thread/list", "thread/read", "thread/turns/list"}
    assert {message.get("method") for message in wire_tap.sent} == reads
    for message in wire_tap.sent:
        match message["method"], message.get("params"):
            case "thread/list", params:
                assert params["archived"] is False
                assert "sourceKinds" not in params
            case "thread/read", params:
                assert not params.get("includeTurns")
            case "thread/turns/list", params:
                assert (params["itemsView"], params["limit"]) == ("full", 20)
    assert before == {path: (home / path).read_bytes() for path in before}


async def test_the_index_follows_what_other_programs_do(
    home, tmp_path, fill_home, open_catalog, open_client
):
    # Enough that a rescan of the newest batch, which looks well past it, misses the oldest.
    threads = fill_home(400)
    expected = listed(threads)
    late = [next(t for t in threads if t.id == id) for id in (expected[0], expected[-2])]
    for thread in late:
        shutil.move(home / thread.path, tmp_path / thread.id)
    other = await open_client(stdio(home))
    catalog = open_catalog(pace=BRISK)
    await until(catalog, expected[1:-2] + expected[-1:])

    for thread in late:
        shutil.move(tmp_path / thread.id, home / thread.path)
    await until(catalog, expected)

    await other.request("thread/name/set", {"threadId": expected[-1], "name": "Renamed"})
    await until(catalog, expected[-1:], "renamed")

    await other.request("thread/archive", {"threadId": expected[-1]})
    await until(catalog, expected[:-1])

    await other.request("thread/unarchive", {"threadId": expected[-1]})
    await until(catalog, expected)


async def test_extra_homes_are_hosts_and_a_missing_one_fails_alone(
    home, tmp_path, fill_home, open_catalog
):
    own, extra = fill_home(4), make_codex_home(tmp_path / "work", 4, seed=1, long_turns=0)
    (tmp_path / "alias").symlink_to(home)
    homes = [("work", None), ("gone", "Old disk"), ("alias", None)]
    homes = tuple(CatalogHome(tmp_path / name, label) for name, label in homes)
    catalog = open_catalog(make_settings(stdio(home), catalog_homes=homes))

    local, work, gone = await catalog.sessions(Query(), None, {}, lambda host: None)

    assert (ids(local), ids(work), ids(gone)) == (listed(own), listed(extra), [])
    assert (work["label"], gone["label"]) == ("Local Codex · work", "Local Codex · Old disk")
    assert gone["error"]["code"] == "APP_SERVER_UNAVAILABLE"
    assert str(tmp_path) not in json.dumps([local, work, gone])
    assert (await catalog.read(work["hostId"], ids(work)[0], 1, None))["items"]


async def test_a_corrupt_rollout_or_a_killed_codex_costs_only_that_request(
    home, fill_home, open_catalog, wire_tap
):
    threads = [thread for thread in fill_home(8) if listed([thread])]
    catalog = open_catalog(make_settings(stdio(home, command=wire_tap.command)))
    await page(catalog)
    (home / threads[0].path).write_bytes(b"\xff\xfe broken\n")

    with pytest.raises(CatalogError) as failure:
        await catalog.read(LOCAL_HOST_ID, threads[0].id, 5, None)
    os.kill(wire_tap.pids[0], signal.SIGKILL)
    await eventually(lambda: not is_running(wire_tap.pids[0]))
    await page(catalog)

    assert failure.value.reason == "UNREADABLE"
    assert str(home) not in failure.value.message
    assert (await catalog.read(LOCAL_HOST_ID, threads[1].id, 5, None))["items"]
