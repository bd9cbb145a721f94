"""A node's life as a process: it follows its own config, and stops on a signal.

Commands are declared when connecting, so each change of what is offered is a new connection.
"""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.live import LiveSettings
from doctor.config.settings import Settings
from doctor.report.terminal import printable
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID, Host
from doctor.runtime.catalog.index import Pace
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.node.offer import Offer, Withheld, present_offer
from doctor.runtime.node.uplink import Uplink

SETTINGS_POLL_SECONDS = 1

log = logging.getLogger(__name__)


async def run_node(
    config: Path | None, environment: Environment, url: str, token: str | None, name: str
) -> None:
    settings = LiveSettings(config, environment).current
    settings()  # Invalid settings stop us here, with their finding.
    uplink = Uplink(url, token, name, environment.doctor_dir)
    log.info("This is node %s, named %s.", uplink.node_id, printable(name))
    life = asyncio.create_task(follow_settings(uplink, settings, environment))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, life.cancel)
    with suppress(asyncio.CancelledError):
        await life


async def follow_settings(
    uplink: Uplink, settings: Callable[[], Settings], environment: Environment
) -> None:
    while True:
        await _serve(present_offer(settings), uplink, settings, environment)


async def _serve(
    offer: Offer, uplink: Uplink, settings: Callable[[], Settings], environment: Environment
) -> None:
    """Until the settings offer something else."""
    async with _host_for(offer, settings, environment) as host:
        # Each call asks again, so a withdrawal holds from the moment that the file is saved.
        link = asyncio.create_task(
            uplink.keep(lambda: host if present_offer(settings) == offer else None)
        )
        try:
            while present_offer(settings) == offer and not link.done():
                await asyncio.wait([link], timeout=SETTINGS_POLL_SECONDS)
        finally:
            link.cancel()
            await asyncio.wait([link])
        if not link.cancelled():
            link.result()


@asynccontextmanager
async def _host_for(
    offer: Offer, settings: Callable[[], Settings], environment: Environment
) -> AsyncIterator[Host | None]:
    if isinstance(offer, Withheld):
        log.warning("Offering nothing. %s", printable(offer.reason))
        yield None
        return
    log.info("Offering the sessions in %s.", printable(str(offer.codex_home)))
    async with Pool(settings, environment.variables) as pool:
        host = LocalHost(LOCAL_HOST_ID, "", offer, pool, Pace())
        # A gateway waits only seconds for a list, and Codex's first start takes longer.
        host.warm()
        try:
            yield host
        finally:
            host.close()
