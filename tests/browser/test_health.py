import re
import shlex
import signal

import pytest
from playwright.sync_api import expect

from tests.browser.steps import button, go_back, host, open_session, refocus, rows, sidebar
from tests.support.gateway import Account, listed
from tests.support.make_codex_home import make_codex_home

pytestmark = pytest.mark.browser


def entry(page, term):
    return page.locator("dl > div").filter(has=page.locator("dt", has_text=term)).locator("dd")


def test_health_shows_findings_and_settings_as_the_config_changes(make_site, visit):
    site = make_site(supervision={"allowWriteControls": True})
    page = visit(site.gateway.page)

    sidebar(page).get_by_role("link", name="Health").click()
    expect(entry(page, "OpenClaw config")).to_contain_text("openclaw.json:1")
    expect(entry(page, "App Server")).to_contain_text("answers")
    expect(entry(page, "Agent tools")).to_have_text(re.compile("^Off"))
    expect(entry(page, "Supervision")).to_contain_text(str(site.account.codex_home))

    site.account.configure(supervision={"enabled": True})
    button(page, "Check again").click()
    expect(entry(page, "Agent tools")).to_have_text(re.compile("^On"))
    expect(entry(page, "OpenClaw config").locator(".finding")).to_have_count(0)

    site.account.configure(supervision={"enabled": "yes"})
    button(page, "Check again").click()
    expect(entry(page, "OpenClaw config")).to_contain_text("Error.")
    expect(page.get_by_text("until the config is fixed")).to_be_visible()


def test_a_config_that_breaks_shows_everywhere_with_advice_that_works(tmp_path, visit):
    account = Account(tmp_path)
    account.config = tmp_path / "my configs" / "team.json"
    account.config.parent.mkdir()
    account.configure()
    make_codex_home(account.codex_home, 2, long_turns=0)
    with account.serve("--config", "my configs/team.json") as gateway:
        page = visit(gateway.page)
        sidebar(page).get_by_role("link", name="Health").click()
        expect(entry(page, "OpenClaw config")).to_contain_text("team.json")
        expect(entry(page, "OpenClaw config").locator(".finding")).to_have_count(0)

        account.configure(supervision={"enabled": "yes"})
        refocus(page)

        expect(entry(page, "OpenClaw config")).to_contain_text("Error.")
        expect(sidebar(page).get_by_role("link", name="Health")).to_contain_text("Invalid config")
        expect(sidebar(page)).to_contain_text("The gateway's config is invalid")
        sidebar(page).get_by_role("link", name="Sessions").click()
        advice = page.get_by_role("alert").locator("code")
        expect(advice).to_have_text(f"codex-doctor --config '{account.config}'")

        account.config.write_text('{"plugins": {"entries": {"codex-supervisor": {}}}}')
        page.get_by_role("link", name="Open Health").click()
        refocus(page)
        expect(sidebar(page)).not_to_contain_text("Invalid config")
        advice = page.locator(".finding code", has_text="codex-doctor migrate").first
        expect(advice).to_contain_text("team.json")
        assert account.run(*shlex.split(advice.inner_text())[1:]).exit_code == 0
        assert "codex-supervisor" not in account.config.read_text()


def test_a_node_is_approved_read_and_then_fails_alone(site, visit, tmp_path):
    machine = Account(tmp_path / "machine")
    machine.configure(sessionCatalog={"enabled": True})
    remote = listed(make_codex_home(machine.codex_home, 3, seed=3, long_turns=2))
    page = visit(site.gateway.page)
    expect(rows(page)).to_have_count(len(site.threads))

    with machine.node(site.gateway.url, site.gateway.token, "--name", "Build <box>") as node:
        sidebar(page).get_by_role("link", name="Health 1 request").click()
        request = page.get_by_role("region", name="Request from Build <box>")
        button(page, "Approve device").click()
        expect(request).to_contain_text("Read its transcripts")
        # The second half of a double click that was meant for the request before.
        button(page, "Reject").dispatch_event("click", {"detail": 2})
        button(page, "Approve commands").click()
        expect(entry(page, "Build <box>")).to_contain_text("Connected")

        sidebar(page).get_by_role("link", name="Sessions").click()
        expect(rows(page, "Build <box>")).to_have_count(len(remote))
        open_session(page, "Very long thread", "Build <box>")
        for name in ("Archive…", "Continue in a branch"):
            expect(button(page, name)).to_be_disabled()
            expect(button(page, name)).to_have_accessible_description(re.compile("read-only"))

        node.send_signal(signal.SIGSTOP)
        go_back(page)
        page.reload()
        expect(rows(page)).to_have_count(len(site.threads))
        expect(page.locator("main").get_by_role("status", name="Waiting for hosts")).to_be_visible()
        expect(host(page, "Build <box>")).to_contain_text("did not answer in time")

    expect(host(page, "Build <box>")).to_contain_text(re.compile("offline|not connected"))
    expect(rows(page)).to_have_count(len(site.threads))
