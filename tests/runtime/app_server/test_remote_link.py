"""A real Codex as a remote one is reached: behind TLS, over a link that can go quiet."""

import asyncio
import contextlib
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from doctor.config.settings import Connection
from doctor.runtime.app_server import errors, websocket
from tests.support.codex import empty_home, listening_codex, make_settings
from tests.support.gateway import COMMAND, Account

TOKEN = "correct-horse-battery"


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    home = empty_home(tmp_path_factory.mktemp("remote"), provider.base_url)
    with listening_codex(home, token=TOKEN) as connection:
        yield connection


@pytest.fixture
def certificate(tmp_path):
    """A self-signed certificate for `localhost`, with its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    day = timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path = tmp_path / "localhost.pem"
    path.write_bytes(
        signed.public_bytes(pem) + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return path


class Relay:
    """Passes bytes to the server and back, and drops them while `quiet`."""

    def __init__(self, server):
        self._server_port = int(server.url.rpartition(":")[2])
        self.quiet = False
        self.chunks = 0

    @contextlib.asynccontextmanager
    async def listening(self, certificate=None):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if certificate else None
        if tls:
            tls.load_cert_chain(certificate)
        listener = await asyncio.start_server(self._join, "127.0.0.1", 0, ssl=tls)
        with contextlib.closing(listener):
            yield listener.sockets[0].getsockname()[1]

    async def _join(self, reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", self._server_port)
        await asyncio.gather(self._copy(reader, requests), self._copy(answers, writer))

    async def _copy(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while chunk := await reader.read(2**16):
                self.chunks += 1
                if not self.quiet:
                    writer.write(chunk)


async def test_tls_needs_a_trusted_certificate_for_the_right_name(server, certificate, tmp_path):
    account, relay = Account(tmp_path), Relay(server)

    async def list_sessions(url):
        # The trusted certificates are read once for each process.
        account.configure(appServer={"transport": "websocket", "url": url, "authToken": TOKEN})
        trusting = {**account.variables, "SSL_CERT_FILE": str(certificate)}
        process = await asyncio.create_subprocess_exec(COMMAND, "sessions", env=trusting)
        return await process.wait()

    async with relay.listening(certificate) as port:
        assert (await list_sessions(f"wss://127.0.0.1:{port}"), relay.chunks) == (1, 0)
        assert await list_sessions(f"wss://localhost:{port}") == 0


async def test_an_untrusted_certificate_never_gets_the_token(server, certificate, open_client):
    relay = Relay(server)
    async with relay.listening(certificate) as port:
        url = f"wss://localhost:{port}"
        with pytest.raises(errors.Unavailable) as caught:
            await open_client(Connection("websocket", None, None, url=url, auth_token=TOKEN))

    assert ("not trusted" in caught.value.detail, relay.chunks) == (True, 0)


async def test_a_link_that_goes_quiet_is_found_out_and_made_again(server, make_pool, monkeypatch):
    monkeypatch.setattr(websocket, "HEARTBEAT", 1.0)
    relay = Relay(server)
    async with relay.listening() as port:
        remote = Connection("websocket", None, None, url=f"ws://127.0.0.1:{port}", auth_token=TOKEN)
        pool = make_pool(make_settings(remote))
        client = await pool.client(remote)

        relay.quiet = True
        with pytest.raises(errors.Disconnected):
            await client.request("thread/loaded/list", timeout=30)

        monkeypatch.undo()
        relay.quiet = False
        assert (await pool.request(remote, "thread/loaded/list"))["data"] == []
        await pool.close()
