"""Status, the inbox, watching and control, through an attached gateway.

They share a file so that they share one Codex.
"""

import asyncio
import json

import pytest

from doctor.runtime.app_server.events import ServerRequest
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.gateway.send_queue import SendQueue
from doctor.runtime.live import inbox as inbox_module
from doctor.runtime.live import watching
from tests.support.chats import WRITER, locator, operating, refused
from tests.support.codex import eventually, next_event
from tests.support.daemon import newest_tool_result
from tests.support.gateway import hosts_of, serving
from tests.support.nodes import until

WATCH = "sessions.watch.event"


async def inbox(operator):
    return (await operator.call("sessions.inbox", {}))["requests"]


async def waiting(world, operator, message="SHELL touch ran"):
    """A session, its request as its own client has it, and that request in our inbox."""
    session = await world.session(message)
    theirs = await session.request()
    (ours,) = await until(lambda: inbox(operator))
    return session, theirs, ours


def answer(operator, request, decision=None, **answers):
    said = {"decision": decision} if decision else {"answers": answers}
    return operator.call("sessions.answer", {"requestId": request["requestId"], **said})


async def test_rows_are_filtered_by_activity_and_folder(world, operator):
    (below := world.work / "below").mkdir()
    idle, failed = await world.session("hello"), await world.session("FAIL")
    busy, asking = await world.session("SLOW 60", below), await world.session("SHELL true")
    await asyncio.gather(idle.end(), failed.end(), asking.request())

    async def shown():
        statuses = ("waiting", "active", "idle", "error", "unknown")
        return [[*await operator.rows(status=each, cwd=str(world.work))] for each in statuses]

    async def settled():
        return await shown() == [[asking.id], [busy.id], [idle.id], [failed.id], []]

    await until(settled)
    assert [*await operator.rows(cwd=str(below))] == [busy.id]
    assert not await operator.rows(cwd=str(below)[:-1])
    assert not world.params_of("thread/resume")
    with refused("ACTIVE"):
        await operator.continue_(busy.id)


async def test_status_is_pushed_without_subscribing_or_showing_a_message(world, operator):
    await operator.rows()
    session = await world.session("SHELL echo private")
    await (await session.request()).answer({})
    await session.end()

    def pushed():
        rows = (each["session"] for each in operator.seen("sessions.status"))
        return [
            (r["status"], *r.get("activeFlags", ())) for r in rows if r["threadId"] == session.id
        ]

    await eventually(lambda: ("active", "waitingOnApproval") in pushed())
    await eventually(lambda: pushed()[-1] == ("idle",))
    assert "private" not in json.dumps(operator.seen("sessions.status"))
    assert not world.params_of("thread/resume")


async def test_without_the_flag_a_gateway_only_names_the_daemon(world):
    operator = await world.operator(await world.serve(attach=False))
    session = await world.session("SHELL true")
    await session.request()

    (host,) = await hosts_of(operator)

    assert "--attach" in host["daemon"]["notice"]
    assert {row["status"] for row in host["sessions"]} == {"notLoaded"}
    assert await inbox(operator) == []
    with refused("NOT_ATTACHED"):
        await operator.call("sessions.stop", session.where)


@pytest.mark.parametrize(("decision", "action"), [("allow", "approve"), ("decline", "decline")])
async def test_an_answer_takes_effect_once_and_is_audited(world, operator, decision, action):
    session, _, request = await waiting(world, operator)
    assert (request["kind"], request["threadId"]) == ("command", session.id)
    assert "touch ran" in request["command"]
    assert request["cwd"] == str(world.work)

    assert "notice" not in await answer(operator, request, decision)

    assert await session.end() == "completed"
    assert (world.work / "ran").exists() == (decision == "allow")
    with refused("NOT_PENDING"):
        await answer(operator, request, "allow")
    assert len(world.replies) == 1
    assert world.audit == [(action, session.id, "ok")]


async def test_a_silent_command_is_confirmed_while_it_runs(world, operator):
    session, _, request = await waiting(world, operator, "SHELL sleep 60")

    assert "notice" not in await answer(operator, request, "allow")

    assert (await operator.call("sessions.stop", session.where))["stillRunning"] == []


