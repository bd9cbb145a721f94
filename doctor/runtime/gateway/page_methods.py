"""What the operator's page needs beyond sessions, chats and nodes."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from doctor.runtime.app_server.pool import Pool
from doctor.runtime.gateway.methods import ADMIN, Caller, Method, Methods
from doctor.runtime.store.records import now
from doctor.runtime.web.passes import BROWSER_SECONDS, make_pass
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.params import Params

# The doctor's checks rank above the runtime, so whoever starts the gateway hands them in.
HealthReport = Callable[[Pool], Awaitable[Json]]


def page_methods(token: str, pool: Pool, report: HealthReport) -> Methods:
    examining = asyncio.Lock()

    async def health(caller: Caller, params: Params) -> Json:
        # An examination starts programs, so a crowd of callers takes turns.
        async with examining:
            return await report(pool) | {"ts": now()}

    async def new_pass(caller: Caller, params: Params) -> Json:
        return {"pass": make_pass(token, time.time() + BROWSER_SECONDS)}

    # Findings name local files, and a pass opens every scope.
    return {"doctor.health": Method(health, ADMIN, ()), "page.pass": Method(new_pass, ADMIN, ())}
