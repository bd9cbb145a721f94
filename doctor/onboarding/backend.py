"""Checks that the chosen inference backend answers a request."""

import asyncio

from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.onboarding import backend_failures as failures
from doctor.onboarding.backend_choice import Backend, choose_backend
from doctor.onboarding.backend_codex import check_through_codex
from doctor.onboarding.backend_failures import BackendFailed
from doctor.onboarding.backend_flags import BackendFlags, Kind
from doctor.onboarding.backend_http import check_over_http
from doctor.probes.context import Context
from doctor.probes.outcome import Outcome
from doctor.probes.quoting import known_secrets
from doctor.probes.waiting import in_thread
from doctor.runtime.app_server.errors import SecretUnavailable
from doctor.runtime.app_server.secrets import resolve
from doctor.runtime.live_settings import settings_of


async def probe_backend(config: Config, environment: Environment, flags: BackendFlags) -> Outcome:
    if flags.verified:
        return Outcome("verified by the caller")
    label = "unknown"
    try:
        backend = choose_backend(config, flags)
        label = backend.label
        async with (
            Context(config, environment, flags.seconds) as context,
            asyncio.timeout(context.seconds),
        ):
            if backend.kind is Kind.CODEX:
                await check_through_codex(context, backend.model)
            else:
                await _check_api(backend, context)
    except TimeoutError:
        failure = BackendFailed(failures.SILENT, f"No answer came within {flags.seconds:g} s.")
        return Outcome(label, [failure.finding])
    except BackendFailed as error:
        return Outcome(label, [error.finding])
    return Outcome(f"{label} answers")


async def _check_api(backend: Backend, context: Context) -> None:
    settings = settings_of(context.config)
    try:
        key = await resolve(backend.key, settings) if backend.key else None
        headers = {name: await resolve(value, settings) for name, value in backend.headers}
    except SecretUnavailable as error:
        message = str(error).replace("the Codex connection", "the backend")
        raise BackendFailed(failures.UNAUTHORIZED, message) from None
    secrets = list(known_secrets(context.config, context.config.root))
    await in_thread(lambda: check_over_http(backend, key, headers, secrets, context.seconds))
