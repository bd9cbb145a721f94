"""A chat on a node beside a local one, and one list of a large fleet with and without frozen nodes.

    python -m tests.benchmarks.control [NODES]

Needs Linux. docs/benchmarks.md has the method.
"""

import argparse
import asyncio
import hashlib
import multiprocessing
import os
import re
import resource
import statistics
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from doctor.runtime.fleet.pairings import Node, Pairing
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.wire.client import as_operator, connect
from doctor.runtime.wire.devices import to_base64
from doctor.runtime.wire.errors import GatewayError, Unreachable
from tests.benchmarks.chats import Stream, TimedEvents, delay
from tests.benchmarks.table import Result, table
from tests.support.chats import Operator
from tests.support.fleet import add_sessions
from tests.support.gateway import Account, Gateway, hosts_of
from tests.support.mock_provider import MockProvider
from tests.support.nodes import SCOPES, SimulatedNode, admit_next, approve_commands, row, until

DELTAS, PAUSE, TURNS = 100, 0.02, 5
ROWS, FROZEN, ROUNDS = 50, 10, 5
TARGET_SIZE = 1000


async def measure_deltas(folder):
    hub, machine, events = Account(folder / "hub"), Account(folder / "node"), TimedEvents()
    with MockProvider() as provider:
        local, remote = (add_sessions(account, provider, 2)[0] for account in (hub, machine))
        with hub.serve() as gateway, machine.node(gateway.url, gateway.token, "--allow-control"):
            async with connect(gateway.url, as_operator(gateway.token, SCOPES), events.take) as own:
                operator = Operator(own, events)
                await approve_commands(operator, node_id := await admit_next(operator))
                here = await operator.continue_(local)
                there = await operator.continue_(remote, f"node:{node_id}")
                events.streams |= {here: Stream(), there: Stream()}
                for key in (here, there) * TURNS:
                    run_id = await operator.start(key, f"STREAM {DELTAS} {PAUSE}")
                    # Waiting for the ending polls, which would take time from the deltas.
                    await asyncio.sleep(DELTAS * PAUSE)
                    await operator.reply(run_id)
    assert {len(stream.delays) for stream in events.streams.values()} == {DELTAS * TURNS}
    results = []
    for name, percentile, most in (("median", 50, None), ("95th percentile", 95, 20)):
        ours, peer = (delay([events.streams[key]], percentile) for key in (there, here))
        results.append(Result(f"Delta, {name}", "ms", ours, peer))
        results.append(Result("Behind the local one", "ms", ours - peer, at_most=most))
    return results


def simulated(number):
    key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(str(number).encode()).digest())
    rows = [row(number * ROWS + n) for n in range(ROWS)]
    return SimulatedNode(f"Simulated {number:04}", rows, key)


def pair(hub, size):
    """As if each had passed both approvals."""
    with Pairings(hub.environment.doctor_dir).changing() as (pairings, _):
        for node in map(simulated, range(size)):
            key, commands = (
                to_base64(node.key.public_key().public_bytes_raw()),
                frozenset(node.commands),
            )
            declared = Node(node.id, key, node.name, "linux", "1", commands)
            pairings[node.id] = Pairing(declared, uuid.uuid4().hex, 1, commands)


def simulate(url, token, numbers, is_frozen):
    """Runs in a process of its own, so that its work is not timed as the operator's."""

    async def live(number):
        node = simulated(number)
        node.result = None if is_frozen else node.result
        await asyncio.sleep((number - numbers[0]) * 0.005)
        while True:
            with suppress(GatewayError, Unreachable, TimeoutError):
                async with node.connected(Gateway(url, token)):
                    await node.client.closed()
            await asyncio.sleep(1)

    async def fleet():
        await asyncio.gather(*map(live, numbers))

    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    asyncio.run(fleet())


@contextmanager
def simulating(gateway, numbers, *, is_frozen=False):
    arguments = gateway.url, gateway.token, numbers, is_frozen
    process = multiprocessing.get_context("spawn").Process(target=simulate, args=arguments)
    process.start()
    try:
        yield
    finally:
        process.terminate()
        process.join()


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def lists(gateway, connected, healthy, *, progressive, changed=False):
    """Medians in ms: until every healthy node's rows are parsed, and of the gateway's CPU time."""
    arrivals, rounds = [], []

    def note(hosts):
        full = (host for host in hosts if len(host["sessions"]) == ROWS and "nodeId" in host)
        arrivals.extend(time.perf_counter() for _ in full)

    def on_event(event):
        if event.name == "sessions.catalog.host":
            note(event.payload["catalog"]["hosts"])

    async def all_connected():
        nodes = (await client.call("node.list", {}))["nodes"]
        await asyncio.sleep(0.5)
        return sum(node["connected"] for node in nodes) == connected

    async with connect(gateway.url, as_operator(gateway.token, SCOPES), on_event) as client:
        await until(all_connected, 300)
        for number in range(ROUNDS):
            # Under a new limit, the gateway can reuse nothing of an earlier reply.
            limit = {"limitPerHost": ROWS + changed * (1 + number)}
            arrivals.clear()
            began, cpu = time.perf_counter(), cpu_seconds(gateway.process.pid)
            if progressive:
                await hosts_of(client, progressId="list", **limit)
            else:
                note(await hosts_of(client, **limit))
            assert len(arrivals) == healthy
            rounds.append((max(arrivals) - began, cpu_seconds(gateway.process.pid) - cpu))
    return [statistics.median(each) * 1000 for each in zip(*rounds, strict=True)]


async def measure_fleet(folder, size):
    hub = Account(folder / "fleet")
    with MockProvider() as provider:
        add_sessions(hub, provider, 2)
    pair(hub, size + FROZEN)
    with hub.serve() as gateway, simulating(gateway, range(size)):
        fresh, fresh_cpu = await lists(gateway, size, size, progressive=False, changed=True)
        whole, cpu = await lists(gateway, size, size, progressive=False)
        last, _ = await lists(gateway, size, size, progressive=True)
        with simulating(gateway, range(size, size + FROZEN), is_frozen=True):
            beside_frozen, _ = await lists(gateway, size + FROZEN, size, progressive=True)
        status = Path(f"/proc/{gateway.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6
    at_target = size == TARGET_SIZE or None
    return [
        Result("The whole list, when every node's is new", "ms", fresh, at_most=at_target and 1000),
        Result("The gateway's CPU time for it", "ms", fresh_cpu),
        Result("The whole list, when none has changed", "ms", whole, at_most=at_target and 1000),
        Result("The gateway's CPU time for it", "ms", cpu),
        Result("Host by host: the last one's rows", "ms", last, at_most=at_target and 1000),
        Result(f"The same, beside {FROZEN} frozen nodes", "ms", beside_frozen),
        Result(
            "That, in multiples of the time without them", "", beside_frozen / last, at_most=1.2
        ),
        Result("Gateway memory at its peak", "MB", peak, at_most=at_target and 200),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int, nargs="?", default=TARGET_SIZE)
    size = parser.parse_args().nodes
    with tempfile.TemporaryDirectory() as folder:
        deltas = asyncio.run(measure_deltas(Path(folder)))
        print(f"\n### A chat on a node\n\n{table(deltas, 'Local chat')}", flush=True)
        fleet = asyncio.run(measure_fleet(Path(folder), size))
        print(f"\n### {size:,} simulated nodes\n\n{table(fleet, 'Peer')}", flush=True)


if __name__ == "__main__":
    main()
