"""Supervising real Codex terminals from the page: status, the inbox, watching and steering."""

import json
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.browser.steps import approvals, button, check, eventually, inbox, rows, sidebar
from tests.support.browser import add_stored_sessions
from tests.support.daemon import ASKING, newest_tool_result, workstation
from tests.support.form_server import add_form_server

pytestmark = pytest.mark.browser

PHONE = {"width": 390, "height": 664}
# A terminal names its session after the first message.
OURS = "SAY ready to go"


@pytest.fixture(scope="module")
def shared(provider):
    """Two terminals, a few stored sessions, and a gateway that is attached to the daemon."""
    with workstation(provider.base_url) as station:
        add_stored_sessions(station.codex_home, 5, ["A stored session"])
        add_form_server(station.codex_home)
        terminals = [station.terminal(), station.terminal()]
        for terminal in terminals:
            terminal.type(OURS)
            terminal.wait_for("• ready to go")
        with station.serve("--attach"):
            yield SimpleNamespace(station=station, terminals=terminals, work=station.work)


@pytest.fixture
def open_page(shared, visit):
    def open_page(**options):
        page = visit(shared.station.json("page")["page"], **options)
        expect(rows(page).filter(has_text="Idle")).to_have_count(2)
        return page

    yield open_page
    # So that one failure leaves no turn running for the next test.
    for terminal in shared.terminals:
        if any(words in terminal.screen() for words in (ASKING, "to interrupt")):
            terminal.press("Escape")


def running(page):
    return rows(page, "Running")


def settled(page):
    expect(approvals(page)).to_have_count(0)
    expect(running(page)).to_have_count(0)


def test_the_page_opens_on_what_waits_then_what_runs_and_answers_in_place(shared, open_page):
    asking, working = shared.terminals
    # With its timers stopped, the page learns only what is pushed.
    page = open_page(prepare=lambda page: page.add_init_script(NO_REFRESHES))
    expect(inbox(page)).to_contain_text("Nothing waits")

    working.type("STREAM 6000 0.1")
    expect(running(page)).to_contain_text(["Active"])
    asking.type("SHELL touch allowed")

    expect(approvals(page)).to_contain_text("touch allowed")
    expect(approvals(page)).to_contain_text(re.compile(rf"{OURS}.*Waiting for \d+", re.S))
    expect(page).to_have_title("(1) Sessions · Codex Doctor")
    expect(running(page)).to_contain_text(["Needs approval", "Active"])
    tops = [each.first.bounding_box()["y"] for each in (approvals(page), running(page), rows(page))]
    assert tops == sorted(tops)
    check(page)
    assert not (shared.work / "allowed").exists()

    button(page, "Allow once").click()
    expect(page).to_have_title("Sessions · Codex Doctor")
    expect(inbox(page)).to_contain_text("Allowed")
    working.press("Escape")
    settled(page)
    assert (shared.work / "allowed").exists()


NO_REFRESHES = """{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (text) {
    const isRefresh = /"sessions\\.(catalog\\.list|inbox)"/.test(text);
    if (!(isRefresh && document.querySelector("tbody tr"))) send.call(this, text);
  };
}"""


def test_nothing_moves_under_the_pointer(shared, open_page):
    first, second = shared.terminals
    page = open_page()
    row = rows(page).filter(has_text="A stored session")
    row.hover()
    place = row.bounding_box()

    first.type("SHELL touch first")
    expect(inbox(page).get_by_role("button", name="Show 1 new request")).to_contain_text(
        "touch first"
    )
    expect(rows(page).filter(has_text="Needs approval")).to_have_count(1)
    assert row.bounding_box() == place

    inbox(page).get_by_role("heading").hover()
    expect(approvals(page)).to_have_count(1)
    second.type("SHELL touch second")
    deny = button(approvals(page).filter(has_text="touch second"), "Deny")
    deny.hover()
    place = deny.bounding_box()

    first.wait_for(ASKING)
    first.press("y")
    expect(inbox(page)).to_contain_text("Answered elsewhere")
    expect(inbox(page)).not_to_contain_text("touch first")
    assert deny.bounding_box() == pytest.approx(place, abs=0.5)

    deny.click()
    settled(page)
    assert [(shared.work / name).exists() for name in ("first", "second")] == [True, False]


