import random
import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from markdown_it import MarkdownIt

from doctor.cli.render.transcript import markdown
from doctor.report.markdown import escape_markdown

PIECES = (
    *("https://a.example/x", "www.a.example", "me@a.example", "mailto:", "me&#64;a.example"),
    *("[a]", "(http://a.example)", "[a]: b", "![i](x)", "<b>", "<http://a.example>", "-|-", "a"),
    *("```", "~~~", "**", "    ", "- ", "> ", "\n", "\n", " ", " ", *"`\\|*_~@.:/&"),
)


def on_github(source):
    return cmarkgfm.github_flavored_markdown_to_html(source, Options.CMARK_OPT_UNSAFE)


def messages(count):
    chance = random.Random(1)
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 12))) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see https://a.example/~x?a&b.", "see <code>https://a.example/~x?a&amp;b</code>."),
        ("**www.a.example**", "<strong><code>www.a.example</code></strong>"),
        ("me@a.example", "<code>me@a.example</code>"),
        ("<b>[a](http://a.example)", "&lt;b&gt;[a](<code>http://a.example</code>)"),
        ("`me@a.example` &lt; gpt-5.1", "<code>me@a.example</code> &amp;lt; gpt-5.1"),
    ],
)
def test_addresses_and_markup_are_shown_as_they_were_written(text, shown):
    assert on_github(escape_markdown(text)) == f"<p>{shown}</p>\n"


@pytest.mark.parametrize("render", [on_github, MarkdownIt().enable("table").render])
def test_no_message_yields_a_link_an_image_or_html(render):
    for text in messages(2000):
        export = "\n".join(markdown("t", [{"type": "agentMessage", "text": text}]))
        for source in (escape_markdown(text), export):
            assert not re.search(r"<(a|img|b)\b", render(source)), text
