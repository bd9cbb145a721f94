"""A Codex that is already running, reached by WebSocket over TCP or a Unix socket."""

import os
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

import aiohttp

from doctor.config.settings import Connection
from doctor.runtime.app_server.daemon import SOCKET
from doctor.runtime.app_server.errors import Disconnected, Misconfigured, Unauthorized, Unavailable
from doctor.runtime.app_server.wire import MAX_REPLY_BYTES, Oversized
from doctor.system import is_posix

# A frame cannot be skipped, so one that is merely over the reply limit is read and then dropped.
MAX_FRAME_BYTES = 128 * 2**20
HEARTBEAT = 30.0
_UNIX = "unix://"


def socket_path(connection: Connection) -> Path:
    if path := (connection.url or _UNIX).removeprefix(_UNIX):
        return Path(path)
    if connection.codex_home is None:
        raise Misconfigured(detail="unix:// names no socket, and there is no Codex home.")
    return connection.codex_home / SOCKET


class Socket:
    def __init__(
        self, session: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse
    ) -> None:
        self._session = session
        self._socket = socket

    @classmethod
    async def open(cls, connection: Connection, headers: Mapping[str, str]) -> "Socket":
        if connection.transport == "unix":
            if not is_posix():
                raise Unavailable("Codex's Unix socket cannot be reached from Windows.")
            # Codex links to its socket from a path that may be too long to connect to.
            path = os.path.realpath(socket_path(connection))
            url, connector = "ws://localhost/", aiohttp.UnixConnector(path)
        else:
            url, connector = connection.url or "", None
        session = aiohttp.ClientSession(connector=connector, middlewares=(_refuse_redirects,))
        try:
            return cls(session, await _upgrade(session, url, headers))
        except BaseException:
            await session.close()
            raise

    @property
    def exit_detail(self) -> str:
        return f"WebSocket close code {self._socket.close_code}."

    async def messages(self) -> AsyncIterator[bytes | Oversized]:
        async for frame in self._socket:
            if frame.type is aiohttp.WSMsgType.TEXT:
                data = frame.data.encode()
                yield Oversized.of(data) if len(data) > MAX_REPLY_BYTES else data

    async def send(self, message: bytes) -> None:
        try:
            await self._socket.send_frame(message, aiohttp.WSMsgType.TEXT)
        except (aiohttp.ClientError, OSError) as error:
            raise Disconnected(detail=str(error)) from None

    async def close(self, *, started: bool) -> None:
        try:
            await self._socket.close()
        finally:
            await self._session.close()


async def _refuse_redirects(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Refuse a redirect, which would hand the configured headers to another host."""
    response = await handler(request)
    if 300 <= response.status < 400:
        response.close()
        raise Unavailable(detail=f"HTTP {response.status}. Redirects are not followed.")
    return response


async def _upgrade(
    session: aiohttp.ClientSession, url: str, headers: Mapping[str, str]
) -> aiohttp.ClientWebSocketResponse:
    # aiohttp's own messages quote the URL, which may hold a credential.
    try:
        return await session.ws_connect(
            url,
            headers=headers,
            heartbeat=HEARTBEAT,
            max_msg_size=MAX_FRAME_BYTES,
            timeout=aiohttp.ClientWSTimeout(ws_close=1.0),
        )
    except aiohttp.ClientResponseError as error:
        kind = Unauthorized if error.status in (401, 403) else Unavailable
        raise kind(detail=f"HTTP {error.status} in place of a WebSocket.") from None
    except ValueError as error:
        if isinstance(error, OSError):  # A certificate that fails verification is both.
            raise Unavailable(detail="The server's certificate is not trusted.") from None
        raise Misconfigured(detail="The URL, the token or a header is malformed.") from None
    except (aiohttp.ClientError, OSError) as error:
        reason = getattr(error, "strerror", None) or type(error).__name__
        raise Unavailable(detail=reason) from None
