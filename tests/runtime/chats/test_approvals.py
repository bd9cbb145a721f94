import json

import pytest

from doctor.runtime.chats import approvals
from tests.support.chats import APPROVER, WRITER, operating, refused
from tests.support.codex import eventually, listening_codex
from tests.support.daemon import Session
from tests.support.form_server import add_form_server


@pytest.fixture
async def key(world, operator):
    return await operator.create(cwd=str(world.work))


async def test_a_file_change_shows_its_diff_and_happens_only_if_allowed(world, operator, key):
    world.change(sandbox="read-only")
    for name, decision in (("denied.txt", "deny"), ("allowed.txt", "allow-once")):
        run_id = await operator.start(key, f"PATCH {name}")
        request = await operator.decide(decision)
        await operator.reply(run_id)

    path = world.work / "allowed.txt"
    assert request["changes"] == [{"path": str(path), "kind": "add", "diff": "+patched\n"}]
    assert list(world.work.iterdir()) == [path]
    resolved = operator.seen("plugin.approval.resolved")
    assert [each["decision"] for each in resolved] == ["deny", "allow-once"]
    with refused("NOT_PENDING"):
        params = {"id": resolved[0]["id"], "decision": "allow-once"}
        await operator.call("plugin.approval.resolve", params)


async def test_with_nobody_to_answer_it_is_declined_and_the_reply_says_so(world):
    writer = await world.operator(scopes=WRITER)
    key = await writer.create(cwd=str(world.work))

    for message in ("SHELL touch unasked", "ASK Which?"):
        assert "Declined, because nobody was there to answer" in await writer.say(key, message)

    assert not list(world.work.iterdir()) and not writer.seen("plugin.approval.requested")
    with refused("MISSING_SCOPE"):
        await writer.call("plugin.approval.resolve", {"id": "any", "decision": "allow-once"})
    with refused("NOT_ALLOWED"):
        await writer.send(key, "/codex permissions yolo")


async def test_a_client_that_reconnects_sees_what_is_pending(world, monkeypatch):
    gateway = await world.serve()
    writer = await world.operator(gateway, WRITER)
    key = await writer.create(cwd=str(world.work))
    async with operating(gateway) as operator:
        run_id = await writer.start(key, "SHELL touch approved")
        approval = await operator.waiting()
    await writer.say(await writer.create(), "STREAM 3 0.1")

    async with operating(gateway) as operator:
        assert await operator.waiting() == approval
        await operator.decide("allow-once")
        await writer.reply(run_id)
        run_id = await writer.start(key, "SHELL touch abandoned")
        await operator.waiting()
        monkeypatch.setattr(approvals, "RECONNECT_SECONDS", 0)

    assert "nobody was there" in await writer.reply(run_id)
    assert [path.name for path in world.work.iterdir()] == ["approved"]


async def test_silence_and_abort_both_decline(world, operator, key, monkeypatch):
    run_id = await operator.start(key, "SHELL touch aborted")
    approval = await operator.waiting()
    with refused("INVALID_PARAMS"):
        params = {"id": approval["id"], "decision": "allow-always"}
        await operator.call("plugin.approval.resolve", params)

    await operator.call("chat.abort", {"sessionKey": key})

    assert (await operator.ending(run_id))["state"] == "aborted"
    await eventually(lambda: operator.seen("plugin.approval.resolved", decision="deny"))
    monkeypatch.setattr(approvals, "ANSWER_SECONDS", 0)
    assert "nobody answered in time" in await operator.say(key, "SHELL touch ignored")
    assert not list(world.work.iterdir())


@pytest.mark.echo
async def test_a_question_gets_the_operators_answer_which_is_not_logged(operator, key):
    run_id = await operator.start(key, "ASK Which colour?")
    pending = await operator.waiting("questions")
    assert pending["questions"][0]["question"] == "Which colour?"
    with refused("BAD_ANSWER"):
        params = {"id": pending["id"], "answers": {"answers": {"other": ["x"]}}}
        await operator.call("question.resolve", params)

    params = {"id": pending["id"], "answers": {"answers": {"choice": ["mauve"]}}}
    await operator.call("question.resolve", params)

    assert "mauve" in await operator.reply(run_id)
    log = json.dumps(await operator.call("doctor.audit", {}))
    assert '"answer"' in log and "mauve" not in log and "colour" not in log


async def test_a_sub_agents_approval_reaches_the_operator(world, operator, key):
    await operator.say(key, 'CALL multi_agent_v1.spawn_agent {"message": "SHELL touch child"}')

    request = await operator.decide("allow-once")

    assert request["sessionKey"] == key
    await eventually((world.work / "child").exists)


@pytest.mark.echo
async def test_an_mcp_servers_approval_and_form_reach_the_operator(world, operator, key):
    add_form_server(world.agent_home)
    run_id = await operator.start(key, "CALL mcp__shop.order {}")

    assert (await operator.decide("allow-once"))["kind"] == "elicitation"
    form = await operator.waiting("questions")
    with refused("BAD_ANSWER"):
        params = {"requestId": form["id"], "answers": {"copies": ["three"]}}
        await operator.call("sessions.answer", params)
    params = {"id": form["id"], "answers": {"answers": {"copies": ["31"]}}}
    await operator.call("question.resolve", params)

    assert "31" in await operator.reply(run_id)


@pytest.mark.echo
async def test_on_a_shared_server_a_restart_takes_up_the_turn_and_its_approval(world):
    with listening_codex(world.home) as connection:
        world.change(harness=connection, sandbox="read-only")
        async with world.serving() as gateway, operating(gateway) as operator:
            key = await operator.create(cwd=str(world.work))
            run_id = await operator.start(key, "PATCH later.txt")
            await operator.waiting()

        operator = await world.operator()
        request = await operator.decide("allow-once")

        assert request["changes"][0]["diff"] == "+patched\n"
        assert "Success" in await operator.reply(run_id)


@pytest.mark.parametrize("scopes", [WRITER, APPROVER], ids=["unattended", "attended"])
async def test_another_clients_request_on_a_chats_thread_is_left_to_it(world, open_client, scopes):
    with listening_codex(world.home) as connection:
        world.change(harness=connection)
        theirs = await Session.open(await open_client(connection), world.work)
        await theirs.start("SAY hello")
        await theirs.end()
        async with operating(await world.serve(), scopes) as operator:
            key = await operator.create(cwd=str(world.work))
            await operator.say(key, f"/codex resume {theirs.id}")
            await theirs.start("SHELL touch theirs")
            request = await theirs.request()

            assert "Another client" in (await operator.run(key, "SAY mine"))["errorMessage"]

            assert not operator.seen("plugin.approval.requested")
            await request.answer({})
            await theirs.end()
    assert (world.work / "theirs").exists()
