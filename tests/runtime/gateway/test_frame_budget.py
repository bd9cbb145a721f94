import asyncio
import json

import pytest

from doctor.runtime.catalog.hosts import MAX_PAGE_BYTES
from doctor.runtime.fleet.fleet import Fleet
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.gateway import frame_budget, server
from doctor.runtime.gateway.frame_budget import MIB, PAGE, REQUEST, SMALL_FRAME_BYTES, weigh
from doctor.runtime.gateway.methods import Method
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.gateway.services import Callers
from doctor.runtime.tools.specs import MAX_TEXT_CHARACTERS
from doctor.runtime.wire.callers import WRITE
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.schema import ANY, Schema
from tests.support.codex import eventually
from tests.support.gateway import READ, TOKEN, Gateway
from tests.support.nodes import node_hosts, row, simulated_node, success

LARGE = "x" * 4 * SMALL_FRAME_BYTES


@pytest.fixture
def release():
    return asyncio.Event()


@pytest.fixture
def runtime(release, tmp_path):
    async def take(caller, params):
        return {}

    async def hold(caller, params):
        await release.wait()
        return {}

    methods = {f.__name__: Method(f, WRITE, Schema(x=ANY)) for f in (take, hold)}
    return Runtime(methods, (), Fleet(Pairings(tmp_path), ()), Callers(), pool=None)


@pytest.fixture
async def gateway(runtime):
    async with server.listening(runtime, TOKEN, 0) as url:
        yield Gateway(url)


async def refusal(call):
    with pytest.raises(GatewayError) as raised:
        await call
    return raised.value.details.get("reason") or raised.value.details["code"]


def read(operator, node):
    where = {"catalogId": "codex", "hostId": node.host_id, "threadId": row()["threadId"]}
    return operator.call(READ, where | {"limit": 1})


def turn_of(items):
    return {"data": [{"id": "turn", "items": items}]}


async def test_a_request_past_a_limit_is_refused_by_its_id_and_the_connection_lives_on(gateway):
    async with gateway.operator() as client:
        for value in ("x" * REQUEST.ascii_size, [{}] * REQUEST.values):
            assert await refusal(client.call("take", {"x": value})) == "BAD_FRAME"

        assert await client.call("take", {"x": "{}," * REQUEST.values}) == {}


@pytest.mark.parametrize("escaped", [True, False])
@pytest.mark.parametrize("character", ["🙂", "\1"])
def test_the_longest_chat_message_has_room(character, escaped):
    frame = json.dumps({"message": character * MAX_TEXT_CHARACTERS + "é"}, ensure_ascii=escaped)

    assert weigh(frame.encode(), REQUEST) < frame_budget.MAX_HELD_BYTES


def test_text_that_is_not_ascii_has_the_lower_limit():
    with pytest.raises(GatewayError, match="7 MiB"):
        weigh(b"x" * REQUEST.size + "é".encode(), REQUEST)


async def test_large_frames_sent_together_all_arrive(gateway):
    async def send():
        async with gateway.operator() as client:
            return await asyncio.gather(*(client.call("take", {"x": LARGE}) for _ in range(3)))

    assert await asyncio.gather(*(send() for _ in range(8))) == [[{}] * 3] * 8


async def test_a_stalled_large_frame_holds_up_only_large_ones_and_not_for_long(
    gateway, runtime, monkeypatch
):
    monkeypatch.setattr(frame_budget, "TURN_SECONDS", 0.3)
    unfinished = b"\x81\xff" + (20 * MIB).to_bytes(8) + bytes(4) + LARGE.encode()

    async with gateway.socket(authenticated=True) as stalled, gateway.operator() as client:
        with stalled.get_extra_info("socket").dup() as raw:
            await asyncio.get_running_loop().sock_sendall(raw, unfinished)
        await asyncio.sleep(0.5)
        assert await client.call("take", {}) == {}
        assert len(runtime.callers) == 2

        assert await client.call("take", {"x": LARGE}) == {}
        assert len(runtime.callers) == 1


async def test_unanswered_requests_share_one_budget_which_light_ones_do_not_need(
    gateway, runtime, release, monkeypatch
):
    monkeypatch.setattr(frame_budget, "MAX_HELD_BYTES", 5 * MIB)
    async with gateway.operator() as first, gateway.operator() as second:
        holding = asyncio.create_task(first.call("hold", {"x": LARGE}))
        await eventually(lambda: runtime.budget.held)

        assert await refusal(second.call("take", {"x": LARGE})) == "BUSY"
        monkeypatch.setattr(frame_budget, "MAX_HELD_BYTES", 0)
        assert await second.call("take", {}) == {}
        release.set()
        await holding
        await eventually(lambda: runtime.budget.held == 0)


async def test_a_node_may_send_a_full_page_but_only_when_asked_for_one(hub, operator):
    words = "{}," * (MAX_PAGE_BYTES // 120 - 40)
    page = success(turn_of([{"id": "i", "type": "agentMessage", "text": words}] * 40))
    assert MAX_PAGE_BYTES - 9000 < len(page["payloadJSON"]) <= MAX_PAGE_BYTES

    async with simulated_node(hub) as node:
        assert await refusal(node.reply({"id": "unasked"}, page)) == "BAD_FRAME"
        node.result = page
        assert (await read(operator, node))["items"][0]["text"] == words

        node.result = None
        listing = asyncio.create_task(node_hosts(operator))
        await eventually(lambda: len(node.invocations) == 2)
        assert await refusal(node.reply(node.invocations[1], page)) == "BAD_FRAME"
        assert (await listing)[0]["error"]["code"] == "PAGE_TOO_LARGE"


async def test_a_page_of_too_many_values_is_too_large(hub, operator):
    async with simulated_node(hub) as node:
        node.result = success(turn_of([{}] * PAGE.values))

        assert await refusal(read(operator, node)) == "PAGE_TOO_LARGE"
