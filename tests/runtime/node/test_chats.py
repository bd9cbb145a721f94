import asyncio
import json
import subprocess
from contextlib import closing

import pytest

from doctor.runtime.chats import approvals
from doctor.runtime.fleet import node_link
from doctor.runtime.node import followed
from doctor.runtime.store.store import Store
from tests.support.chats import WRITER, refused, requests_ending_in, text_of
from tests.support.codex import eventually
from tests.support.fleet import audit_of, items_on

pytestmark = pytest.mark.echo


@pytest.fixture
async def key(pair, threads):
    return await pair.operator.continue_(threads[0], pair.host_id)


def notices(items):
    return [item["text"] for item in items if "is away" in item.get("text", "")]


async def test_a_continued_session_is_a_chat_like_a_local_one(pair, laptop, threads):
    operator, source = pair.operator, threads[0]
    result = await pair.run("continue", source, "--host", pair.host_id, "--json")
    key = json.loads(result.stdout)["sessionKey"]
    assert await operator.continue_(source, pair.host_id) == key
    row = (await pair.rows())[source]
    assert (row["sessionKey"], row["canArchive"]) == (key, False)
    with refused("BRANCH_PENDING"):
        await operator.archive(source, pair.host_id)
    mirrored = await operator.history(key)
    assert mirrored["messages"] and all(each["mirrored"] for each in mirrored["messages"])
    assert mirrored["session"]["host"] == {
        "hostId": pair.host_id,
        "label": "Laptop",
        "connected": True,
    }

    run_id = await operator.start(key, "STREAM 5 0.01")
    reply = await operator.reply(run_id)
    deltas = [each["deltaText"] for each in operator.seen("chat", runId=run_id, state="delta")]
    assert len(deltas) == 5 and "".join(deltas) == reply

    run_id = await operator.start(key, "SHELL echo ran >> made")
    request = await operator.decide("allow-once")
    assert (request["sessionKey"], request["hostLabel"]) == (key, "Laptop")
    await operator.reply(run_id)
    assert (laptop.home / "work/made").read_text() == "ran\n"

    run_id = await operator.start(key, "ASK Which?")
    await operator.waiting("questions")
    [asked] = (await operator.call("sessions.inbox", {}))["requests"]
    assert (asked["sessionKey"], asked["hostId"]) == (key, pair.host_id)
    assert (await pair.run("answer", asked["requestId"], "blue")).exit_code == 0
    assert "blue" in await operator.reply(run_id)

    run_id = await operator.start(key, "SLOW 60")
    assert (await operator.call("chat.abort", {"sessionKey": key}))["runIds"] == [run_id]
    assert (await operator.ending(run_id))["state"] == "aborted"
    with refused("LOCKED"):
        await operator.send(key, "/codex model other")
    with refused("LOCKED"):
        await operator.call("sessions.delete", {"key": key})

    await operator.while_idle(key)
    assert items_on(pair.hub) == items_on(laptop)
    assert [*await pair.rows()] == threads
    expected = ["continue", "continue", "archive-refused", "approve", "hand-over", "answer", "stop"]
    for account in (pair.hub, laptop):
        assert [entry.action for entry in audit_of(account)] == expected


@pytest.mark.parametrize(
    ("node", "gateway", "writes"),
    [
        ("read-only", "danger-full-access", False),
        ("workspace-write", "read-only", False),
        ("workspace-write", None, True),
    ],
)
async def test_the_stricter_sandbox_of_the_two_machines_holds(
    pair, laptop, key, node, gateway, writes
):
    laptop.configure(supervision={"enabled": True}, appServer={"sandbox": node})
    pair.change(sandbox=gateway)
    with refused("NOT_ALLOWED"):
        await pair.operator.send(key, "/codex permissions yolo")
    await pair.operator.say(key, "QUIET touch made")
    assert (laptop.home / "work/made").exists() == writes


async def test_either_machine_can_refuse_a_turn_and_nothing_is_kept(pair, laptop, key):
    before = await pair.operator.items(key)
    pair.change(plugin_active=False)
    with refused("PLUGIN_DISABLED"):
        await pair.operator.send(key, "hello")
    pair.change(plugin_active=True)
    laptop.configure(supervision={"enabled": False})
    with refused("SUPERVISION_DISABLED"):
        await pair.operator.send(key, "hello")
    assert await pair.operator.items(key) == before

    await pair.cut()
    run_id = await pair.operator.start(key, "hello")
    await pair.mend()
    ending = await pair.operator.ending(run_id)
    assert ending["retryable"] and "Supervision is disabled" in ending["errorMessage"]


