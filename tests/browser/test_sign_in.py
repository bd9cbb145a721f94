import time

import pytest
from playwright.sync_api import expect

from doctor.runtime.web.passes import LINK_SECONDS, signed_in_link
from tests.browser.steps import button, continue_session, last_message, rows, say, sidebar

pytestmark = pytest.mark.browser


def test_the_link_signs_in_and_leaves_no_secret_behind(library, visit):
    gateway = library.gateway
    address, _, link_pass = gateway.page.partition("#pass=")
    page = visit(gateway.page)

    expect(rows(page)).to_have_count(50)
    assert page.url == address
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    log = (library.account.home / "serve.log").read_text()
    assert gateway.token not in gateway.page + kept + log
    assert link_pass not in log

    other_tab = page.context.new_page()
    other_tab.goto(address)
    expect(rows(other_tab)).to_have_count(50)
    button(page, "Sign out").click()
    for tab in (page, other_tab):
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_old_link_says_so_and_the_token_still_signs_in(library, visit):
    gateway = library.gateway
    page = visit(signed_in_link(gateway.url, gateway.token, time.time() - LINK_SECONDS))
    expect(page.get_by_role("alert")).to_contain_text("That link has expired")
    assert "#" not in page.url

    page.get_by_label("token").fill("a guess")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not this gateway's")

    page.get_by_label("token").fill(f" {gateway.token} ")
    button(page, "Sign in").click()
    expect(rows(page)).to_have_count(50)
    assert gateway.token not in page.url + page.evaluate("JSON.stringify(localStorage)")


def test_a_new_link_works_in_the_tab_that_asked_for_one(library, visit):
    page = visit(library.gateway.page.partition("#")[0])
    expect(page.get_by_text("codex-doctor page")).to_be_visible()

    page.goto(library.account.json("page")["page"])

    expect(rows(page)).to_have_count(50)
    assert "pass" not in page.url


def test_the_page_outlasts_a_restart_but_not_a_new_token(site, visit):
    page = visit(site.gateway.page)
    same_port = ("--port", site.gateway.url.rpartition(":")[2])
    continue_session(page)
    page.get_by_role("textbox", name="Message").fill("half a thought")

    site.gateway.process.terminate()
    site.gateway.process.wait()
    expect(page.get_by_text("Reconnecting to the gateway")).to_be_visible()
    expect(button(page, "Send")).to_be_disabled()
    expect(sidebar(page).get_by_role("link", name="Very long thread")).to_have_count(2)

    with site.account.serve(*same_port):
        expect(page.get_by_text("Reconnecting to the gateway")).to_be_hidden()
        expect(page.get_by_role("textbox", name="Message")).to_have_value("half a thought")
        say(page, "still here")
        expect(last_message(page)).to_contain_text("echo: still here")
    with site.account.serve(*same_port, token="another token"):
        expect(page.get_by_role("alert")).to_contain_text("Your sign-in has expired")
