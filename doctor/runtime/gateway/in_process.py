"""Calling the gateway's methods with no gateway running."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from doctor.config.environment import Environment
from doctor.config.settings import Settings
from doctor.runtime.gateway.methods import ADMIN, Caller, Identity, Methods, dispatch
from doctor.runtime.gateway.runtime import open_runtime
from doctor.runtime.wire.frames import Event, Json

# Whoever runs this process can already read and change everything that it can.
_OWNER = Identity("operator", frozenset({ADMIN}), "cli")


class InProcess:
    def __init__(self, methods: Methods, caller: Caller) -> None:
        self._methods = methods
        self._caller = caller

    async def call(self, method: str, params: Json) -> Json:
        return await dispatch(self._methods, self._caller, method, params)


@asynccontextmanager
async def in_process(
    settings: Callable[[], Settings], environment: Environment, on_event: Callable[[Event], None]
) -> AsyncIterator[InProcess]:
    caller = Caller("in-process", _OWNER, "local", lambda name, data: on_event(Event(name, data)))
    async with open_runtime(settings, environment, lasting=False) as runtime:
        with runtime.attending(caller):
            yield InProcess(runtime.methods, caller)
