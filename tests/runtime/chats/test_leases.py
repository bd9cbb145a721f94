import pytest

from doctor.runtime.gateway import connection
from doctor.runtime.leases import approvals
from doctor.runtime.wire.client import as_operator
from tests.support.chats import APPROVER, WRITER, operating, refused
from tests.support.codex import eventually
from tests.support.gateway import ask


@pytest.fixture(autouse=True)
def read_only(world):
    world.change(sandbox="read-only")


def allow(operator, request, **fence):
    params = {"id": request["id"], "decision": "allow-once", **fence}
    return operator.call("plugin.approval.resolve", params)


async def test_taking_over_tells_the_old_holder_and_refuses_its_late_answer(world):
    async with (
        world.serving() as gateway,
        operating(gateway) as laptop,
        operating(gateway) as phone,
    ):
        key = await laptop.create(cwd=str(world.work))
        run_id = await laptop.start(key, "PATCH one.txt")
        request = await laptop.waiting()
        first = (await phone.history(key))["lease"]
        assert (first["yours"], first["holder"]) == (False, "cli at 127.0.0.1")
        with refused("NOT_HOLDER"):
            await allow(phone, request, fence=first["fence"])

        second = await phone.call("chat.takeOver", {"sessionKey": key})

        await eventually(lambda: laptop.seen("chat.lease", lost=True, fence=second["fence"]))
        for late in ({}, {"fence": first["fence"]}, {"fence": second["fence"]}):
            with refused("NOT_HOLDER"):
                await allow(laptop, request, **late)
        assert not list(world.work.iterdir())
        await allow(phone, request, fence=second["fence"])
        await laptop.reply(run_id)
        entries = (await phone.call("doctor.audit", {}))["entries"]
        late = "approve-refused"
        assert [each["action"] for each in entries] == ["approve", *[late] * 3, "hand-over", late]

    async with world.serving() as gateway, operating(gateway) as laptop:
        third = await laptop.call("chat.takeOver", {"sessionKey": key})
    assert first["fence"] < second["fence"] < third["fence"]


async def test_clients_that_know_no_leases_answer_each_others_requests(world):
    gateway = await world.serve()
    one, other = await world.operator(gateway), await world.operator(gateway)
    key = await one.create(cwd=str(world.work))

    for name, answerer in (("a", other), ("b", one), ("c", other)):
        run_id = await one.start(key, f"PATCH {name}")
        await answerer.decide("allow-once")
        await one.reply(run_id)

    assert len(list(world.work.iterdir())) == 3
    with refused("MISSING_SCOPE"):
        await (await world.operator(gateway, WRITER)).call("chat.takeOver", {"sessionKey": key})


async def test_a_holder_that_leaves_or_falls_silent_loses_the_lease(world, monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.4)
    monkeypatch.setattr(approvals, "SWEEP_SECONDS", 0.05)
    gateway = await world.serve()
    phone = await world.operator(gateway)
    key = await phone.create(cwd=str(world.work))

    def freed(lease):
        return [e for e in phone.seen("chat.lease", fence=lease["fence"]) if "holder" not in e]

    async with operating(gateway) as laptop:
        left = await laptop.call("chat.takeOver", {"sessionKey": key})
    await eventually(lambda: freed(left))

    async with gateway.socket(autoping=False) as sleeper:
        await ask(sleeper, "connect", as_operator(gateway.token, APPROVER)({}))
        silent = (await ask(sleeper, "chat.takeOver", {"sessionKey": key}))["payload"]
        await eventually(lambda: freed(silent))
