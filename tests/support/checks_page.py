"""Writes docs/checks.md from the findings that the code declares.

python -m tests.support.checks_page
"""

from itertools import groupby
from pathlib import Path

from doctor.cli.codes import all_codes

PAGE = Path(__file__).parents[2] / "docs/checks.md"
INTRODUCTION = """\
# Checks

Every finding has one of these ids. `codex-doctor explain ID` prints its meaning. `--only` and
`--skip` take ids or whole groups, such as `legacy`; they cannot hide a file that could not be read
or a write that was refused. `python -m tests.support.checks_page` writes this page.
"""


def render():
    parts = [INTRODUCTION]
    for group, codes in groupby(all_codes().values(), key=lambda code: code.id.partition(".")[0]):
        parts.append(f"\n## {group}\n\n| Id | Severity | Meaning |\n|---|---|---|\n")
        for code in codes:
            meaning = code.meaning.replace("|", "\\|").replace("$", "\\$").replace("<", "\\<")
            parts.append(f"| `{code.id}` | {code.severity} | {meaning} |\n")
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render())
