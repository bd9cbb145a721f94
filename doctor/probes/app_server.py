"""Talking to Codex: the handshake and one list, the login, and each endpoint."""

import asyncio
from importlib.util import find_spec

from doctor.config.endpoints import endpoint_records
from doctor.config.load import Config
from doctor.config.settings import Connection, Endpoint, Rejection
from doctor.config.tree import Setting
from doctor.findings import Code, Finding, Severity
from doctor.probes.outcome import Outcome
from doctor.probes.quoting import known_secrets, quoted
from doctor.probes.site import NEEDS_RUNTIME, Site
from doctor.runtime.app_server.errors import (
    AppServerError,
    BadReply,
    StillStarting,
    StorageFailed,
    Unavailable,
)

INDEXING = Code(
    "app-server.indexing",
    Severity.WARNING,
    "Codex had not answered by the deadline. Its first start on a home indexes every session.",
)
CONFIG_REJECTED = Code(
    "app-server.config-rejected",
    Severity.ERROR,
    "Codex rejects a value in its config.toml, and runs on its defaults.",
)
LOGGED_OUT = Code(
    "login.missing", Severity.WARNING, "Codex needs a login to run turns, and has none."
)
UNREACHABLE = Code(
    "endpoints.unreachable", Severity.ERROR, "An endpoint did not answer a handshake and a list."
)

# The index answers at once, where a scan would read the rollouts.
_ONE_ROW = {"limit": 1, "archived": False, "modelProviders": [], "useStateDbOnly": True}
_ACCOUNTS = {"apiKey": "with an API key", "chatgpt": "with ChatGPT"}


async def probe_app_server(site: Site) -> Outcome:
    connection = site.supervision
    if isinstance(connection, str):
        return Outcome(f"not tried: {connection}", skipped=True)
    try:
        version = await _greet_and_list(site, connection)
    except AppServerError as error:
        if type(error) is StillStarting:
            return Outcome("still starting", [INDEXING.at(None, str(error), error.hint)])
        return Outcome(
            "no answer", [failure_of(error, site.config, site.config.plugins.app_server)]
        )
    summary = f"Codex {version} answers over {connection.transport}"
    return Outcome(summary, await _check_own_config(site, connection))


async def probe_login(site: Site) -> Outcome:
    """Codex is asked, so that neither `auth.json` nor a keychain is ever opened by us."""
    connection = site.supervision
    if isinstance(connection, str):
        return Outcome(f"not tried: {connection}", skipped=True)
    try:
        reply = await site.pool.request(
            connection, "account/read", {"refreshToken": False}, timeout=site.seconds
        )
    except AppServerError:
        return Outcome("unknown: the App Server did not say", skipped=True)
    if isinstance(account := reply.get("account"), dict):
        return Outcome(f"logged in {_ACCOUNTS.get(str(account.get('type')), '')}".strip())
    if not reply.get("requiresOpenaiAuth"):
        return Outcome("not needed by Codex's model provider")
    message = "Codex is not logged in. Its sessions can be listed, but not continued."
    return Outcome("not logged in", [LOGGED_OUT.at(None, message, "Run 'codex login'.")])


async def probe_endpoints(site: Site) -> Outcome:
    settings = site.settings
    if isinstance(settings, str):
        return Outcome(f"not tried: {settings}", skipped=True)
    if isinstance(settings.endpoints, Rejection):
        return Outcome("not tried: the config has errors", skipped=True)
    if not endpoint_records(site.config):
        return Outcome("none configured", skipped=True)
    if not settings.tools:
        return Outcome("not tried: supervision is off", skipped=True)

    connections = [endpoint.connection for endpoint in settings.endpoints]
    if any(getattr(each, "url", None) for each in connections) and not find_spec("aiohttp"):
        return Outcome(f"not tried: {NEEDS_RUNTIME}", skipped=True)
    attempts = (_try_endpoint(site, *numbered) for numbered in enumerate(settings.endpoints))
    findings = [finding for finding in await asyncio.gather(*attempts) if finding]
    return Outcome(f"{len(connections) - len(findings)} of {len(connections)} answer", findings)


def failure_of(error: AppServerError, config: Config, setting: Setting) -> Finding:
    """The error with Codex's own words, which only the operator may see."""
    detail = quoted(error.detail, known_secrets(config, setting))
    message = f"{error} ({detail})" if detail else str(error)
    hint = error.hint
    if hint in (None, Unavailable.hint):
        hint = "Check that its command starts, or that a server listens at its url."
    return error.code.at(setting.location if setting else None, message, hint)


async def _greet_and_list(site: Site, connection: Connection | Rejection) -> str:
    reply = await site.pool.request(connection, "thread/list", _ONE_ROW, timeout=site.seconds)
    if not isinstance(reply.get("data"), list):
        raise BadReply
    return (await site.pool.client(connection, timeout=site.seconds)).info.version


async def _check_own_config(site: Site, connection: Connection) -> list[Finding]:
    try:
        await site.pool.request(connection, "config/read", timeout=min(site.seconds, 1))
    except StorageFailed as error:
        message = f"Codex rejects its config.toml and runs on defaults: {quoted(error.detail)}."
        return [CONFIG_REJECTED.at(None, message, "Correct or remove that setting.")]
    except AppServerError:
        pass
    return []


async def _try_endpoint(site: Site, index: int, endpoint: Endpoint) -> Finding | None:
    setting = site.config.plugins.supervision / "endpoints" / index
    try:
        await _greet_and_list(site, endpoint.connection)
    except AppServerError as error:
        failure = failure_of(error, site.config, setting)
        is_filled_in = (setting / "id").substituted or (setting / "label").substituted
        message = f"Endpoint {index + 1 if is_filled_in else endpoint.id}: {failure.message}"
        code = INDEXING if type(error) is StillStarting else UNREACHABLE
        return code.at(failure.location, message, failure.hint)
    return None
