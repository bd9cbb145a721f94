import re

import pytest
from playwright.sync_api import expect

from tests.browser.delay import Delay
from tests.browser.steps import (
    button,
    continue_session,
    last_message,
    open_session,
    say,
    sidebar,
)

pytestmark = pytest.mark.browser


def approval(page):
    return page.get_by_role("region", name="Approval")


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
    assert rollout.read_bytes() == before

    page.get_by_role("textbox", name="Message").fill("/model another")
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("model")
    expect(page.get_by_role("textbox", name="Message")).to_have_value("/model another")


def test_a_command_runs_only_once_it_is_allowed(site, visit, tmp_path):
    page = visit(site.gateway.page)
    continue_session(page)

    say(page, f"SHELL touch {tmp_path}/denied\u202e\u3164")
    expect(approval(page)).to_contain_text(f"touch {tmp_path}/denied\\u{{202e}}\\u{{3164}}")
    expect(page.get_by_text("Waiting for you")).to_be_visible()
    expect(page.get_by_text("Locked to")).to_be_visible()
    button(page, "Deny").click()
    expect(last_message(page)).to_contain_text("tool result")

    say(page, f"SHELL touch {tmp_path}/allowed")
    expect(approval(page)).to_contain_text(f"touch {tmp_path}/allowed")
    page.keyboard.press("Enter")
    sidebar(page).get_by_role("link", name="Sessions").click()
    page.reload()
    expect(page).to_have_title("(1) Sessions · Codex Doctor")
    sidebar(page).get_by_role("link", name="Needs approval").click()
    assert not (tmp_path / "allowed").exists()
    button(page, "Allow once").click()

    expect(last_message(page)).to_contain_text("exited with code 0")
    expect(approval(page)).to_be_hidden()
    assert (tmp_path / "allowed").exists()
    assert not list(tmp_path.glob("denied*"))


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
    button(page, "Stop").click()

    expect(page.get_by_text("Stopped")).to_be_visible()
    expect(button(page, "Stop")).to_be_hidden()
    assert last_message(page).locator(".prose").inner_text().startswith(streamed)
    # Each piece is the time at which it was sent, so a repeated or misplaced one would show.
    pieces = [float(piece) for piece in streamed.split()]
    assert pieces == sorted(set(pieces))


def test_a_message_sent_again_after_a_lost_answer_runs_once(site, visit):
    delay = Delay("chat.send")
    page = visit(site.gateway.page, prepare=delay.install)
    continue_session(page)
    box = page.get_by_role("textbox", name="Message")
    box.fill("only once")
    box.press("Enter")
    expect(last_message(page)).to_contain_text("echo: only once")

    delay.disconnect()
    expect(page.locator("form").get_by_role("alert")).to_contain_text("not connected")
    button(page, "Send").click()
    expect(box).to_be_empty()
    say(page, "the end")

    expect(last_message(page)).to_contain_text("echo: the end")
    expect(page.get_by_text("echo: only once")).to_have_count(1)


def test_a_failed_turn_and_a_chat_that_cannot_run_both_say_why(site, visit):
    page = visit(site.gateway.page)
    continue_session(page)

    say(page, "FAIL")
    expect(page.get_by_role("region", name="Chat").get_by_role("alert")).to_be_visible()

    site.account.configure(supervision={"enabled": False})
    page.reload()
    expect(page.get_by_role("textbox", name="Message")).to_be_disabled()
    expect(page.locator("form").get_by_role("alert")).to_contain_text("supervision.enabled")