async def test_messages_wait_for_a_node_that_is_away_and_can_be_stopped(pair, key, provider):
    operator = pair.operator
    await pair.cut()
    first, second, third = [await operator.start(key, f"kept {n}") for n in range(3)]
    assert (await operator.send(key, "kept 0", first))["status"] == "in_flight"
    with refused("KEY_REUSED"):
        await operator.send(key, "another", first)
    with refused("NODE_OFFLINE"):
        await operator.send(key, "/codex fast on")
    await operator.call("chat.abort", {"sessionKey": key, "runId": second})
    assert (await operator.ending(second))["state"] == "aborted"
    kept = "Laptop is away. The message is kept, and is sent when the node is back."
    assert notices(await operator.items(key)) == [kept, kept]
    assert not (await operator.session(key))["host"]["connected"]

    await pair.mend()

    assert await operator.reply(third) == "echo: kept 2"
    assert [len(requests_ending_in(provider, f"kept {n}")) for n in range(3)] == [1, 0, 1]
    assert not notices(await operator.items(key))
    await operator.say(key, "/codex resend")
    await eventually(lambda: requests_ending_in(provider, "kept 1"))


async def test_a_stop_waits_for_the_node_too(pair, key):
    run_id = await pair.operator.start(key, "STREAM 600 0.05")
    await eventually(lambda: pair.operator.seen("chat", state="delta"))
    await pair.cut()

    assert "The stop is sent when it is back" in await pair.operator.say(key, "/codex stop")
    assert (await pair.operator.session(key))["hasActiveRun"]
    await pair.mend()

    ending = await pair.operator.ending(run_id)
    streamed = ""
    for delta in pair.operator.seen("chat", runId=run_id, state="delta"):
        streamed = streamed * (not delta.get("replace")) + delta["deltaText"]
    assert (ending["state"], text_of(ending["message"])) == ("aborted", streamed)


async def test_a_message_whose_acknowledgement_is_lost_runs_once(pair, laptop, key, provider):
    arrived = pair.relay.hold("reply chat.send")
    sending = asyncio.create_task(pair.operator.start(key, "only once"))
    await arrived
    await pair.cut()
    run_id = await sending
    await eventually(lambda: requests_ending_in(provider, "only once"))
    await pair.mend()

    assert await pair.operator.reply(run_id) == "echo: only once"
    await pair.operator.while_idle(key)
    assert len(requests_ending_in(provider, "only once")) == 1
    assert items_on(pair.hub) == items_on(laptop)


async def test_a_request_waits_out_a_lost_link_and_a_hand_over_reaches_the_node(
    pair, laptop, key, monkeypatch
):
    monkeypatch.setattr(approvals, "RECONNECT_SECONDS", 0)
    # The node's clock is an hour behind.
    now = node_link.now
    monkeypatch.setattr(node_link, "now", lambda: now() + 3_600_000)
    holder, phone = pair.operator, await pair.client()
    run_id = await holder.start(key, "SHELL touch made")
    request = await holder.waiting()
    assert request["createdAtMs"] > now() + 3_500_000
    allow = "plugin.approval.resolve", {"id": request["id"], "decision": "allow-once"}
    await pair.cut()
    with refused("NODE_OFFLINE"):
        await holder.call(*allow)
    await phone.call("chat.takeOver", {"sessionKey": key})
    await pair.mend()
    await eventually(lambda: len(phone.seen("plugin.approval.requested")) == 2)

    with refused("NOT_HOLDER"):
        await holder.call(*allow)
    assert not (laptop.home / "work/made").exists()
    await phone.call(*allow)
    await holder.reply(run_id)
    assert (laptop.home / "work/made").exists()
    assert [entry.action for entry in audit_of(laptop)] == ["continue", "hand-over", "approve"]


async def test_with_nobody_at_the_gateway_a_request_is_declined(pair, laptop, key, monkeypatch):
    writer = await pair.client(WRITER)
    run_id = await writer.start(key, "SHELL touch made")
    await pair.operator.waiting()
    await pair.dismiss_operator()
    monkeypatch.setattr(approvals, "RECONNECT_SECONDS", 0)

    assert "Declined, because nobody was there to answer" in await writer.reply(run_id)
    assert not (laptop.home / "work/made").exists()


