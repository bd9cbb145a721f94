import aiohttp
import pytest

from doctor.runtime.gateway import unauthenticated
from doctor.runtime.gateway.authentication import FAILURE_SECONDS, MAX_FAILURES, Attempts
from doctor.runtime.wire.client import as_operator
from doctor.runtime.wire.errors import GatewayError
from tests.support.gateway import ARCHIVE, LIST, READ, TOKEN, ask

CONNECT = as_operator(TOKEN)({})


async def test_hello_grants_the_known_scopes_that_were_asked_for(bare_gateway):
    async with bare_gateway.operator(["operator.write", "made.up"]) as client:
        hello = client.hello

    assert (hello["type"], hello["protocol"]) == ("hello-ok", 4)
    assert hello["auth"] == {"role": "operator", "scopes": ["operator.write"]}
    assert {LIST, READ, ARCHIVE} <= set(hello["features"]["methods"])


@pytest.mark.parametrize(
    ("method", "params", "detail", "close"),
    [
        ("connect", CONNECT | {"auth": {"token": "wr\ud800ng"}}, "AUTH_TOKEN_MISMATCH", 1008),
        ("connect", CONNECT | {"auth": {}}, "AUTH_TOKEN_MISSING", 1008),
        ("connect", CONNECT | {"minProtocol": 3, "maxProtocol": 3}, "PROTOCOL_MISMATCH", 1002),
        ("connect", CONNECT | {"role": "owner"}, "WRONG_ROLE", 1008),
        ("connect", CONNECT | {"auth": TOKEN}, "INVALID_PARAMS", 1008),
        (LIST, {}, "CONNECT_REQUIRED", 1008),
    ],
)
async def test_a_bad_handshake_is_refused_and_closed(bare_gateway, method, params, detail, close):
    async with bare_gateway.socket() as socket:
        reply = await ask(socket, method, params)

        assert (reply["id"], reply["error"]["details"]["code"]) == ("1", detail)
        assert (await socket.receive()).data == close


async def test_a_client_that_never_greets_is_dropped(bare_gateway, monkeypatch):
    monkeypatch.setattr(unauthenticated, "HANDSHAKE_SECONDS", 0.05)

    async with bare_gateway.socket() as socket:
        assert (await socket.receive()).data == 1008


async def test_only_our_own_page_may_connect_from_a_browser(bare_gateway):
    own = bare_gateway.url.replace("ws:", "http:")
    renamed = own.replace("127.0.0.1", "site.example")

    async with bare_gateway.socket(origin=own, authenticated=True):
        pass
    for headers in (
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": renamed, "Host": renamed.removeprefix("http://")},
    ):
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            async with bare_gateway.socket(headers=headers):
                pass


async def test_guessing_locks_out_even_the_right_token_but_not_those_inside(bare_gateway):
    async with bare_gateway.operator() as inside:
        for token in ["wrong"] * MAX_FAILURES + [TOKEN]:
            with pytest.raises(GatewayError) as refusal:
                async with bare_gateway.operator(token=token):
                    pass

        assert refusal.value.details["code"] == "AUTH_RATE_LIMITED"
        assert 0 < refusal.value.retry_after <= FAILURE_SECONDS
        assert await inside.call(LIST, {}) == {"catalogs": []}


def test_a_lockout_is_one_addresss_and_ends():
    now = [0]
    attempts = Attempts(lambda: now[0])
    for _ in range(MAX_FAILURES):
        attempts.fail("a")

    attempts.check("b")
    with pytest.raises(GatewayError):
        attempts.check("a")
    now[0] = FAILURE_SECONDS
    attempts.check("a")


@pytest.mark.parametrize("method", [LIST, READ, ARCHIVE])
@pytest.mark.parametrize("scopes", [[], ["operator.read"]])
async def test_the_catalog_needs_the_write_scope(bare_gateway, method, scopes):
    async with bare_gateway.operator(scopes) as client:
        with pytest.raises(GatewayError) as refusal:
            await client.call(method, {})

    assert refusal.value.code == "FORBIDDEN"
    assert refusal.value.details["missingScope"] == "operator.write"
