import asyncio
import os
import signal
import uuid

import pytest

from doctor.runtime.app_server import errors, events
from doctor.runtime.app_server.client import CLIENT_NAME, MAX_IN_FLIGHT
from tests.support.codex import (
    listening_codex,
    next_event,
    run_turn,
    start_thread,
    start_turn,
    stdio,
)
from tests.support.faulty_server import faulty
from tests.support.make_codex_home import make_codex_home


async def test_real_refusals_are_typed(codex, codex_home, open_client):
    empty, held = await start_thread(codex), await start_thread(codex)
    await run_turn(codex, held, "hello")
    other = await open_client(stdio(codex_home))
    cases = [
        (other, "thread/archive", {"threadId": held}, errors.OpenElsewhere),
        (other, "thread/read", {"threadId": str(uuid.uuid4())}, errors.ThreadNotFound),
        (other, "thread/archive", {"threadId": str(uuid.uuid4())}, errors.ThreadNotFound),
        (other, "thread/read", {"threadId": "nonsense"}, errors.BadThreadId),
        (other, "thread/list", {"cursor": "nonsense"}, errors.BadCursor),
        (other, "no/such/method", {}, errors.RequestFailed),
        (codex, "thread/turns/list", {"threadId": empty}, errors.EmptyThread),
        (codex, "turn/interrupt", {"threadId": empty, "turnId": "t"}, errors.NoActiveTurn),
    ]
    for client, method, params, kind in cases:
        with pytest.raises(kind) as caught:
            await client.request(method, params)
        assert caught.type is kind
        assert caught.value.detail not in str(caught.value)

    read = await other.request("thread/read", {"threadId": held})
    assert read["thread"]["originator"] == CLIENT_NAME
    assert other.info.codex_home == str(codex_home)


async def test_a_burst_that_would_overload_codex_is_answered_in_full(codex):
    burst = [codex.request("thread/loaded/list", timeout=30) for _ in range(1000)]

    assert [reply["data"] for reply in await asyncio.gather(*burst)] == [[]] * 1000


async def test_a_corrupt_or_oversized_thread_fails_alone_on_each_transport(tmp_path, open_client):
    home = tmp_path / "home"
    huge, corrupt, sound = make_codex_home(home, 3, long_turns=0)
    with listening_codex(home) as listener:
        clients = [await open_client(listener), await open_client(stdio(home))]
        rollout = (home / huge.path).read_bytes()
        answer = b'"message":"Answer 0.'
        (home / huge.path).write_bytes(rollout.replace(answer, answer + b"x" * 21 * 2**20))
        (home / corrupt.path).write_bytes(b"\xff\n")

        for client in clients:
            too_large, broken, page = await asyncio.gather(
                *(
                    client.request("thread/turns/list", {"threadId": t.id, "itemsView": "full"})
                    for t in (huge, corrupt, sound)
                ),
                return_exceptions=True,
            )
            assert isinstance(too_large, errors.ReplyTooLarge)
            assert isinstance(broken, errors.StorageFailed)
            assert str(home) in broken.detail
            assert str(home) not in repr(broken.finding)
            assert len(page["data"]) == sound.turns
            assert (await client.request("thread/loaded/list"))["data"] == []


async def test_an_approval_is_answered_only_by_whoever_chooses_to(
    codex_home, wire_tap, open_client, tmp_path
):
    client = await open_client(stdio(codex_home, command=wire_tap.command))
    thread = await start_thread(client, approvalPolicy="on-request", cwd=str(tmp_path))
    with client.watch(thread) as watch, client.watch("another thread") as unrelated:
        await start_turn(client, thread, "SHELL touch approved")
        approval = await next_event(watch, "item/commandExecution/requestApproval")
        await client.request("thread/loaded/list")
        assert all("method" in message for message in wire_tap.sent)
        assert not (tmp_path / "approved").exists()

        await approval.respond({"decision": "accept"})
        await next_event(watch, "turn/completed")

    assert (tmp_path / "approved").exists()
    assert [event async for event in unrelated] == []


async def test_watchers_learn_that_codex_has_died(codex):
    with codex.watch() as watch:
        os.kill(codex.pid, signal.SIGKILL)
        with pytest.raises(errors.Disconnected):
            await next_event(watch, "never sent")
    await codex.wait_closed()

    with pytest.raises(errors.Disconnected):
        await anext(codex.watch())
    with pytest.raises(errors.Disconnected):
        await codex.request("thread/list")


@pytest.fixture
async def client(tmp_path, open_client):
    return await open_client(faulty(tmp_path))


async def test_a_server_request_with_our_id_is_not_taken_for_the_reply(client):
    with client.watch("t") as watch:
        assert await client.request("collide", {"mine": True}) == {"mine": True}
        assert isinstance(await anext(watch), events.ServerRequest)


async def test_a_watch_that_is_never_read_is_cut_off(client, monkeypatch):
    monkeypatch.setattr(events, "MAX_UNREAD_EVENTS", 2)
    watch = client.watch("t")
    for _ in range(3):
        await client.request("collide")

    assert [(await anext(watch)).method for _ in range(2)] == ["ask", "ask"]
    with pytest.raises(errors.Overloaded):
        await anext(watch)


@pytest.mark.parametrize("fault", ["garbage", "noise"])
async def test_stray_output_is_passed_over(client, fault):
    assert await client.request(fault, {"n": 1}, timeout=10) == {"n": 1}


async def test_a_reply_of_the_wrong_shape_is_a_typed_error(client):
    with pytest.raises(errors.BadReply):
        await client.request("scalar")


async def test_an_unanswered_request_times_out_alone(client):
    with pytest.raises(errors.TimedOut):
        await client.request("hang", timeout=0.05)
    assert await client.request("hung") == {"count": 1}


async def test_requests_past_the_cap_wait_unsent_and_keep_their_deadline(client):
    holders = [asyncio.create_task(client.request("hang")) for _ in range(MAX_IN_FLIGHT)]
    await asyncio.sleep(0)
    with pytest.raises(errors.TimedOut):
        await client.request("hang", timeout=0.05)
    for holder in holders:
        holder.cancel()

    assert await client.request("hung") == {"count": MAX_IN_FLIGHT}


async def test_an_old_server_is_refused(tmp_path, open_client):
    with pytest.raises(errors.UnsupportedVersion, match=r"0\.100\.0 is too old"):
        await open_client(faulty(tmp_path, "0.100.0"))
