"""A real node and a real gateway in this process, with the real Codex behind the node."""

import asyncio
import json
import shlex
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from doctor.config.settings import Rejection
from doctor.findings import Refusal
from doctor.runtime.app_server.launch import managed_binary
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import listening
from doctor.runtime.node import service, uplink
from doctor.runtime.wire import devices
from doctor.runtime.wire.node_commands import LIST_THREADS, LIST_TURNS
from tests.support.codex import eventually, free_port, is_running, make_settings, stdio
from tests.support.fleet import running_node
from tests.support.gateway import READ, TOKEN, Account, Gateway, hosts_of, listed, serving
from tests.support.make_codex_home import make_codex_home
from tests.support.nodes import SCOPES, admit_next, node_hosts, until, until_status


@asynccontextmanager
async def hub_on(port, folder):
    """A gateway that starts no Codex, with its fleet at hand."""
    settings = make_settings(Rejection("websocket-needs-url"))
    async with (
        open_runtime(lambda: settings, Account(folder).environment, lasting=True) as runtime,
        listening(runtime, TOKEN, port) as url,
        Gateway(url).operator(SCOPES) as operator,
    ):
        yield SimpleNamespace(url=url, operator=operator, fleet=runtime.fleet)


async def listing_of(operator):
    async def healthy():
        return [host for host in await node_hosts(operator) if "error" not in host]

    return (await until(healthy))[0]


async def test_a_node_starts_codex_only_once_it_is_admitted(laptop, tmp_path, wire_tap):
    make_codex_home(laptop.codex_home, 1, long_turns=0)
    laptop.configure(appServer={"command": wire_tap.command})

    async with hub_on(0, tmp_path / "hub") as hub, running_node(laptop, hub.url):
        await eventually(hub.fleet.approvals.pending.current)
        await asyncio.sleep(1)
        assert not wire_tap.pids

        await admit_next(hub.operator)
        await eventually(lambda: wire_tap.pids)


async def test_a_nodes_sessions_join_the_gateways_and_are_read_passively(
    laptop, tmp_path, wire_tap
):
    remote = make_codex_home(laptop.codex_home, 30, long_turns=45)
    local = make_codex_home(tmp_path / "codex", 4, seed=1, long_turns=0)
    laptop.configure(appServer={"command": wire_tap.command})

    async with (
        serving(make_settings(stdio(tmp_path / "codex")), tmp_path) as hub,
        hub.operator(SCOPES) as operator,
        running_node(laptop, hub.url),
    ):
        host_id = f"node:{await admit_next(operator)}"
        await listing_of(operator)
        here, there = await hosts_of(operator, limitPerHost=20)
        [rest] = await node_hosts(operator, cursors={host_id: there["nextCursor"]})
        [found] = await node_hosts(operator, search="VERY long")
        items, page = [], {"nextCursor": None}
        while "nextCursor" in page:
            where = {"catalogId": "codex", "hostId": host_id, "threadId": remote[0].id}
            page = await operator.call(READ, where | {"limit": 50, "cursor": page["nextCursor"]})
            items += page["items"]

    def ids(*hosts):
        return [row["threadId"] for host in hosts for row in host["sessions"]]

    assert (here["hostId"], ids(here)) == ("gateway:local", listed(local))
    assert (there["hostId"], ids(there, rest)) == (host_id, listed(remote))
    assert ids(found) == [remote[0].id]
    assert "preview-only" not in json.dumps(there) and any(
        "untitled" in r for r in there["sessions"]
    )
    answers = [item["text"].split(".")[0] for item in items if item["type"] == "agentMessage"]
    assert answers == [f"Answer {number}" for number in reversed(range(45))]
    passive = {"initialize", "initialized", "thread/list", "thread/read", "thread/turns/list"}
    assert set(wire_tap.methods) <= passive


async def test_a_node_waits_for_its_gateway_and_returns_after_a_restart(laptop, tmp_path, caplog):
    make_codex_home(laptop.codex_home, 3, long_turns=0)
    port = free_port()
    caplog.set_level("INFO")

    async with running_node(laptop, f"ws://127.0.0.1:{port}") as node:
        await eventually(lambda: "No gateway answers" in caplog.text)
        async with hub_on(port, tmp_path) as hub:
            await admit_next(hub.operator)
        async with hub_on(port, tmp_path) as hub:
            assert (await listing_of(hub.operator))["sessions"]

            # It still has the shared token, so it may ask again. That alone grants nothing.
            await hub.operator.call("node.pair.remove", {"nodeId": node.node_id})
            await eventually(hub.fleet.approvals.pending.current)
            assert await node_hosts(hub.operator) == []
    assert TOKEN not in caplog.text