def test_an_answer_that_the_terminal_overtakes_does_nothing(shared, open_page):
    terminal = shared.terminals[0]
    page = open_page(prepare=lambda page: page.add_init_script(HOLD_ANSWERS))
    terminal.type("SHELL touch raced")
    button(page, "Allow once").click()

    terminal.press("Escape")
    settled(page)
    terminal.type("SHELL touch later")
    expect(approvals(page)).to_contain_text("touch later")
    page.evaluate("release()")

    expect(page.get_by_text("Too late")).to_contain_text("No request with that id is waiting")
    button(page, "Deny").click()
    page.evaluate("release()")
    settled(page)
    assert not any((shared.work / name).exists() for name in ("raced", "later"))


HOLD_ANSWERS = """{
  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (text) {
    if (text.includes('"sessions.answer"')) window.release = () => send.call(this, text);
    else send.call(this, text);
  };
}"""


def test_on_a_phone_a_request_and_its_buttons_are_one_screen(shared, open_page, provider):
    terminal = shared.terminals[0]
    page = open_page(viewport=PHONE, color_scheme="dark")
    (shared.work / "long.txt").write_text("".join(f"line {n}\n" for n in range(60)))
    patch = "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: long.txt\n*** End Patch\nE"

    terminal.type(f"CALL exec_command {json.dumps({'cmd': patch})}")
    for part in (page.get_by_text("-line 0"), button(page, "Deny"), button(page, "Allow once")):
        expect(part).to_be_in_viewport(ratio=0.99)
    expect(approvals(page)).to_contain_text("Scroll to its end")
    expect(button(page, "Allow once")).to_be_disabled()
    check(page)
    page.locator(".asked").evaluate("box => box.scrollTop = box.scrollHeight")
    button(page, "Allow once").click()
    page.mouse.move(0, 0)
    settled(page)
    assert not (shared.work / "long.txt").exists()

    terminal.type("ASK Which \u202ecolour?")
    expect(inbox(page)).to_contain_text("Which \\u{202e}colour?")
    expect(button(page, "Answer")).to_be_in_viewport(ratio=0.99)
    button(page, "Answer").click()
    expect(page.get_by_label("Or in your own words")).to_be_focused()
    page.get_by_role("radio", name="blue").check()
    button(page, "Answer").click()
    settled(page)
    assert '\\"answers\\":[\\"blue\\"]' in json.dumps(provider.requests[-1]["input"][-1])


def test_a_tools_form_refuses_what_does_not_fit_and_may_stay_blank(shared, open_page, provider):
    page = open_page()
    shared.terminals[0].type("CALL mcp__shop.order {}")
    button(page, "Allow once").click()
    expect(inbox(page)).to_contain_text("copies: ? (optional)")

    page.get_by_label("Your answer").fill("many")
    button(page, "Answer").click()
    expect(inbox(page)).to_contain_text("do not fit the form")
    page.get_by_label("Your answer").clear()
    button(page, "Answer").click()

    settled(page)
    assert "accept" in newest_tool_result(provider)


def test_a_session_is_watched_steered_and_stopped(shared, open_page):
    terminal = shared.terminals[1]
    page = open_page()
    gate = shared.work / "gate"
    loop = f"until [ -e {gate} ]; do echo tick$((n=n+1)); sleep 0.3; done"

    terminal.type(f"SHELL {loop}")
    approvals(page).get_by_role("link", name=OURS).click()
    transcript = page.get_by_role("region", name="Transcript")
    expect(transcript.get_by_text(OURS)).to_have_count(1)
    expect(page.get_by_role("textbox", name="Steer")).to_be_visible()
    check(page)
    page.get_by_role("textbox", name="Steer").fill("STREAM 7000 0.1")
    button(page, "Steer").click()
    expect(page.get_by_role("textbox", name="Steer")).to_be_empty()
    button(page, "Allow once").click()
    expect(transcript).to_contain_text("tick3")
    gate.touch()

    reply = transcript.get_by_role("article").last
    expect(reply).to_contain_text(re.compile(r"(\d+\.\d+ ){3}"))
    expect(transcript.get_by_text("STREAM 7000 0.1")).to_have_count(1)
    expect(transcript.get_by_role("article").filter(has_text="SHELL until")).to_have_count(1)
    expect(page.get_by_text(re.compile(r"^\d+ tokens$"))).to_be_visible()

    page.reload()
    expect(reply).to_contain_text(re.compile(r"… \d+\.\d+"))

    page.get_by_role("textbox", name="Steer").fill("too late")
    button(page, "Stop").click()
    expect(page.get_by_text("Steering never starts a turn")).to_be_visible()
    expect(button(page, "Steer")).to_be_disabled()
    expect(page.get_by_role("textbox", name="Steer")).to_have_value("too late")
    terminal.wait_for("interrupted")


