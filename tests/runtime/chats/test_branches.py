"""What a branch takes from its source, and what it says about the rest."""

import json

import pytest

from doctor.runtime.app_server import stdio as stdio_channel
from doctor.runtime.app_server.wire import LineSplitter
from doctor.runtime.catalog.items import kind_of
from tests.support.chats import locator, operating, requests_ending_in
from tests.support.codex import eventually, next_event, run_turn, start_thread, start_turn, stdio

PLAN = "SAY First this.\n<proposed_plan>\n1. STEP\n</proposed_plan>\n"


@pytest.fixture
async def native(world, open_client):
    return await open_client(stdio(world.home))


async def continued(operator, thread_id, **params):
    return await operator.call("sessions.catalog.continue", locator(thread_id) | params)


async def transcript(operator, thread_id, limit):
    items, page = [], {"nextCursor": None}
    while "nextCursor" in page:
        where = locator(thread_id) | {"limit": limit, "cursor": page["nextCursor"]}
        page = await operator.call("sessions.catalog.read", where)
        items += page["items"]
    return items[::-1]


async def test_the_plan_and_the_effort_are_kept_and_can_be_changed(world, native, provider):
    def effort(text):
        return requests_ending_in(provider, text)[-1]["reasoning"]["effort"]

    source = await start_thread(native)
    mode = {"mode": "plan", "settings": {"model": "mock-model", "reasoning_effort": "xhigh"}}
    await native.request("thread/settings/update", {"threadId": source, "collaborationMode": mode})
    await run_turn(native, source, PLAN.replace("STEP", "SOURCE"))
    await run_turn(native, source, "FAIL")
    await native.close()

    async with world.serving() as gateway, operating(gateway) as operator:
        *_, failure = items = await transcript(operator, source, 50)
        assert "plan" in map(kind_of, items)
        assert failure["text"] == "The turn failed: scripted failure"
        key = await operator.continue_(source)
        await operator.say(key, "Implement the plan")
    operator = await world.operator()
    await operator.say(key, "after a restart")

    seen = requests_ending_in(provider, "Implement the plan")[-1]["input"]
    assert "1. SOURCE" in json.dumps([each for each in seen if each["role"] == "assistant"])
    assert effort("Implement the plan") == effort("after a restart") == "xhigh"
    assert "xhigh" in await operator.say(key, "/codex effort")
    for command in ("/codex effort low", "/codex plan on"):
        await operator.say(key, command)
    assert await operator.say(key, PLAN) == "First this.\n\n\n1. STEP\n"
    assert kind_of((await operator.items(key))[-2]) == "plan" and effort(PLAN) == "low"
    await operator.say(key, "still planning")
    assert "in Plan mode" in json.dumps(operator.seen("chat")) and effort("still planning") == "low"
    await operator.say(key, "/codex plan off")
    assert "<proposed_plan>" in await operator.say(key, PLAN)


async def test_a_source_that_moved_on_is_told_and_gets_a_fresh_branch(operator, native, provider):
    source = await start_thread(native)
    await run_turn(native, source, "one")
    with native.watch(source) as watch:
        turn_id = await start_turn(native, source, "SLOW 61")
        await eventually(lambda: requests_ending_in(provider, "SLOW 61"))
        first = await continued(operator, source)
        key = first["sessionKey"]
        assert "“SLOW 61” of 2" in first["leftOut"][0] and "not finished" in first["leftOut"][0]
        assert await continued(operator, source, fresh=True) == first
        await native.threads.interrupt(source, turn_id)
        await next_event(watch, "turn/completed")

    assert await continued(operator, source) == first | {"movedOn": True}
    assert await continued(operator, source, fresh=True) == {"sessionKey": key}
    await operator.say(key, "in the branch")
    assert await operator.call("chat.origin", {"sessionKey": key}) == {"movedOn": False}
    await run_turn(native, source, "three")
    assert await operator.call("chat.origin", {"sessionKey": key}) == {"movedOn": True}

    fresh = await continued(operator, source, fresh=True)

    assert await continued(operator, source) == fresh != {"sessionKey": key}
    assert await operator.texts(fresh["sessionKey"]) == ["one", "done", "SLOW 61", "three", "done"]
    assert await operator.texts(key) == ["one", "done", "SLOW 61", "in the branch", "done"]


async def test_a_huge_turn_stops_neither_reading_nor_continuing(world, native, monkeypatch):
    source = await start_thread(native)
    for text in ("before", "BIG 60000", f"SAY {'y' * 30_000}"):
        await run_turn(native, source, text)
    # Stands for 20 MiB: the last turn fits item by item, and the other's answer not at all.
    monkeypatch.setattr(stdio_channel, "LineSplitter", lambda: LineSplitter(50_000))
    operator = await world.operator()

    for limit in (1, 50):
        texts = [item["text"][:9] for item in await transcript(operator, source, limit)]
        assert texts == ["before", "done", "BIG 60000", "Some of t", "SAY yyyyy", "yyyyyyyyy"]
    reply = await continued(operator, source)

    (gap,) = reply["leftOut"]
    assert "“BIG 60000”" in gap and "over 20 MiB" in gap
    assert [len(text) for text in await operator.texts(reply["sessionKey"])][-2:] == [30004, 30000]
