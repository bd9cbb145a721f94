"""`codex-doctor continue`."""

import json
import shlex
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    LOCAL_HOST,
    ExpectFinalOption,
    HostOption,
    ThreadArgument,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.cli.streams import note_change
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


def continue_(
    thread: ThreadArgument,
    host: HostOption = LOCAL_HOST,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Make a new branch if the session has moved on.")
    ] = False,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Continue a session as a chat, or find the chat that does. The session is not touched."""
    from doctor.cli.render.chats import moved_on
    from doctor.cli.render.progress import Progress
    from doctor.operations.chats import continue_session
    from doctor.runtime.client.catalog import locator
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile)
    where = locator(thread, host) | ({"fresh": True} if fresh else {})
    with Progress():
        reply = run_linked(route, lambda link: continue_session(link, where))
    note_change(f"The session continues in the chat {reply['sessionKey']}.")
    if as_json:
        print(json.dumps(reply, indent=2))
        return
    Terminal(sys.stdout).line(reply["sessionKey"])
    notes = Terminal(sys.stderr)
    for gap in reply.get("leftOut") or ():
        notes.line((str(gap), "yellow"))
    if reply.get("movedOn"):
        notes.line((moved_on(thread, host), "yellow"))
    if notice := reply.get("notice"):
        notes.line((str(notice), "yellow"))
    given = {"--url": url, "--config": config, "--profile": profile}
    options = [word for name, value in given.items() if value for word in (name, str(value))]
    command = shlex.join(["codex-doctor", "chat", reply["sessionKey"], *options])
    notes.line((f"{'After that' if notice else 'To go on'}: {command}", "dim"))
