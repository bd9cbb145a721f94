"""`codex-doctor stop`."""

import json
import sys

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    LOCAL_HOST,
    HostOption,
    ThreadArgument,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.report.terminal import Terminal
from doctor.runtime.client.route import Route


def stop(
    thread: ThreadArgument,
    host: HostOption = LOCAL_HOST,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Stop a session's running turn, and the commands that it started."""
    from doctor.cli.streams import note_change
    from doctor.operations.live import stop_session
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile, attach=True)
    reply = run_linked(route, lambda link: stop_session(link, thread, host))
    note_change("The turn was stopped.")
    if as_json:
        print(json.dumps(reply, indent=2))
        return
    terminal = Terminal(sys.stdout)
    terminal.line("Stopping. The chat says when it has." if "sessionKey" in reply else "Stopped.")
    for each in reply.get("stillRunning") or ():
        terminal.line((f"Still running: {each}", "yellow"))
