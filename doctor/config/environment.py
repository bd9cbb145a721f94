"""Finds OpenClaw's home, state folder and config from the process's variables."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from doctor.findings import CannotRun, Code, Severity

BAD_PROFILE = Code("usage.profile", Severity.ERROR, "OpenClaw does not accept the profile name.")

CONFIG_NAMES = ("openclaw.json", "clawdbot.json")
_PROFILE_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


@dataclass(frozen=True)
class Environment:
    variables: Mapping[str, str] = field(repr=False)
    cwd: Path
    # The `.env` files that are there and were not read, each with the cause.
    unread_dotenvs: tuple[tuple[Path, str], ...] = ()

    @classmethod
    def current(cls, profile: str | None = None) -> "Environment":
        environment = cls(dict(os.environ), Path.cwd())
        return environment.with_profile(profile) if profile else environment

    def get(self, name: str) -> str | None:
        return self.variables.get(name, "").strip() or None

    def with_profile(self, profile: str) -> "Environment":
        """As `openclaw --profile`: explicit paths stand, unless another profile set them."""
        inherited = self._profile_dir(self.get("OPENCLAW_PROFILE") or "default")
        state_dir = self._path("OPENCLAW_STATE_DIR")
        config = self._path("OPENCLAW_CONFIG_PATH")
        if state_dir in (None, inherited):
            state_dir = self._profile_dir(profile)
            config = None if config == inherited / CONFIG_NAMES[0] else config
        assert state_dir
        chosen = {
            "OPENCLAW_PROFILE": profile,
            "OPENCLAW_STATE_DIR": str(state_dir),
            "OPENCLAW_CONFIG_PATH": str(config or state_dir / CONFIG_NAMES[0]),
        }
        return Environment({**self.variables, **chosen}, self.cwd)

    @cached_property
    def user_home(self) -> Path:
        """The account's home, which is where Codex looks, whatever OPENCLAW_HOME says."""
        return self.cwd / (self._home("HOME") or self._home("USERPROFILE") or Path.home())

    @cached_property
    def home(self) -> Path:
        chosen = self._home("OPENCLAW_HOME")
        return self._expand(chosen, self.user_home) if chosen else self.user_home

    @cached_property
    def state_dir(self) -> Path:
        usual = self._state_dirs()
        return self._path("OPENCLAW_STATE_DIR") or _first_existing(usual)

    @cached_property
    def doctor_dir(self) -> Path:
        """The runtime's own state. Whoever creates it does so with mode 0700."""
        return self.state_dir / "codex-doctor"

    @cached_property
    def config_path(self) -> Path:
        """The config that OpenClaw would read, or create if there is none."""
        folders = [self.state_dir] if self.get("OPENCLAW_STATE_DIR") else self._state_dirs()
        found = [folder / name for folder in (self.state_dir, *folders) for name in CONFIG_NAMES]
        return self._path("OPENCLAW_CONFIG_PATH") or _first_existing(found)

    @property
    def lacks_config(self) -> bool:
        """Whether no config exists. A dangling link or an unreadable folder may hide one."""
        try:
            self.config_path.lstat()
        except OSError as error:
            return isinstance(error, FileNotFoundError)
        return False

    @cached_property
    def include_roots(self) -> list[Path]:
        roots = (self.get("OPENCLAW_INCLUDE_ROOTS") or "").split(os.pathsep)
        return [self.resolve(root.strip()) for root in roots if root.strip()]

    @property
    def read_only_switch(self) -> str | None:
        """The variable that forbids changing the config, if one is set."""
        switches = ("OPENCLAW_NIX_MODE", "OPENCLAW_CONFIG_READONLY")
        return next((name for name in switches if self.variables.get(name) == "1"), None)

    def resolve(self, path: str) -> Path:
        """A path from a variable or setting, with `~` standing for OpenClaw's home."""
        return self._expand(path, self.home)

    def _expand(self, path: str, home: Path) -> Path:
        if path == "~" or path.startswith(("~/", "~\\")):
            return Path(os.path.normpath(home / path[2:]))
        return Path(os.path.normpath(self.cwd / path))

    def _home(self, name: str) -> str | None:
        value = self.get(name)
        return None if value in ("undefined", "null") else value

    def _path(self, name: str) -> Path | None:
        value = self.get(name)
        return self.resolve(value) if value else None

    def _state_dirs(self) -> list[Path]:
        return [self.home / ".openclaw", self.home / ".clawdbot"]

    def _profile_dir(self, profile: str) -> Path:
        if not re.fullmatch(_PROFILE_NAME, profile):
            raise CannotRun(
                BAD_PROFILE.at(
                    None,
                    f"{profile!r} is not a profile name.",
                    hint="Use up to 64 letters, digits, '_' and '-'.",
                )
            )
        return self.home / (".openclaw" if profile.lower() == "default" else f".openclaw-{profile}")


def _first_existing(paths: list[Path]) -> Path:
    # A dangling link counts, so that it is reported rather than passed over.
    return next((path for path in paths if os.path.lexists(path)), paths[0])
