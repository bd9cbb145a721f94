import pytest
from playwright.sync_api import expect

from tests.browser.steps import button, ids_shown, open_session, rows, sidebar
from tests.support.browser import with_codex
from tests.support.codex import listening_codex

pytestmark = pytest.mark.browser


def test_archiving_needs_the_informed_confirmation_each_time_and_can_be_undone(site, visit):
    page = visit(site.gateway.page)
    rollout = site.account.codex_home / site.threads[0].path
    open_session(page, "Very long thread")
    dialog = page.get_by_role("dialog")

    button(page, "Archive…").click()
    expect(dialog).to_contain_text("client that we do not know of")
    expect(dialog).to_contain_text("between our check and the archive")
    dialog.get_by_role("checkbox").check()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    button(page, "Archive…").click()
    expect(button(page, "Archive")).to_be_disabled()
    assert rollout.exists()

    dialog.get_by_role("checkbox").check()
    button(page, "Archive").click()

    expect(page.get_by_text("Archived “Very long thread”")).to_be_visible()
    expect(rows(page)).to_have_count(len(site.threads) - 1)
    assert ids_shown(page) == [thread.id for thread in site.threads[1:]]
    expect(sidebar(page)).not_to_contain_text("Very long thread")
    assert (site.account.codex_home / "archived_sessions" / rollout.name).exists()

    button(page, "Undo").click()

    expect(page.get_by_text("Restored “Very long thread”")).to_be_visible()
    expect(rows(page)).to_have_count(len(site.threads))
    assert rollout.exists()


def test_a_refusal_is_shown_and_the_session_stays(site, visit):
    page = visit(site.gateway.page)
    open_session(page, "Very long thread")
    button(page, "Archive…").click()
    page.get_by_role("checkbox").check()

    async def hold(codex):
        await codex.request("thread/resume", {"threadId": site.threads[0].id})

    with listening_codex(site.account.codex_home) as elsewhere:
        with_codex(elsewhere, hold)
        button(page, "Archive").click()
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("open")

    assert (site.account.codex_home / site.threads[0].path).exists()
