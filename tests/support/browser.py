"""Browsers for the page's tests, benchmark and pictures, and the sessions that they show."""

import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from doctor.runtime.app_server.pool import Pool
from tests.support.codex import make_settings, scratch_environ, stdio
from tests.support.gateway import listed
from tests.support.make_codex_home import make_codex_home

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 720}
OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


@contextmanager
def chromium(*flags):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on PATH. On Debian: apt-get install chromium"
    with sync_playwright() as playwright:
        # A machine without a GPU would emulate one, which costs more than drawing without it.
        arguments = (*OFFLINE, "--disable-gpu", *flags)
        yield playwright.chromium.launch(
            executable_path=program,
            args=arguments,
            ignore_default_args=["--disable-back-forward-cache"],
        )


@contextmanager
def firefox():
    """Stock Firefox, driven over WebDriver BiDi."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox is not on PATH. On Debian: apt-get install firefox-esr"
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=program,
            firefox_user_prefs={"network.dns.disabled": True},
        )


def new_context(browser, **options):
    defaults = {"viewport": DESKTOP, "locale": "en-GB", "timezone_id": "UTC"}
    return browser.new_context(**defaults | options)


def with_codex(connection, work):
    """Run `work(client)` as another program would, with a client of its own."""

    async def run():
        settings = make_settings(connection)
        async with Pool(lambda: settings, scratch_environ(home)) as pool:
            return await work(await pool.client(connection))

    with TemporaryDirectory() as home, ThreadPoolExecutor(1) as threads:
        # Playwright has this thread's event loop.
        return threads.submit(asyncio.run, run()).result()


def retitle(codex_home, titles):
    """Give generated threads other titles, by id. Codex must not have started on the home yet."""
    with (codex_home / "session_index.jsonl").open("a") as index:
        for thread_id, title in titles.items():
            entry = {"id": thread_id, "thread_name": title, "updated_at": "2026-06-02T00:00:00Z"}
            print(json.dumps(entry), file=index)


def reword(codex_home, thread, old, new):
    """Replace text in a generated thread's messages, keeping the file's time."""
    rollout = codex_home / thread.path
    draft = rollout.with_suffix(".draft")
    draft.write_text(rollout.read_text().replace(old, json.dumps(new)[1:-1]))
    shutil.copystat(rollout, draft)
    draft.replace(rollout)


def home_with_long_thread(codex_home, turns):
    """One thread in Codex's current format, which keeps tool calls and pages quickly."""
    [thread] = make_codex_home(codex_home, 1, 7, long_turns=turns, history_mode="paginated")

    async def take_in(codex):
        # Codex reads such a rollout into its database when the thread is first resumed.
        resumed = {"threadId": thread.id, "excludeTurns": True, "cwd": str(codex_home)}
        await codex.request("thread/resume", resumed, timeout=600)
        await codex.request("thread/name/set", {"threadId": thread.id, "name": thread.name})

    with_codex(stdio(codex_home), take_in)
    return thread


def add_stored_sessions(codex_home, count, titles):
    """Add generated threads to a home that has a config. The newest get the titles."""
    with TemporaryDirectory() as folder:
        threads = make_codex_home(Path(folder), count, long_turns=0)
        Path(folder, "config.toml").unlink()
        shutil.copytree(folder, codex_home, dirs_exist_ok=True)
    retitle(codex_home, dict(zip(listed(threads), titles, strict=False)))
