"""Describes a chat's access for `explain`. Codex is not started: its config.toml is read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from doctor.config.access import Access, CodexSettings, Stop, decide_access, stop_of
from doctor.config.discards import check_discards
from doctor.config.limits import ignored
from doctor.config.load import Config
from doctor.config.settings import Connection, Rejection, Settings
from doctor.runtime.live_settings import settings_of


def chat_access(config: Config) -> dict[str, Any]:
    config = replace(config, discarded=any(check_discards(config)))
    settings = settings_of(config)
    return {
        "ordinary": _answers(settings, settings.harness),
        "continued": _answers(settings, settings.supervision),
        "ignored": [setting.name for setting in ignored(config)],
    }


def _answers(settings: Settings, connection: Connection | Rejection) -> dict[str, Any]:
    if stop := stop_of(settings):
        return _as_json(stop)
    if isinstance(connection, Rejection):
        return {"stopped": "The connection is rejected."}
    if connection.codex_home is None:
        return {"unknown": "It depends on the server's own settings."}
    try:
        codex = CodexSettings(_read(connection.codex_home / "config.toml"))
        return {
            name: _as_json(decide_access(codex._replace(trust=trust), settings))
            for name, trust in (("trustedFolder", "trusted"), ("otherFolder", None))
        }
    # The last three come from a value of the wrong type, which Codex refuses too.
    except (OSError, ValueError, RecursionError, TypeError, AttributeError):
        return {"unknown": "Codex's config.toml cannot be read."}


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    if not path.is_file():
        raise OSError
    import tomlkit  # Slow to import. Unlike tomllib it reads TOML 1.1, as Codex does.

    return tomlkit.parse(path.read_text("utf-8-sig")).unwrap()


def _as_json(answer: Access | Stop) -> dict[str, Any]:
    if isinstance(answer, Stop):
        return {"stopped": answer.reason}
    approval, sandbox = answer
    mode = None if sandbox.profile else sandbox.mode
    fields = {"approvalPolicy": approval, "sandbox": mode, "profile": sandbox.profile}
    return {**fields, "summary": str(answer)}
