"""Our gateway and `sessions` beside OpenClaw's, on the same generated homes.

    python -m tests.benchmarks.runtime [THREADS...] [--no-peer]

Needs Linux, and `make peer` unless --no-peer is given. docs/benchmarks.md has the method.
"""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from doctor.runtime.client.catalog import LOCAL_HOST, locator
from doctor.runtime.wire.client import as_operator, connect
from doctor.runtime.wire.errors import GatewayError, Unreachable
from tests.benchmarks.table import Result, table
from tests.support.gateway import COMMAND, LIST, READ, Account, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.openclaw import OpenClaw, enter_loopback_only

CALLS = 200
CLIENTS = 100
PATIENCE = 600
# The number of threads at which the targets apply.
TARGET_SIZE = 10_000
MEASURES = {
    "start": ("Start to first page", "s", {"times_better": 20}),
    "index": ("Start to a search of every thread", "s", {}),
    "list": ("Warm list, 50 rows", "ms", {"times_better": 3}),
    "hit": ("Search for the oldest title", "ms", {"times_better": 3}),
    "miss": ("Search with no match", "ms", {"times_better": 3}),
    "memory": ("Gateway memory, without Codex", "MB", {"at_most": 100}),
    "command": ("`sessions --json`, gateway running", "s", {"times_better": 25}),
    "alone": ("`sessions --json`, ours with no gateway", "s", {"times_better": 25}),
    "errors": (f"Errors among {CLIENTS} clients at once", "", {"at_most": 0}),
}


def operator(gateway):
    return connect(gateway.url, as_operator(gateway.token))


async def found(client, **params):
    """The local host's thread ids, or None unless that is a whole answer."""
    reply = await client.call(LIST, {"catalogId": "codex", "hostIds": [LOCAL_HOST], **params})
    hosts = [host for catalog in reply["catalogs"] for host in catalog["hosts"]]
    host = next((host for host in hosts if host["hostId"] == LOCAL_HOST), None)
    if not host or host.get("error") or ("search" in params and host.get("nextCursor")):
        return None
    return [row["threadId"] for row in host["sessions"]]


async def wait_for(gateway, accept, pause, **params):
    async with asyncio.timeout(PATIENCE):
        while True:
            with suppress(GatewayError, Unreachable, TimeoutError):
                async with operator(gateway) as client:
                    while not accept(await found(client, **params)):
                        await asyncio.sleep(pause)
                    return
            assert gateway.process.poll() is None, "the gateway exited"
            await asyncio.sleep(pause)


async def median_ms(client, count, **params):
    times = []
    for _ in range(CALLS):
        began = time.perf_counter()
        ids = await found(client, **params)
        times.append((time.perf_counter() - began) * 1000)
        assert ids is not None and len(ids) == count, (params, ids)
    return statistics.median(times)


async def measure_gateway(gateway, began, oldest):
    await wait_for(gateway, bool, 0.1)
    figures = {"start": time.monotonic() - began}
    await wait_for(gateway, lambda ids: ids == [oldest.id], 0.5, search=oldest.name)
    figures["index"] = time.monotonic() - began
    # Let the work that follows a start die down.
    await asyncio.sleep(5)
    async with operator(gateway) as client:
        figures["list"] = await median_ms(client, 50)
        figures["hit"] = await median_ms(client, 1, search=oldest.name)
        figures["miss"] = await median_ms(client, 0, search="no such title")
    return figures


async def errors_under_load(gateway, thread):
    async def visit():
        async with operator(gateway) as client:
            for _ in range(5):
                assert len(await found(client)) == 50
                assert await found(client, search=thread.name) == [thread.id]
            assert (await client.call(READ, locator(thread.id)))["items"]

    outcomes = await asyncio.gather(*(visit() for _ in range(CLIENTS)), return_exceptions=True)
    return sum(outcome is not None for outcome in outcomes)


def megabytes(pid):
    """Resident memory of the largest process, other than Codex, at or under `pid`."""
    folder = Path(f"/proc/{pid}")
    with suppress(OSError):
        if (folder / "exe").resolve().name != "codex":
            own = int(re.search(r"VmRSS:\s+(\d+)", (folder / "status").read_text())[1]) * 1024 / 1e6
            children = (folder / f"task/{pid}/children").read_text().split()
            return max([own, *map(megabytes, children)])
    return 0


def seconds_for(command, variables, runs):
    times = []
    for _ in range(runs):
        began = time.monotonic()
        output = subprocess.run(command, env=variables, capture_output=True, check=True).stdout
        times.append(time.monotonic() - began)
        assert json.loads(output)["hosts"][0]["sessions"]
    return statistics.median(times)


def measure_ours(account, oldest):
    sessions = [COMMAND, "sessions", "--json"]
    began = time.monotonic()
    with account.serve() as gateway:
        figures = asyncio.run(measure_gateway(gateway, began, oldest))
        figures["errors"] = asyncio.run(errors_under_load(gateway, oldest))
        figures["memory"] = megabytes(gateway.process.pid)
        figures["command"] = seconds_for(sessions, account.variables, runs=5)
    return figures | {"alone": seconds_for(sessions, account.variables, runs=5)}


def measure_peer(openclaw, oldest):
    openclaw.install_plugin()
    began = time.monotonic()
    with openclaw.gateway() as gateway:
        figures = asyncio.run(measure_gateway(gateway, began, oldest))
        figures["memory"] = megabytes(gateway.process.pid)
        link = ("--url", gateway.url, "--token", gateway.token)
        sessions = openclaw.command("codex", "sessions", "--json", *link)
        figures["command"] = figures["alone"] = seconds_for(sessions, openclaw.variables, runs=1)
    return figures


def benchmark(folder, size, with_peer):
    account = Account(folder / "ours", folder / "codex")
    account.configure(sessionCatalog={"enabled": True}, supervision={"enabled": True})
    threads = make_codex_home(account.codex_home, size, long_turns=0)
    oldest = [thread for thread in threads if thread.name and listed([thread])][-1]
    # Codex indexes the home once, at nobody's expense.
    account.json("sessions", "--timeout", PATIENCE * 1000)
    ours = measure_ours(account, oldest)
    print(f"{size} threads, ours: {ours}", file=sys.stderr)
    peer = measure_peer(OpenClaw(folder / "peer", account.codex_home), oldest) if with_peer else {}
    return [
        Result(name, unit, ours[key], peer.get(key), **(target if size == TARGET_SIZE else {}))
        for key, (name, unit, target) in MEASURES.items()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int, nargs="*", default=[1_000, TARGET_SIZE])
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    enter_loopback_only()
    for size in options.threads:
        with tempfile.TemporaryDirectory() as folder:
            results = benchmark(Path(folder), size, not options.no_peer)
        print(f"\n### {size:,} threads\n\n{table(results)}", flush=True)


if __name__ == "__main__":
    main()
