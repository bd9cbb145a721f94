"""A scratch machine for the probes: its PATH holds only what a test puts there."""

import json
import os

from doctor.probes.pinned_codex import this_platform
from doctor.runtime.app_server.launch import managed_binary
from tests.support.codex import empty_home


class Machine:
    """Takes over the PATH of the `shell` fixture, whose home it is given."""

    def __init__(self, home):
        self.home = home
        self.bin = home / "bin"
        self.state = home / ".openclaw"
        self.config = self.state / "openclaw.json"
        self.codex_home = home / ".codex"
        self.bin.mkdir()
        os.environ["PATH"] = str(self.bin)

    def configure(self, content):
        self.state.mkdir(exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        self.config.write_bytes(text.encode())

    def add_command(self, name, script):
        return write_script(self.bin / name, script)

    def add_codex(self):
        """The real Codex behind a launcher, as npm installs it."""
        return self.add_command("codex", f'exec "{managed_binary()}" "$@"')

    def add_codex_home(self, base_url):
        return empty_home(self.codex_home, base_url)

    def add_openclaw(self, version="2026.9.5", script="exit 1"):
        """OpenClaw's layout around a script. The real one is in tests/interop."""
        folder = write_package(self.home / "lib/openclaw", name="openclaw", version=version)
        (self.bin / "openclaw").symlink_to(write_script(folder / "openclaw.mjs", script))

    def add_plugin(self, version="2026.9.5", codex="0.154.0", binary=None, project="a"):
        """The package files of the plugin, where `openclaw plugins install` puts them."""
        modules = self.state / f"npm/projects/openclaw-codex-{project}/node_modules"
        platform = this_platform()
        if codex:
            write_package(modules / "@openai/codex", version=codex)
            built = f"{binary or codex}-{platform}"
            write_package(modules / f"@openai/codex-{platform}", version=built)
        return write_package(
            modules / "@openclaw/codex",
            name="@openclaw/codex",
            version=version,
            dependencies={"@openai/codex": "0.154.0"},
            openclaw={"compat": {"pluginApi": f">={version}"}},
        )


def write_script(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
    path.chmod(0o755)
    return path


def write_package(folder, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(fields))
    return folder
