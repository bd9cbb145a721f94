"""Running sessions through an attached gateway, beside a bare client on the daemon's socket.

    python -m tests.benchmarks.live [--threads N]

Needs Linux, and Chromium on PATH. docs/benchmarks.md has the method.
"""

import argparse
import asyncio
import os
import re
import signal
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from doctor.runtime.app_server.events import MessageDelta
from doctor.runtime.app_server.pool import Pool
from tests.benchmarks.table import Result, table
from tests.browser.steps import eventually
from tests.support.browser import chromium, new_context
from tests.support.codex import listening_codex, make_settings
from tests.support.daemon import Session
from tests.support.gateway import COMMAND, Account, ask, hosts_of
from tests.support.make_codex_home import make_codex_home
from tests.support.mock_provider import MockProvider
from tests.support.nodes import until

LIVE = 20
PIECES, PIECE_SECONDS = 150, 0.1
REQUESTS = 40
FLOOD_BYTES = 500_000
IDLE_SECONDS = 30
PATIENCE = 600

# Notes when each marker in a request or a message is first painted.
PAINTED = r"""
window.painted = {};
let due = false;
new MutationObserver(() => {
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    const texts = [...document.querySelectorAll(".request, .prose")].map((box) => box.textContent);
    const markers = texts.join(" ").match(/asked-\d+-|\d+\.\d{6}/g) ?? [];
    setTimeout(() => markers.forEach((marker) => (painted[marker] ??= Date.now() / 1000)));
  });
}).observe(document, { subtree: true, childList: true, characterData: true });
"""


def p95(seconds):
    return statistics.quantiles(seconds, n=20)[-1] * 1000


class Page:
    """The page in Chromium, driven from a thread of its own."""

    def __init__(self, thread, page):
        self._thread, self._page = thread, page

    def do(self, action):
        return asyncio.wrap_future(self._thread.submit(action, self._page))

    async def painted(self, marker):
        await self.do(lambda page: eventually(page, "marker => marker in painted", marker))
        return await self.do(lambda page: page.evaluate("painted"))


@contextmanager
def opened(link):
    def open_page():
        page = new_context(stack.enter_context(chromium())).new_page()
        page.set_default_timeout(60_000)
        page.add_init_script(PAINTED)
        page.goto(link, wait_until="networkidle")
        return page

    stack = ExitStack()
    with ThreadPoolExecutor(1) as thread:
        try:
            yield Page(thread, thread.submit(open_page).result())
        finally:
            thread.submit(stack.close).result()


async def run_all(sessions, message):
    await asyncio.gather(*(session.start(message) for session in sessions))
    assert set(await asyncio.gather(*(session.end() for session in sessions))) == {"completed"}


async def measure_requests(page, sessions):
    """Seconds from Codex's own time of a request, while the other sessions stream."""
    asking, *others = sessions
    await asyncio.gather(*(each.start(f"STREAM 9999 {PIECE_SECONDS}") for each in others))
    ours, bare = [], []
    for number in range(REQUESTS):
        marker = f"asked-{number}-"
        await asking.start(f"SHELL {marker}")
        request = await asking.request()
        began = request.started_at_ms / 1000
        bare.append(time.time() - began)
        ours.append((await page.painted(marker))[marker] - began)
        await request.answer(None)
        await asking.end()
    for each in others:
        turn = await each.client.threads.running_turn(each.id)
        await each.client.threads.interrupt(each.id, turn.id)
        await each.end()
    return p95(ours), p95(bare)


async def measure_deltas(page, sessions):
    """Seconds from the model's sending a piece of the first session's reply."""
    watched, arrived = sessions[0], {}
    epoch = time.time() - time.monotonic()

    async def note(events):
        async for event in events:
            if isinstance(event, MessageDelta):
                arrived[event.text.strip()] = time.time()

    with watched.client.watch(watched.id) as events:
        noting = asyncio.create_task(note(events))
        await run_all(sessions, f"STREAM {PIECES} {PIECE_SECONDS}")
    await noting
    assert len(arrived) == PIECES
    painted = await page.painted([*arrived][-1])
    return [
        p95([at[piece] - epoch - float(piece) for piece in arrived]) for at in (painted, arrived)
    ]


@asynccontextmanager
async def stalled_watchers(gateway, account, sessions):
    """One on the gateway, of every session, and a `watch` of one on the daemon itself."""
    elsewhere = Account(account.home / "elsewhere", account.codex_home)
    command = [COMMAND, "watch", sessions[-1].id, "--json"]
    with subprocess.Popen(command, env=elsewhere.variables, stdout=subprocess.PIPE) as process:
        try:
            assert b"watching" in await asyncio.to_thread(process.stdout.readline)
            process.send_signal(signal.SIGSTOP)
            async with gateway.socket(authenticated=True) as socket:
                for session in sessions:
                    await ask(socket, "sessions.watch", session.where)
                for session in sessions[1:]:  # More than the sockets' buffers hold.
                    await run_all([session], f"BIG {FLOOD_BYTES}")
                yield
        finally:
            process.kill()


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 976.6


async def measure(account, daemon, gateway, page):
    pid = gateway.process.pid
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(Pool(lambda: make_settings(daemon), {}))
        client = await pool.client(daemon)
        sessions = [await Session.open(client, account.home) for _ in range(LIVE)]
        await run_all(sessions, "hello")
        await client.threads.rename(sessions[0].id, "The watched one")
        operator = await stack.enter_async_context(gateway.operator())

        async def indexed():
            (host,) = await hosts_of(operator, search="no such title")
            return not (host.get("nextCursor") or host.get("error"))

        await until(indexed, PATIENCE)
        before = cpu_seconds(pid)
        await asyncio.sleep(IDLE_SECONDS)
        idle = (cpu_seconds(pid) - before) / IDLE_SECONDS * 100
        requests = await measure_requests(page, sessions)
        await page.do(lambda page: page.get_by_role("link", name="The watched one").first.click())
        await page.do(lambda page: page.locator("article").first.wait_for())
        deltas = await measure_deltas(page, sessions)
        memory = peak_megabytes(pid)
        async with stalled_watchers(gateway, account, sessions):
            stalled = await measure_deltas(page, sessions)
    return [
        Result("A request painted in the inbox", "ms", *requests, at_most=100),
        Result("A delta painted", "ms", *deltas, at_most=100),
        Result("The same, with two watchers that read nothing", "ms", *stalled, at_most=100),
        Result("Gateway's peak memory", "MB", memory, at_most=80),
        Result("The same, after those watchers", "MB", peak_megabytes(pid), at_most=80),
        Result("Gateway's share of a core, idle, page open", "%", idle, at_most=1),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=10_000)
    count = parser.parse_args().threads
    with TemporaryDirectory(dir="/var/tmp") as folder, MockProvider() as provider:
        account = Account(Path(folder))
        make_codex_home(account.codex_home, count, long_turns=0, base_url=provider.base_url)
        account.configure(appServer={"requestTimeoutMs": PATIENCE * 1000})
        # Codex indexes the home once, before anything is timed.
        account.json("sessions", "--timeout", PATIENCE * 1000)
        with (
            listening_codex(account.codex_home, "unix://") as daemon,
            account.serve("--attach") as gateway,
            opened(gateway.page) as page,
        ):
            results = asyncio.run(measure(account, daemon, gateway, page))
    print(f"\n### {LIVE} live sessions among {count:,}; times at the 95th percentile\n")
    print(table(results, "Bare client"))


if __name__ == "__main__":
    main()
