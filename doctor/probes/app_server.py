"""Checks that Codex and each endpoint answer, and that Codex has a login."""

import asyncio
from importlib.util import find_spec

from doctor.config.endpoints import endpoint_records
from doctor.config.load import Config
from doctor.config.settings import Connection, Endpoint, Rejection
from doctor.config.tree import Setting
from doctor.documents.masking import show_name
from doctor.findings import Code, Finding, Severity
from doctor.probes.codex_config import rejection
from doctor.probes.context import NEEDS_RUNTIME, Context
from doctor.probes.outcome import Outcome
from doctor.probes.quoting import known_secrets, quoted
from doctor.runtime.app_server.codex_settings import read_config, read_login
from doctor.runtime.app_server.daemon import ATTACH_ADVICE, daemon_is_running
from doctor.runtime.app_server.errors import (
    AppServerError,
    RetiredSetting,
    StillStarting,
    StorageFailed,
    Unavailable,
)
from doctor.runtime.client.route import ATTACH_VARIABLE

INDEXING = Code(
    "app-server.indexing",
    Severity.WARNING,
    "Codex had not answered by the deadline. Its first start on a home indexes every session.",
)
CONFIG_REJECTED = Code(
    "app-server.config-rejected",
    Severity.ERROR,
    "Codex rejects a value in its config.toml, so no chat can start.",
)
UNATTACHED = Code(
    "app-server.daemon-unattached",
    Severity.INFO,
    "Codex's daemon is running, and we are not attached to it.",
)
LOGGED_OUT = Code("login.missing", Severity.WARNING, "Codex has no login.")
UNREACHABLE = Code("endpoints.unreachable", Severity.ERROR, "An endpoint did not answer.")

_ACCOUNTS = {"apiKey": "with an API key", "chatgpt": "with ChatGPT"}


async def probe_app_server(context: Context) -> Outcome:
    connection = context.supervision
    if isinstance(connection, str):
        return Outcome(f"not tried: {connection}", skipped=True)
    try:
        version = await _connect_and_list(context, connection)
    except AppServerError as error:
        if type(error) is StillStarting:
            return Outcome("still starting", [INDEXING.at(None, str(error), error.hint)])
        if isinstance(error, RetiredSetting):
            return Outcome("no answer", [_rejection(error, connection)])
        return Outcome(
            "no answer", [failure_of(error, context.config, context.config.plugins.app_server)]
        )
    summary = f"Codex {version} answers over {connection.transport}"
    findings = await _check_own_config(context, connection)
    if findings:
        summary += ", but rejects its config.toml"
    attached = context.pool.is_attached or context.environment.get(ATTACH_VARIABLE) in ("1", "true")
    if not attached and daemon_is_running(connection):
        findings.append(UNATTACHED.at(None, ATTACH_ADVICE))
    return Outcome(summary, findings)


async def probe_login(context: Context) -> Outcome:
    """Ask Codex whether it is logged in. We never open `auth.json` or a keychain."""
    connection = context.supervision
    if isinstance(connection, str):
        return Outcome(f"not tried: {connection}", skipped=True)
    try:
        client = await context.pool.client(connection, timeout=context.seconds)
        login = await read_login(client, context.seconds)
    except AppServerError:
        return Outcome("unknown: the App Server did not say", skipped=True)
    if login.kind:
        return Outcome(f"logged in {_ACCOUNTS.get(login.kind, '')}".strip())
    if not login.required:
        return Outcome("not needed by Codex's model provider")
    if await _check_own_config(context, connection):
        # It then answers for its default provider, and not for the user's.
        return Outcome("unknown: Codex rejects its config.toml", skipped=True)
    message = "Codex is not logged in. Its sessions can be listed, but not continued."
    return Outcome("not logged in", [LOGGED_OUT.at(None, message, "Run 'codex login'.")])


async def probe_endpoints(context: Context) -> Outcome:
    settings = context.settings
    if isinstance(settings, str):
        return Outcome(f"not tried: {settings}", skipped=True)
    if isinstance(settings.endpoints, Rejection):
        return Outcome("not tried: the config has errors", skipped=True)
    if not endpoint_records(context.config):
        return Outcome("none configured", skipped=True)
    if not settings.tools:
        return Outcome("not tried: supervision is off", skipped=True)

    connections = [endpoint.connection for endpoint in settings.endpoints]
    if any(getattr(each, "url", None) for each in connections) and not find_spec("aiohttp"):
        return Outcome(f"not tried: {NEEDS_RUNTIME}", skipped=True)
    attempts = (_try_endpoint(context, *numbered) for numbered in enumerate(settings.endpoints))
    findings = [finding for finding in await asyncio.gather(*attempts) if finding]
    return Outcome(f"{len(connections) - len(findings)} of {len(connections)} answer", findings)


def failure_of(error: AppServerError, config: Config, setting: Setting) -> Finding:
    """Turn an error into a finding that quotes Codex, for the operator's eyes only."""
    detail = quoted(error.detail, known_secrets(config, setting))
    message = f"{error} ({detail})" if detail else str(error)
    hint = error.hint
    if hint in (None, Unavailable.hint):
        hint = "Check that its command starts, or that a server listens at its url."
    return error.code.at(setting.location if setting else None, message, hint)


async def _connect_and_list(context: Context, connection: Connection | Rejection) -> str:
    await context.pool.threads(connection, timeout=context.seconds).page(None, 1)
    return (await context.pool.client(connection, timeout=context.seconds)).info.version


async def _check_own_config(context: Context, connection: Connection) -> list[Finding]:
    try:
        client = await context.pool.client(connection, timeout=context.seconds)
        await read_config(client, context.seconds)
    except StorageFailed as error:
        return [_rejection(error, connection)]
    except AppServerError:
        pass
    return []


def _rejection(error: AppServerError, connection: Connection) -> Finding:
    home = connection.codex_home
    return rejection(CONFIG_REJECTED, error, home / "config.toml" if home else None)


async def _try_endpoint(context: Context, index: int, endpoint: Endpoint) -> Finding | None:
    setting = context.config.plugins.supervision / "endpoints" / index
    try:
        await _connect_and_list(context, endpoint.connection)
    except AppServerError as error:
        failure = failure_of(error, context.config, setting)
        given = setting / "id" or setting / "label"
        is_masked = given.substituted or show_name(given.text or "") != (given.text or "")
        message = f"Endpoint {index + 1 if is_masked else endpoint.id}: {failure.message}"
        code = INDEXING if type(error) is StillStarting else UNREACHABLE
        return code.at(failure.location, message, failure.hint)
    return None