async def test_a_file_change_that_was_already_waiting_has_its_diff(world):
    session = await world.session("PATCH notes.txt")
    await session.request()
    operator = await world.operator()

    (request,) = await inbox(operator)
    await answer(operator, request, "allow")

    (change,) = request["changes"]
    assert (change["path"], change["diff"]) == (str(world.work / "notes.txt"), "+patched\n")
    await session.end()
    assert (world.work / "notes.txt").read_text() == "patched\n"


async def test_a_sub_agents_request_names_the_session_that_it_works_for(world, operator):
    session = await world.session("hello")
    await session.end()
    await world.terminal.threads.rename(session.id, "Release")
    await session.start('CALL multi_agent_v1.spawn_agent {"message": "SHELL touch ran"}')

    (request,) = await until(lambda: inbox(operator))
    await answer(operator, request, "allow")

    assert request["session"] == "Sub-agent of Release"
    await eventually((world.work / "ran").exists)


async def test_a_question_needs_an_answer(world, operator, provider):
    session, _, request = await waiting(world, operator, "ASK Which colour?")

    for wrong in ({"decision": "allow"}, {"choice": []}, {"choice": [" "]}, {"other": ["red"]}):
        with refused("BAD_ANSWER"):
            await answer(operator, request, **wrong)
    assert not world.replies
    await answer(operator, request, choice=["blue"])

    await session.end()
    assert "blue" in newest_tool_result(provider)


async def test_what_cannot_be_shown_in_full_can_only_be_declined(world, operator, monkeypatch):
    monkeypatch.setattr(inbox_module, "MAX_PROMPT_CHARACTERS", 50)
    session, _, request = await waiting(world, operator)

    assert (request["canAllow"], "command" in request) == (False, False)
    with refused("NOT_SHOWN"):
        await answer(operator, request, "allow")
    await answer(operator, request, "decline")

    await session.end()
    assert not (world.work / "ran").exists()


async def test_a_late_answer_never_lands_on_the_next_request(world, operator):
    session, theirs, first = await waiting(world, operator)
    await theirs.answer(None)
    await eventually(lambda: operator.seen("sessions.inbox.removed", requestId=first["requestId"]))
    await session.end()
    await session.start("SHELL touch ran")
    await eventually(lambda: len(operator.seen("sessions.inbox.added")) == 2)

    with refused("NOT_PENDING"):
        await answer(operator, first, "allow")

    assert not world.replies
    assert len(await inbox(operator)) == 1


@pytest.mark.parametrize("message", ["SHELL touch ran", "PATCH ran"])
@pytest.mark.parametrize(("ours", "action"), [("allow", "approve"), ("decline", "decline")])
async def test_an_answer_that_is_overtaken_on_its_way_is_reported_as_late(
    world, operator, monkeypatch, message, ours, action
):
    session, theirs, request = await waiting(world, operator, message)
    respond = ServerRequest.respond

    async def overtaken(self, result):
        if self is not theirs:
            await theirs.answer(None if ours == "allow" else {})
            await next_event(session.events, "serverRequest/resolved")
        await respond(self, result)

    monkeypatch.setattr(ServerRequest, "respond", overtaken)
    with refused("NOT_PENDING"):
        await answer(operator, request, ours)

    await session.end()
    assert (world.work / "ran").exists() == (ours == "decline")
    assert world.audit == [(f"{action}-refused", session.id, "NOT_PENDING")]


async def test_looking_and_leaving_reply_to_nothing(world):
    session = await world.session("SHELL touch ran")
    theirs = await session.request()
    async with (
        serving(world.settings, world.folder, attach=True) as gateway,
        operating(gateway) as staying,
    ):
        async with operating(gateway) as leaving:
            assert await inbox(leaving)
        await eventually(lambda: world.params_of("thread/unsubscribe"))
        assert await inbox(staying)
        await staying.call("sessions.watch", session.where)

    assert not world.replies
    await theirs.answer({})
    await session.end()
    assert (world.work / "ran").exists()


