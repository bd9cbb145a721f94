import asyncio
import json
import uuid
from dataclasses import replace

import pytest

from doctor.config.settings import Connection, Endpoint, Rejection
from doctor.runtime.app_server.wire import LineSplitter
from doctor.runtime.tools import access, threads
from doctor.runtime.tools.results import describe_endpoint, redact
from tests.support.codex import free_port, listening_codex, run_turn, start_thread, stdio
from tests.support.faulty_server import faulty
from tests.support.make_codex_home import make_codex_home


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A home that Codex has indexed, and the threads in it that are not archived."""
    home = tmp_path_factory.mktemp("stored")
    made = [thread for thread in make_codex_home(home, 240, long_turns=210) if not thread.archived]
    for thread, old, new in [
        (made[1], f'"source":"{made[1].source}"', '"source":{"custom":"atlas"}'),
        (made[2], f'"source":"{made[2].source}"', '"source":{"subagent":"review"}'),
        (made[3], '"model_provider":"mock"', '"model_provider":"another"'),
    ]:
        path = home / thread.path
        path.write_text(path.read_text().replace(old, new))
    with listening_codex(home) as connection:
        yield home, made, connection


async def test_stored_sessions_are_added_on_request_and_capped(stored, make_agent):
    _, made, connection = stored
    agent = make_agent(trusted=False, local=connection)

    async def listed(**arguments):
        return (await agent.call("codex_sessions_list", **arguments))["sessions"]

    assert await listed() == await listed(max_stored_sessions=5) == []
    everything = await listed(include_stored=True, max_stored_sessions=1000)
    assert sorted(row["threadId"] for row in everything) == sorted(thread.id for thread in made)
    assert {row["source"] for row in everything} >= {"exec", "custom:atlas", "subAgent"}
    assert await listed(include_stored=True) == everything[:200]
    assert await listed(include_stored=True, max_stored_sessions=3.0) == everything[:3]
    assert {row["status"] for row in everything} == {"notLoaded"}
    fields = {"endpointId", "threadId", "status", "sessionId", "cwd", "source", "updatedAt"}
    assert all(row.keys() == fields for row in everything)


@pytest.mark.echo
async def test_loaded_sessions_are_never_capped_or_doubled(human, shared_server, make_agent):
    ids = [await start_thread(human) for _ in range(3)]
    await run_turn(human, ids[0], "use sk-abcdefghijklmnop please")
    agent = make_agent(local=shared_server)

    reply = await agent.call("codex_sessions_list", include_stored=True, max_stored_sessions=1)

    rows = {row["threadId"]: row for row in reply["sessions"]}
    assert len(rows) == len(reply["sessions"])
    assert [(rows[id]["status"], rows[id]["humanAttached"]) for id in ids] == [("idle", True)] * 3
    assert rows[ids[0]]["preview"] == "use [redacted] please"
    empty = await agent.call("codex_session_read", thread_id=ids[1], include_turns=True)
    assert empty["response"]["thread"]["turns"] == []
    spoken = await agent.call("codex_session_read", thread_id=ids[0], include_turns=True)
    assert "echo: use [redacted] please" in json.dumps(spoken)


async def test_looking_never_resumes_subscribes_or_changes_a_session(stored, make_agent, wire_tap):
    home, made, _ = stored
    thread, rollout = made[5], home / made[5].path
    before = rollout.read_bytes()
    agent = make_agent(local=stdio(home, command=wire_tap.command))

    await agent.call("codex_endpoint_probe")
    await agent.call("codex_sessions_list", include_stored=True, max_stored_sessions=1)
    brief = await agent.call("codex_session_read", thread_id=thread.id, endpoint_id="")
    whole = await agent.call("codex_session_read", thread_id=thread.id, include_turns=True)

    assert brief["response"]["thread"]["turns"] == []
    assert whole["response"].keys() == {"thread"}
    assert len(whole["response"]["thread"]["turns"]) == thread.turns
    handshake = {"initialize", "initialized"}
    reads = {"thread/loaded/list", "thread/list", "thread/read", "thread/turns/list"}
    assert set(wire_tap.methods) == handshake | reads
    assert "includeTurns" not in json.dumps(wire_tap.sent)
    assert rollout.read_bytes() == before


async def questions(agent, thread):
    reply = await agent.call("codex_session_read", thread_id=thread.id, include_turns=True)
    assert reply["response"]["olderTurnsOmitted"] is True
    texts = [t["items"][0]["content"][0]["text"] for t in reply["response"]["thread"]["turns"]]
    return [int(text.split()[-1]) for text in texts]


async def test_a_long_transcript_gives_its_newest_turns_in_order(stored, make_agent):
    _, made, connection = stored
    assert await questions(make_agent(local=connection), made[0]) == list(range(10, 210))


async def test_large_turns_are_read_in_smaller_pages_up_to_a_size(stored, make_agent, monkeypatch):
    home, made, _ = stored
    monkeypatch.setattr(
        "doctor.runtime.app_server.stdio.LineSplitter", lambda: LineSplitter(20_000)
    )
    monkeypatch.setattr(threads, "MAX_TRANSCRIPT_CHARACTERS", 15_000)

    numbers = await questions(make_agent(local=stdio(home)), made[0])

    assert 10 < len(numbers) < 50
    assert numbers == list(range(210 - len(numbers), 210))


async def test_a_dead_endpoint_fails_alone(stored, make_agent, tmp_path, monkeypatch):
    _, made, connection = stored
    agent = make_agent(
        hung=faulty(tmp_path, "mute"),
        closed=Connection("websocket", None, None, url=f"ws://127.0.0.1:{free_port()}"),
        missing=stdio(tmp_path, command=str(tmp_path / "absent")),
        rejected=Rejection("remote-needs-token"),
        good=connection,
    )
    # Connect beforehand, so that a busy machine cannot make the good one late.
    await agent.call("codex_session_read", thread_id=made[0].id, endpoint_id="good")
    monkeypatch.setattr(access, "ENDPOINT_DEADLINE", 1.5)
    probe = await agent.call("codex_endpoint_probe")
    assert probe["summary"] == "codex endpoints: 1/5 ok"
    assert [each["endpointId"] for each in probe["health"] if each["ok"]] == ["good"]

    monkeypatch.undo()
    looping = Endpoint("looping", None, faulty(tmp_path))
    agent.settings = replace(agent.settings, endpoints=(looping, *agent.settings.endpoints[1:]))
    listed = await agent.call("codex_sessions_list", include_stored=True, max_stored_sessions=2)
    assert [row["endpointId"] for row in listed["sessions"]] == ["good", "good"]
    assert [bool(error["detail"]) for error in listed["errors"]] == [True] * 4
    assert str(tmp_path) not in json.dumps(listed)
    read = await agent.call("codex_session_read", thread_id=made[0].id)
    assert read["response"]["thread"]["id"] == made[0].id
    lost = await agent.refusal("codex_session_read", thread_id=str(uuid.uuid4()))
    assert "could not be searched: looping, closed, missing, rejected." in lost

    agent.settings = replace(agent.settings, allow_raw_transcripts=False)
    errors = (await agent.call("codex_sessions_list"))["errors"]
    assert errors[0] == {"endpointId": "looping", "ok": False}


async def test_a_lone_endpoint_has_the_same_deadline(make_agent, tmp_path, monkeypatch):
    agent = make_agent(local=faulty(tmp_path))
    await agent.call("codex_endpoint_probe")
    monkeypatch.setattr(access, "ENDPOINT_DEADLINE", 0.1)

    refusal = agent.refusal("codex_session_read", thread_id="hang")
    assert "did not answer in time" in await asyncio.wait_for(refusal, 20)


async def test_a_corrupt_loaded_session_hides_no_other(tmp_path, make_agent, open_client):
    home = tmp_path / "home"
    corrupt, sound = [t for t in make_codex_home(home, 4, long_turns=0) if not t.archived][:2]
    with listening_codex(home) as connection:
        human = await open_client(connection)
        for thread in (corrupt, sound):
            await human.request("thread/resume", {"threadId": thread.id})
        (home / corrupt.path).write_bytes(b"\xff\n")

        reply = await make_agent(local=connection).call("codex_sessions_list")

    statuses = {row["threadId"]: row["status"] for row in reply["sessions"]}
    assert statuses == {corrupt.id: "unknown", sound.id: "idle"}


async def test_copied_in_sessions_and_long_first_messages_are_listed(
    tmp_path, make_agent, monkeypatch
):
    home = tmp_path / "home"
    made = [thread for thread in make_codex_home(home, 12, long_turns=0) if not thread.archived]
    for path in (home / thread.path for thread in made):
        path.write_text(path.read_text().replace("(preview-only text)", "y" * 5000))
    late = next(home / thread.path for thread in made if thread.source == "cli")
    late.rename(tmp_path / "away")
    monkeypatch.setattr(
        "doctor.runtime.app_server.stdio.LineSplitter", lambda: LineSplitter(30_000)
    )
    agent = make_agent(local=stdio(home))
    await agent.call("codex_endpoint_probe")
    (tmp_path / "away").rename(late)

    rows = (await agent.call("codex_sessions_list", include_stored=True))["sessions"]

    assert sorted(row["threadId"] for row in rows) == sorted(thread.id for thread in made)
    assert {len(row["preview"]) for row in rows} == {1000}


async def test_a_session_on_two_endpoints_needs_one_named(stored, make_agent):
    _, made, connection = stored
    agent = make_agent(one=connection, two=connection)

    assert "one, two" in await agent.refusal("codex_session_read", thread_id=made[0].id)
    assert await agent.call("codex_session_read", thread_id=made[0].id, endpoint_id="two")
    bad = await agent.refusal("codex_session_read", thread_id="../x", endpoint_id="two")
    assert bad == "That is not a Codex session id."


@pytest.mark.parametrize(
    ("transport", "url", "shown"),
    [
        ("websocket", "wss://me:pw@codex.test:9/a?key=k#k", "wss://codex.test:9/a?[redacted]"),
        ("websocket", "wss://codex.test/t/xK9mP2qR7vL4nW8z", "wss://codex.test/t/[redacted]"),
        ("websocket", "ws://[broken", "[redacted]"),
        ("unix", "unix:///home/me/codex.sock", "unix://"),
    ],
)
def test_an_endpoint_is_described_without_credentials_or_paths(transport, url, shown):
    endpoint = Endpoint("a", "A", Connection(transport, None, None, url=url))
    expected = {"id": "a", "label": "A", "transport": "websocket", "url": shown}
    assert describe_endpoint(endpoint) == expected


def test_credentials_are_masked_and_the_rest_is_kept():
    text = "Bearer a.b-c= ghp_abcdefghijklm https://me:pw@git.test/a@b task-abcdefghijklmno"
    masked = "Bearer [redacted] [redacted] https://[redacted]@git.test/a@b task-abcdefghijklmno"
    assert redact([{"text": text, "apiKey": "k", "tokens": 5}]) == [
        {"text": masked, "apiKey": "[redacted]", "tokens": 5}
    ]
