"""Runs the gateway process until a signal stops it."""

import asyncio
import resource
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from doctor.config.environment import Environment
from doctor.runtime.gateway.discovery import (
    RunningGateway,
    announced,
    sessions_served,
    stored_token,
)
from doctor.runtime.gateway.page_methods import HealthReport, add_page_methods, config_options
from doctor.runtime.gateway.remote_listener import Listener
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import exposed, listening
from doctor.runtime.live_settings import LiveSettings
from doctor.runtime.web.passes import Passes

# Both listeners at their limits, with room to spare. Many systems start a process with 256.
OPEN_FILES = 4096


async def run_gateway(
    config: Path | None,
    environment: Environment,
    port: int,
    token: str | None,
    remote: Listener | None,
    health: HealthReport,
    on_ready: Callable[[str, str | None, str], None],
    attach: bool = False,
) -> None:
    """Run the gateway until it is stopped.

    `on_ready` gets the loopback URL, any for other machines, and the link to the page.
    """
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    _allow_open_files()
    settings = LiveSettings(config, environment).current
    async with (
        open_runtime(settings, environment, lasting=True, attach=attach) as runtime,
        AsyncExitStack() as stack,
    ):
        token = token or stored_token(environment)
        passes = Passes(environment.doctor_dir, token)
        stack.callback(asyncio.create_task(passes.follow()).cancel)
        options = partial(config_options, config, environment)
        add_page_methods(runtime.methods, passes, runtime.pool, health, options)
        runtime = replace(runtime, passes=passes)
        async with (
            listening(runtime, token, port) as url,
            exposed(runtime, token, remote) if remote else nullcontext() as remote_url,
        ):
            record = RunningGateway(url, token, sessions_served(config, environment))
            with announced(record, environment):
                on_ready(url, remote_url, passes.link(url))
                await stop.wait()


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
