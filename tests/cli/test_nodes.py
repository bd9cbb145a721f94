import asyncio
from types import SimpleNamespace

import pytest

from doctor.findings import Refusal
from doctor.operations.nodes import find_by_id, pending_requests
from doctor.runtime.live_settings import LiveSettings
from tests.support.certificates import self_signed
from tests.support.codex import wait_for
from tests.support.gateway import Account, listed, serving
from tests.support.make_codex_home import make_codex_home
from tests.support.nodes import SimulatedNode, simulated_node, success


@pytest.fixture
def hub(tmp_path):
    account = Account(tmp_path / "hub")
    # Its own host is unusable, so that it starts no Codex.
    account.configure(appServer={"command": str(tmp_path / "absent")})
    return account


@pytest.fixture
def laptop(tmp_path):
    return Account(tmp_path / "laptop")


def test_a_node_joins_over_tls_and_is_listed_read_and_revoked(hub, laptop, tmp_path):
    threads = make_codex_home(laptop.codex_home, 5, long_turns=3)
    certificate, key = self_signed(tmp_path)
    log, trusting = laptop.home / "node.log", {"SSL_CERT_FILE": str(certificate)}
    tls = ("--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key)

    def rows():
        hosts = hub.run("sessions", "--json").stdout
        return all(thread in hosts for thread in listed(threads))

    with hub.serve(*tls) as gateway:
        url, token = gateway.remote_url, hub.run("nodes", "token").stdout.strip()
        assert url.startswith("wss://127.0.0.1:") and gateway.token not in token
        with laptop.node(url, token):
            wait_for(lambda: "could not be verified" in log.read_text(), timeout=60)
        assert hub.json("nodes", "pending") == {"pending": []}

        with laptop.node(url, token, "--name", "Laptop", **trusting) as first:
            [request] = wait_for(lambda: hub.json("nodes", "pending")["pending"], timeout=60)
            assert f"This is node {request['nodeId']}" in log.read_text()
            following = hub.json("nodes", "approve", request["requestId"])["next"]
            assert "awaits approval" in hub.run("nodes", "list").stdout
            assert hub.run("nodes", "approve", following["requestId"][:8]).exit_code == 0
            wait_for(rows, timeout=60)
            host = f"node:{request['nodeId']}"
            assert "Answer 2" in hub.run("transcript", threads[0].id, "--host", host).stdout
        assert first.returncode == 0

        with laptop.node(url, None, "--name", "Laptop", **trusting) as second:
            wait_for(rows, timeout=60)
            assert "connected  approved" in hub.run("nodes", "list").stdout
            assert hub.run("nodes", "revoke", host).stdout.startswith("Revoked Laptop")
            assert second.wait(60) == 1

    assert "AUTH_DEVICE_TOKEN_MISMATCH" in log.read_text()
    logs = log.read_text() + (hub.home / "serve.log").read_text()
    assert token not in logs and "Traceback" not in logs


async def test_names_stay_text_and_revoking_needs_no_gateway(hub):
    async def run(*arguments):
        return await asyncio.to_thread(hub.run, "nodes", *arguments)

    with hub.serve() as gateway:
        assert gateway.remote_url is None
        async with simulated_node(gateway, "Box\x1b[2J\n") as node:
            request = (await SimulatedNode("\x1b]0;x").refusal(gateway)).details["requestId"]
            shown = (await run("list")).stdout + (await run("pending")).stdout
            assert "Turned down" in (await run("revoke", request)).stdout
            assert (await run("approve", request)).exit_code == 1

    assert "Box\\x1b[2J\\n" in shown and request in shown
    assert "\x1b" not in shown + (hub.home / "serve.log").read_text()
    assert "offline" in (await run("list")).stdout
    assert (await run("revoke", node.id[:8])).exit_code == 0
    _, rejected = (await run("list")).stdout.splitlines()
    assert "rejected" in rejected and "\x1b" not in rejected
    assert "Lifted" in (await run("lift", rejected[:8])).stdout
    assert "No node is paired" in (await run("list")).stdout


async def test_a_decision_is_named_when_its_report_is_lost(hub):
    async def lost(*arguments):
        return await asyncio.to_thread(hub.lost_output, "nodes", *arguments)

    with hub.serve() as gateway:
        node = SimulatedNode("Box")
        request = (await node.refusal(gateway)).details["requestId"]
        assert "Turned down the request of Box" in await lost("revoke", request)
        assert "Lifted the rejection of Box" in await lost("lift", node.id, "--json")
        request = (await node.refusal(gateway)).details["requestId"]
        assert "Paired Box" in await lost("approve", request)
        assert "Revoked Box" in await lost("revoke", node.id)


async def test_the_way_to_approve_names_the_options_that_reach_that_gateway(hub, laptop):
    with hub.serve() as gateway:
        request = (await SimulatedNode("Box").refusal(gateway)).details["requestId"]
        link = ("--url", gateway.url, "--token", gateway.token)
        here = await asyncio.to_thread(hub.run, "nodes", "pending")
        there = await asyncio.to_thread(laptop.run, "nodes", "pending", *link)

    command = f"codex-doctor nodes approve {request}\n"
    assert here.stdout.endswith(f"To approve: {command}")
    assert there.stdout.endswith(f"To approve, with the same --url and --token: {command}")


@pytest.mark.parametrize("step", [0, 1], ids=["circular", "endless"])
async def test_a_node_whose_pages_never_end_does_not_hold_up_sessions(hub, laptop, step):
    class Bottomless(SimulatedNode):
        async def reply(self, invocation, result):
            page = {"sessions": [], "nextCursor": f"page {len(self.invocations) * step}"}
            await super().reply(invocation, success(page))

    async with (
        serving(LiveSettings(None, hub.environment).current, hub.home) as gateway,
        Bottomless("A").paired(gateway),
        simulated_node(gateway, "B"),
    ):
        link = ("--url", gateway.url, "--token", gateway.token)
        *_, bottomless, healthy = (await asyncio.to_thread(laptop.json, "sessions", *link))["hosts"]

    assert bottomless["nextCursor"] and healthy["sessions"]


@pytest.mark.parametrize("given", ["", "aaaa", "aaaaaaaa", "bbbbbbbb"])
def test_an_id_that_is_short_shared_or_unknown_chooses_nothing(given):
    with pytest.raises(Refusal):
        find_by_id(given, [("aaaaaaaa1", {}), ("aaaaaaaa2", {})], "node", "list")


async def test_a_device_that_wants_to_be_an_operator_is_never_offered_for_approval():
    devices = [
        {"requestId": "node", "role": "node", "roles": ["node"], "scopes": []},
        {"requestId": "operator", "role": "operator", "roles": ["operator"]},
        {"requestId": "both", "role": "node", "roles": ["node", "operator"]},
        {"requestId": "scoped", "role": "node", "scopes": ["operator.admin"]},
    ]

    async def call(method, params):
        return {"pending": devices if method == "device.pair.list" else []}

    requests = await pending_requests(SimpleNamespace(call=call))

    assert [each["requestId"] for each in requests] == ["node"]


def test_bad_options_or_settings_stop_a_node_before_it_has_a_key(laptop, monkeypatch):
    # Should a guard fail, there is still nothing to connect with.
    monkeypatch.delattr("doctor.runtime.node.uplink.connect")
    private = ("--url", "ws://127.0.0.1:1")
    for arguments, words in [
        (("--url", "ws://gateway.example"), "Plain ws://"),
        ((*private, "--name", " "), "A name has"),
        ((*private, "--token", " "), "A token has"),
    ]:
        result = laptop.run("node", *arguments)
        assert (result.exit_code, words in result.stderr) == (2, True)

    laptop.configure(sessionCatalog={"enabled": "yes"})
    result = laptop.run("node", *private)

    assert (result.exit_code, "sessionCatalog.enabled" in result.stderr) == (1, True)
    assert not laptop.environment.doctor_dir.exists()


@pytest.mark.parametrize("option", ["--tls-cert", "--tls-key"])
def test_tls_options_that_would_do_nothing_are_refused(hub, option):
    assert hub.run("serve", "--port", 0, option, "file.pem").exit_code == 2
