import asyncio
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import pytest

from doctor.runtime.gateway import unauthenticated
from doctor.runtime.wire.client import as_operator
from doctor.runtime.wire.frames import MAX_HANDSHAKE_BYTES
from tests.support.gateway import LIST, TOKEN, ask


async def test_a_large_first_frame_is_refused_long_before_it_has_arrived(bare_gateway):
    # A masked text frame of 20 MB, which would be within the limit after the handshake.
    header = b"\x81\xff" + (20_000_000).to_bytes(8) + b"\0\0\0\0"

    async with bare_gateway.socket() as socket:
        with socket.get_extra_info("socket").dup() as raw:
            await asyncio.get_running_loop().sock_sendall(raw, header + b" " * MAX_HANDSHAKE_BYTES)

        assert (await socket.receive()).data == 1009


async def test_the_limit_is_lifted_by_the_handshake(bare_gateway):
    async with bare_gateway.socket() as socket:
        padded = as_operator(TOKEN)({}) | {"userAgent": "x" * (MAX_HANDSHAKE_BYTES - 1000)}
        assert (await ask(socket, "connect", padded))["ok"]

        reply = await ask(socket, LIST, {"search": "x" * 4 * MAX_HANDSHAKE_BYTES})

        assert reply["error"]["details"]["code"] == "INVALID_PARAMS"


@pytest.mark.parametrize("upgraded", [False, True], ids=["silent", "websocket"])
async def test_sockets_that_prove_nothing_are_capped_and_lock_nobody_out(
    bare_gateway, monkeypatch, upgraded
):
    monkeypatch.setattr(unauthenticated, "MAX_WAITING", 3)

    async def loiter():
        """Returns a task that ends when the gateway hangs up."""
        if upgraded:
            socket = await stack.enter_async_context(bare_gateway.socket())
            return asyncio.create_task(socket.receive())
        reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(bare_gateway.url).port)
        stack.callback(writer.close)
        return asyncio.create_task(reader.read())

    async with bare_gateway.operator() as inside, AsyncExitStack() as stack:
        loiterers = [await loiter() for _ in range(6)]
        await asyncio.wait_for(asyncio.gather(*loiterers[:3]), 5)
        assert not any(each.done() for each in loiterers[3:])

        async with bare_gateway.operator() as newcomer:
            assert await newcomer.call(LIST, {}) == await inside.call(LIST, {}) == {"catalogs": []}
        for each in loiterers:
            each.cancel()


def test_room_is_made_at_the_cost_of_the_busiest_address():
    class Peer(str):
        def evict(self):
            del waiting[self]

    waiting = {Peer("patient"): "10.0.0.1", Peer("a"): "10.0.0.2", Peer("b"): "10.0.0.2"}

    unauthenticated._make_room(waiting)

    assert [*waiting] == ["patient", "b"]
