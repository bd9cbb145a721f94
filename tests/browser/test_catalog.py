import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    button,
    go_back,
    host,
    ids_shown,
    open_session,
    refreshing,
    rows,
    sidebar,
)
from tests.support.browser import retitle, with_codex
from tests.support.codex import stdio
from tests.support.gateway import COMMAND, Account, listed
from tests.support.make_codex_home import make_codex_home

pytestmark = pytest.mark.browser


def test_rows_say_what_where_and_when(library, visit):
    number, thread = next(
        (n, t) for n, t in enumerate(library.threads) if n > 1 and t.name and t.branch
    )
    then = datetime.fromtimestamp(thread.created_at + 3.5 * 86400, UTC)
    page = visit(library.link(), prepare=lambda page: page.clock.set_fixed_time(then))

    source = {"cli": "CLI", "vscode": "VS Code"}[thread.source]
    expect(rows(page).nth(number).get_by_role("cell")).to_have_text(
        [thread.name, Path(thread.cwd).name, thread.branch, source, "Activity unknown", "3 d"]
    )
    age = rows(page).nth(number).locator("time")
    age.hover()
    used = datetime.fromisoformat(age.get_attribute("datetime"))
    expect(age).to_have_attribute("title", f"{used.day} {used:%b %Y, %H:%M}")
    expect(page.get_by_text("another program may be running")).to_be_visible()
    newest = sidebar(page).get_by_role("group", name="Local Codex", exact=True).get_by_role("link")
    expect(newest).to_have_count(5)
    expect(newest.first).to_contain_text("Rich text")


def test_load_more_reaches_every_session_once(library, visit):
    page = visit(library.link())

    for count in (150, len(library.threads)):
        button(page, "Load more").click()
        expect(rows(page)).to_have_count(count)

    assert ids_shown(page) == [thread.id for thread in library.threads]
    expect(button(page, "Load more")).to_be_hidden()


def test_search_follows_the_typing_and_reads_titles_only(library, visit):
    page = visit(library.link())
    wanted = [t.id for t in library.threads[2:] if "Übersicht" in (t.name or "")]
    search = page.get_by_role("searchbox")

    search.press_sequentially("üBERSICHT")
    expect(rows(page).locator("mark")).to_have_text(["Übersicht"] * len(wanted))
    assert ids_shown(page) == wanted

    search.fill("(preview-only")
    expect(page.get_by_text("No title contains “(preview-only”")).to_be_visible()
    button(page, "Clear search").click()
    expect(rows(page)).to_have_count(50)


def test_messages_are_searched_by_choice_and_show_a_snippet(library, visit):
    page = visit(library.link())
    page.get_by_role("searchbox").fill("without a ceiling")
    button(page, "Search messages").click()
    page.reload()

    expect(page.get_by_role("combobox", name="Search in")).to_have_value("messages")
    expect(rows(page).locator("a")).to_have_text(["Rich text"])
    expect(rows(page).locator(".snippet")).to_contain_text("without a ceiling")
    expect(host(page, "Local Codex · Old disk")).to_contain_text("does not exist")

    page.get_by_role("searchbox").fill("onerror")
    expect(rows(page).locator(".snippet")).to_contain_text('<img src="/x" onerror')
    assert page.evaluate("document.ran") is None


def test_search_takes_words_in_any_order_and_however_they_are_written(tmp_path, visit):
    account = Account(tmp_path)
    threads = listed(make_codex_home(account.codex_home, 4, long_turns=0))
    retitle(account.codex_home, {threads[1]: "İzmir: U\u0308bersicht der Straßen"})
    with account.serve() as gateway:
        page = visit(gateway.page)

        page.get_by_role("searchbox").fill("strasse übersicht izmir")

        expect(rows(page).locator("mark")).to_have_text(["İzmir", "U\u0308bersicht", "Straße"])
        assert ids_shown(page) == [threads[1]]


def test_enter_straight_after_typing_opens_the_first_match(library, visit):
    page = visit(library.link())
    expect(rows(page)).to_have_count(50)
    first = next(t for t in library.threads[2:] if "billing" in (t.name or ""))

    page.get_by_role("searchbox").evaluate("""box => {
        box.value = "billing";
        box.dispatchEvent(new Event("input"));
        box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
    }""")

    expect(page.get_by_role("heading", level=1)).to_have_text(first.name)


