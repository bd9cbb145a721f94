"""One tiny turn of Codex, on a thread that is never stored and may change nothing."""

import re
import tempfile
from collections.abc import Iterable
from typing import Any

from doctor.onboarding import backend_failures as failures
from doctor.onboarding.backend_failures import BackendFailed
from doctor.onboarding.backend_http import PROMPT
from doctor.probes.app_server import failure_of, probe_login
from doctor.probes.quoting import known_secrets, quoted
from doctor.probes.site import Site
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError, Disconnected
from doctor.runtime.app_server.events import ServerRequest, thread_of

_LOG_IN = "Run 'codex login', or choose another backend with --backend."


async def check_through_codex(site: Site, model: str | None) -> None:
    """Raises BackendFailed."""
    connection, app_server = site.supervision, site.config.plugins.app_server
    if isinstance(connection, str):
        hint = "Run codex-doctor to see more, and 'codex' once if you never have."
        raise BackendFailed(failures.UNREACHABLE, f"Codex was not tried: {connection}.", hint)
    try:
        client = await site.pool.client(connection, timeout=site.seconds)
        if (await probe_login(site)).findings:
            raise BackendFailed(failures.UNAUTHORIZED, "Codex is not logged in.", _LOG_IN)
        # An empty folder, so that no project's instructions or files reach the model.
        with tempfile.TemporaryDirectory() as folder:
            cwd = None if connection.transport == "websocket" else folder
            turn = await _run_turn(client, model, cwd)
    except AppServerError as error:
        failure = failure_of(error, site.config, app_server)
        raise BackendFailed(failures.UNREACHABLE, failure.message, failure.hint) from None
    if turn.get("status") != "completed":
        raise _explain(turn.get("error") or {}, known_secrets(site.config, app_server))


async def _run_turn(client: Client, model: str | None, cwd: str | None) -> dict[str, Any]:
    thread = {
        "ephemeral": True,
        "model": model,
        "cwd": cwd,
        "sandbox": "read-only",
        "approvalPolicy": "never",
        "baseInstructions": "This is a connection test. Use no tool.",
    }
    thread_id = thread_of(await client.request("thread/start", thread))
    with client.watch(thread_id) as events:
        message = [{"type": "text", "text": PROMPT}]
        await client.request("turn/start", {"threadId": thread_id, "input": message})
        async for event in events:
            if isinstance(event, ServerRequest):
                await event.fail("Nothing is approved during a connection test.")
            elif event.method == "turn/completed":
                return dict(event.params.get("turn") or {})
    raise Disconnected


def _explain(error: dict[str, Any], secrets: Iterable[str]) -> BackendFailed:
    kind, said = str(error.get("codexErrorInfo")), str(error.get("message") or "no reason given")
    status = re.search(r"httpStatusCode': (\d+)", kind) or re.search(r"status:? (\d{3})", said)
    code = failures.code_of_status(int(status[1]) if status else 0)
    if kind == "unauthorized":
        code = failures.UNAUTHORIZED
    elif "LimitExceeded" in kind:
        code = failures.RATE_LIMITED
    hint = _LOG_IN if code == failures.UNAUTHORIZED else None
    return BackendFailed(code, f"Codex's turn failed: {quoted(said, secrets)}.", hint)
