"""The gateway's chat methods: who may call them, with what, and what comes back."""

import pytest

from doctor.runtime.tools.specs import MAX_TEXT_CHARACTERS
from tests.support.chats import locator, refused

METHODS = (
    *("sessions.catalog.continue", "chat.history", "chat.send", "chat.abort", "doctor.audit"),
    *(f"sessions.{name}" for name in ("list", "create", "patch", "reset", "delete")),
)
ANSWERING = ("plugin.approval.list", "plugin.approval.resolve", "question.list", "question.resolve")


@pytest.mark.parametrize(
    ("scope", "closed"), [("operator.read", METHODS + ANSWERING), ("operator.write", ANSWERING)]
)
async def test_each_method_and_event_needs_its_scope(world, scope, closed):
    gateway = await world.serve()
    operator, other = await world.operator(gateway), await world.operator(gateway, [scope])

    await operator.say(await operator.create(), "/codex help")

    for method in closed:
        with refused("MISSING_SCOPE"):
            await other.call(method, {})
    heard = {event.name for event in other.events} & {"chat", "sessions.changed"}
    assert heard == ({"chat", "sessions.changed"} if scope == "operator.write" else set())


async def test_bad_parameters_are_refused_and_store_nothing(world, operator):
    key = await operator.create()
    send = {"sessionKey": key, "message": "hello", "idempotencyKey": "1"}

    for method, params in [
        ("chat.send", send | {"message": " \n"}),
        ("chat.send", send | {"message": "x" * (MAX_TEXT_CHARACTERS + 1)}),
        ("chat.send", send | {"message": ["hello"]}),
        ("chat.send", send | {"idempotencyKey": None}),
        ("chat.send", send | {"attachments": [{}]}),
        ("chat.history", {"sessionKey": key, "limit": 1001}),
        ("sessions.list", {"offset": -1}),
        ("sessions.patch", {"key": key, "label": 7}),
        ("sessions.catalog.continue", locator(world.source) | {"threadId": None}),
        ("question.resolve", {"id": "any"}),
    ]:
        with refused("INVALID_PARAMS"):
            await operator.call(method, params)
    for method, params in [
        ("chat.send", send | {"sessionKey": "nonesuch"}),
        *((f"chat.{name}", {"sessionKey": "nonesuch"}) for name in ("history", "abort")),
        *((f"sessions.{name}", {"key": "nonesuch"}) for name in ("patch", "reset", "delete")),
    ]:
        with refused("UNKNOWN_CHAT"):
            await operator.call(method, params)
    for folder in ("relative", "/with\0null", "/" + "x" * 300):
        with refused("BAD_FOLDER"):
            await operator.create(cwd=folder)
    world.change(workspace_dir=str(world.home / "config.toml" / "below-a-file"))
    with refused("BAD_FOLDER"):
        await operator.create()

    assert [chat.key for chat in world.store.chats.newest()] == [key]
    assert await operator.texts(key) == []


async def test_chats_are_listed_renamed_reset_and_deleted(world, operator):
    key = await operator.create(label="First", cwd=str(world.work))
    other = await operator.create()
    await operator.say(key, "hello")

    patched = await operator.call("sessions.patch", {"key": key, "label": "Renamed", "model": "m"})

    assert (patched["session"]["label"], patched["session"]["model"]) == ("Renamed", "m")
    first, second = [
        await operator.call("sessions.list", {"limit": 1, "offset": n}) for n in (0, 1)
    ]
    assert first == {"sessions": [patched["session"]], "hasMore": True}
    assert ([each["key"] for each in second["sessions"]], second["hasMore"]) == ([other], False)
    reset = await operator.call("sessions.reset", {"key": key})
    assert reset["session"]["binding"] == "pending" and await operator.texts(key) == []
    assert (await operator.call("sessions.delete", {"key": key}))["deleted"]
    reasons = [each["reason"] for each in operator.seen("sessions.changed", sessionKey=key)]
    assert reasons == ["create", "send", "run", "patch", "reset", "delete"]
    assert len(list(world.agent_home.rglob("rollout-*"))) == 1
