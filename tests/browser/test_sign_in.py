import time

import pytest
from playwright.sync_api import expect

from doctor.runtime.web.passes import LINK_SECONDS, Passes
from tests.browser.steps import button, continue_session, last_message, rows, say, sidebar

pytestmark = pytest.mark.browser


def test_the_link_signs_in_and_leaves_no_secret_behind(library, visit):
    gateway = library.gateway
    link = library.link()
    address, _, link_pass = link.partition("#pass=")
    page = visit(link)

    expect(rows(page)).to_have_count(50)
    assert page.url == address
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")
    log = (library.account.home / "serve.log").read_text()
    assert gateway.token not in link + kept + log
    assert link_pass not in log + kept

    other_tab = page.context.new_page()
    other_tab.goto(address)
    expect(rows(other_tab)).to_have_count(50)
    button(page, "Sign out").click()
    for tab in (page, other_tab):
        expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()


def kept_pass(page):
    return page.evaluate("localStorage['codex-doctor.pass']")


def signed_in(page):
    expect(button(page, "Sign out")).to_be_visible()
    expect(rows(page).first).to_be_visible()
    return page


def with_copy_of(secret, visit, gateway):
    """Another browser, into whose storage the pass was copied."""
    script = f"if (location.host) localStorage['codex-doctor.pass'] = '{secret}'"
    return visit(gateway.page.partition("#")[0], prepare=lambda page: page.add_init_script(script))


def test_after_signing_out_neither_the_link_nor_a_copy_of_the_pass_gets_in(site, visit):
    page = signed_in(visit(site.gateway.page))
    copy = signed_in(with_copy_of(kept_pass(page), visit, site.gateway))

    button(page, "Sign out").click()

    expect(copy.get_by_role("alert")).to_contain_text("or was ended")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    page.goto(site.gateway.page)
    expect(page.get_by_role("alert")).to_contain_text("was used already")


def test_links_opened_while_signed_in_leave_nothing_alive(site, visit):
    passes = Passes(site.account.environment.doctor_dir, site.gateway.token)
    page = signed_in(visit(site.gateway.page))
    first, needless = kept_pass(page), site.link()
    page.goto(needless)
    other_tab = page.context.new_page()
    other_tab.goto(site.link())
    second = kept_pass(signed_in(other_tab))

    button(other_tab, "Sign out").click()

    expect(other_tab.get_by_role("heading", name="Sign in")).to_be_visible()
    assert first != second
    assert not any(map(passes.is_live, (first, second, needless.partition("#pass=")[2])))


def test_the_command_signs_out_a_page_that_was_given_the_token(site, visit):
    page = visit(site.gateway.page.partition("#")[0])
    page.get_by_label("token").fill(site.gateway.token)
    button(page, "Sign in").click()
    signed_in(page)

    site.account.json("page", "--sign-out-all")

    expect(page.get_by_role("alert")).to_contain_text("or was ended")


def test_a_sign_out_that_the_gateway_did_not_confirm_says_so(site, visit):
    page = signed_in(visit(site.gateway.page))
    page.wait_for_load_state("networkidle")
    site.gateway.process.terminate()
    site.gateway.process.wait()

    button(page, "Sign out").click()

    expect(page.get_by_role("alert")).to_contain_text("--sign-out-all")
    assert kept_pass(page) is None


def test_an_old_link_says_so_and_the_token_still_signs_in(library, visit):
    gateway = library.gateway
    folder = library.account.environment.doctor_dir
    page = visit(
        Passes(folder, gateway.token, lambda: time.time() - LINK_SECONDS).link(gateway.url)
    )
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
    named = page.get_by_text("gateway-token.json").inner_text()
    assert library.gateway.token in (library.account.home / named.removeprefix("~/")).read_text()

    page.goto(library.link())

    expect(rows(page)).to_have_count(50)
    assert "pass" not in page.url


@pytest.mark.echo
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
