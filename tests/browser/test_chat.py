import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from doctor.runtime.app_server.pool import Pool
from tests.browser.delay import Delay
from tests.browser.steps import (
    button,
    continue_session,
    go_back,
    last_message,
    open_session,
    refocus,
    say,
    sidebar,
)
from tests.support.codex import make_settings, run_turn, stdio

pytestmark = pytest.mark.browser


def approval(page):
    return page.get_by_role("region", name="Approval")


@pytest.mark.echo
def test_continuing_makes_a_branch_with_a_locked_model_and_spares_the_original(site, visit):
    rollout = site.account.codex_home / site.threads[0].path
    before = rollout.read_bytes()
    page = visit(site.gateway.page)
    open_session(page, "Very long thread")
    proceed = button(page, "Continue in a branch")
    expect(proceed).to_have_accessible_description(re.compile("branch.*original stays as it is"))
    expect(page.get_by_role("textbox")).to_have_count(0)

    proceed.click()
    expect(page.get_by_text("Codex picks it on the first turn")).to_be_visible()
    expect(last_message(page)).to_contain_text("Answer 1.")
    expect(page.get_by_role("textbox", name="Message")).to_be_focused()

    page.get_by_role("link", name="Original session").click()
    expect(button(page, "Archive…")).to_be_disabled()
    expect(button(page, "Archive…")).to_have_accessible_description(re.compile("not run a turn"))
    button(page, "Open its chat").click()

    say(page, "**hello** <b>there</b>")
    expect(last_message(page)).to_contain_text("echo: hello <b>there</b>")
    expect(page.get_by_text(re.compile(r"Locked to \S+-model · mock"))).to_be_visible()
    expect(page.get_by_role("article")).to_have_count(6)
    expect(page.get_by_role("article").nth(4)).to_contain_text("**hello** <b>there</b>")
    assert rollout.read_bytes() == before

    page.get_by_role("textbox", name="Message").fill("/model another")
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("model")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("/model another")

    page.get_by_role("alert").get_by_role("button", name="New chat").click()
    page.get_by_role("textbox", name="Folder").press("Enter")
    expect(page.get_by_role("heading", name="Chat in shop")).to_be_visible()
    expect(page.get_by_role("article")).to_have_count(0)

    page.set_viewport_size({"width": 390, "height": 800})
    button(page, "Menu").click()
    button(page, "New chat").click()
    button(page, "Start").click()
    expect(page.get_by_role("heading", name="Chat in workspace")).to_be_visible()
    expect(sidebar(page)).to_be_hidden()


def test_a_command_runs_only_once_it_is_allowed(site, visit, tmp_path):
    page = visit(site.gateway.page)
    continue_session(page)

    say(page, f"SHELL touch {tmp_path}/denied\u202e\u3164")
    expect(approval(page)).to_contain_text(f"touch {tmp_path}/denied\\u{{202e}}\\u{{3164}}")
    expect(page.get_by_text("Waiting for you")).to_be_visible()
    expect(page.get_by_text("Locked to")).to_be_visible()
    button(page, "Deny").click()
    expect(last_message(page)).to_contain_text("done")

    say(page, rf"SHELL touch {tmp_path}/allowed; printf '\033[31mred\033[0m-%s' 42; exit 3")
    expect(approval(page)).to_contain_text(f"touch {tmp_path}/allowed")
    page.keyboard.press("Enter")
    sidebar(page).get_by_role("link", name="Sessions").click()
    page.reload()
    expect(page).to_have_title("(1) Sessions · Codex Doctor")
    sidebar(page).get_by_role("link", name="Needs approval").click()
    assert not (tmp_path / "allowed").exists()
    button(page, "Allow once").click()

    expect(page.get_by_text("done", exact=True)).to_have_count(2)
    expect(approval(page)).to_be_hidden()
    page.reload()
    for shown in ("Denied by", "It did not run.", "Allowed by"):
        expect(page.get_by_text(shown)).to_be_visible()
    for shown in ("red-42", "exit 3"):
        expect(page.get_by_text(shown, exact=True)).to_be_visible()
    assert (tmp_path / "allowed").exists()
    assert not list(tmp_path.glob("denied*"))


