"""Writes the manual's lists of commands and checks from the code.

python -m tests.support.reference_pages
"""

import re
from itertools import groupby
from pathlib import Path

import typer
from typer.core import TyperArgument, TyperGroup

from doctor.checks.suite import CODES
from doctor.cli.app import build_app
from doctor.operations.codes import all_codes

DOCS = Path(__file__).parents[2] / "docs"
_GENERATED = "<!-- Written by `python -m tests.support.reference_pages`. -->\n"
_COMMANDS = """\
# Commands

`codex-doctor COMMAND --help` explains each option. `codex-doctor --install-completion` sets up
your shell to complete commands, options, thread ids, request ids and chat keys.

"""
_CHECKS = """\
# Checks

`codex-doctor explain ID` describes any id. `--only` and `--skip` take ids or groups, such as
`legacy`; they cannot hide an unreadable file or a refused write.

## Of a config's settings

Each is an error unless marked.

"""
_OTHERS = "\n## Of files, targets, repairs, probes and commands\n\n"


def pages():
    return {DOCS / "commands.md": _commands_page(), DOCS / "checks.md": _checks_page()}


def _commands_page():
    root = typer.main.get_command(build_app())
    entries = (_command_entry(names, command) for names, command in _walk((), root))
    return _GENERATED + _COMMANDS + "".join(entries)


def _walk(names, command):
    is_group = isinstance(command, TyperGroup)
    if not is_group or command.invoke_without_command:
        yield names, command
    for name in command.list_commands(None) if is_group else ():
        yield from _walk((*names, name), command.get_command(None, name))


def _command_entry(names, command):
    arguments = [_argument(each) for each in command.params if isinstance(each, TyperArgument)]
    options = [
        "/".join((*each.opts, *each.secondary_opts))
        for each in command.params
        if not isinstance(each, TyperArgument) and not each.hidden
    ]
    usage = " ".join((*names, *arguments)) or "codex-doctor"
    summary = _first_sentence(" ".join(command.help.split("\n\n")[0 if names else -1].split()))
    flags = f"\n  `{' '.join(options)}`" if options else ""
    return f"- **`{usage}`**: {summary}{flags}\n"


def _argument(argument):
    name = (argument.metavar or argument.name.upper()).strip("[].")
    name += "..." if argument.nargs == -1 else ""
    return name if argument.required else f"[{name}]"


def _checks_page():
    codes = all_codes().values()
    described = "".join(_check_entry(code) for code in codes if code in CODES)
    others = (code.id.partition(".") for code in codes if code not in CODES)
    listed = "".join(
        f"- `{group}.`: {', '.join(name for *_, name in ids)}\n"
        for group, ids in groupby(others, key=lambda parts: parts[0])
    )
    return _GENERATED + _CHECKS + described + _OTHERS + listed


def _check_entry(code):
    severity = "" if code.severity == "error" else f" ({code.severity})"
    return f"- `{code.id}`{severity}: {_first_sentence(code.meaning)}\n"


def _first_sentence(text):
    return re.sub(r"[$<]", r"\\\g<0>", re.split(r"(?<=[.?]) ", text)[0])


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
