import asyncio
from contextlib import AsyncExitStack, suppress

import pytest

from doctor.runtime.fleet.fleet import Fleet
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.gateway import connection, send_queue, server
from doctor.runtime.gateway.connection import MAX_REQUESTS_IN_FLIGHT
from doctor.runtime.gateway.methods import Method
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.gateway.services import Callers
from doctor.runtime.wire.callers import WRITE
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, MAX_HANDSHAKE_BYTES
from doctor.runtime.wire.schema import Schema, integer
from tests.support.codex import eventually
from tests.support.gateway import TOKEN, Gateway, ask


@pytest.fixture
def release():
    return asyncio.Event()


@pytest.fixture
def runtime(release, tmp_path):
    async def fill(caller, params):
        return {"text": "x" * params["size"]}

    async def wait(caller, params):
        await release.wait()
        return {}

    async def crash(caller, params):
        raise OSError("/home/someone/secret")

    methods = {
        f.__name__: Method(f, WRITE, Schema(size=integer(default=0))) for f in (fill, wait, crash)
    }
    methods["report"] = Method(fill, None, Schema())
    return Runtime(methods, (), Fleet(Pairings(tmp_path), ()), Callers(), pool=None)


@pytest.fixture
async def gateway(runtime):
    async with server.listening(runtime, TOKEN, 0) as url:
        yield Gateway(url)


async def test_a_bad_frame_gets_a_typed_error_and_the_connection_lives_on(gateway):
    async with gateway.socket(authenticated=True) as socket:
        for frame in ("{", "[]", "[" * 100_000, '{"type":"req","id":7}', b"binary"):
            await (socket.send_str if isinstance(frame, str) else socket.send_bytes)(frame)
            assert (await socket.receive_json())["error"]["details"]["code"] == "BAD_FRAME"
        for method, params, detail in [
            ("absent", {}, "UNKNOWN_METHOD"),
            (["fill"], {}, "UNKNOWN_METHOD"),
            ("report", {}, "WRONG_ROLE"),
            ("fill", [], "INVALID_PARAMS"),
            ("fill", {"size": True}, "INVALID_PARAMS"),
        ]:
            assert (await ask(socket, method, params))["error"]["details"]["code"] == detail

        assert (await ask(socket, "fill", None))["ok"]


async def test_a_bug_is_logged_and_shows_the_client_nothing(gateway, caplog):
    async with gateway.operator() as client:
        with pytest.raises(GatewayError) as failure:
            await client.call("crash", {})

        assert "secret" not in str(failure.value.to_json())
        assert "secret" in caplog.text
        assert await client.call("fill", {}) == {"text": ""}


async def test_an_oversized_frame_closes_that_connection(gateway, runtime):
    async with gateway.socket() as socket:
        await socket.send_str(" " * (MAX_HANDSHAKE_BYTES + 1))
        assert (await socket.receive()).data == 1009

    async with gateway.socket(authenticated=True) as socket:
        with suppress(ConnectionError):
            await socket.send_str(" " * (MAX_FRAME_BYTES + 1))
        await eventually(lambda: not runtime.callers, timeout=5)


async def test_an_oversized_reply_is_a_typed_error_and_the_connection_lives_on(gateway):
    async with gateway.operator() as client:
        with pytest.raises(GatewayError) as failure:
            await client.call("fill", {"size": MAX_FRAME_BYTES})

        assert failure.value.details["code"] == "REPLY_TOO_LARGE"
        assert (await client.call("fill", {"size": MAX_FRAME_BYTES - 100}))["text"]


async def test_requests_overlap_up_to_a_limit(gateway, release):
    async with gateway.operator() as client:
        calls = [client.call("wait", {}) for _ in range(MAX_REQUESTS_IN_FLIGHT + 1)]
        done, waiting = await asyncio.wait(
            map(asyncio.create_task, calls), return_when=asyncio.FIRST_COMPLETED
        )
        release.set()

        assert [task.exception().details["code"] for task in done] == ["BUSY"]
        assert await asyncio.gather(*waiting) == [{}] * MAX_REQUESTS_IN_FLIGHT


async def test_a_client_that_stops_reading_holds_up_nobody_and_is_dropped(
    gateway, runtime, monkeypatch
):
    monkeypatch.setattr(send_queue, "MAX_BUFFERED_BYTES", 4_000_000)
    request = {"type": "req", "id": "1", "method": "fill", "params": {"size": 500_000}}

    async with gateway.socket(authenticated=True) as slow, gateway.operator() as other:
        for _ in range(200):
            with suppress(ConnectionError):
                await slow.send_json(request)
            assert await asyncio.wait_for(other.call("fill", {}), 10) == {"text": ""}

        assert len(runtime.callers) == 1


async def test_ticks_are_numbered_and_a_shutdown_ends_waiting_calls(runtime, monkeypatch):
    monkeypatch.setattr(connection, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(server, "CLOSING_SECONDS", 0.05)
    listener = AsyncExitStack()
    gateway = Gateway(await listener.enter_async_context(server.listening(runtime, TOKEN, 0)))

    async with gateway.operator() as client:
        waiting = asyncio.create_task(client.call("wait", {}))
        await eventually(lambda: len(gateway.events) >= 2)
        await listener.aclose()

        with pytest.raises(Unreachable):
            await waiting
    assert [(event.name, event.seq) for event in gateway.events[:2]] == [("tick", 1), ("tick", 2)]