async def test_a_call_to_another_clients_tool_gets_no_reply(world, operator, provider):
    tool = {"name": "theirs", "description": "A tool.", "inputSchema": {"type": "object"}}
    session = await world.session(dynamicTools=[tool])
    await session.start("hello")
    await session.end()
    await inbox(operator)
    await operator.call("sessions.watch", session.where)

    await session.start("CALL theirs {}")
    call = await session.request()
    await eventually(lambda: [e for e in operator.seen(WATCH) if "dynamicToolCall" in str(e)])
    assert await inbox(operator) == []
    await call.finish("from the terminal", True)

    await session.end()
    assert "from the terminal" in newest_tool_result(provider)
    assert not world.replies


async def test_each_action_needs_its_scope(world):
    gateway = await world.serve()
    approver = await world.operator(gateway, ("operator.approvals",))
    writer = await world.operator(gateway, WRITER)
    session, _, request = await waiting(world, approver)

    for call in (
        inbox(writer),
        answer(writer, request, "allow"),
        approver.call("sessions.watch", session.where),
        approver.call("sessions.steer", session.where | {"text": "no"}),
        approver.call("sessions.stop", session.where),
        approver.call("sessions.search", {"text": "touch"}),
    ):
        with refused("MISSING_SCOPE"):
            await call

    assert "touch ran" not in str(writer.events)
    assert not approver.seen("sessions.status")
    assert (world.replies, world.audit) == ([], [])


async def test_the_inbox_also_has_our_own_chats_oldest_first(world, operator):
    session, _, _ = await waiting(world, operator)
    key = await operator.create(cwd=str(world.work))
    run = await operator.start(key, "SHELL touch ours")
    await eventually(lambda: len(operator.seen("sessions.inbox.added")) == 2)

    first, second = await inbox(operator)
    await answer(operator, second, "allow")

    assert (first["threadId"], second["sessionKey"]) == (session.id, key)
    await operator.ending(run)
    assert [path.name for path in world.work.iterdir()] == ["ours"]
    # Attaching leaves a chat on its own server.
    assert second["threadId"] not in await world.terminal.threads.loaded_ids()


async def test_watching_streams_a_turn_sends_no_setting_and_lets_go(world):
    gateway = await world.serve()
    watcher, bystander = await world.operator(gateway), await world.operator(gateway)
    session = await world.session()
    await watcher.call("sessions.watch", session.where)
    await session.start("SHELL sleep 0.3; echo printed")
    theirs = await session.request()
    await eventually(lambda: "commandExecution" in str(watcher.seen(WATCH)))
    await theirs.answer({})

    await eventually(lambda: watcher.seen(WATCH, type="turnCompleted", status="completed"))

    items = [each["item"] for each in watcher.seen(WATCH, type="itemCompleted")]
    assert [item["type"] for item in items] == ["userMessage", "toolResult", "agentMessage"]
    assert "printed" in items[1]["text"]
    assert watcher.seen(WATCH, type="delta", kind="message")
    assert watcher.seen(WATCH, type="tokens")[-1]["total"] == 30
    assert not bystander.seen(WATCH)
    sent = {key for params in world.params_of("thread/resume") for key in params}
    assert sent <= {"threadId", "excludeTurns", "initialTurnsPage"}
    assert not world.params_of("thread/unsubscribe")
    await watcher.call("sessions.unwatch", session.where)
    await eventually(lambda: world.params_of("thread/unsubscribe"))


async def test_a_watcher_sees_the_plan_and_a_failure_once(world, operator):
    session = await world.session(config={"tools.update_plan.enabled": True})
    await session.start("hello")
    await session.end()
    await operator.call("sessions.watch", session.where)

    await session.start('CALL update_plan {"plan": [{"step": "Build", "status": "pending"}]}')
    await session.end()
    await session.start("FAIL")

    await eventually(lambda: operator.seen(WATCH, type="turnCompleted", status="failed"))
    assert "☐ Build" in [e["item"].get("text") for e in operator.seen(WATCH, type="itemCompleted")]
    assert str(operator.seen(WATCH)).count("scripted failure") == 1


