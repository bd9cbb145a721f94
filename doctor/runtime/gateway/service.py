"""A gateway's life as a process: start, announce, and stop on a signal."""

import asyncio
import signal
from collections.abc import Callable
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.live import LiveSettings
from doctor.runtime.gateway.discovery import (
    RunningGateway,
    announced,
    sessions_served,
    stored_token,
)
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.gateway.server import listening


async def run_gateway(
    config: Path | None,
    environment: Environment,
    port: int,
    token: str | None,
    on_ready: Callable[[str], None],
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    settings = LiveSettings(config, environment).current
    async with open_runtime(settings, environment, lasting=True) as runtime:
        token = token or stored_token(environment)
        async with listening(runtime, token, port) as url:
            record = RunningGateway(url, token, sessions_served(config, environment))
            with announced(record, environment):
                on_ready(url)
                await stop.wait()
