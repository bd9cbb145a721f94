"""Makes the README's pictures, from the real page and the real command.

python -m tests.browser.pictures
"""

import io
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import expect
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.browser.steps import rows
from tests.support.browser import chromium, new_context, retitle
from tests.support.cases import copy_fixture
from tests.support.gateway import COMMAND, Account, listed
from tests.support.make_codex_home import NEWEST, make_codex_home

IMAGES = Path(__file__).parents[2] / "docs/images"
SHARP = {"device_scale_factor": 2}
TITLES = (
    "Cap the retry delay in the payment client",
    "Why does the search index drift after a deploy?",
    "Split the billing export into monthly files",
    "Upgrade the test runner and fix what breaks",
    "Rewrite the getting started guide",
    "Find the memory leak in the image worker",
    "Add a dark theme to the settings screen",
    "Review the login flow for session fixation",
    "Speed up the cold start of the API",
    "Remove the old feature flags",
    "Make the date picker work by keyboard",
    "Move nightly backups to object storage",
    "Explain the flaky checkout test",
    "Draft release notes for 4.2",
    "Tidy the error messages of the importer",
    "Rotate the signing keys",
    "Paginate the orders endpoint",
)
# Black, red, green, yellow, blue, magenta, cyan and white.
PALETTE = ("17191b", "f59086", "7fd1a0", "e9b75c", "8ab8f2", "d0a0ea", "5ccbb9", "e5e7e8")
TERMINAL = """<body style="margin: 0"><pre style="margin: 0; padding: 24px; width: 1120px;
white-space: pre-wrap; font: 13px/1.45 'DejaVu Sans Mono', monospace;
color: {foreground}; background: {background}">{code}</pre>"""


def picture_the_page(browser, account):
    here = listed(make_codex_home(account.codex_home, 13, long_turns=0))
    there = listed(make_codex_home(account.home / "work", 5, seed=4, long_turns=0))
    retitle(account.codex_home, dict(zip(here, TITLES, strict=False)))
    retitle(account.home / "work", dict(zip(there, reversed(TITLES), strict=False)))
    account.configure(sessionCatalog={"homes": [str(account.home / "work")]})
    with account.serve() as gateway:
        page = new_context(browser, viewport={"width": 1280, "height": 828}, **SHARP).new_page()
        page.clock.set_fixed_time(NEWEST.timestamp() + 240)
        page.goto(gateway.page)
        expect(rows(page, "Local Codex · work")).to_have_count(len(there), timeout=60_000)
        rows(page).nth(1).get_by_role("link").evaluate("a => a.focus({focusVisible: false})")
        page.evaluate("document.fonts.ready")
        page.screenshot(path=IMAGES / "page.png")


def picture_the_doctor(browser, account):
    config = copy_fixture("commented", account.config.parent)
    output = subprocess.check_output(
        [COMMAND, "migrate", config.name],
        cwd=config.parent,
        env=account.variables | {"FORCE_COLOR": "1"},
        text=True,
    )
    output = output.replace(str(account.home), "~")
    console = Console(record=True, file=io.StringIO(), soft_wrap=True)
    console.print(
        Text.from_ansi(f"\x1b[2m$\x1b[0m codex-doctor migrate {config.name}\n{output.rstrip()}"),
        end="",
    )
    colours = [tuple(bytes.fromhex(colour)) for colour in PALETTE]
    theme = TerminalTheme(colours[0], colours[-1], colours)
    page = new_context(browser, **SHARP).new_page()
    page.set_content(console.export_html(theme=theme, code_format=TERMINAL, inline_styles=True))
    page.locator("pre").screenshot(path=IMAGES / "doctor.png")


def main():
    # Text without coloured fringes makes smaller files.
    with tempfile.TemporaryDirectory() as folder, chromium("--disable-lcd-text") as browser:
        picture_the_doctor(browser, Account(Path(folder, "doctor")))
        picture_the_page(browser, Account(Path(folder, "page")))


if __name__ == "__main__":
    main()
