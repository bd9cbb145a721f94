"""Calling the gateway's methods with no gateway running."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.runtime.gateway.methods import ADMIN, Caller, Identity, Methods, dispatch
from doctor.runtime.gateway.runtime import open_runtime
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
) -> AsyncIterator[InProcess]:
    """Any scope may be taken: whoever runs this process can already do all that it can."""
    owner = Identity("operator", frozenset(scopes), "cli")
    caller = Caller("in-process", owner, "local", lambda name, data: on_event(Event(name, data)))
    async with open_runtime(settings, environment, lasting=False) as runtime:
        with runtime.attending(caller):
            yield InProcess(runtime.methods, caller)
