"""The methods for the page's health report and sign-in."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path

from doctor.config.environment import Environment
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.store.records import now
from doctor.runtime.web.passes import Passes
from doctor.runtime.wire.callers import ADMIN, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import MAX_TOKEN_LENGTH, Json
from doctor.runtime.wire.schema import optional_text

# The doctor's checks rank above the runtime, so whoever starts the gateway hands them in.
HealthReport = Callable[[Pool], Awaitable[Json]]


def config_options(config: Path | None, environment: Environment) -> Json:
    """What a command needs to be told to find this gateway's config, quoted for a shell."""
    profile = environment.get("OPENCLAW_PROFILE")
    plain = Environment({"HOME": str(environment.user_home)}, environment.cwd)
    usual = (plain.with_profile(profile) if profile else plain).config_path
    path = environment.cwd / (config or environment.config_path)
    return {"path": None if path == usual else shlex.quote(str(path)), "profile": profile}


def add_page_methods(
    methods: Methods, passes: Passes, pool: Pool, report: HealthReport, options: Callable[[], Json]
) -> None:
    """All need the admin scope: findings name local files, and a pass opens every scope."""
    examining = asyncio.Lock()

    @methods.add("doctor.health", ADMIN)
    async def health(caller: Caller, params: Json) -> Json:
        # An examination starts programs, so a crowd of callers takes turns.
        async with examining:
            return await report(pool) | {"ts": now()}

    @methods.add("page.config", ADMIN)
    async def config(caller: Caller, params: Json) -> Json:
        return options()

    @methods.add("page.pass", ADMIN)
    async def renew(caller: Caller, params: Json) -> Json:
        # A pass issues no other pass, which would outlast the sign-out.
        secret = passes.renew(caller.browser_pass) if caller.browser_pass else passes.issue()
        if secret is None:
            raise invalid("The pass has ended.", "AUTH_TOKEN_MISMATCH")
        return {"pass": secret}

    @methods.add("page.signOut", ADMIN, **{"pass": optional_text(MAX_TOKEN_LENGTH)})
    async def sign_out(caller: Caller, params: Json) -> Json:
        secret = params["pass"] or caller.browser_pass
        if secret is None:
            raise invalid("pass must be given, since this connection has none.", "INVALID_PARAMS")
        passes.end(secret)
        return {"ok": True}
