import json

import pytest

from doctor.runtime.tools.specs import TOOLS

pytestmark = pytest.mark.echo


@pytest.fixture
def call(operator):
    async def call(key, tool="codex_threads", **arguments):
        reply = await operator.say(key, f"CALL {tool} {json.dumps(arguments)}")
        return reply.removeprefix("tool result: ")

    return call


async def test_tools_are_offered_only_under_supervision(world, operator, provider, call):
    async def offered(key):
        await operator.say(key, "hello")
        return {tool.get("name", "") for tool in provider.requests[-1]["tools"]}

    key = await operator.create()
    assert await offered(key) >= {"codex_threads", *(spec.name for spec in TOOLS)}
    assert world.source in await call(key, "codex_sessions_list", include_stored=True)
    assert "allowRawTranscripts" in await call(key, "codex_session_read", thread_id=world.source)

    world.change(tools=False)

    assert "supervision is disabled" in await call(key, action="list")
    assert not any(name.startswith("codex_") for name in await offered(await operator.create()))


async def test_transcript_fields_need_their_policy(world, operator, call):
    key, source = await operator.continue_(world.source), world.source
    preview = world.threads[source].preview

    for arguments in ({"action": "list"}, {"action": "read", "thread_id": source}):
        result = await call(key, **arguments)
        assert source in result and "preview" not in result and "rollout" not in result
    assert "allowRawTranscripts" in await call(key, action="list", search="ticket")
    turns = {"action": "read", "thread_id": source, "include_turns": True}
    assert "allowRawTranscripts" in await call(key, **turns)

    world.change(allow_raw_transcripts=True)

    result = json.loads(await call(key, **turns))
    assert result["thread"]["preview"] == preview and len(result["turns"]) == 3


async def test_changes_need_their_policy_and_never_touch_the_lock(world, operator, call):
    key, other = await operator.continue_(world.source), world.sources[1]
    for action in ("fork", "rename", "archive", "unarchive"):
        result = await call(key, action=action, thread_id=other, name="x", confirm=True)
        assert "allowWriteControls" in result
    own = (await operator.session(key))["threadId"]

    world.change(allow_write_controls=True)

    assert "cannot be given" in await call(key, action="fork", thread_id=other, attach=True)
    assert "running a turn" in await call(key, action="archive", thread_id=own, confirm=True)
    ordinary = await operator.create()
    assert "A chat runs on" in await call(ordinary, action="archive", thread_id=own, confirm=True)
    assert "another Codex home" in await call(ordinary, action="fork", thread_id=other, attach=True)
    assert "confirmation" in await call(key, action="archive", thread_id=other)
    assert len(world.sent("thread/fork")) == 1 and not world.sent("thread/archive")
    await call(key, action="rename", thread_id=other, name="Renamed")
    await call(key, action="archive", thread_id=other, confirm=True)
    assert world.rollout(other).parent.name == "archived_sessions"
    await call(key, action="unarchive", thread_id=other)
    assert (await (await world.operator()).rows())[other]["name"] == "Renamed"
    assert (await operator.session(key))["threadId"] == own


async def test_an_ordinary_chat_in_the_users_home_moves_to_a_fork(world, operator, provider, call):
    world.change(harness=world.settings.supervision, allow_write_controls=True)
    key = await operator.create()

    fork = json.loads(await call(key, action="fork", thread_id=world.source, attach=True))

    assert (await operator.session(key))["threadId"] == fork["threadId"] != world.source
    await operator.say(key, "on the fork")
    assert world.threads[world.source].preview in json.dumps(provider.requests[-1])
