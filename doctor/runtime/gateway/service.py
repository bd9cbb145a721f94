"""A gateway's life as a process: start, announce, and stop on a signal."""

import asyncio
import resource
import signal
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.live import LiveSettings
from doctor.runtime.gateway.discovery import (
    RunningGateway,
    announced,
    sessions_served,
    stored_token,
)
from doctor.runtime.gateway.exposure import Exposure
from doctor.runtime.gateway.page_methods import HealthReport, page_methods
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import exposed, listening
from doctor.runtime.web.passes import signed_in_link

# Both listeners at their limits, with room to spare. Many systems start a process with 256.
OPEN_FILES = 4096


async def run_gateway(
    config: Path | None,
    environment: Environment,
    port: int,
    token: str | None,
    exposure: Exposure | None,
    health: HealthReport,
    on_ready: Callable[[str, str | None, str], None],
) -> None:
    """`on_ready` gets the loopback URL, any for other machines, and the link to the page."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    _allow_open_files()
    settings = LiveSettings(config, environment).current
    async with open_runtime(settings, environment, lasting=True) as runtime:
        token = token or stored_token(environment)
        for_page = page_methods(token, runtime.pool, health)
        runtime = replace(runtime, methods={**runtime.methods, **for_page})
        async with (
            listening(runtime, token, port) as url,
            exposed(runtime, token, exposure) if exposure else nullcontext() as remote_url,
        ):
            record = RunningGateway(url, token, sessions_served(config, environment))
            with announced(record, environment):
                on_ready(url, remote_url, signed_in_link(url, token, time.time()))
                await stop.wait()


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
