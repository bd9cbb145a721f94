"""Opens a client, whatever the transport."""

import asyncio
import os
from collections.abc import Mapping

from doctor.config.settings import Connection, Settings
from doctor.runtime.app_server.client import CLIENT_NAME, OBSERVER_NAME, Client
from doctor.runtime.app_server.daemon import Attached
from doctor.runtime.app_server.errors import Unavailable
from doctor.runtime.app_server.secrets import resolve_headers
from doctor.runtime.app_server.stdio import Child
from doctor.runtime.app_server.wire import Channel

CONNECT_TIMEOUT = 10.0


async def connect(connection: Connection, settings: Settings, environ: Mapping[str, str]) -> Client:
    """A client that has completed the handshake. Cancelling this never signals a child."""
    if connection.transport == "stdio":
        return await _handshake(await Child.start(connection, environ), connection)

    # aiohttp costs more time and memory than all the rest, and stdio does without it.
    try:
        from doctor.runtime.app_server.websocket import Socket
    except ImportError as error:
        message = "This connection needs openclaw-codex-doctor[runtime] to be installed."
        raise Unavailable(message, detail=str(error)) from None

    headers = await resolve_headers(connection, settings)
    try:
        async with asyncio.timeout(min(CONNECT_TIMEOUT, connection.request_timeout)):
            return await _handshake(await Socket.open(connection, headers), connection)
    except TimeoutError:
        raise Unavailable(detail="The handshake got no answer.") from None


async def _handshake(channel: Channel, connection: Connection) -> Client:
    client = Client(channel, connection.request_timeout)
    try:
        await client.handshake(OBSERVER_NAME if isinstance(connection, Attached) else CLIENT_NAME)
        home = connection.expected_home if isinstance(connection, Attached) else None
        if home and os.path.realpath(client.info.codex_home or home) != os.path.realpath(home):
            raise Unavailable("The daemon that answers belongs to another Codex home.")
    except BaseException:
        await client.close()
        raise
    return client
