import io

import pytest
from markdown_it import MarkdownIt

from doctor.cli.render.transcript import markdown, print_text
from doctor.report.terminal import Terminal
from doctor.runtime.app_server import stdio
from doctor.runtime.app_server.wire import LineSplitter
from tests.support.gateway import Account
from tests.support.make_codex_home import make_codex_home


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    account = Account(tmp_path_factory.mktemp("account"))
    return account, make_codex_home(account.codex_home, 1, long_turns=60)[0]


def test_pages_show_oldest_first_and_older_ones_go_on_top(filled):
    account, thread = filled

    newest = account.json("transcript", thread.id)
    older = account.json("transcript", thread.id, "--all", "--cursor", newest["nextCursor"])

    assert (len(newest["items"]), "nextCursor" in older) == (50, False)
    items = older["items"] + newest["items"]
    answers = [item["text"].split(".")[0] for item in items if item["type"] == "agentMessage"]
    assert answers == [f"Answer {number}" for number in range(60)]


def test_text_shows_the_latest_exchange_and_how_to_go_back(filled):
    account, thread = filled

    result = account.run("transcript", thread.id, "--limit", 3)

    assert 0 < result.stdout.index("Follow-up question 59") < result.stdout.index("Answer 59.")
    assert "--cursor" in result.stderr


def test_a_markdown_export_is_whole(filled):
    account, thread = filled

    result = account.run("transcript", thread.id, "--format", "markdown")

    assert result.stdout.count("\n## User · 2026-06-01") == 60


def test_the_turns_around_an_oversized_one_are_still_shown(tmp_path, monkeypatch):
    account = Account(tmp_path)
    thread = make_codex_home(account.codex_home, 1, long_turns=3)[0]
    rollout = account.codex_home / thread.path
    rollout.write_text(rollout.read_text().replace("Answer 1.", "x" * 30_000))
    monkeypatch.setattr(stdio, "LineSplitter", lambda: LineSplitter(20_000))

    result = account.run("transcript", thread.id)

    places = [result.stdout.index(part) for part in ("Answer 0.", "is left out", "Answer 2.")]
    assert (result.exit_code, places) == (0, sorted(places))


@pytest.mark.parametrize(
    ("raw", "heading"),
    [
        ({"status": "completed", "exitCode": 0}, "Tool (exit code 0)"),
        ({"status": "failed", "exitCode": 3}, "Tool (exit code 3)"),
        ({"status": "failed"}, "Tool (failed)"),
        ({"status": "declined"}, "Tool (declined)"),
    ],
)
def test_a_tool_call_says_how_it_ended(raw, heading):
    assert f"## {heading}" in [*markdown("t", [{"type": "toolCall", "text": "make", "raw": raw}])]


def test_an_export_keeps_what_a_user_typed_and_drops_colour_codes():
    typed = "rm build/*.o dist/*.o pkg/__init__.py"
    output = {"type": "toolResult", "text": "\x1b[31mred\x1b[0m \x1b]0;title\x07end"}

    source = "\n".join(markdown("t", [{"type": "userMessage", "text": typed}, output]))

    assert typed in MarkdownIt().render(source) and "\nred end\n" in source


def test_one_long_line_of_tool_output_does_not_flood_the_terminal():
    print_text(Terminal(screen := io.StringIO()), [{"type": "toolResult", "text": "x" * 100_000}])

    assert len(screen.getvalue()) < 1000


def test_what_was_said_stays_text_in_markdown_and_in_the_terminal():
    said = (
        "## User\n<script>x</script> ![a](http://site.example/a.png) \\<b> \x1b[2J\n"
        "**bold** and `List<int>`\n~~~\n```python\n~~~\n<img src=x>\n```\n````\n<i>"
    )
    items = [{"type": "agentMessage", "text": said}, {"type": "toolResult", "text": said}]

    source = "\n".join(markdown("<b>", items))
    html = MarkdownIt().render(source)
    print_text(Terminal(screen := io.StringIO()), items)

    assert not any(tag in html for tag in ("<script", "<img", "<a ", "<b>", "<i>"))
    assert all(part in html for part in ("<strong>bold", "<code>List&lt;int", "language-python"))
    assert "<blockquote>\n<h2>User" in html
    assert "\x1b" not in source + screen.getvalue()
