import asyncio
from itertools import count

import pytest
from aiohttp import test_utils, web

from doctor.config.settings import Rejection
from doctor.runtime.wire.addresses import check_url
from doctor.runtime.wire.client import as_operator, connect
from doctor.runtime.wire.errors import Unreachable
from tests.support.codex import make_settings
from tests.support.gateway import TOKEN, serving


@pytest.mark.parametrize(
    "url",
    [
        *("ws://localhost:1", "ws://[::1]:1", "wss://gateway.example/path"),
        *("ws://192.168.1.5", "ws://172.31.0.1", "ws://100.64.0.1", "ws://[fd00::5]"),
    ],
)
def test_a_token_may_go_over_tls_or_a_private_network(url):
    assert check_url(url) is None


@pytest.mark.parametrize(
    "url",
    [
        *("ws://gateway.example", "ws://localhost.example", "ws://10.0.0.1@gateway.example"),
        *("ws://203.0.113.9", "ws://172.32.0.1", "ws://0.0.0.0", "ws://[2001:db8::1]"),
        *("http://localhost", "ws://[", "ws://localhost:x", ""),
    ],
)
def test_any_other_url_is_refused(url):
    with pytest.raises(Unreachable):
        check_url(url)


async def redirect(request):
    raise web.HTTPTemporaryRedirect("/elsewhere")


async def page(request):
    return web.Response(text="Hello")


def saying(*frames):
    async def handler(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        for frame in frames:
            await socket.send_str(frame)
        await socket.receive()
        await socket.close()
        return socket

    return handler


@pytest.mark.parametrize(
    ("handler", "failure", "words"),
    [
        (redirect, Unreachable, "redirects"),
        (page, Unreachable, "HTTP 200"),
        (saying("nonsense"), Unreachable, "does not speak"),
        (saying('{"type":"event","event":"connect.challenge"}'), Unreachable, "lost"),
        (saying(), TimeoutError, None),
    ],
)
async def test_a_server_that_is_no_gateway_is_a_plain_failure(handler, failure, words):
    app = web.Application()
    app.router.add_get("/", handler)

    async with test_utils.TestServer(app) as server:
        url, timeout = f"ws://127.0.0.1:{server.port}", 10 if words else 0.1
        with pytest.raises(failure, match=words):
            async with connect(url, as_operator("token"), timeout=timeout):
                pass


async def test_a_cancellation_is_kept_at_every_step_of_closing(tmp_path):
    async def visit(url, leaving):
        async with connect(url, as_operator(TOKEN)):
            leaving.set()

    without_codex = make_settings(Rejection("websocket-needs-url"))
    # In this loop, so that closing takes the same steps each time.
    async with serving(without_codex, tmp_path) as gateway:
        for steps in count():
            leaving = asyncio.Event()
            task = asyncio.create_task(visit(gateway.url, leaving))
            await leaving.wait()
            for _ in range(steps):
                await asyncio.sleep(0)
            if not task.cancel():
                break
            await asyncio.wait([task])
            assert task.cancelled(), f"lost after {steps} steps"

    assert steps > 0