@pytest.mark.echo
def test_a_file_change_shows_its_diff_and_a_question_takes_an_answer(make_site, visit, tmp_path):
    site = make_site(appServer={"sandbox": "read-only", "approvalPolicy": "on-request"})
    page = visit(site.gateway.page)
    continue_session(page)

    say(page, "PATCH notes.txt")
    expect(approval(page)).to_contain_text("notes.txt")
    shown = approval(page).locator(".added").inner_text()
    button(page, "Allow once").click()
    expect(last_message(page)).to_contain_text("tool result")
    assert shown.strip() == f"+{(tmp_path / 'shop/notes.txt').read_text().strip()}"

    say(page, "ASK Which colour?")
    question = page.get_by_role("group", name="Choice: Which colour?")
    question.get_by_role("textbox").fill("teal")
    button(page, "Answer").click()
    expect(last_message(page)).to_contain_text("teal")


def test_a_reply_streams_survives_a_reload_and_can_be_stopped(site, visit):
    page = visit(site.gateway.page)
    continue_session(page)
    say(page, "STREAM 2000 0.05")
    expect(last_message(page)).to_contain_text(re.compile(r"(\d+\.\d+ ){3}"))

    page.reload()
    so_far = last_message(page).locator(".prose").inner_text()
    expect(last_message(page).locator(".prose")).not_to_have_text(so_far)
    streamed = last_message(page).locator(".prose").inner_text()
    say(page, "SAY after the stop")
    button(page, "Stop").click()

    expect(page.get_by_text("Stopped", exact=True)).to_be_visible()
    expect(button(page, "Stop")).to_be_hidden()
    assert page.locator(".prose").nth(-2).inner_text().startswith(streamed)
    # Each piece is the time at which it was sent, so a repeated or misplaced one would show.
    pieces = [float(piece) for piece in streamed.split()]
    assert pieces == sorted(set(pieces))

    button(page, "Send again").click()
    expect(page.get_by_text("after the stop", exact=True)).to_have_count(1)
    say(page, "DROP 2 no halves")
    expect(page.get_by_text("Reconnecting... 2/5")).to_be_visible()
    expect(last_message(page).locator(".prose")).to_have_text("no halves")
    expect(page.get_by_text("no h", exact=True)).to_have_count(0)


@pytest.mark.echo
def test_a_message_sent_again_after_a_lost_answer_runs_once(site, visit):
    delay = Delay("chat.send")
    page = visit(site.gateway.page, prepare=delay.install)
    continue_session(page)
    box = page.get_by_role("textbox", name="Message")
    box.fill("only once")
    box.press("Enter")
    expect(last_message(page)).to_contain_text("echo: only once")

    delay.disconnect()
    expect(page.get_by_text("This message has arrived")).to_be_visible()
    expect(page.get_by_text("not connected")).to_have_count(0)
    sidebar(page).get_by_role("link", name="Sessions").click()
    go_back(page)
    page.reload()
    expect(box).to_have_value("only once")
    button(page, "Send").click()
    expect(box).to_be_empty()
    say(page, "the end")

    expect(last_message(page)).to_contain_text("echo: the end")
    expect(page.get_by_text("echo: only once")).to_have_count(1)

    box.fill("private")
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    assert "private" not in page.evaluate("JSON.stringify(localStorage)")


def test_a_branch_offers_a_fresh_one_when_its_original_has_moved_on(site, visit):
    async def go_on_in_codex():
        connection = stdio(site.account.codex_home)
        async with Pool(lambda: make_settings(connection), site.account.variables) as pool:
            codex = await pool.client(connection)
            await codex.request("thread/resume", {"threadId": site.threads[0].id})
            await run_turn(codex, site.threads[0].id, "SAY said in Codex")

    page = visit(site.gateway.page)
    continue_session(page)
    with ThreadPoolExecutor() as threads:  # Playwright has this thread's event loop.
        threads.submit(asyncio.run, go_on_in_codex()).result()
    refocus(page)

    button(page, "Start a fresh branch").click()

    expect(last_message(page)).to_contain_text("said in Codex")
    expect(page.get_by_text("has moved on")).to_have_count(0)


def test_a_failed_turn_and_a_chat_that_cannot_run_both_say_why(site, visit):
    page = visit(site.gateway.page)
    continue_session(page)

    say(page, "FAIL")
    expect(page.get_by_role("region", name="Chat").get_by_role("alert")).to_be_visible()

    site.account.configure(supervision={"enabled": False})
    page.reload()
    expect(page.get_by_role("textbox", name="Message")).to_be_disabled()
    expect(page.locator("footer").get_by_role("alert")).to_contain_text("supervision.enabled")
