"""A gateway's life as a process: start, announce, and stop on a signal."""

import asyncio
import resource
import signal
from collections.abc import Callable
from contextlib import nullcontext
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
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import exposed, listening

# Both listeners at their limits, with room to spare. Many systems start a process with 256.
OPEN_FILES = 4096


async def run_gateway(
    config: Path | None,
    environment: Environment,
    port: int,
    token: str | None,
    exposure: Exposure | None,
    on_ready: Callable[[str, str | None], None],
) -> None:
    """`on_ready` gets the loopback URL, and the one for other machines if there is one."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    _allow_open_files()
    settings = LiveSettings(config, environment).current
    async with open_runtime(settings, environment, lasting=True) as runtime:
        token = token or stored_token(environment)
        async with (
            listening(runtime, token, port) as url,
            exposed(runtime, token, exposure) if exposure else nullcontext() as remote_url,
        ):
            record = RunningGateway(url, token, sessions_served(config, environment))
            with announced(record, environment):
                on_ready(url, remote_url)
                await stop.wait()


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
