"""Variables, secrets and the default agent mean to us what they mean to OpenClaw."""

import pytest

from doctor.config.dotenv import parse_dotenv
from tests.support.cases import with_settings
from tests.support.codex import empty_home, listening_codex
from tests.support.dotenv_cases import DOTENV_CASES
from tests.support.make_codex_home import make_codex_home

NOWHERE = "http://127.0.0.1:9/v1"
OPS = {"systemAgent": {"agentId": " OPS "}}
MARKED = {"alpha": {}, "beta": {"default": True}, "ops": {}}


@pytest.mark.parametrize(("text", "expected"), DOTENV_CASES)
def test_dotenv_lines(text, expected):
    assert parse_dotenv(text) == expected


@pytest.mark.parametrize("piece", ["\n", " ", "A", 'A="\n', "A='\\'", "export ", "A\n"])
def test_the_largest_dotenv_file_is_read_in_linear_time(piece):
    assert parse_dotenv(piece * (2**20 // len(piece)) + "!\nZ=1")["Z"] == "1"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = empty_home(tmp_path_factory.mktemp("remote"), NOWHERE)
    with listening_codex(home, token="right-marker") as server:
        yield server


@pytest.mark.parametrize(
    ("credential", "secrets"),
    [
        ({"authToken": "$MY_TOKEN"}, {}),
        ({"headers": {"Authorization": " $MY_HEADER "}}, {}),
        ({"authToken": "$MY_TOKEN"}, {"defaults": {"env": "shell"}}),
    ],
)
def test_codex_accepts_a_secret_named_in_shorthand_and_kept_in_dotenv(
    credential, secrets, server, run_doctor, write_config
):
    write_config("MY_TOKEN=right-marker#note\nMY_HEADER: `Bearer right-marker`", ".env")
    settings = {"appServer": {"transport": "websocket", "url": server.url, **credential}}
    config = write_config({**with_settings(settings), "secrets": secrets})
    run = run_doctor("--config", config, "--only", "app-server", "--json")
    assert (run.json["probes"][1]["status"], run.ids()) == ("ok", [])
    assert "marker" not in run.output


@pytest.mark.parametrize(
    ("secrets", "env"),
    [
        ({}, {}),
        ({"providers": {"default": {"source": "env", "allowlist": []}}}, {"T": "right-marker"}),
    ],
)
def test_a_shorthand_that_does_not_resolve_is_not_sent(
    secrets, env, server, run_doctor, write_config
):
    settings = {"appServer": {"transport": "websocket", "url": server.url, "authToken": "$T"}}
    config = write_config({**with_settings(settings), "secrets": secrets})
    found = run_doctor("--config", config, "--json", "--only", "app-server", env=env).ids()
    assert found == ["app-server.secret-unavailable"]
    warned = "values.unresolved-secret" in run_doctor("validate", config, "--json", env=env).ids()
    assert warned == (not env)


@pytest.mark.parametrize(
    ("agents", "expected"),
    [
        ({"ownership": "explicit", "defaults": OPS, "entries": MARKED}, "ops"),
        ({"defaults": OPS, "entries": MARKED}, "beta"),
        ({"defaults": OPS, "list": [{"id": "alpha"}, {"id": "Ops"}]}, "ops"),
        ({"ownership": "explicit", "entries": {"only-": {}}}, "only-"),
    ],
)
def test_the_default_agent(agents, expected, run_doctor, write_config):
    run = run_doctor("explain", write_config({"agents": agents}))
    assert f"agents/{expected}/agent/codex-home" in run.stdout


def test_codex_lists_from_the_default_agents_home(shell, run_doctor, write_config):
    home = shell / ".openclaw/agents/ops/agent/codex-home"
    newest, *_ = make_codex_home(home, 2, long_turns=1, base_url=NOWHERE)
    agents = {"ownership": "explicit", "defaults": OPS, "entries": {"alpha": {}, "ops": {}}}
    settings = with_settings({"appServer": {"homeScope": "agent"}})
    config = write_config({"agents": agents, **settings})
    assert newest.id in run_doctor("sessions", "--config", config, "--json").stdout
