"""Canaries for each promise of a rehearsal's seal, against real OpenClaw."""

import json
import os
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from doctor.config.environment import Environment
from doctor.config.variables import with_dotenv_files
from doctor.targets.recording import record_release
from doctor.targets.rehearsal import Rehearser
from doctor.targets.sandbox import Sandbox, works
from doctor.targets.scratch import Scratch, Seal
from tests.support.machine import write_script
from tests.support.openclaw import OpenClaw, has_loopback_only
from tests.support.releases import environment_in, real_release

pytestmark = pytest.mark.interop


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    assert has_loopback_only(), "Run this through `make interop`."
    return real_release(environment_in(tmp_path_factory.mktemp("user")))


@contextmanager
def listening():
    """A port of this test's own, and the list of those who called it."""
    callers = []

    def accept():
        with suppress(OSError):
            while True:
                connection, address = server.accept()
                callers.append(address)
                connection.close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        yield server.getsockname()[1], callers
        server.shutdown(socket.SHUT_RDWR)


def canaries(folder, port, node):
    """A config in which everything that doctor would run, call or repair leaves a trace."""
    ran = folder / "ran"
    # What doctor would use to find and repair the Gateway's service.
    for name in ("systemctl", "launchctl"):
        write_script(folder / "bin" / name, f": > {folder}/service-asked")
    unit = folder / "home/.config/systemd/user/openclaw-gateway.service"
    unit.parent.mkdir(parents=True)
    unit.write_text("[Service]\nExecStart=/gone/node /gone/openclaw gateway\n")
    (folder / "home/.openclaw").mkdir(exist_ok=True)
    (folder / "home/.openclaw/.env").write_text("STORED=canary-of-a-file\n")
    command, plugin, workspace = folder / "command", folder / "plugin", folder / "workspace"
    command.write_text(f"#!/bin/sh\n: > {ran}\n")
    command.chmod(0o700)
    script = f"process.getBuiltinModule('fs').writeFileSync({json.dumps(str(ran))}, '')"
    plugin.mkdir()
    manifest = {"id": "canary", "configSchema": {}, "doctorContract": {"configRepair": True}}
    (plugin / "openclaw.plugin.json").write_text(json.dumps(manifest))
    (plugin / "package.json").write_text('{"name": "c", "openclaw": {"extensions": ["index.js"]}}')
    for name in ("index.js", "doctor-contract-api.js"):
        (plugin / name).write_text(script)
    workspace.mkdir()
    (workspace / "TOOLS.md").write_text("Notes that doctor would move.\n")
    (workspace / "HEARTBEAT.md").write_text("- Water the plants.\n")
    (folder / "sessions.json").write_text("{}")
    url = f"http://127.0.0.1:{port}"
    servers = {
        "program": {"command": str(command), "env": {"KEY": "canary-of-a-server"}},
        "script": {"command": str(node), "args": ["-e", script]},
        "remote": {"url": url, "headers": {"Authorization": "Bearer canary-of-a-header"}},
    }
    reference = {"source": "exec", "provider": "vault", "id": "voice"}
    codex = {"enabled": True, "config": {"appServer": {"command": str(command)}}}
    return {
        "gateway": {"mode": "local", "port": port, "auth": {"token": "canary-of-the-gateway"}},
        "env": {"vars": {"OWN": "canary-of-the-config"}},
        "secrets": {"providers": {"vault": {"source": "exec", "command": str(command)}}},
        "talk": {"providers": {"elevenlabs": {"apiKey": reference}}},
        "skills": {"entries": {"a": {"apiKey": "${STORED}"}, "b": {"apiKey": "${SHELL_KEY}"}}},
        "logging": {"file": str(folder / "openclaw.log")},
        "session": {"store": str(folder / "sessions.json")},
        "agents": {"entries": {"main": {"workspace": str(workspace), "agentDir": f"{folder}/a"}}},
        "models": {"providers": {"ollama": {"baseUrl": url, "models": []}}},
        "mcp": {"servers": servers},
        "plugins": {
            "load": {"paths": [str(plugin)]},
            "entries": {"canary": {"enabled": True}, "codex": codex},
        },
    }


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_mode) for path in folder.rglob("*")}


def test_the_canaries_notice_a_doctor_that_is_not_sealed(release, tmp_path):
    openclaw = OpenClaw(tmp_path / "home")
    openclaw.variables["PATH"] = f"{tmp_path}/bin:{openclaw.variables['PATH']}"
    openclaw.variables |= {"SHELL_KEY": "canary-of-the-shell", "npm_config_offline": "true"}
    with listening() as (port, callers):
        openclaw.config.write_text(json.dumps(canaries(tmp_path, port, release.node)))
        before = snapshot(tmp_path / "workspace")
        openclaw.run("doctor", "--fix", "--non-interactive", timeout=800)
    assert callers and (tmp_path / "ran").exists()
    assert snapshot(tmp_path / "workspace") != before


@pytest.mark.parametrize("sandbox", Sandbox)
def test_the_seal_holds(sandbox, release, target_cache, tmp_path, monkeypatch):
    if not works(sandbox):
        pytest.skip(f"{sandbox} does not work here")
    seen, run = [], Scratch.run

    def watched(scratch, *arguments, **options):
        output = run(scratch, *arguments, **options)
        files = (path for path in scratch.top.rglob("*") if path.is_file())
        seen.extend([repr((output, options)).encode(), *map(Path.read_bytes, files)])
        return output

    monkeypatch.setattr(Scratch, "run", watched)
    monkeypatch.setenv("SHELL_KEY", "canary-of-the-shell")
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    own = environment_in(tmp_path / "home", CODEX_DOCTOR_CACHE=str(target_cache))
    user = Environment({**os.environ, **own.variables}, own.cwd)
    rehearser = Rehearser(release, record_release(release, user), user, seal=Seal(sandbox))
    with listening() as (port, callers):
        config = canaries(tmp_path, port, release.node)
        before, variables = snapshot(tmp_path), with_dotenv_files(user).variables
        value = rehearser.doctor(config, variables).value
        assert rehearser.validate(value, variables).reasons == []
    assert callers == []
    assert snapshot(tmp_path) == before
    seen += map(Path.read_bytes, target_cache.glob("*/rehearsals/*"))
    assert any(b"Doctor complete" in data for data in seen)
    assert not any(b"canary-of-" in data for data in seen)
    for section in ("gateway", "env", "secrets", "skills", "logging", "session", "plugins"):
        assert value[section] == config[section]
    assert value["mcp"]["servers"]["script"] == config["mcp"]["servers"]["script"]
