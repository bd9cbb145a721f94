import re
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    approvals,
    button,
    check,
    go_back,
    host,
    inbox,
    last_message,
    open_session,
    rows,
    say,
    sidebar,
)
from tests.support.fleet import add_sessions, audit_of
from tests.support.gateway import Account
from tests.support.make_codex_home import make_codex_home

pytestmark = pytest.mark.browser


@pytest.fixture
def start_node(site, tmp_path):
    @contextmanager
    def start(folder, *options):
        machine = Account(tmp_path / folder)
        machine.configure(sessionCatalog={"enabled": True})
        make_codex_home(machine.codex_home, 2, seed=3, long_turns=2)
        with machine.node(site.gateway.url, site.gateway.token, *options) as process:
            yield process

    return start


def open_health(page):
    page.evaluate("location.hash = '#/health'")
    return page.get_by_role("region", name="Nodes")


def approve(page, *steps):
    for step in steps:
        button(page, f"Approve {step}").click()


def test_on_a_phone_a_request_is_seen_and_its_rejection_holds_until_lifted(
    site, visit, start_node, tmp_path
):
    page = visit(site.gateway.page, viewport={"width": 390, "height": 800})

    with start_node("machine", "--name", "Stranger"):
        page.locator("main").get_by_role("link", name="Review").click()
        nodes = page.get_by_role("region", name="Nodes")
        expect(nodes.get_by_text("codex-doctor nodes token")).to_be_visible()
        button(page, "Reject").click()
        expect(nodes.get_by_role("group", name="Stranger")).to_contain_text("Rejected")
        while "rejected this device" not in (tmp_path / "machine/node.log").read_text():
            page.wait_for_timeout(100)
        expect(button(page, "Approve device")).to_have_count(0)

        button(page, "Lift rejection").click()
        approve(page, "device", "commands")
        expect(nodes.get_by_role("group", name="Stranger")).to_contain_text("Connected")


def test_twins_are_told_apart_and_a_frozen_node_delays_no_removal(site, visit, start_node):
    page = visit(site.gateway.page)
    nodes = open_health(page)

    with start_node("first", "--name", "Local Codex") as frozen:
        approve(page, "device", "commands")
        expect(nodes.locator("dt")).to_have_text(re.compile(r"^Local Codex \(node \w{8}\)$"))
        kept = nodes.locator("dt").inner_text()
        with start_node("second", "--name", "Local Codex") as other:
            approve(page, "device", "commands")
            expect(nodes.get_by_text("Connected")).to_have_count(2)
            [removed] = set(nodes.locator("dt").all_inner_texts()) - {kept}
            for label in (kept, removed):
                expect(sidebar(page).get_by_role("group", name=label)).to_contain_text("Very long")
            frozen.send_signal(signal.SIGSTOP)
            other.send_signal(signal.SIGSTOP)

            nodes.get_by_role("group", name=removed).get_by_role("button", name="Remove…").click()
            button(page, "Remove").click()

            expect(sidebar(page).get_by_role("group", name=removed)).to_have_count(0)
            # No list has waited for the frozen node to its end yet.
            assert "did not answer" not in sidebar(page).inner_text()


def test_an_open_transcript_keeps_its_host_when_the_node_goes(site, visit, start_node):
    page = visit(site.gateway.page)
    open_health(page)
    with start_node("machine", "--name", "Build box"):
        approve(page, "device", "commands")
        sidebar(page).get_by_role("link", name="Sessions").click()
        expect(rows(page, "Build box").first).to_be_visible()
        open_session(page, "Very long thread", "Build box")
    expect(page.locator("main footer")).to_contain_text("The node is not connected")

    expect(page.get_by_role("heading", level=1)).to_contain_text("Very long thread")
    expect(page.locator("main header.bar")).to_contain_text("Build box")
    page.reload()
    expect(page.locator("main header.bar")).to_contain_text("Build box")
    go_back(page)
    expect(host(page, "Build box")).to_contain_text("not connected")


def test_a_nodes_chat_is_taken_over_on_a_phone_waits_for_the_node_and_outlasts_it(
    site, visit, provider, tmp_path
):
    machine = Account(tmp_path / "machine")
    add_sessions(machine, provider, 2)
    starting = site.gateway.url, site.gateway.token, "--name", "Build box", "--allow-control"
    laptop = visit(site.gateway.page)
    phone = visit(site.link(), viewport={"width": 390, "height": 800})
    open_health(laptop)
    with machine.node(*starting):
        approve(laptop, "device", "commands", "control")
        expect(laptop.get_by_text("Control is on")).to_be_visible()
        sidebar(laptop).get_by_role("link", name="Sessions").click()
        rows(laptop, "Build box").first.get_by_role("link").click()
        button(laptop, "Continue in a branch").click()
        say(laptop, "SHELL touch made")
        expect(approvals(laptop)).to_contain_text("On Build box")

        expect(inbox(phone)).to_contain_text("Build box")
        expect(inbox(phone)).to_contain_text("answers this chat's requests")
        expect(button(phone, "Allow once")).to_be_disabled()
        check(phone)
        button(phone, "Take over").click()
        expect(laptop.get_by_text("has taken over this chat's requests")).to_be_visible()
        expect(button(laptop, "Allow once")).to_be_disabled()
        check(laptop)
        button(phone, "Allow once").click()
        expect(last_message(laptop)).to_contain_text("done")
        assert (machine.home / "work/made").exists()
        phone.close()
        expect(button(laptop, "Take over")).to_have_count(0)

    expect(laptop.locator("main footer")).to_contain_text("Build box is away")
    say(laptop, "SAY welcome back")
    expect(laptop.get_by_text("The message is kept")).to_be_visible()
    with machine.node(*starting):
        expect(laptop.get_by_text("welcome back", exact=True)).to_be_visible()
        expect(laptop.get_by_text("is away")).to_have_count(0)
        open_health(laptop)
        button(laptop, "Remove…").click()
        button(laptop, "Remove").click()
        expect(laptop.get_by_role("dialog")).to_have_count(0)
        go_back(laptop)
        expect(laptop.get_by_text("This chat's node was removed")).to_be_visible()
        laptop.reload()
        expect(laptop.get_by_text("welcome back", exact=True)).to_be_visible()
    for account in (site.account, machine):
        assert [entry.action for entry in audit_of(account)] == ["continue", "hand-over", "approve"]
