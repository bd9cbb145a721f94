"""What an operator does and sees, as the tests say it."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

OVERFLOW = """[...document.querySelectorAll("html, .scroll")]
  .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className)"""


def host(page, label="Local Codex"):
    return page.get_by_role("region", name=label, exact=True)


def rows(page, label="Local Codex"):
    return host(page, label).locator("tbody tr")


def ids_shown(page):
    links = rows(page).locator("a").evaluate_all("links => links.map(link => link.hash)")
    return [link.rpartition("/")[2] for link in links]


def sidebar(page):
    return page.get_by_role("navigation")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_session(page, title, label="Local Codex"):
    host(page, label).get_by_role("link", name=title).click()
    expect(page.get_by_role("article").first).to_be_attached()


def continue_session(page, title="Very long thread"):
    open_session(page, title)
    button(page, "Continue in a branch").click()
    expect(page.get_by_text("The branch starts here")).to_be_visible()


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.get_by_role("textbox", name="Message").press("Enter")
    expect(page.get_by_role("textbox", name="Message")).to_be_empty()


def last_message(page):
    return page.get_by_role("article").last


def go_back(page):
    """Back within the page. Playwright's own waits in Firefox for a load that never comes."""
    page.evaluate(
        "new Promise(done => { addEventListener('popstate', () => done()); history.back() })"
    )


def refocus(page):
    page.evaluate("dispatchEvent(new Event('focus'))")


@contextmanager
def refreshing(page):
    """Refocus the window again and again, for a change that the gateway has yet to notice."""
    timer = page.evaluate("setInterval(() => dispatchEvent(new Event('focus')), 500)")
    yield
    page.evaluate("timer => clearInterval(timer)", timer)


def eventually(page, script, argument=None):
    """Playwright's own `wait_for_function` needs `eval`, which the page's policy forbids."""
    for _ in range(900):
        if page.evaluate(script, argument):
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"never true: {script}")


def check(page):
    """Axe finds nothing, and nothing scrolls sideways."""
    violations = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
    assert page.evaluate(OVERFLOW) == []


def inbox(page):
    return page.get_by_role("region", name="Needs you")


def approvals(page):
    return page.get_by_role("region", name="Approval")
