import asyncio

import pytest

from doctor.runtime.client.catalog import locator
from doctor.runtime.wire.errors import GatewayError
from tests.support.codex import make_settings, stdio
from tests.support.gateway import ARCHIVE, LIST, READ, hosts_of, listed, serving
from tests.support.make_codex_home import make_codex_home


@pytest.fixture
def threads(tmp_path):
    return listed(make_codex_home(tmp_path / "home", 70, long_turns=0))


@pytest.fixture
async def gateway(threads, tmp_path):
    async with serving(make_settings(stdio(tmp_path / "home")), tmp_path) as gateway:
        yield gateway


def ids(host):
    return [row["threadId"] for row in host["sessions"]]


async def test_an_operator_lists_reads_and_archives(gateway, threads):
    async with gateway.operator() as client:
        (host,) = await hosts_of(client, progressId="p1")
        (rest,) = await hosts_of(client, cursors={"gateway:local": host["nextCursor"]})
        page = await client.call(READ, locator(threads[0]) | {"limit": 1, "agentId": "main"})
        with pytest.raises(GatewayError) as refusal:
            await client.call(ARCHIVE, locator(threads[0]))
        done = await client.call(ARCHIVE, locator(threads[0]) | {"confirmNoOtherRunner": True})
        (after,) = await hosts_of(client, limitPerHost=100)
        (lost,) = await hosts_of(client, cursors={"gateway:local": "junk"})

    assert (host["hostId"], host["kind"], host["connected"]) == ("gateway:local", "gateway", True)
    assert (ids(host), ids(rest)) == (threads[:50], threads[50:])
    named, event = gateway.events
    assert named.payload == {"progressId": "p1", "hostIds": ["gateway:local"]}
    assert (event.name, event.payload["progressId"]) == ("sessions.catalog.host", "p1")
    assert event.payload["catalog"]["hosts"] == [host]
    assert [item["type"] for item in page["items"]] == ["agentMessage"]
    assert refusal.value.details["code"] == "catalog_error"
    assert refusal.value.details["reason"] == "CONFIRMATION_REQUIRED"
    assert (done, ids(after)) == ({"ok": True}, threads[1:])
    assert (lost["sessions"], lost["error"]["code"]) == ([], "INVALID_CURSOR")


async def test_a_hundred_clients_at_once_get_no_error(gateway, threads):
    async def visit():
        async with gateway.operator() as client:
            (host,) = await hosts_of(client)
            page = await client.call(READ, locator(threads[0]) | {"limit": 1})
            return ids(host), len(page["items"])

    assert await asyncio.gather(*(visit() for _ in range(100))) == [(threads[:50], 1)] * 100


@pytest.mark.parametrize(
    ("method", "params"),
    [
        (LIST, {"limitPerHost": 0}),
        (LIST, {"limitPerHost": 101}),
        (LIST, {"limitPerHost": "5"}),
        (LIST, {"archived": True}),
        (LIST, {"search": "x" * 501}),
        (LIST, {"hostIds": "gateway:local"}),
        (LIST, {"cursors": {"gateway:local": 5}}),
        (READ, locator("t") | {"limit": 51}),
        (READ, locator("")),
        (READ, locator("t" * 257)),
        (ARCHIVE, locator("t") | {"confirmNoOtherRunner": "true"}),
    ],
)
async def test_bad_parameters_get_a_typed_error(bare_gateway, method, params):
    async with bare_gateway.operator() as client:
        with pytest.raises(GatewayError) as refusal:
            await client.call(method, params)

    assert refusal.value.code == "INVALID_REQUEST"
    assert refusal.value.details == {"code": "INVALID_PARAMS"}
