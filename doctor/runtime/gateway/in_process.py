"""Calls the gateway's methods with no gateway running."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.runtime.gateway.methods import Methods, dispatch
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.wire.callers import ADMIN, Caller, Identity
from doctor.runtime.wire.frames import Event, Json


class InProcess:
    def __init__(self, methods: Methods, caller: Caller) -> None:
        self._methods = methods
        self._caller = caller

    async def call(self, method: str, params: Json) -> Json:
        return await dispatch(self._methods, self._caller, method, params)

    async def closed(self) -> None:
        """There is no connection to lose, so this never returns."""
        await asyncio.Future()


@asynccontextmanager
async def in_process(
    settings: Callable[[], Settings],
    environment: Environment,
    on_event: Callable[[Event], None],
    scopes: Collection[str] = (ADMIN,),
    *,
    attach: bool = False,
) -> AsyncIterator[InProcess]:
    """Call methods in this process. Any scope is granted, since its user can do it all."""
    owner = Identity("operator", frozenset(scopes), "cli")
    caller = Caller("in-process", owner, "local", lambda name, data: on_event(Event(name, data)))
    async with open_runtime(settings, environment, lasting=False, attach=attach) as runtime:
        with runtime.callers.connected(caller):
            yield InProcess(runtime.methods, caller)
