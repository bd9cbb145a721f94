"""The page keeps the reader's place: across reloads, Back, and the back-forward cache."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.samples import LONG_TURNS
from tests.browser.steps import (
    button,
    eventually,
    go_back,
    ids_shown,
    last_message,
    open_session,
    refreshing,
    rows,
    sidebar,
)
from tests.support.browser import home_with_long_thread, with_codex
from tests.support.codex import stdio
from tests.support.gateway import COMMAND, Account

pytestmark = pytest.mark.browser

LONG_HOST = "Local Codex · long"


def transcript(page):
    return page.get_by_role("region", name="Transcript")


def test_the_middle_of_a_transcript_outlasts_a_reload_and_back(library, visit):
    page = visit(library.link())
    open_session(page, "Very long thread", LONG_HOST)
    message = page.get_by_text(f"Answer {LONG_TURNS - 60}.")
    while not message.count():
        transcript(page).evaluate("box => box.scrollTop = 0")
    message.evaluate("message => message.scrollIntoView({block: 'center'})")
    # Blocks near the viewport are laid out a frame later.
    page.wait_for_timeout(500)
    place = message.bounding_box()

    sidebar(page).get_by_role("link", name="Health", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Health")
    for come_back in (lambda: go_back(page), page.reload):
        come_back()
        expect(message).to_be_in_viewport()
        assert message.bounding_box() == pytest.approx(place, abs=2)

    button(page, "Latest").click()
    assert "?" not in page.evaluate("location.hash")


def test_a_place_that_has_gone_opens_the_end(library, visit):
    page = visit(library.link())
    open_session(page, "Rich text")

    page.evaluate("""history.replaceState(null, '', location.hash + '?at="]gone&by=x')""")
    page.reload()

    expect(last_message(page)).to_be_in_viewport()
    expect(page.get_by_text("Finding your place")).to_be_hidden()


def test_the_search_and_the_host_outlast_a_reload_and_back(library, visit):
    page = visit(library.link())
    page.get_by_role("combobox", name="Host").select_option(label="Local Codex")
    page.get_by_role("searchbox").fill("billing")
    expect(rows(page).first.locator("mark")).to_be_visible()
    found = ids_shown(page)

    rows(page).first.click()
    expect(transcript(page)).to_be_visible()
    page.reload()
    for come_back in (lambda: go_back(page), page.reload):
        come_back()
        expect(page.get_by_role("searchbox")).to_have_value("billing")
        expect(page.get_by_role("combobox", name="Host")).to_have_value("gateway:local")
        expect(rows(page)).to_have_count(len(found))
        assert ids_shown(page) == found


def test_page_up_scrolls_a_session_just_opened_from_the_sidebar(library, visit):
    page = visit(library.link())
    sidebar(page).get_by_role("group", name=LONG_HOST).get_by_role("link").click()
    expect(last_message(page)).to_be_in_viewport()

    page.keyboard.press("PageUp")

    expect(last_message(page)).not_to_be_in_viewport()
    expect(transcript(page)).to_be_focused()


def test_messages_that_codex_has_reverted_go_without_a_reload(tmp_path, visit):
    account = Account(tmp_path)
    thread = home_with_long_thread(account.codex_home, 6)

    async def revert_two_turns(codex):
        ours = {"threadId": thread.id}
        await codex.request("thread/resume", ours | {"cwd": str(tmp_path)})
        newest = (await codex.request("thread/turns/list", ours | {"limit": 2}))["data"]
        await codex.request("thread/revert", ours | {"beforeTurnId": newest[-1]["id"]})

    with account.serve() as gateway:
        page = visit(gateway.page)
        open_session(page, "Very long thread")
        expect(page.get_by_role("article")).to_have_count(12)

        with_codex(stdio(account.codex_home), revert_two_turns)

        with refreshing(page):
            expect(page.get_by_role("article")).to_have_count(8)
        expect(last_message(page)).to_contain_text("Answer 3.")


# Playwright loses hold of a page that comes back from the cache, so it reports to another tab.
# The listener ends with the document, so only a restored page can report.
LEAVE = """() => {
  addEventListener("pageshow", () => {
    localStorage.restored = true;
    setInterval(() => (localStorage.rows = document.querySelectorAll("tbody tr").length), 50);
    addEventListener("pagehide", () => (localStorage.rows = "unloaded"));
  });
  location.href = "/?again";
}"""


def leave_for_the_cache(site, visit):
    """Returns a tab whose last page is in the back-forward cache, and a second tab."""
    page = visit(site.gateway.page)
    expect(rows(page)).to_have_count(len(site.threads))
    page.wait_for_load_state("networkidle")
    if page.context.browser.browser_type.name == "firefox":
        # It decides before `pagehide`, so it caches the page only if the socket is closed by then.
        page.evaluate("dispatchEvent(new Event('pagehide'))")
        page.wait_for_timeout(1000)
    page.evaluate(LEAVE)
    page.wait_for_url(re.compile("again"))
    expect(rows(page)).to_have_count(len(site.threads))
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(rows(other_tab)).to_have_count(len(site.threads))
    return page, other_tab


def test_a_page_from_the_back_forward_cache_reconnects_and_catches_up(site, visit):
    page, other_tab = leave_for_the_cache(site, visit)
    archive = [COMMAND, "archive", site.threads[0].id, "--confirm-no-other-runner"]
    subprocess.run(archive, env=site.account.variables, check=True)

    page.evaluate("setTimeout(() => history.back())")

    eventually(other_tab, "count => localStorage.rows == count", len(site.threads) - 1)


def test_a_page_from_the_back_forward_cache_is_unloaded_after_a_sign_out(site, visit):
    page, other_tab = leave_for_the_cache(site, visit)
    button(other_tab, "Sign out").click()
    for tab in (page, other_tab):
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()

    page.evaluate("setTimeout(() => history.back())")

    eventually(other_tab, "localStorage.restored && localStorage.rows === 'unloaded'")
