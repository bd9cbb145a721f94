"""Checks that the runtime starts and lists sessions, on a scratch home."""

import asyncio
import os
import tempfile
from importlib import import_module
from pathlib import Path

from doctor.bundle.verification import NOT_WORKING, REINSTALL, Step, completed_step
from doctor.config.environment import Environment
from doctor.runtime.live_settings import LiveSettings

DEADLINE_SECONDS = 60

# A list in process needs none of these, and with them every dependency has been loaded.
_SERVERS = ("doctor.runtime.gateway.service", "doctor.runtime.tools.mcp_server")
_PASSED_ON = ("PATH", "SYSTEMROOT")
# No login, and nothing for which Codex would go to the network. Nobody asks the provider.
_CODEX_CONFIG = """\
model_provider = "none"
check_for_update_on_startup = false
model_providers.none = { name = "None", base_url = "http://127.0.0.1:0" }
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
features = { plugins = false, apps = false, shell_snapshot = false }
"""


class _NoList(Exception):
    pass


def check_runtime() -> Step:
    """Run the check. It blocks, in an event loop of its own."""
    try:
        with tempfile.TemporaryDirectory(prefix="codex-doctor-") as scratch:
            for name in _SERVERS:
                import_module(name)
            asyncio.run(_list(Path(scratch)))
    except TimeoutError:
        cause = f"there was no answer within {DEADLINE_SECONDS} s"
    except _NoList as error:
        cause = str(error)
    # Whatever goes wrong is the finding. No config or secret of the user's is within its reach.
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    else:
        return Step("runtime", "passed", "started on a scratch home, and listed its sessions")
    message = f"The runtime could not list the sessions of a scratch home: {cause.rstrip('.')}."
    return completed_step("runtime", "", [NOT_WORKING.at(None, message, REINSTALL)])


async def _list(home: Path) -> None:
    from doctor.runtime.gateway.in_process import in_process

    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(_CODEX_CONFIG)
    variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment = Environment({**variables, "HOME": str(home)}, home)
    settings = LiveSettings(None, environment).current
    async with (
        asyncio.timeout(DEADLINE_SECONDS),
        in_process(settings, environment, lambda event: None) as link,
    ):
        reply = await link.call("sessions.catalog.list", {"catalogId": "codex"})
    (catalog,) = reply["catalogs"]
    for each in (catalog, *catalog["hosts"]):
        if error := each.get("error"):
            raise _NoList(error["message"])
    if not catalog["hosts"]:
        raise _NoList("the catalog has no host")
