"""Makes the README's pictures, from the real page and the real command.

bash tests/support/loopback_only.sh .venv/bin/python -m tests.browser.pictures
"""

import io
import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.browser.steps import button, rows
from tests.support.browser import add_stored_sessions, chromium, new_context
from tests.support.daemon import workstation
from tests.support.gateway import COMMAND
from tests.support.mock_provider import MockProvider
from tests.support.openclaw import OpenClaw
from tests.support.releases import FIXTURES, put_codex_in_cache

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
PATCH = """apply_patch <<'E'
*** Begin Patch
*** Update File: retry.py
@@ def delay(attempt):
-    return 2**attempt
+    return min(2**attempt, 30)
*** End Patch
E"""
MIGRATE = {
    "cmd": "npm run db:migrate",
    "login": False,
    "sandbox_permissions": "require_escalated",
    "justification": "The migration needs the local database, which the sandbox cannot reach.",
}
# Each terminal's folder, title and message to the mock model.
TERMINALS = (
    ("payments", TITLES[0], f"CALL exec_command {json.dumps({'cmd': PATCH})}"),
    ("billing", TITLES[2], f"CALL exec_command {json.dumps(MIGRATE)}"),
    ("search", TITLES[1], "SLOW 600"),
)
# The folders are real, so their scratch parent is shortened as a home folder would be.
SHORTEN = """(home) => {
  for (const code of document.querySelectorAll(".request code")) {
    code.textContent = code.textContent.replace(home, "~");
  }
}"""


@contextmanager
def busy_workstation():
    """Real terminals that wait or work, beside stored sessions."""
    with MockProvider() as provider, workstation(provider.base_url) as station:
        config = station.codex_home / "config.toml"
        settings = config.read_text()
        add_stored_sessions(station.codex_home, 13, TITLES[3:])
        folders = [station.home / name for name, _, _ in TERMINALS]
        trust = "".join(f'[projects."{each}"]\ntrust_level = "trusted"\n' for each in folders)
        config.write_text(settings + trust)
        for station.work, (_, title, message) in zip(folders, TERMINALS, strict=True):
            station.work.mkdir()
            (station.work / "retry.py").write_text("def delay(attempt):\n    return 2**attempt\n")
            terminal = station.terminal()
            terminal.type(f"/rename {title}")
            terminal.wait_for(title)
            terminal.type(message)
        yield station


def picture_the_page(browser):
    with busy_workstation() as station, station.serve("--attach") as gateway:
        page = new_context(browser, viewport={"width": 1280, "height": 860}, **SHARP).new_page()
        page.goto(gateway.page)
        expect(rows(page, "Running")).to_have_count(len(TERMINALS))
        for number in range(2):
            expect(button(page, "Allow once").nth(number)).to_be_enabled()
        page.evaluate(SHORTEN, str(station.home))
        assert str(station.home) not in page.inner_text("body")
        page.evaluate("document.fonts.ready")
        page.screenshot(path=IMAGES / "page.png")


def picture_the_doctor(browser, home):
    openclaw = OpenClaw(home)
    shutil.copy(FIXTURES / "targets/small.json5", openclaw.config)
    put_codex_in_cache(home / "cache")
    variables = openclaw.variables | {"FORCE_COLOR": "1", "CODEX_DOCTOR_CACHE": str(home / "cache")}
    words = ["upgrade", openclaw.config.name, "--target", "openclaw"]
    output = subprocess.check_output(
        [COMMAND, *words], cwd=openclaw.config.parent, env=variables, text=True
    )
    output = output.replace(str(home), "~").rstrip()
    console = Console(record=True, file=io.StringIO(), soft_wrap=True)
    typed = f"\x1b[2m$\x1b[0m codex-doctor {' '.join(words)}"
    console.print(Text.from_ansi(f"{typed}\n{output}"), end="")
    colours = [tuple(bytes.fromhex(colour)) for colour in PALETTE]
    theme = TerminalTheme(colours[0], colours[-1], colours)
    page = new_context(browser, **SHARP).new_page()
    page.set_content(console.export_html(theme=theme, code_format=TERMINAL, inline_styles=True))
    page.locator("pre").screenshot(path=IMAGES / "doctor.png")


def main():
    expect.set_options(timeout=60_000)
    # Text without coloured fringes makes smaller files.
    with tempfile.TemporaryDirectory() as folder, chromium("--disable-lcd-text") as browser:
        picture_the_doctor(browser, Path(folder, "doctor"))
        picture_the_page(browser)


if __name__ == "__main__":
    main()
