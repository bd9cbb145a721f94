"""The probes that talk to the real Codex."""

import asyncio
import json

import pytest

from tests.support.cases import with_settings
from tests.support.codex import empty_home, eventually, free_port, listening_codex


@pytest.fixture
def home(machine, provider):
    return machine.add_codex_home(provider.base_url)


def test_the_app_server_answers_a_handshake_and_a_list(machine, home, probe):
    line, run = probe("app-server")
    assert (line["status"], run.exit_code) == ("ok", 0)
    assert "answers over stdio" in line["summary"]


@pytest.mark.parametrize(
    ("script", "check_id", "words"),
    [
        (None, "app-server.command-missing", "not found"),
        ("echo 'no libfoo' >&2; exit 3", "app-server.unavailable", "no libfoo"),
    ],
)
def test_a_server_that_does_not_start_says_why(machine, home, probe, script, check_id, words):
    if script:
        machine.add_command("server", script)
    machine.configure(with_settings({"appServer": {"command": "server"}}))
    (finding,) = probe("app-server")[1].findings(check_id, "error")
    assert words in finding["message"]
    assert finding["path"].endswith("appServer")
    assert "Run codex-doctor" not in finding["fixHint"]


def test_a_server_that_is_still_starting_is_never_signalled(machine, home, probe):
    machine.add_command("server", 'cat > /dev/null; sleep 1; touch "$HOME/finished"')
    machine.configure(with_settings({"appServer": {"command": "server"}}))
    _, run = probe("app-server", "--timeout", 200)
    assert (run.ids(), run.exit_code) == (["app-server.indexing"], 0)
    asyncio.run(eventually((machine.home / "finished").exists))


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"enabled": False, "config": {}}, "plugin is off"),
        ({"config": {"sessionCatalog": 3}}, "config has errors"),
        ({"config": {"sessionCatalog": {"homes": ["~"]}}}, "config has errors"),
    ],
)
def test_nothing_is_connected_to_for_a_plugin_that_is_off_or_invalid(machine, probe, entry, why):
    server = {"transport": "websocket", "url": f"ws://127.0.0.1:{free_port()}"}
    entry = {**entry, "config": {**entry["config"], "appServer": server}}
    machine.configure({"plugins": {"entries": {"codex": entry}}})
    line, _ = probe("app-server")
    assert line["status"] == "skipped"
    assert why in line["summary"]


@pytest.mark.parametrize(
    ("needs_login", "has_key", "summary", "ids"),
    [
        (False, False, "not needed by Codex's model provider", []),
        (True, False, "not logged in", ["login.missing"]),
        (True, True, "logged in with an API key", []),
    ],
)
def test_the_login_state(home, probe, needs_login, has_key, summary, ids):
    toml = home / "config.toml"
    if needs_login:
        toml.write_text(toml.read_text().replace("wire_api", "requires_openai_auth=true\nwire_api"))
    if has_key:
        (home / "auth.json").write_text(json.dumps({"OPENAI_API_KEY": "made-up-marker"}))
    line, run = probe("login")
    assert (line["summary"], run.ids()) == (summary, ids)
    assert "made-up-marker" not in run.output


def test_every_endpoint_is_tried_and_each_fails_alone(machine, home, provider, probe, tmp_path):
    machine.add_codex()
    remote = empty_home(tmp_path / "remote", provider.base_url)
    with listening_codex(remote, token="right-marker") as server:
        socket = {"transport": "websocket", "url": server.url}
        endpoints = [
            {"id": "child", "transport": "stdio-proxy"},
            {"id": "good", **socket, "authTokenEnv": "RIGHT"},
            {"id": "refused", **socket, "authTokenEnv": "WRONG"},
            {"id": "closed", **socket, "url": f"ws://127.0.0.1:{free_port()}/?token=url-marker"},
        ]
        machine.configure(with_settings({"supervision": {"enabled": True, "endpoints": endpoints}}))
        line, run = probe("endpoints", env={"RIGHT": "right-marker", "WRONG": "wrong-marker"})

    assert (line["summary"], run.exit_code) == ("2 of 4 answer", 1)
    refused, closed = run.findings("endpoints.unreachable")
    assert refused["message"].startswith("Endpoint refused: The Codex App Server refused our")
    assert closed["path"].endswith("endpoints.3")
    assert "marker" not in run.output


def test_no_endpoint_is_started_while_supervision_is_off(machine, probe):
    machine.add_command("server", 'touch "$HOME/started"')
    endpoints = [{"transport": "stdio-proxy", "command": "server"}]
    machine.configure(with_settings({"supervision": {"enabled": False, "endpoints": endpoints}}))
    assert probe("endpoints")[0]["summary"] == "not tried: supervision is off"
    assert not (machine.home / "started").exists()
