import pytest
from playwright.sync_api import expect

from tests.browser.steps import button, check, continue_session, host, open_session, say, sidebar
from tests.support.browser import PHONE

pytestmark = pytest.mark.browser

LOOKS = {"light": {}, "dark": {"color_scheme": "dark"}, "phone": {"viewport": PHONE}}
each_look = pytest.mark.parametrize("look", LOOKS)


def navigate(page, look, name):
    if look == "phone":
        button(page, "Menu").click()
        check(page)
    sidebar(page).get_by_role("link", name=name, exact=True).click()


@each_look
def test_axe_finds_nothing_in_lists_transcripts_and_health(library, visit, look):
    page = visit(library.gateway.page.partition("#")[0], **LOOKS[look])
    expect(button(page, "Sign in")).to_be_visible()
    check(page)

    page.goto(library.link())
    page.get_by_role("searchbox").fill("ri")
    expect(page.locator("mark").first).to_be_visible()
    expect(host(page, "Local Codex · Old disk")).to_be_visible()
    page.keyboard.press("ArrowDown")
    check(page)

    open_session(page, "Rich text")
    check(page)
    button(page, "Archive…").click()
    check(page)
    button(page, "Cancel").click()

    navigate(page, look, "Health")
    expect(page.get_by_role("heading", name="Settings in effect")).to_be_visible()
    check(page)


def test_axe_finds_nothing_in_a_chat_that_waits(make_site, visit):
    site = make_site(appServer={"sandbox": "read-only", "approvalPolicy": "on-request"})
    page = visit(site.gateway.page)
    continue_session(page)

    for prompt, refusal in (("PATCH notes.txt", "Deny"), ("ASK Which colour?", "Skip")):
        say(page, prompt)
        expect(button(page, refusal)).to_be_in_viewport()
        check(page)
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size(PHONE)
        check(page)
        button(page, refusal).click()
        expect(button(page, "Stop")).to_be_hidden()
