import asyncio
from dataclasses import replace

import pytest

from doctor.config.settings import Rejection
from doctor.runtime.app_server.client import Client
from doctor.runtime.tools.access import with_legacy_policies
from tests.support.codex import eventually, make_settings, stdio
from tests.support.faulty_server import faulty

CALLS = {
    "codex_endpoint_probe": {},
    "codex_sessions_list": {},
    "codex_session_read": {"thread_id": "t"},
    "codex_session_send": {"thread_id": "t", "text": "hello"},
    "codex_session_interrupt": {"thread_id": "t"},
}
RAW = "OPENCLAW_CODEX_SUPERVISOR_ALLOW_RAW_TRANSCRIPTS"
WRITE = "OPENCLAW_CODEX_SUPERVISOR_ALLOW_WRITE_CONTROLS"


@pytest.fixture
def agent(make_agent, codex_home, wire_tap):
    """An agent whose calls must all be refused before Codex is even started."""
    yield make_agent(local=stdio(codex_home, command=wire_tap.command))
    assert wire_tap.pids == []


@pytest.mark.parametrize("name", CALLS)
async def test_every_tool_is_off_until_supervision_is_enabled(agent, name):
    agent.settings = replace(agent.settings, tools=False)
    assert "supervision.enabled" in await agent.refusal(name, **CALLS[name])


@pytest.mark.parametrize(
    ("name", "field", "setting"),
    [
        ("codex_session_read", "allow_raw_transcripts", "allowRawTranscripts"),
        ("codex_session_send", "allow_write_controls", "allowWriteControls"),
        ("codex_session_interrupt", "allow_write_controls", "allowWriteControls"),
    ],
)
async def test_each_tool_needs_its_own_policy(agent, monkeypatch, name, field, setting):
    for variable in (RAW, WRITE):  # These count in the MCP server alone.
        monkeypatch.setenv(variable, "1")
    agent.settings = replace(agent.settings, variables={RAW: "1", WRITE: "1"}, **{field: False})

    assert setting in await agent.refusal(name, **CALLS[name])


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("codex_session_delete", {}, "no such tool"),
        ("codex_endpoint_probe", {"x": 1}, "no parameters"),
        ("codex_sessions_list", {"loaded_only": True}, "takes only include_stored"),
        ("codex_sessions_list", {"include_stored": "yes"}, "must be of type boolean"),
        ("codex_sessions_list", {"max_stored_sessions": 0}, "at least 1"),
        ("codex_sessions_list", {"max_stored_sessions": 1001}, "at most 1000"),
        ("codex_sessions_list", {"max_stored_sessions": True}, "type integer"),
        ("codex_sessions_list", {"max_stored_sessions": 1.5}, "type integer"),
        ("codex_session_read", {}, "thread_id is required"),
        ("codex_session_read", {"thread_id": ["t"]}, "type string"),
        ("codex_session_read", {"thread_id": "t", "endpoint_id": "x"}, "endpoints are: local"),
        ("codex_session_send", {"thread_id": "t", "text": " \n"}, "cannot be blank"),
        ("codex_session_send", {"thread_id": "t", "text": "x" * (2**20 + 1)}, "at most 1048576"),
        ("codex_session_send", {"thread_id": "t", "text": "x", "mode": "go"}, "one of"),
        ("codex_session_send", {"thread_id": "t", "text": "x", "mode": "start"}, "never starts"),
    ],
)
async def test_a_bad_call_is_refused_briefly(agent, name, arguments, complaint):
    text = await agent.refusal(name, **arguments)
    assert complaint in text
    assert len(text) < 200


async def test_arguments_that_are_no_object_are_refused(agent):
    assert "must be an object" in (await agent.toolbox.call("codex_sessions_list", [1])).text


async def test_an_unusable_endpoint_list_is_reported(agent):
    agent.settings = replace(agent.settings, endpoints=Rejection("duplicate-id"))
    assert "duplicate-id" in await agent.refusal("codex_endpoint_probe")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"allow_write_controls": False}, "disabled"), ({"endpoints": ()}, "endpoints changed")],
)
async def test_access_withdrawn_while_codex_starts_stops_the_call(
    make_agent, codex_home, wire_tap, change, complaint
):
    script = f'touch waiting; until [ -e go ]; do sleep 0.02; done; exec "{wire_tap.command}" "$@"'
    args = ("-c", script, "codex", "app-server")
    agent = make_agent(local=stdio(codex_home, command="sh", args=args, cwd=str(codex_home)))
    call = asyncio.create_task(agent.refusal("codex_session_send", thread_id="t", text="hello"))
    await eventually((codex_home / "waiting").exists)

    agent.settings = replace(agent.settings, **change)
    (codex_home / "go").touch()

    assert complaint in await call
    assert set(wire_tap.methods) <= {"initialize", "initialized"}


async def test_a_transcript_is_withheld_if_access_ends_while_codex_answers(
    make_agent, tmp_path, monkeypatch
):
    agent = make_agent(local=faulty(tmp_path))
    request = Client.request

    async def answered_late(*args, **options):
        reply = await request(*args, **options)
        agent.settings = replace(agent.settings, allow_raw_transcripts=False)
        return reply

    monkeypatch.setattr(Client, "request", answered_late)

    assert "allowRawTranscripts" in await agent.refusal("codex_session_read", thread_id="running")


@pytest.mark.parametrize(
    ("tools", "environ", "granted"),
    [
        (True, {RAW: "1"}, (True, False)),
        (True, {WRITE: "1"}, (False, True)),
        (True, {RAW: "true", WRITE: "0"}, (False, False)),
        (False, {RAW: "1", WRITE: "1"}, (False, False)),
    ],
)
def test_each_legacy_variable_grants_one_policy(tools, environ, granted):
    settings = with_legacy_policies(make_settings(None, tools=tools), environ)
    assert (settings.allow_raw_transcripts, settings.allow_write_controls) == granted