async def test_waiting_for_approval_does_not_lengthen_later_pauses(laptop, tmp_path, monkeypatch):
    laptop.configure(sessionCatalog={"enabled": False})
    counts = []
    monkeypatch.setattr(uplink, "pause_after", lambda failures: counts.append(failures) or 0)

    async with hub_on(0, tmp_path) as hub, running_node(laptop, hub.url) as node:
        await eventually(lambda: len(counts) > 5)
        [device] = hub.fleet.approvals.pending.current()
        hub.fleet.approvals.decide_device(device.request.id, approve=True)
        await eventually(lambda: hub.fleet.links)
        counts.clear()
        hub.fleet.links[node.node_id].close()
        await eventually(lambda: counts)

    assert counts[0] <= 1


async def test_a_node_whose_signature_expired_on_the_way_tries_again(
    laptop, tmp_path, monkeypatch, caplog
):
    laptop.configure(sessionCatalog={"enabled": False})
    caplog.set_level("INFO")

    async with hub_on(0, tmp_path) as hub, running_node(laptop, hub.url):
        with monkeypatch.context() as patch:
            patch.setattr(devices, "MAX_SKEW_MS", -1)
            await eventually(lambda: "signature has expired. Trying again" in caplog.text)
        await eventually(hub.fleet.approvals.pending.current)


async def test_a_node_with_a_wrong_token_gives_up_before_it_locks_anyone_out(laptop, tmp_path):
    async with hub_on(0, tmp_path) as hub:
        link = uplink.Uplink(hub.url, "wrong", "Laptop", laptop.environment.doctor_dir)

        with pytest.raises(Refusal, match="AUTH_TOKEN_MISMATCH"):
            await asyncio.wait_for(link.keep(None), 30)
        async with Gateway(hub.url).operator() as operator:
            assert await operator.call("node.list", {})


async def test_the_command_its_arguments_and_the_cleared_variables_reach_codex(laptop, tmp_path):
    seen, script = tmp_path / "seen", tmp_path / "codex"
    script.write_text(
        f'#!/bin/sh\necho "$1 [$KEPT] [$CLEARED] [$CODEX_DOCTOR_TOKEN] $CODEX_HOME" > {seen}\n'
        f'shift; exec {shlex.quote(str(managed_binary()))} "$@"\n'
    )
    script.chmod(0o755)
    laptop.variables.update(KEPT="kept", CLEARED="secret", CODEX_DOCTOR_TOKEN="secret")
    server = {"command": str(script), "args": ["first", "app-server"], "clearEnv": [" CLEARED "]}
    laptop.configure(appServer=server)

    async with hub_on(0, tmp_path) as hub, running_node(laptop, hub.url):
        await admit_next(hub.operator)
        await listing_of(hub.operator)

    assert seen.read_text() == f"first [kept] [] [] {laptop.codex_home}\n"


def withholding(url):
    return [
        {"sessionCatalog": {"enabled": False}},
        {"sessionCatalog": {"enabled": "invalid"}},
        {"appServer": {"homeScope": "agent"}},
        {"appServer": {"transport": "unix"}},
        {"appServer": {"transport": "websocket", "url": url}},
        {"appServer": {"transport": "websocket"}},
    ]


async def test_a_node_withdraws_its_commands_and_refuses_direct_calls(laptop, tmp_path, wire_tap):
    thread, *_ = make_codex_home(laptop.codex_home, 3, long_turns=2)
    laptop.configure(appServer={"command": wire_tap.command})

    async with hub_on(0, tmp_path) as hub, running_node(laptop, hub.url) as node:
        await admit_next(hub.operator)
        await listing_of(hub.operator)

        async def answers(command):
            result = await hub.fleet.links[node.node_id].invoke(command, {"threadId": thread.id}, 9)
            return result["ok"]

        assert await answers(LIST_TURNS) and not await answers("system.run")
        for settings in withholding(hub.url):
            earlier = hub.fleet.links[node.node_id]
            laptop.configure(**settings)
            await eventually(lambda old=earlier: hub.fleet.links.get(node.node_id, old) is not old)

            await until_status(hub.operator, node.node_id, connected=True, commands=[])
            assert await node_hosts(hub.operator) == []
            assert not await answers(LIST_THREADS) and not await answers(LIST_TURNS)
        assert not any(map(is_running, wire_tap.pids))

        laptop.configure(appServer={"transport": "stdio", "homeScope": "user"})
        assert (await listing_of(hub.operator))["sessions"]


async def test_a_withdrawal_holds_before_the_node_has_reconnected(laptop, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "SETTINGS_POLL_SECONDS", 600)

    async with hub_on(0, tmp_path) as hub, running_node(laptop, hub.url):
        await admit_next(hub.operator)
        await listing_of(hub.operator)
        laptop.configure(sessionCatalog={"enabled": False})

        assert (await node_hosts(hub.operator))[0]["error"]["code"] == "NODE_INVOKE_FAILED"
