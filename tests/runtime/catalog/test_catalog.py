"""Merging hosts, whatever kind they are."""

import asyncio
from pathlib import Path

import pytest

from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import HostInfo, Page, Query
from doctor.runtime.catalog.rows import Row
from tests.support.codex import make_settings, stdio


class RemoteHost:
    def __init__(self, id, before=None, deadline=30):
        self.info = HostInfo(id, id, "node", can_archive=False, deadline=deadline)
        self._before = before

    async def sessions(self, query):
        if self._before:
            await self._before()
        return Page([Row(f"{self.info.id}-thread", "notLoaded")], query.cursor)


def catalog_of(*hosts, **changes):
    return Catalog(lambda: make_settings(stdio(Path("unused")), **changes), lambda: hosts)


async def test_hosts_arrive_as_they_finish_and_the_reply_keeps_their_order():
    first_arrived, arrivals = asyncio.Event(), []
    catalog = catalog_of(RemoteHost("slow", first_arrived.wait), RemoteHost("quick"))

    def on_host(host):
        arrivals.append(host)
        first_arrived.set()

    hosts = await catalog.sessions(Query(), None, {}, on_host)

    assert [host["hostId"] for host in arrivals] == ["quick", "slow"]
    assert hosts == arrivals[::-1]


async def test_a_host_that_hangs_or_crashes_fails_alone_with_no_rows():
    async def crash():
        raise OSError("/home/someone/secret")

    hung = RemoteHost("hung", asyncio.Event().wait, deadline=0.02)
    catalog = catalog_of(hung, RemoteHost("crashed", crash), RemoteHost("fine"))

    hosts = await catalog.sessions(Query(), None, {}, lambda host: None)

    assert [len(host["sessions"]) for host in hosts] == [0, 0, 1]
    assert [host["error"]["code"] for host in hosts[:2]] == ["HOST_TIMEOUT", "HOST_FAILED"]
    assert "secret" not in str(hosts)


async def test_each_chosen_host_gets_its_own_cursor():
    catalog = catalog_of(RemoteHost("a"), RemoteHost("b"), RemoteHost("c"))

    hosts = await catalog.sessions(Query(), ["b", "c"], {"b": "more"}, lambda host: None)

    assert [(h["hostId"], h.get("nextCursor")) for h in hosts] == [("b", "more"), ("c", None)]


async def test_a_read_only_host_neither_offers_nor_allows_archiving():
    catalog = catalog_of(RemoteHost("a"))

    (host,) = await catalog.sessions(Query(), None, {}, lambda host: None)
    with pytest.raises(CatalogError) as refusal:
        await catalog.archive("a", "a-thread", confirmed=True)

    assert (host["sessions"][0]["canArchive"], refusal.value.reason) == (False, "READ_ONLY_HOST")


async def test_the_switch_withdraws_every_host_and_action_but_the_tools_switch_does_not():
    off = catalog_of(RemoteHost("a"), catalog=False)

    for attempt in (
        off.sessions(Query(), None, {}, lambda host: None),
        off.read("a", "a-thread", 1, None),
        off.archive("a", "a-thread", confirmed=True),
    ):
        with pytest.raises(CatalogError, match="switched off"):
            await attempt
    assert await catalog_of(RemoteHost("a"), tools=False).sessions(Query(), None, {}, print)