async def test_a_watcher_that_is_far_behind_loses_only_its_watch(world, monkeypatch):
    gateway = await world.serve()
    reading, session = await world.operator(gateway), await world.session("hello")
    await session.end()
    await reading.call("sessions.watch", session.where)
    with monkeypatch.context() as patch:
        patch.setattr(SendQueue, "backlog", lambda self: watching.MAX_BACKLOG_BYTES + 1)
        behind = await world.operator(gateway)
    await behind.call("sessions.watch", session.where)

    await session.start("again")

    await eventually(lambda: reading.seen(WATCH, type="turnCompleted"))
    assert session.id in await behind.rows()
    assert [each["reason"] for each in behind.seen(WATCH)] == ["TOO_SLOW"]


async def test_steering_joins_a_turn_and_never_starts_one(world, operator):
    session = await world.session("SLOW 60")

    await operator.call("sessions.steer", session.where | {"text": "go left"})

    await session.end()
    assert len((await world.terminal.threads.turn_page(session.id, None, 9)).data) == 1
    assert "go left" in str((await operator.call("sessions.watch", session.where))["items"])
    for method, text in (("sessions.steer", {"text": "again"}), ("sessions.stop", {})):
        with refused("NOT_RUNNING"):
            await operator.call(method, session.where | text)
    assert not world.params_of("turn/start")
    assert world.audit == [("steer", session.id, "ok")]


async def test_stopping_ends_the_turn_and_its_command(world, operator):
    session = await world.session("SHELL mkfifo held; exec cat held")
    await (await session.request()).answer({})
    await eventually((world.work / "held").exists)

    reply = await operator.call("sessions.stop", session.where)

    assert (await session.end(), reply["stillRunning"]) == ("interrupted", [])
    assert await world.terminal.threads.background_commands(session.id) == []
    assert world.audit == [("stop", session.id, "ok")]


async def test_stopping_ends_a_command_that_begins_meanwhile_but_no_earlier_turns(
    world, operator, monkeypatch
):
    earlier = {"cmd": "sleep 60", "login": False, "yield_time_ms": 250}
    escalated = {"sandbox_permissions": "require_escalated", "justification": "A test."}
    session = await world.session(f"CALL exec_command {json.dumps(earlier | escalated)}")
    await (await session.request()).answer({})
    await session.end()
    await session.start("SHELL sleep 61")
    request, interrupt = await session.request(), Threads.interrupt

    async def both_run():
        return len(await world.terminal.threads.background_commands(session.id)) == 2

    async def overtaken(*arguments):
        await request.answer({})
        await until(both_run)
        await interrupt(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Threads, "interrupt", overtaken)
        reply = await operator.call("sessions.stop", session.where)

    assert reply["stillRunning"] == ["sleep 60"]


async def test_codex_stop_reaches_another_clients_turn(world, operator):
    session = await world.session("hello")
    await session.end()
    assert "Nothing is running" in await operator.say("main", "/codex stop")
    await operator.say("main", f"/codex resume {session.id[:-3]}")
    await session.start("SLOW 60")

    assert "Stopped" in await operator.say("main", "/codex stop")

    assert await session.end() == "interrupted"


async def test_a_session_that_is_open_in_the_daemon_is_not_archived(world, operator):
    session = await world.session("hello")
    await session.end()

    with refused("OPEN_ELSEWHERE"):
        await operator.archive(session.id)


async def test_search_finds_messages_and_unarchive_brings_a_session_back(world, operator):
    session = await world.session("the quick marmot")
    await session.end()

    (found,) = (await operator.call("sessions.search", {"text": "MARMOT"}))["results"]

    assert found["threadId"] == session.id
    assert "marmot" in found["snippet"]
    assert not await operator.rows(search="marmot")
    await world.terminal.threads.archive(session.id)
    await eventually(lambda: operator.seen("sessions.removed", threadId=session.id))
    assert session.id not in await operator.rows()
    await operator.call("sessions.catalog.unarchive", locator(session.id[:-3]))
    assert session.id in await operator.rows()
    with refused("NOT_ARCHIVED"):
        await operator.call("sessions.catalog.unarchive", locator(session.id))
