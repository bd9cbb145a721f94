"""Chats through `codex-doctor serve`, beside the same work asked of Codex directly.

    python -m tests.benchmarks.chats [TURNS]

Needs Linux. docs/benchmarks.md has the method.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path

from doctor.runtime.app_server.paging import PAGE_SIZE
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.chats.mirror import MAX_MESSAGES
from doctor.runtime.store.store import Store
from doctor.runtime.wire.client import as_operator, connect
from tests.benchmarks.table import Result, table
from tests.support.chats import Operator
from tests.support.codex import make_settings, start_thread, stdio
from tests.support.gateway import Account, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.mock_provider import MockProvider
from tests.support.openclaw import enter_loopback_only

CONTINUES = 15
CHATS = 20
# The pieces of a reply, and the seconds between them.
ALONE = (1000, 0.005)
TOGETHER = (200, 0.05)


class Stream:
    """One reply's pieces, each of which says when the provider sent it."""

    def __init__(self):
        self.sent, self.delays = [], []

    def take(self, piece):
        arrived = time.monotonic()
        self.sent.append(float(piece))
        self.delays.append((arrived - self.sent[-1]) * 1000)


class TimedEvents(list):
    """An operator's events. Deltas are timed as they arrive, and not kept."""

    def __init__(self):
        self.streams = {}

    def take(self, event):
        if event.name == "chat" and event.payload["state"] == "delta":
            self.streams[event.payload["sessionKey"]].take(event.payload["deltaText"])
        else:
            self.append(event)


@asynccontextmanager
async def both_ways(account):
    """An operator of our gateway, and a client of another Codex on the same home."""
    account.configure(supervision={"enabled": True})
    connection, events = stdio(account.codex_home), TimedEvents()
    async with Pool(lambda: make_settings(connection), account.variables) as pool:
        codex = await pool.client(connection)
        with account.serve() as gateway:
            async with connect(gateway.url, as_operator(gateway.token), events.take) as client:
                yield Operator(client, events), codex


async def timed(work):
    began = time.perf_counter()
    result = await work
    return result, (time.perf_counter() - began) * 1000


async def raw_reads(codex, thread_id):
    await codex.request("thread/read", {"threadId": thread_id})
    page = {"limit": PAGE_SIZE, "itemsView": "full", "sortDirection": "desc"}
    return (await codex.request("thread/turns/list", {"threadId": thread_id, **page}))["data"]


async def measure_continuing(account, turns, mode):
    (source,) = make_codex_home(account.codex_home, 1, long_turns=turns, history_mode=mode)
    ours, raw = [], []
    async with both_ways(account) as (operator, codex):
        if mode == "paginated":
            # Codex moves a generated history into its database when the thread is first loaded.
            await codex.request("thread/resume", {"threadId": source.id, "excludeTurns": True})
        with closing(Store(account.environment.doctor_dir)) as store:
            for _ in range(CONTINUES):
                page, millis = await timed(raw_reads(codex, source.id))
                raw.append(millis)
                key, millis = await timed(operator.continue_(source.id))
                ours.append(millis)
                assert len(store.events.mirrored(key)) == 2 * len(page)
                assert 2 * len(page) == min(2 * turns, MAX_MESSAGES)
                # Otherwise the next call would only look the chat up.
                store.chats.delete(key)
    ours, raw = statistics.median(ours), statistics.median(raw)
    return [
        Result(f"Continue {turns:,} turns, {mode} history", "ms", ours, raw),
        Result("The same, in multiples of Codex's reads", "", ours / raw, at_most=2),
    ]


async def stream_from_codex(codex, message):
    stream, thread_id = Stream(), await start_thread(codex)
    with codex.watch(thread_id) as events:
        turn = {"threadId": thread_id, "input": [{"type": "text", "text": message}]}
        await codex.request("turn/start", turn)
        async for event in events:
            if event.method == "item/agentMessage/delta":
                stream.take(event.params["delta"])
            elif event.method == "turn/completed":
                break
    return stream


async def stream_from_chat(operator, source, message):
    key = await operator.continue_(source)
    stream = operator.events.streams[key] = Stream()
    run_id = await operator.start(key, message)
    # Waiting for the ending polls, which would take time from the deltas.
    _, count, pause = message.split()
    await asyncio.sleep(int(count) * float(pause))
    await operator.reply(run_id)
    return stream


def delay(streams, percentile):
    delays = [each for stream in streams for each in stream.delays]
    return statistics.quantiles(delays, n=100)[percentile - 1]


def most_at_once(streams):
    spans = [(stream.sent[0], stream.sent[-1]) for stream in streams]
    return max(sum(first <= moment <= last for first, last in spans) for moment, _ in spans)


async def compare_streams(operator, codex, sources, count, pause):
    message = f"STREAM {count} {pause}"
    raw = await asyncio.gather(*(stream_from_codex(codex, message) for _ in sources))
    ours = await asyncio.gather(*(stream_from_chat(operator, each, message) for each in sources))
    assert {len(stream.sent) for stream in (*raw, *ours)} == {count}
    chats = f"{len(sources)} chats" if sources[1:] else "one chat"
    results = [
        Result(f"Delta, {chats}, median", "ms", delay(ours, 50), delay(raw, 50)),
        Result("Added to that median", "ms", delay(ours, 50) - delay(raw, 50), at_most=5),
        Result(f"Delta, {chats}, 99th percentile", "ms", delay(ours, 99), delay(raw, 99)),
    ]
    if sources[1:]:
        absent = len(sources) - most_at_once(ours)
        results.append(Result(f"Of {chats}, not streaming at the same time", "", absent, at_most=0))
    return results


async def measure_streaming(account):
    with MockProvider() as provider:
        home, url = account.codex_home, provider.base_url
        first, *others = listed(make_codex_home(home, 2 * CHATS, long_turns=0, base_url=url))
        async with both_ways(account) as (operator, codex):
            return [
                *await compare_streams(operator, codex, [first], *ALONE),
                *await compare_streams(operator, codex, others[:CHATS], *TOGETHER),
            ]


async def benchmark(folder, turns):
    return [
        *await measure_continuing(Account(folder / "legacy"), turns, "legacy"),
        *await measure_continuing(Account(folder / "paginated"), turns, "paginated"),
        *await measure_streaming(Account(folder / "streaming")),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=5000)
    options = parser.parse_args()
    enter_loopback_only()
    with tempfile.TemporaryDirectory() as folder:
        print(table(asyncio.run(benchmark(Path(folder), options.turns)), peer="Codex alone"))


if __name__ == "__main__":
    main()