def test_status_and_folder_filters_follow_the_sessions_and_outlast_a_reload(shared, open_page):
    page = open_page()
    page.get_by_role("combobox", name="Folder").press_sequentially("work")
    page.keyboard.press("Enter")
    expect(rows(page).locator("a")).to_have_text([OURS] * 2)
    page.get_by_role("combobox", name="Status").select_option("Waiting")
    page.reload()
    expect(page.get_by_role("heading", name="No session matches")).to_be_visible()
    expect(page.get_by_role("combobox", name="Folder")).to_have_value(str(shared.work))

    shared.terminals[0].type("SHELL touch filtered")
    expect(rows(page)).to_contain_text(["Needs approval"])

    button(page, "1 waiting").click()
    button(page, "Deny").click()
    settled(page)


SPY_ON_NOTIFICATIONS = """
document.hasFocus = () => false;
window.notified = [];
window.Notification = class {
  static permission = "default";
  static requestPermission = async () => (Notification.permission = "granted");
  constructor(title, { body }) { notified.push(Object.assign(this, { title, body })); }
  close() { this.isClosed = true; }
};
"""


def test_a_notification_is_offered_names_no_command_and_goes_with_its_request(shared, open_page):
    # A headless browser shows no notifications, and gives no way to see them.
    page = open_page(prepare=lambda page: page.add_init_script(SPY_ON_NOTIFICATIONS))
    button(page, "Notify me").click()
    expect(button(page, "Notify me")).to_have_attribute("aria-pressed", "true")

    shared.terminals[0].type("SHELL touch notified")
    eventually(page, "notified.length")
    assert page.evaluate("notified.map(each => [each.title, each.body])") == [
        [OURS, "Run a command"]
    ]

    page.evaluate("notified[0].onclick()")
    expect(page.get_by_role("heading", level=1)).to_have_text(OURS)
    button(page, "Deny").click()
    eventually(page, "notified[0].isClosed")


def test_the_gateway_and_the_daemon_may_each_die_while_a_request_waits(provider, visit):
    with workstation(provider.base_url) as station:
        terminal = station.terminal()
        terminal.type("SHELL touch survived")
        terminal.wait_for(ASKING)
        with station.serve() as gateway:
            page = visit(gateway.page)
            expect(page.get_by_text("Add --attach")).to_be_visible()
            expect(rows(page)).to_contain_text(["Activity unknown"])
            expect(inbox(page)).to_contain_text("Terminals are not followed")

        with station.serve("--attach") as gateway:
            page = visit(gateway.page)
            expect(button(page, "Allow once")).to_be_enabled()
            gateway.process.kill()
            expect(button(page, "Allow once")).to_be_disabled()
        terminal.press("y")
        terminal.wait_for("• done")
        assert (station.work / "survived").exists()

        with station.serve("--attach") as gateway:
            page = visit(gateway.page)
            terminal.type("SHELL touch orphaned")
            approvals(page).get_by_role("link").click()
            expect(page.get_by_role("article").last).to_contain_text("orphaned")
            station.kill_daemon()

            expect(approvals(page)).to_have_count(0)
            expect(sidebar(page)).not_to_contain_text("waiting")
            expect(button(page, "Stop")).to_be_hidden()
            expect(page.get_by_role("alert")).to_contain_text("daemon has ended")
        assert not (station.work / "orphaned").exists()