async def test_revoking_a_node_ends_its_leases_and_leaves_its_chat_readable(pair, laptop, key):
    operator = pair.operator
    await operator.say(key, "before")
    run_id = await operator.start(key, "SHELL touch made")
    await operator.waiting()
    assert pair.holds_a_lease() and (await operator.history(key))["lease"]["yours"]

    await operator.call("node.pair.remove", {"nodeId": pair.node_id})

    history = await operator.history(key)
    assert "holder" not in history["lease"] and not history["session"]["hasActiveRun"]
    assert history["session"]["host"]["label"] == "Laptop"
    assert "echo: before" in await operator.texts(key)
    assert (await operator.ending(run_id))["state"] == "error"
    assert (await operator.call("plugin.approval.list", {}))["approvals"] == []
    with refused("NODE_REVOKED"):
        await operator.send(key, "after")
    await eventually(lambda: not pair.holds_a_lease())
    assert not (laptop.home / "work/made").exists()


def runs_on(laptop, *run_ids):
    with closing(Store(laptop.environment.doctor_dir)) as store:
        return [store.runs.get(store.chats.newest()[0].key, id) for id in run_ids]


@pytest.mark.parametrize("away", [False, True], ids=["connected", "away"])
@pytest.mark.parametrize("method", ["node.pair.remove", "node.pair.endControl"])
async def test_a_revoked_node_starts_no_waiting_message(pair, laptop, key, method, away):
    first = await pair.operator.start(key, "SHELL touch made")
    await pair.operator.waiting()
    second = await pair.operator.start(key, "SAY too late")
    if away:
        await pair.cut()

    await pair.operator.call(method, {"nodeId": pair.node_id})
    pair.relay.is_open = True

    await eventually(lambda: runs_on(laptop, second)[0].cancelled)
    assert runs_on(laptop, first)[0].state == "running"


async def test_a_stop_that_never_reaches_its_node_is_recorded(pair, key):
    await pair.operator.start(key, "SHELL touch made")
    await pair.operator.waiting()
    await pair.cut()
    await pair.operator.call("chat.abort", {"sessionKey": key})

    await pair.operator.call("node.pair.remove", {"nodeId": pair.node_id})

    last = audit_of(pair.hub)[-1]
    assert (last.action, last.outcome, last.chat_key) == ("stop-refused", "NODE_REVOKED", key)


async def test_a_message_that_was_lost_and_stopped_can_be_sent_again(pair, key, provider):
    operator, held = pair.operator, pair.relay.hold("call chat.send")
    sending = asyncio.create_task(operator.send(key, "SAY at last", "lost"))
    await held
    await pair.cut()
    await sending
    await operator.call("chat.abort", {"sessionKey": key})
    await pair.mend()
    await eventually(lambda: "Stopped before it was sent" in str(items_on(pair.hub)))

    assert await operator.say(key, "/codex resend") == "Messages sent again: 1."

    assert len(await eventually(lambda: requests_ending_in(provider, "SAY at last"))) == 1


async def test_an_answer_that_waits_to_be_sent_is_refused_after_a_take_over(pair, laptop, key):
    first, second = pair.operator, await pair.client()
    run_id = await first.start(key, "SHELL touch made")
    params = {"id": (await first.waiting())["id"], "decision": "allow-once"}
    held = pair.relay.hold("reply node.lease.take")
    answering = asyncio.create_task(first.call("plugin.approval.resolve", params))
    release = await held

    await second.call("chat.takeOver", {"sessionKey": key})
    release()

    with refused("NOT_HOLDER"):
        await answering
    await second.decide("deny")
    await second.ending(run_id)
    assert not (laptop.home / "work/made").exists()


async def test_a_turn_that_is_run_on_the_node_itself_reaches_the_copy(
    pair, laptop, key, monkeypatch
):
    monkeypatch.setattr(followed, "POLL_SECONDS", 0.05)
    with closing(Store(laptop.environment.doctor_dir)) as store:
        command = [laptop.command, "chat", store.chats.newest()[0].key, "typed there"]
    options = {"env": laptop.variables, "stdin": subprocess.DEVNULL, "capture_output": True}

    await asyncio.to_thread(subprocess.run, command, check=True, **options)

    await eventually(lambda: items_on(pair.hub) == items_on(laptop))
    assert "echo: typed there" in await pair.operator.texts(key)
