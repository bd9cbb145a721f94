import os
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from tests.browser.samples import LONG_TURNS, MARKDOWN, MARKUP
from tests.support.browser import (
    chromium,
    firefox,
    home_with_long_thread,
    new_context,
    retitle,
    reword,
)
from tests.support.gateway import Account, Gateway, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.mock_provider import MockProvider

PATIENCE_MS = 45_000
BROWSER = os.environ.get("PAGE_BROWSER", "chromium")
OUTAGES = (
    "WebSocket connection",
    "net::ERR_CONN",
    "establish a connection to the server at ws:",
    "was interrupted while the page was loading",
    # From Playwright's relay, when it passes a frame on after the close.
    "WebSocket is already in CLOSING",
)

expect.set_options(timeout=PATIENCE_MS)


@dataclass
class Site:
    account: Account
    # Those that the local host lists, newest first.
    threads: list
    gateway: Gateway

    def link(self):
        """A link works once, so each visit to a shared gateway needs a new one."""
        return self.account.json("page")["page"]


@pytest.fixture(scope="session")
def browser():
    with {"chromium": chromium, "firefox": firefox}[BROWSER]() as browser:
        yield browser


@pytest.fixture(scope="session")
def provider():
    with MockProvider() as provider:
        yield provider


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A gateway for tests that change nothing: many sessions, a long one, and a failing host."""
    account = Account(tmp_path_factory.mktemp("library"))
    threads = make_codex_home(account.codex_home, 260, long_turns=0)
    threads = [thread for thread in threads if listed([thread])]
    retitle(account.codex_home, {threads[0].id: "Rich text", threads[1].id: MARKUP})
    reword(account.codex_home, threads[0], "Answer 0. ", MARKDOWN)
    reword(account.codex_home, threads[1], "Answer 0. ", f"{MARKUP}\n\n")
    reword(account.codex_home, threads[1], threads[1].preview, f"See {MARKUP}")
    home_with_long_thread(account.home / "long", LONG_TURNS)
    homes = [str(account.home / "long"), {"path": str(account.home / "gone"), "label": "Old disk"}]
    account.configure(sessionCatalog={"homes": homes})
    with account.serve() as gateway:
        yield Site(account, threads, gateway)


@pytest.fixture
def make_site(tmp_path, provider):
    """Starts a gateway of the test's own, on a few sessions whose folder exists."""
    with ExitStack() as stack:

        def make(count=4, **settings):
            account = Account(tmp_path)
            home = account.codex_home
            threads = make_codex_home(home, count, long_turns=2, base_url=provider.base_url)
            (tmp_path / "shop").mkdir()
            for thread in threads:
                reword(home, thread, thread.cwd, str(tmp_path / "shop"))
            account.configure(**{"supervision": {"enabled": True}} | settings)
            gateway = stack.enter_context(account.serve())
            return Site(account, [thread for thread in threads if listed([thread])], gateway)

        yield make


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def visit(browser):
    """Opens an address in a new profile. Any script error or outside request fails the test."""
    contexts, faults = [], []

    def visit(address, *, prepare=None, **options):
        contexts.append(new_context(browser, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        origin = address.partition("#")[0]
        page.on("pageerror", lambda error: is_outage(error.stack) or faults.append(error.stack))
        page.on("console", lambda said: is_fault(said) and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        if prepare:
            prepare(page)
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def is_fault(message):
    """A breach of the content security policy is one."""
    return message.type == "error" and not is_outage(message.text)


def is_outage(text):
    """Whether a browser only says that a gateway, which a test has stopped, is gone."""
    return any(words in text for words in OUTAGES)
