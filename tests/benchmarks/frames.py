"""The gateway's memory while 20 clients send it the largest frames.

    python -m tests.benchmarks.frames [CASE...]

Needs Linux. docs/benchmarks.md has the method.
"""

import asyncio
import json
import re
import sys
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from unittest import mock

from doctor.runtime.gateway.frame_budget import MIB, QUIET_SECONDS
from doctor.runtime.wire import frames
from doctor.runtime.wire.node_commands import RESULT_METHOD
from tests.support.gateway import READ, Account, ask
from tests.support.nodes import SimulatedNode, row, simulated_node

CLIENTS = 20
TARGET_MB = 200
ESCAPED = r"\ud83d\ude42"


def request(value, method="sessions.list"):
    return f'{{"type":"req","id":"1","method":"{method}","params":{{"x":{value}}}}}'.encode()


def text(mebibytes, last="a"):
    return f'"{"a" * mebibytes * MIB}{last}"'


def objects(mebibytes):
    return f"[{'{},' * (mebibytes * MIB // 3)}{{}}]"


async def flood(gateway, value, *, role="operator", short_by=0):
    payload = request(value(), RESULT_METHOD if role == "node" else "sessions.list")
    # Masked with zeros, so that all the clients can send the same bytes.
    frame = b"\x81\xff" + (len(payload) + short_by).to_bytes(8) + bytes(4) + payload

    async def send():
        if role == "node":
            async with (node := SimulatedNode()).paired(gateway):
                pass
        async with gateway.socket(authenticated=role == "operator") as socket:
            if role == "node":
                greeting = node.greeting(token=gateway.token)(socket.challenge)
                assert (await ask(socket, "connect", greeting))["ok"]
            with socket.get_extra_info("socket").dup() as raw, suppress(ConnectionError):
                await asyncio.get_running_loop().sock_sendall(raw, frame)
                if short_by:
                    raw.shutdown(1)
                    return
            reply = await socket.receive()
            assert role is None or not reply.json()["ok"]

    await asyncio.gather(*(send() for _ in range(CLIENTS)))


async def read_page(gateway, last, escaped=True):
    words = "a" * (MIB // 2 - 200) + last
    items = [{"id": str(n), "type": "agentMessage", "text": words} for n in range(40)]
    async with AsyncExitStack() as stack:
        node = await stack.enter_async_context(simulated_node(gateway))
        payload = json.dumps({"data": [{"id": "turn", "items": items}]}, ensure_ascii=False)
        node.result = {"ok": True, "payloadJSON": payload}
        client = await stack.enter_async_context(gateway.operator())
        where = {"catalogId": "codex", "hostId": node.host_id, "threadId": row()["threadId"]}
        # Our node escapes all but ASCII. One written in JavaScript does not.
        with mock.patch.object(frames, "_dumps", partial(json.dumps, ensure_ascii=escaped)):
            page = await client.call(READ, where | {"limit": 1})
        assert page["items"][0]["text"] == words


CASES = {
    "text": ("24 MiB of text", partial(flood, value=lambda: text(24))),
    "objects": ("24 MiB of `{}`", partial(flood, value=lambda: objects(24))),
    "escaped": ("12 MiB with an escaped emoji", partial(flood, value=lambda: text(12, ESCAPED))),
    "wide": ("6 MiB with a plain emoji", partial(flood, value=lambda: text(6, "🙂"))),
    "counted": ("12 MiB of `{}`", partial(flood, value=lambda: objects(12))),
    "cut": ("24 MiB, then hanging up", partial(flood, value=lambda: text(24), short_by=1)),
    "strangers": ("24 MiB, unauthenticated", partial(flood, value=lambda: text(24), role=None)),
    "nodes": ("24 MiB of `{}`, as nodes", partial(flood, value=lambda: objects(24), role="node")),
    "page": ("One node's page of 20 MiB", partial(read_page, last="a")),
    "wide-page": ("The same, with an emoji in each item", partial(read_page, last="🙂")),
    "plain-page": ("The same, not escaped", partial(read_page, last="🙂", escaped=False)),
}


def megabytes(gateway, field):
    status = Path(f"/proc/{gateway.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e6


async def longest_wait(gateway, load):
    """In ms, of a client that asks all the while. `load` has a thread and a loop of its own."""
    waits = []
    async with gateway.operator() as bystander:
        loading = asyncio.create_task(asyncio.to_thread(asyncio.run, load(gateway)))
        while not loading.done():
            began = time.monotonic()
            await bystander.call("node.list", {})
            waits.append(time.monotonic() - began)
            await asyncio.sleep(0.02)
        await loading
    return max(waits) * 1000


def main():
    print(f"| Sent | Before | Peak | After | Longest wait | Under {TARGET_MB} MB |")
    print("| --- " * 6 + "|")
    for name, load in map(CASES.get, sys.argv[1:] or CASES):
        with tempfile.TemporaryDirectory() as folder, Account(Path(folder)).serve() as gateway:
            before = megabytes(gateway, "VmRSS")
            wait = asyncio.run(longest_wait(gateway, load))
            time.sleep(2 * QUIET_SECONDS)
            peak, after = (megabytes(gateway, field) for field in ("VmHWM", "VmRSS"))
        met = "met" if peak < TARGET_MB else "**missed**"
        sizes = " | ".join(f"{each:.0f} MB" for each in (before, peak, after))
        print(f"| {name} | {sizes} | {wait:.0f} ms | {met} |", flush=True)


if __name__ == "__main__":
    main()
