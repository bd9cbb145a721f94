"""Releases of OpenClaw as targets: a made-up one, and the real ones of `make peer`."""

import json
import os
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from doctor.config.environment import Environment
from doctor.targets.cache import cache_folder
from doctor.targets.npm import unpack
from doctor.targets.plugins import read_plugin
from doctor.targets.release import release_at
from tests.support.openclaw import PACKAGE, PEER, OpenClaw

FIXTURES = Path(__file__).parents[2] / "fixtures"
# Keep these in step with the Makefile.
OLDER = ("2026.5.7", "2026.7.1")
# Settings that were current in both, and that later releases moved.
_SETTINGS = {
    "agents.defaults.model.primary": "openai-codex/gpt-5.5",
    "tools.exec.timeoutSec": 600,
    "gateway.nodes.denyCommands": ["system.run"],
    "channels.telegram.botToken": "123456:made-up",
}


def environment_in(home, **variables):
    """A user with this home, and Node on PATH."""
    home.mkdir(parents=True, exist_ok=True)
    path = os.pathsep.join([str(PEER / "node/bin"), os.environ["PATH"]])
    return Environment({"HOME": str(home), "PATH": path, **variables}, home)


def noting(steps):
    """A progress callback that adds each slow step to a list."""
    return lambda step: nullcontext(steps.append(step))


def made_up_release(prefix, is_old=False):
    """Installs it as npm would, with its codex plugin beside it. Returns the command."""
    modules = prefix / "node_modules"
    shutil.copytree(FIXTURES / "targets/release", modules / "openclaw")
    shutil.copytree(FIXTURES / "targets/codex", modules / "@openclaw/codex")
    if is_old:
        for package in (modules / "openclaw", modules / "@openclaw/codex"):
            file = package / "package.json"
            file.write_text(file.read_text().replace("2027", "2025"))
        manifest = modules / "@openclaw/codex/openclaw.plugin.json"
        manifest.write_text(manifest.read_text().replace("supervision", "other"))
    notes = modules / "openclaw/dist/extensions/notes"
    notes.mkdir(parents=True)
    (notes / "openclaw.plugin.json").write_text('{"id": "notes", "kind": "memory"}')
    (modules / "openclaw/openclaw.mjs").chmod(0o755)
    (modules / ".bin").mkdir()
    (modules / ".bin/openclaw").symlink_to("../openclaw/openclaw.mjs")
    return modules / ".bin/openclaw"


def real_release(environment):
    """The current one, with its codex plugin."""
    plugin = environment.user_home / "codex-plugin"
    if not plugin.exists():
        (archive,) = PACKAGE.glob("openclaw-codex-*.tgz")
        unpack(archive, plugin)
    return replace(release_at(PACKAGE / "oc", environment), plugins=(read_plugin(plugin),))


def put_codex_in_cache(cache):
    """As if it had been fetched, which npm cannot do offline."""
    user = Environment({"HOME": str(cache), "CODEX_DOCTOR_CACHE": str(cache)}, cache)
    (archive,) = PACKAGE.glob("openclaw-codex-*.tgz")
    unpack(archive, cache_folder(user, "npm") / archive.stem.removeprefix("openclaw-"))


def older_release(version, environment):
    release = release_at(PEER / "older" / version, environment)
    assert release, f"OpenClaw {version} is not in {PEER}. Run `make peer`."
    return release


def config_written_by(version, home):
    """The path of a config that an older release made with its own onboarding and `config set`."""
    openclaw = OpenClaw(home)
    commands = older_release(version, environment_in(home)).package.parent / ".bin"
    openclaw.variables["PATH"] = os.pathsep.join([str(commands), openclaw.variables["PATH"]])
    skipped = [f"--skip-{part}" for part in ("health", "channels", "skills", "ui")]
    batch = json.dumps([{"path": path, "value": value} for path, value in _SETTINGS.items()])
    for arguments in (
        ("onboard", "--non-interactive", "--accept-risk", "--auth-choice", "skip", *skipped),
        ("config", "set", "--batch-json", batch),
    ):
        result = openclaw.run(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
    return openclaw.config
