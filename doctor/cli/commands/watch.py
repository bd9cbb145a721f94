"""`codex-doctor watch`."""

import json
import sys
from contextlib import suppress
from typing import Any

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


def watch(
    thread: ThreadArgument,
    host: HostOption = LOCAL_HOST,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Follow a running session: its messages, commands, output and token use."""
    from doctor.cli.render.watch import WatchDisplay
    from doctor.operations.live import SessionWatch
    from doctor.runtime.client.link import run_linked

    route = Route(url, token, timeout, config, profile, attach=True)
    session = SessionWatch()
    show = _print_line if as_json else WatchDisplay(Terminal(sys.stdout)).show
    # Ctrl-C is the usual way to leave.
    with suppress(KeyboardInterrupt):
        run_linked(
            route, lambda link: session.follow(link, thread, host, show), on_event=session.on_event
        )


def _print_line(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)
