import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.delay import Delay
from tests.browser.samples import LONG_TURNS, MARKUP
from tests.browser.steps import (
    button,
    eventually,
    go_back,
    last_message,
    open_session,
    refreshing,
    rows,
    sidebar,
)
from tests.support.browser import with_codex
from tests.support.codex import run_turn, stdio

pytestmark = pytest.mark.browser

LONG_HOST = "Local Codex · long"
# Goes to the top, and tells how far its first message then moves as earlier ones arrive.
DRIFT = """async (scroller) => {
  const first = scroller.querySelector("article");
  const frame = () => new Promise(requestAnimationFrame);
  scroller.scrollTop = 0;
  const top = first.getBoundingClientRect().top;
  let drift = 0;
  for (let after = 0; after < 5; after += scroller.querySelector("article") !== first) {
    await frame();
    drift = Math.max(drift, Math.abs(first.getBoundingClientRect().top - top));
  }
  return drift;
}"""


def test_markdown_and_code_are_rendered_with_true_times(library, visit):
    page = visit(library.link())
    open_session(page, "Rich text")
    question, answer = page.get_by_role("article").all()[:2]

    expect(answer.get_by_role("heading")).to_have_text("What changed")
    expect(answer.get_by_role("listitem")).to_have_count(2)
    expect(answer.get_by_role("cell").last).to_have_text("30 s")
    expect(answer.locator("pre .hljs-keyword")).to_have_text(["def", "return"])
    expect(answer.get_by_role("link")).to_have_text(["https://example.com/retry"])
    asked = datetime.fromtimestamp(library.threads[0].created_at, UTC)
    expect(question.locator("time")).to_have_text(f"{asked.day} {asked:%b %Y, %H:%M}")


def test_markup_in_a_title_and_in_messages_stays_text(library, visit):
    page = visit(library.link())
    expect(rows(page).nth(1).get_by_role("link")).to_have_text(MARKUP)
    page.get_by_role("searchbox").fill("<script>")
    expect(rows(page).locator("mark")).to_have_text(["<script>"])

    rows(page).first.click()

    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    typed, reply = (page.get_by_role("article").nth(n).locator(".prose") for n in (0, 1))
    expect(typed).to_have_text(f"See {MARKUP}")
    expect(typed.locator("*")).to_have_count(0)
    expect(reply).to_contain_text("<script>document.ran=1</script><b>bold</b> [Image: chart]")
    expect(reply.locator("[href]")).to_have_text(["[Image: chart]"])
    button(page, "Archive…").click()
    expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
    expect(page.locator("main").locator("img, script, iframe, style")).to_have_count(0)
    assert page.evaluate("document.ran") is None


def test_the_policy_would_stop_markup_that_got_through(library, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(library.link())
        page.evaluate("addEventListener('securitypolicyviolation', e => document.stopped = e)")

        with pytest.raises(Exception, match=r"TrustedHTML|blocked by CSP"):
            page.evaluate("markup => document.body.innerHTML = markup", MARKUP)
        page.evaluate("new Image().src = 'data:image/gif;base64,R0lGODlhAQABAAAAACw='")

        eventually(page, "document.stopped?.effectiveDirective === 'img-src'")


def test_a_long_thread_opens_at_its_end_and_grows_upwards_without_a_jump(library, visit):
    page = visit(library.link())
    open_session(page, "Very long thread", LONG_HOST)
    transcript = page.get_by_role("region", name="Transcript")
    expect(last_message(page)).to_contain_text(f"Answer {LONG_TURNS - 1}.")
    expect(last_message(page)).to_be_in_viewport()

    drifts = [transcript.evaluate(DRIFT) for _ in range(6)]

    assert max(drifts) <= 1
    asked = [int(n) for n in re.findall(r"question (\d+)", transcript.text_content())]
    assert len(asked) > 100
    assert asked == list(range(LONG_TURNS - len(asked), LONG_TURNS))
    button(page, "Latest").click()
    expect(last_message(page)).to_be_in_viewport()


def test_tool_calls_are_folded_until_asked_for(library, visit):
    page = visit(library.link())
    open_session(page, "Very long thread", LONG_HOST)
    command = page.locator("details", has_text="Command").last
    expect(command.locator("summary code")).to_have_text("ls")
    expect(command).not_to_contain_text("README.md")

    command.locator("summary").click()

    expect(command.get_by_text("README.md")).to_be_visible()


def test_leaving_in_mid_scroll_is_no_error_and_keeps_the_place_in_the_list(library, visit):
    # The last scroll event comes with the next frame, when the view has gone.
    leave = """async (scroller, address) => {
        scroller.scrollTop = 600;
        await new Promise(requestAnimationFrame);
        scroller.scrollTop = 601;
        location.hash = address;
        dispatchEvent(new Event("hashchange"));
        await new Promise(requestAnimationFrame);
    }"""
    page = visit(library.link())
    open_session(page, "Very long thread", LONG_HOST)
    transcript, catalog = page.get_by_role("region", name="Transcript"), page.locator(".catalog")
    session = page.evaluate("location.hash")

    transcript.evaluate(leave, "#/")
    expect(rows(page)).to_have_count(50)
    catalog.evaluate(leave, session)
    expect(transcript).to_be_visible()
    go_back(page)

    assert catalog.evaluate("list => list.scrollTop") >= 600


def test_an_address_opens_a_session_far_down_the_list_or_says_that_there_is_none(library, visit):
    page = visit(library.link())
    expect(rows(page)).to_have_count(50)
    oldest = [thread for thread in library.threads if thread.name][-1]
    address = f"{page.url}#/session/gateway:local/"

    page.goto(address + oldest.id)
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(oldest.name)
    expect(page.get_by_text(oldest.preview)).to_be_attached()

    page.goto(address + "019a0000-0000-7000-8000-000000000000")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_text("not in the catalog")).to_be_visible()


def go_on_elsewhere(site):
    async def go_on(codex):
        await codex.request("thread/resume", {"threadId": site.threads[0].id})
        await run_turn(codex, site.threads[0].id, "from the terminal")

    with_codex(stdio(site.account.codex_home), go_on)


@pytest.mark.echo
def test_an_open_transcript_gains_what_another_program_adds(site, visit):
    page = visit(site.gateway.page)
    open_session(page, "Very long thread")
    expect(page.get_by_role("article")).to_have_count(4)

    go_on_elsewhere(site)

    with refreshing(page):
        expect(last_message(page)).to_contain_text("echo: from the terminal")
    expect(page.get_by_role("article")).to_have_count(6)


@pytest.mark.echo
def test_a_turn_that_is_added_during_a_slow_read_is_not_missed(site, visit):
    delay = Delay("sessions.catalog.read")
    page = visit(site.gateway.page, prepare=delay.install)
    rows(page).first.click()
    delay.wait()
    last_used = sidebar(page).locator("time").first
    before = last_used.get_attribute("datetime")

    go_on_elsewhere(site)
    with refreshing(page):
        expect(last_used).not_to_have_attribute("datetime", before)
    delay.release()

    expect(last_message(page)).to_contain_text("echo: from the terminal")
