"""`codex-doctor answer`."""

import json
import sys
from getpass import getpass
from typing import Annotated, Any

import typer

from doctor.cli.completion import completing
from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal, printable
from doctor.runtime.client.route import Route


def answer(
    request: Annotated[
        str,
        typer.Argument(
            help="A request's id from codex-doctor inbox.", autocompletion=completing("requests")
        ),
    ],
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="ANSWER...",
            help="allow or decline, or one answer for each question. - reads one from the input.",
        ),
    ],
    host: Annotated[str | None, typer.Option(metavar="ID", help="Only this host.")] = None,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Allow, decline or answer one request of the inbox."""
    from doctor.cli.streams import note_change
    from doctor.operations.inbox import SCOPES, answer_request
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile, attach=True)
    reply = run_linked(
        route, lambda link: answer_request(link, request, words, host, _read), scopes=SCOPES
    )
    note_change("The request was answered.")
    if as_json:
        print(json.dumps(reply, indent=2))
    else:
        Terminal(sys.stdout).line(f"{str(reply.get('outcome')).title()}.")
    if notice := reply.get("notice"):
        Terminal(sys.stderr).line((str(notice), "yellow"))


def _read(question: dict[str, Any]) -> str:
    """Read an answer, keeping a secret off the screen and out of the shell's history."""
    if question.get("isSecret") and sys.stdin.isatty():
        return getpass(f"{printable(str(question.get('question')))} ")
    return sys.stdin.readline().rstrip("\r\n")