def test_a_long_title_leaves_the_folder_status_and_age_on_a_phone(tmp_path, visit):
    account = Account(tmp_path)
    threads = listed(make_codex_home(account.codex_home, 4, long_turns=0))
    titles = ("Investigate why the nightly billing export drops the last rows", "W" * 500)
    retitle(account.codex_home, dict(zip(threads, titles, strict=False)))
    with account.serve() as gateway:
        page = visit(gateway.page, viewport={"width": 390, "height": 720})

        for number, title in enumerate(titles):
            row = rows(page).nth(number)
            expect(row).to_contain_text(title)
            for cell in (".project", ".state", ".age"):
                expect(row.locator(cell)).to_be_in_viewport(ratio=1)
                assert row.locator(cell).evaluate("td => td.scrollWidth <= td.clientWidth")


def test_a_failing_host_gives_its_reason_and_the_rest_stay(library, visit):
    page = visit(library.link())

    expect(host(page, "Local Codex · Old disk")).to_contain_text("does not exist")
    expect(sidebar(page)).to_contain_text("does not exist")
    expect(rows(page)).to_have_count(50)

    page.get_by_role("combobox", name="Host").select_option(label="Local Codex · long")
    expect(page.locator("tbody a")).to_have_text(["Very long thread"])


def test_a_refresh_keeps_the_place_the_selection_and_the_loaded_pages(make_site, visit):
    site = make_site(150)
    page = visit(site.gateway.page)
    button(page, "Load more").click()
    expect(rows(page)).to_have_count(len(site.threads))
    page.mouse.move(0, 0)  # Under the pointer, rows are held still.
    chosen = page.locator(f"tbody a[href$='{site.threads[80].id}']")
    chosen.focus()
    place = chosen.bounding_box()

    async def archive_the_newest(codex):
        await codex.request("thread/archive", {"threadId": site.threads[0].id})

    with_codex(stdio(site.account.codex_home), archive_the_newest)
    with refreshing(page):
        expect(rows(page)).to_have_count(len(site.threads) - 1)

    expect(chosen).to_be_focused()
    assert chosen.bounding_box() == pytest.approx(place, abs=1)

    page.keyboard.press("Enter")
    expect(page.get_by_role("article").first).to_be_attached()
    go_back(page)
    expect(chosen).to_be_focused()
    assert chosen.bounding_box() == pytest.approx(place, abs=1)


def test_it_looks_again_within_half_a_minute_unprompted(site, visit):
    page = visit(site.gateway.page, prepare=lambda page: page.clock.install())
    expect(rows(page)).to_have_count(len(site.threads))
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
    archive = [COMMAND, "archive", site.threads[0].id, "--confirm-no-other-runner"]
    subprocess.run(archive, env=site.account.variables, check=True)

    page.clock.run_for(30_000)

    expect(rows(page)).to_have_count(len(site.threads) - 1)


def test_the_keyboard_alone_finds_and_opens_a_session(library, visit):
    page = visit(library.link())
    open_session(page, "Rich text")
    second = [t for t in library.threads[2:] if "billing" in (t.name or "")][1]

    page.keyboard.press("/")
    page.keyboard.type("billing")
    expect(rows(page).first.locator("mark")).to_have_text(["billing"])
    for key in ("ArrowDown", "j", "j", "k", "Enter"):
        page.keyboard.press(key)

    expect(page.get_by_role("heading", level=1)).to_have_text(second.name)
    expect(page.get_by_role("region", name="Transcript")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("table").get_by_role("link", name=second.name)).to_be_focused()


def test_no_sessions_and_no_catalog_are_each_explained(make_site, visit):
    site = make_site(0)
    page = visit(site.gateway.page)
    expect(page.get_by_role("heading", name="No sessions yet")).to_be_visible()

    site.account.configure(sessionCatalog={"enabled": False})
    with refreshing(page):
        expect(page.get_by_role("alert")).to_have_text(re.compile("catalog is switched off"))
