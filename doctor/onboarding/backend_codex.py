"""Checks Codex as a backend, with one small turn on a read-only thread that is not stored."""

import re
import tempfile
from collections.abc import Iterable

from doctor.onboarding import backend_failures as failures
from doctor.onboarding.backend_failures import BackendFailed
from doctor.onboarding.backend_http import PROMPT
from doctor.probes.app_server import failure_of, probe_login
from doctor.probes.context import Context
from doctor.probes.quoting import known_secrets, quoted
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import AppServerError, Disconnected
from doctor.runtime.app_server.events import ServerRequest, TurnCompleted
from doctor.runtime.app_server.records import Turn
from doctor.runtime.app_server.thread_settings import NewThread

_TOOLS = ("shell_tool", "view_image", "multi_agent")
_LOG_IN = "Run 'codex login', or choose another backend with --backend."


async def check_through_codex(context: Context, model: str | None) -> None:
    """Run the turn. Raises BackendFailed."""
    connection, app_server = context.supervision, context.config.plugins.app_server
    if isinstance(connection, str):
        hint = "Run codex-doctor to see more, and 'codex' once if you never have."
        raise BackendFailed(failures.UNREACHABLE, f"Codex was not tried: {connection}.", hint)
    try:
        client = await context.pool.client(connection, timeout=context.seconds)
        if (await probe_login(context)).findings:
            raise BackendFailed(failures.UNAUTHORIZED, "Codex is not logged in.", _LOG_IN)
        # An empty folder, so that no project's instructions or files reach the model.
        with tempfile.TemporaryDirectory() as folder:
            cwd = None if connection.transport == "websocket" else folder
            turn = await _run_turn(client, model, cwd)
    except AppServerError as error:
        failure = failure_of(error, context.config, app_server)
        raise BackendFailed(failures.UNREACHABLE, failure.message, failure.hint) from None
    if turn.status != "completed":
        raise _explain(turn, known_secrets(context.config, app_server))


async def _run_turn(client: Client, model: str | None, cwd: str | None) -> Turn:
    # Read-only replaces the user's profile and its denials, so no tool may read a file.
    config = {f"features.{tool}": False for tool in _TOOLS}
    instructions = "This is a connection test. Use no tool."
    new = NewThread(
        cwd, config, ephemeral=True, model=model, approval="never", instructions=instructions
    )
    async with client.subscriptions.start(new) as opened:
        with client.watch(opened.thread.id) as events:
            await client.threads.start_turn(opened.thread.id, PROMPT)
            async for event in events:
                if isinstance(event, ServerRequest):
                    await event.fail("Nothing is approved during a connection test.")
                elif isinstance(event, TurnCompleted):
                    return event.turn
    raise Disconnected


def _explain(turn: Turn, secrets: Iterable[str]) -> BackendFailed:
    kind, said = turn.error_kind, turn.error or "no reason given"
    status = re.search(r"httpStatusCode': (\d+)", kind) or re.search(r"status:? (\d{3})", said)
    code = failures.code_of_status(int(status[1]) if status else 0)
    if kind == "unauthorized":
        code = failures.UNAUTHORIZED
    elif "LimitExceeded" in kind:
        code = failures.RATE_LIMITED
    hint = _LOG_IN if code == failures.UNAUTHORIZED else None
    return BackendFailed(code, f"Codex's turn failed: {quoted(said, secrets)}.", hint)
