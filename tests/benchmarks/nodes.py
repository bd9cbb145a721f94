"""Our gateway beside OpenClaw's, with a fleet of nodes of which one in ten hangs.

    python -m tests.benchmarks.nodes [NODES] [--no-peer]

Needs Linux, and `make peer` unless --no-peer is given. docs/benchmarks.md has the method.
"""

import argparse
import asyncio
import math
import multiprocessing
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from doctor.runtime.wire.client import as_operator, connect
from doctor.runtime.wire.errors import GatewayError, Unreachable
from tests.benchmarks.runtime import megabytes, wait_for
from tests.benchmarks.table import Result, table
from tests.support.gateway import Account, Gateway, hosts_of
from tests.support.make_codex_home import make_codex_home
from tests.support.nodes import SCOPES, SimulatedNode, pending, row
from tests.support.openclaw import OpenClaw, enter_loopback_only

ROWS = 50
REAL_NODES = 3
# The first real node's home, whose node is the one that is weighed.
LARGE_HOME = 2_000
HANGING_EVERY = 10
ROUNDS = 5
PATIENCE = 600
LATE_SECONDS = 20
# The number of nodes at which the targets apply.
TARGET_SIZE = 200
MEASURES = {
    "first": ("First healthy node's rows", "ms", {"at_most": 100}),
    "last": ("Last healthy host's rows", "ms", {"at_most": 1000}),
    "lost": ("Healthy hosts whose rows never came", "", {"at_most": 0}),
    "final": ("Final reply, which waits for the hanging nodes", "s", {}),
    "memory": ("Gateway memory, without Codex", "MB", {"at_most": 150}),
    "node": ("Node memory, without Codex", "MB", {"at_most": 70}),
}


def simulate(url, token, count):
    """Runs in a process of its own, so that its work is not timed as the operator's."""

    async def live(number):
        node = SimulatedNode(f"Simulated {number:04}", [row(n) for n in range(ROWS)])
        if number % HANGING_EVERY == 0:
            node.result = None
        await asyncio.sleep(number * 0.02)
        while True:
            with suppress(GatewayError, Unreachable, TimeoutError):
                async with node.connected(Gateway(url, token)):
                    await node.client.closed()
            await asyncio.sleep(3)

    async def fleet():
        await asyncio.gather(*map(live, range(count)))

    asyncio.run(fleet())


@contextmanager
def fleet_around(gateway, machines, size):
    """Yields the real nodes' processes."""
    arguments = (gateway.url, gateway.token, size - len(machines))
    simulated = multiprocessing.get_context("spawn").Process(target=simulate, args=arguments)
    with ExitStack() as stack:
        simulated.start()
        stack.callback(simulated.join)
        stack.callback(simulated.terminate)
        yield [
            stack.enter_context(machine.node(gateway.url, gateway.token, "--name", f"Workshop {n}"))
            for n, machine in enumerate(machines)
        ]


async def approve_all(gateway, size):
    async with asyncio.timeout(PATIENCE), connect(gateway.url, admin(gateway)) as operator:
        while True:
            for kind in ("device", "node"):
                for request in await pending(operator, kind):
                    await operator.call(f"{kind}.pair.approve", {"requestId": request["requestId"]})
            nodes = (await operator.call("node.list", {}))["nodes"]
            if sum(bool(node["connected"] and node["commands"]) for node in nodes) == size:
                return
            await asyncio.sleep(0.5)


def admin(gateway):
    return as_operator(gateway.token, SCOPES)


async def one_round(gateway, healthy):
    arrivals = {}

    def on_event(event):
        if event.name == "sessions.catalog.host":
            for host in event.payload["catalog"]["hosts"]:
                if len(host["sessions"]) == ROWS:
                    arrivals.setdefault(host["hostId"], time.perf_counter() - began)

    async with asyncio.timeout(PATIENCE), connect(gateway.url, admin(gateway), on_event) as client:
        began = time.perf_counter()
        await hosts_of(client, progressId=str(began), limitPerHost=ROWS)
        final = time.perf_counter() - began
        # OpenClaw goes on sending hosts after its reply.
        while len(arrivals) < healthy and time.perf_counter() - began < final + LATE_SECONDS:
            await asyncio.sleep(0.1)
    nodes = [seconds for host, seconds in arrivals.items() if host.startswith("node:")]
    return {
        "first": min(nodes, default=math.inf) * 1000,
        "last": max(arrivals.values(), default=math.inf) * 1000,
        "lost": healthy - len(arrivals),
        "final": final,
    }


def measure(gateway, machines, size):
    hanging = len(range(0, size - len(machines), HANGING_EVERY))
    asyncio.run(wait_for(gateway, bool, 0.5))
    with fleet_around(gateway, machines, size) as real:
        asyncio.run(approve_all(gateway, size))
        rounds = [asyncio.run(one_round(gateway, size - hanging + 1)) for _ in range(ROUNDS)]
        print(*rounds, sep="\n", file=sys.stderr)
        figures = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
        return figures | {"memory": megabytes(gateway.process.pid)}, megabytes(real[0].pid)


def benchmark(folder, size, with_peer):
    hub, *machines = (Account(folder / f"machine-{n}") for n in range(1 + REAL_NODES))
    for account in (hub, *machines):
        threads = LARGE_HOME if account is machines[0] else 100
        make_codex_home(account.codex_home, threads, long_turns=0)
        # Codex indexes the home once, at nobody's expense.
        account.json("sessions", "--timeout", PATIENCE * 1000)
    with hub.serve() as gateway:
        ours, ours["node"] = measure(gateway, machines, size)
    peer = {}
    if with_peer:
        with OpenClaw(folder / "peer", hub.codex_home).gateway() as gateway:
            peer, _ = measure(gateway, machines, size)
    return [
        Result(name, unit, ours[key], peer.get(key), **(target if size == TARGET_SIZE else {}))
        for key, (name, unit, target) in MEASURES.items()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int, nargs="?", default=TARGET_SIZE)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    enter_loopback_only()
    with tempfile.TemporaryDirectory() as folder:
        results = benchmark(Path(folder), options.nodes, not options.no_peer)
    print(f"\n### {options.nodes:,} nodes\n\n{table(results)}", flush=True)


if __name__ == "__main__":
    main()
