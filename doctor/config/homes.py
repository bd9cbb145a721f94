"""Which folder each home scope stands for."""

import os
import re
from pathlib import Path

from doctor.config.load import Config
from doctor.config.settings import CatalogHome, HomeScope
from doctor.config.tree import Setting


def codex_home(config: Config, scope: HomeScope) -> Path:
    if scope == "agent":
        return _agent_home(config, *default_agent(config))
    environment = config.environment
    chosen = environment.get("CODEX_HOME") or environment.user_home / ".codex"
    return Path(os.path.normpath(environment.cwd / chosen))


def default_agent(config: Config) -> tuple[str, Setting]:
    agents = _agents(config)
    return next((agent for agent in agents if (agent[1] / "default").value is True), agents[0])


def belongs_to_an_agent(config: Config, home: Path) -> bool:
    usual_shape = home.match("agents/*/agent/codex-home")
    return usual_shape or any(home == _agent_home(config, *agent) for agent in _agents(config))


def catalog_homes(config: Config) -> tuple[CatalogHome, ...]:
    homes = (config.plugins.settings / "sessionCatalog" / "homes").items
    return tuple(
        CatalogHome(config.environment.resolve(path), (home / "label").text)
        for home in homes
        if (path := home.text or (home / "path").text)
    )


def _agents(config: Config) -> list[tuple[str, Setting]]:
    section = config.root / "agents"
    named = [(agent.key, agent) for agent in (section / "entries").members]
    listed = [((agent / "id").text or "main", agent) for agent in (section / "list").items]
    return named or listed or [("main", section / "entries" / "main")]


def _agent_home(config: Config, agent_id: str, agent: Setting) -> Path:
    if folder := (agent / "agentDir").text:
        return config.environment.resolve(folder) / "codex-home"
    name = re.sub(r"[^a-z0-9_-]+", "-", agent_id.lower()).strip("-")[:64] or "main"
    return config.environment.state_dir / "agents" / name / "agent" / "codex-home"
