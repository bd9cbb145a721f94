"""Runs the node process, following its config until a signal stops it.

Commands are declared when connecting, so each change of what is offered is a new connection.
"""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.report.terminal import printable
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.claims import Claims
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID
from doctor.runtime.catalog.index import Pace
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.live_settings import LiveSettings
from doctor.runtime.node.commands import Offering
from doctor.runtime.node.offer import NotOffered, Offer, present_offer
from doctor.runtime.node.uplink import Uplink
from doctor.runtime.store.store import Store

SETTINGS_POLL_SECONDS = 1

log = logging.getLogger(__name__)


class Options(NamedTuple):
    attach: bool = False
    allow_control: bool = False


async def run_node(
    config: Path | None,
    environment: Environment,
    url: str,
    token: str | None,
    name: str,
    options: Options,
) -> None:
    settings = LiveSettings(config, environment).current
    settings()  # Invalid settings stop us here, with their finding.
    uplink = Uplink(url, token, name, environment.doctor_dir)
    log.info("This is node %s, named %s.", uplink.node_id, printable(name))
    life = asyncio.create_task(follow_settings(uplink, settings, environment, options))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, life.cancel)
    with suppress(asyncio.CancelledError):
        await life


async def follow_settings(
    uplink: Uplink, settings: Callable[[], Settings], environment: Environment, options: Options
) -> None:
    while True:
        offer = present_offer(settings)
        async with _offering(offer, uplink.url, settings, environment, options) as offering:
            link = asyncio.create_task(uplink.keep(offering))
            try:
                while present_offer(settings) == offer and not link.done():
                    await asyncio.wait([link], timeout=SETTINGS_POLL_SECONDS)
            finally:
                link.cancel()
                await asyncio.wait([link])
            if not link.cancelled():
                link.result()


@asynccontextmanager
async def _offering(
    offer: Offer,
    url: str,
    settings: Callable[[], Settings],
    environment: Environment,
    options: Options,
) -> AsyncIterator[Offering | None]:
    if isinstance(offer, NotOffered):
        log.warning("Offering nothing. %s", printable(offer.reason))
        yield None
        return
    what = "control of the sessions" if options.allow_control else "the sessions"
    log.info("Offering %s in %s.", what, printable(str(offer.codex_home)))
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(Pool(settings, environment.variables))
        store = stack.enter_context(closing(Store(environment.doctor_dir)))
        claims = Claims(store) if options.allow_control else None
        host = LocalHost(LOCAL_HOST_ID, "", offer, pool, Pace(), claims, attach=options.attach)
        stack.callback(host.close)
        control = None
        if options.allow_control:
            # A node that is only read does without the chats' code, and its memory.
            from doctor.runtime.node.control import open_control

            opening = open_control(settings, environment, pool, store, host, url)
            control = await stack.enter_async_context(opening)
        yield Offering(host, control, lambda: present_offer(settings) == offer)
