"""`codex-doctor continue`."""

import json
import shlex
import sys
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    ExpectFinalOption,
    Target,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal


def continue_(
    thread: Annotated[str, typer.Argument(help="A thread id from codex-doctor sessions.")],
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Continue a session as a chat, or find the chat that does. The session is not touched."""
    from doctor.cli.catalog_calls import locator
    from doctor.cli.link import Link, run_linked
    from doctor.cli.progress import Progress
    from doctor.runtime.wire.errors import Unreachable
    from doctor.runtime.wire.frames import Json

    async def branch(link: Link) -> Json:
        with Progress():
            reply = await link.call("sessions.catalog.continue", locator(thread))
        if not (isinstance(reply.get("sessionKey"), str) and reply["sessionKey"]):
            raise Unreachable("The gateway's reply has no usable sessionKey.")
        return reply

    reply = run_linked(Target(url, token, timeout, config, profile), branch)
    if as_json:
        print(json.dumps(reply, indent=2))
        return
    Terminal(sys.stdout).line(reply["sessionKey"])
    notes = Terminal(sys.stderr)
    if notice := reply.get("notice"):
        notes.line((str(notice), "yellow"))
    route = {"--url": url, "--config": config, "--profile": profile}
    options = [word for name, value in route.items() if value for word in (name, str(value))]
    command = shlex.join(["codex-doctor", "chat", reply["sessionKey"], *options])
    notes.line((f"{'After that' if notice else 'To go on'}: {command}", "dim"))
