"""Finds the Codex homes of the user, the agents and the catalog."""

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
    """The agent that OpenClaw marks as its default. Where it has none, the first."""
    section, agents = config.root / "agents", _agents(config)
    marked = [agent for agent in agents if (agent[1] / "default").value is True]
    if marked and (section / "ownership").value != "explicit":
        return marked[0]
    named = (section / "defaults" / "systemAgent" / "agentId").text
    return next((a for a in agents if named and _normal_id(a[0]) == _normal_id(named)), agents[0])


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
    return config.environment.state_dir / "agents" / _normal_id(agent_id) / "agent" / "codex-home"


def _normal_id(agent_id: str) -> str:
    name = agent_id.strip().lower()
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        return name
    return re.sub(r"[^a-z0-9_-]+", "-", name).strip("-")[:64] or "main"
