"""The `mcp` command as an agent meets it: a process, a config file and the official client."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.support.codex import (
    eventually,
    is_running,
    next_event,
    scratch_environ,
    start_thread,
    start_turn,
)
from tests.support.make_codex_home import make_codex_home

COMMAND = str(Path(sys.executable).with_name("codex-doctor"))
LEGACY = "OPENCLAW_CODEX_SUPERVISOR_"


@pytest.fixture
def configure(tmp_path):
    def configure(settings, **entries):
        config = tmp_path / ".openclaw/openclaw.json"
        config.parent.mkdir(exist_ok=True)
        entries["codex"] = {"enabled": True, "config": settings}
        config.write_text(json.dumps({"plugins": {"entries": entries}}))
        return config

    return configure


def connect(home, **variables):
    environ = {**scratch_environ(home), **variables}
    return Client(StdioServerParameters(command=COMMAND, args=["mcp"], env=environ, cwd=home))


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error
    return result.content[0].text


async def test_an_agent_finds_reads_steers_and_interrupts_a_running_turn(
    human, shared_server, provider, configure, tmp_path
):
    endpoint = {"id": "desk", "transport": "websocket", "url": shared_server.url}
    supervision = {"enabled": True, "endpoints": [{**endpoint, "authTokenEnv": "DESK_TOKEN"}]}
    policies = {"allowRawTranscripts": True, "allowWriteControls": True}
    config = configure({"supervision": supervision | policies})

    async with connect(tmp_path, DESK_TOKEN=shared_server.auth_token) as agent:
        tools = (await agent.list_tools()).tools
        assert {tool.name: set(tool.input_schema["properties"]) for tool in tools} == {
            "codex_endpoint_probe": set(),
            "codex_sessions_list": {"include_stored", "max_stored_sessions"},
            "codex_session_read": {"thread_id", "endpoint_id", "include_turns"},
            "codex_session_send": {"thread_id", "text", "endpoint_id", "mode"},
            "codex_session_interrupt": {"thread_id", "endpoint_id", "turn_id"},
        }
        assert await call(agent, "codex_endpoint_probe") == {
            "summary": "codex endpoints: 1/1 ok",
            "endpoints": [{**endpoint, "url": f"{shared_server.url}/"}],
            "health": [{"endpointId": "desk", "ok": True}],
        }

        thread = await start_thread(human)
        turn = await start_turn(human, thread, "SLOW 60")
        target = {"endpointId": "desk", "threadId": thread, "turnId": turn}
        sessions = (await call(agent, "codex_sessions_list"))["sessions"]
        assert [row["status"] for row in sessions if row["threadId"] == thread] == ["active"]
        read = await call(agent, "codex_session_read", thread_id=thread, include_turns=True)
        assert [each["status"] for each in read["response"]["thread"]["turns"]] == ["inProgress"]

        sent = await call(agent, "codex_session_send", thread_id=thread, text="SLOW 61.5")
        assert sent["result"] == {**target, "mode": "steer"}
        await eventually(lambda: "SLOW 61.5" in json.dumps(provider.requests[-1:]))

        configure({"supervision": supervision})
        denied = await refusal(agent, "codex_session_interrupt", thread_id=thread)
        assert "allowWriteControls" in denied
        config.write_text("{broken")
        denied = await refusal(agent, "codex_session_interrupt", thread_id=thread)
        assert "config cannot be used" in denied
        assert str(tmp_path) not in denied

        configure({"supervision": supervision | policies})
        with human.watch(thread) as watch:
            stopped = await call(agent, "codex_session_interrupt", thread_id=thread)
            ended = (await next_event(watch, "turn/completed")).params["turn"]
        assert stopped["result"] == target
        assert (ended["id"], ended["status"]) == (turn, "interrupted")


async def test_only_canonical_settings_and_the_process_variables_grant_access(
    configure, wire_tap, tmp_path, codex_home
):
    app_server = {"command": wire_tap.command}
    everything = {"allowRawTranscripts": True, "allowWriteControls": True}
    legacy_entry = {"codex-supervisor": {"enabled": True, "config": everything}}
    config = configure({"appServer": app_server}, **legacy_entry)
    config.with_name(".env").write_text(f"{LEGACY}ALLOW_WRITE_CONTROLS=1\n")
    variables = {"CODEX_HOME": str(codex_home), f"{LEGACY}ALLOW_RAW_TRANSCRIPTS": "1"}
    thread = make_codex_home(tmp_path / "made", 1, long_turns=1)[0]
    (tmp_path / "made/sessions").rename(codex_home / "sessions")

    async with connect(tmp_path, **variables) as agent:
        assert "supervision.enabled" in await refusal(agent, "codex_sessions_list")
        assert wire_tap.pids == []

        configure({"appServer": app_server, "supervision": {"enabled": True}}, **legacy_entry)
        # The default endpoint is a child of our own on the user's home, not the agent's.
        read = await call(agent, "codex_session_read", thread_id=thread.id)
        assert read["response"]["thread"]["preview"] == thread.preview
        denied = await refusal(agent, "codex_session_interrupt", thread_id=thread.id)
        assert "allowWriteControls" in denied

    [pid] = wire_tap.pids
    await eventually(lambda: not is_running(pid))


def test_invalid_settings_stop_the_server_with_the_finding(configure, tmp_path):
    configure({"supervision": {"enabled": "yes"}})
    run = subprocess.run(
        [COMMAND, "mcp"], env=scratch_environ(tmp_path), input="", capture_output=True, text=True
    )

    assert (run.returncode, run.stdout) == (1, "")
    assert "supervision.enabled" in run.stderr


async def test_an_unknown_tool_is_a_protocol_error(configure, tmp_path):
    configure({})
    async with connect(tmp_path) as agent:
        with pytest.raises(MCPError, match="codex_sessions_list") as refused:
            await agent.call_tool("codex_sessions", {})
    assert refused.value.code == -32602
