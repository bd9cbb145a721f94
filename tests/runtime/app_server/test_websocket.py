import asyncio
import socket
from dataclasses import replace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from doctor.config.settings import Connection, SecretRef
from doctor.runtime.app_server import errors
from doctor.runtime.app_server.daemon import attached_to
from tests.support.codex import empty_home, free_port, listening_codex, make_settings, start_thread

TOKEN = "correct-horse-battery"


def websocket(url, **fields):
    return Connection("websocket", None, None, url=url, **fields)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, provider):
    home = empty_home(tmp_path_factory.mktemp("guarded"), provider.base_url)
    with listening_codex(home, token=TOKEN) as connection:
        yield replace(connection, auth_token=None)


@pytest.mark.parametrize(
    "credentials",
    [
        {"auth_token": TOKEN},
        {"auth_token": SecretRef("env", "default", "TOKEN")},
        {"headers": (("Authorization", SecretRef("env", "default", "HEADER")),)},
        {"auth_token": TOKEN, "headers": (("authorization", "Bearer stale"),)},
    ],
)
async def test_a_token_or_header_opens_a_guarded_server(guarded, make_pool, credentials):
    connection = replace(guarded, **credentials)
    variables = {"TOKEN": TOKEN, "HEADER": f"Bearer {TOKEN}"}
    pool = make_pool(make_settings(connection, variables=variables))

    assert (await pool.request(connection, "thread/loaded/list"))["data"] == []


@pytest.mark.parametrize(
    ("token", "kind"),
    [
        (None, errors.Unauthorized),
        ("hunter2", errors.Unauthorized),
        ("hunter2\r\nX-Extra: 1", errors.Misconfigured),
    ],
)
async def test_a_bad_token_is_refused_without_being_repeated(guarded, open_client, token, kind):
    with pytest.raises(kind) as caught:
        await open_client(replace(guarded, auth_token=token, url=f"{guarded.url}/?key=hunter2"))

    assert "hunter2" not in repr(caught.value.finding) + caught.value.detail


async def test_the_default_socket_is_used_when_there_and_never_started(
    tmp_path, provider, make_pool
):
    codex_home = empty_home(tmp_path / ("longer than a socket address " * 4), provider.base_url)
    connection = Connection("unix", "user", codex_home, url="unix://")
    pool = make_pool(make_settings(connection))
    with pytest.raises(errors.Unavailable):
        await pool.client(connection)
    assert [path.name for path in codex_home.iterdir()] == ["config.toml"]

    with listening_codex(codex_home, "unix://"):
        client = await pool.client(connection)
        assert client.info.codex_home == str(codex_home)
    await asyncio.wait_for(client.wait_closed(), 10)


async def test_a_closed_or_silent_port_is_unavailable(open_client):
    with pytest.raises(errors.Unavailable):
        await open_client(websocket(f"ws://127.0.0.1:{free_port()}"))
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(errors.Unavailable):
        url = f"ws://127.0.0.1:{silent.getsockname()[1]}"
        await open_client(websocket(url, request_timeout=0.1))


async def test_headers_do_not_follow_a_redirect(open_client):
    visited = []

    async def redirect(request):
        visited.append(request.path)
        return web.Response(status=307, headers={"Location": "/elsewhere"})

    async with RawTestServer(redirect) as server:
        with pytest.raises(errors.Unavailable):
            await open_client(websocket(f"ws://127.0.0.1:{server.port}", headers=(("Key", "k"),)))

    assert visited == ["/"]


async def test_attaching_first_leaves_other_clients_threads_their_originator(
    open_client, provider, tmp_path, monkeypatch
):
    with listening_codex(empty_home(tmp_path / "codex", provider.base_url)) as connection:
        attached = await open_client(attached_to(connection))
        monkeypatch.setattr("doctor.runtime.app_server.connect.CLIENT_NAME", "codex-tui")
        thread_id = await start_thread(await open_client(connection), cwd=str(tmp_path))

        assert (await attached.threads.read(thread_id)).originator == "codex-tui"
