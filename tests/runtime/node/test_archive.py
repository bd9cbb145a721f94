import asyncio
import json
from contextlib import closing

import pytest

from doctor.runtime.catalog.claims import Claims
from doctor.runtime.leases import threads as thread_leases
from doctor.runtime.store.store import Store
from doctor.runtime.wire.errors import GatewayError
from tests.support.chats import locator, refused
from tests.support.codex import eventually, stdio
from tests.support.fleet import audit_of, paired


def outcomes(account):
    return [(entry.action, entry.outcome) for entry in audit_of(account)]


async def test_control_needs_an_approval_of_its_own_and_reading_never_stops(
    tmp_path, laptop, threads
):
    async with paired(tmp_path / "hub", laptop, approved=False) as pair:

        async def is_read_only():
            rows = await pair.rows()
            assert [*rows] == threads
            with refused("READ_ONLY_HOST"):
                await pair.operator.archive(threads[0], pair.host_id)
            with refused("READ_ONLY_HOST"):
                await pair.operator.continue_(threads[0], pair.host_id)
            return not any(row["canArchive"] or row["canContinue"] for row in rows.values())

        assert await is_read_only()
        await pair.approve_control()
        assert all(row["canArchive"] and row["canContinue"] for row in (await pair.rows()).values())
        await pair.operator.call("node.pair.endControl", {"nodeId": pair.node_id})
        assert await is_read_only()
    assert audit_of(laptop) == []


async def test_an_archive_is_guarded_on_the_node_and_recorded_on_both_machines(
    pair, laptop, threads, open_client
):
    first, held, *rest = threads
    with refused("CONFIRMATION_REQUIRED"):
        await pair.operator.call("sessions.catalog.archive", locator(first, pair.host_id))
    other_program = await open_client(stdio(laptop.codex_home))
    await other_program.request("thread/resume", {"threadId": held})
    with refused("OPEN_ELSEWHERE"):
        await pair.operator.archive(held, pair.host_id)

    where = "--host", pair.host_id, "--confirm-no-other-runner", "--json"
    result = await pair.run("archive", first, *where)
    assert json.loads(result.stdout) == {"ok": True, "threadId": first, "archived": True}
    assert [*await pair.rows()] == [held, *rest]
    expected = [("archive-refused", "OPEN_ELSEWHERE"), ("archive", "ok")]
    assert outcomes(pair.hub) == outcomes(laptop) == expected
    here, there = audit_of(pair.hub)[-1], audit_of(laptop)[-1]
    assert (here.actor, here.host_id, here.thread_id) == ("cli at 127.0.0.1", pair.host_id, first)
    assert (there.actor, there.thread_id) == (f"cli at 127.0.0.1 via {pair.relay.url}", first)

    assert (await pair.run("unarchive", first[:18], "--host", pair.host_id[:13])).exit_code == 0
    assert audit_of(pair.hub)[-1].thread_id == audit_of(laptop)[-1].thread_id == first
    assert first in (await pair.run("sessions", "--host", pair.host_id[:13])).stdout
    assert (await pair.run("sessions", "--host", pair.host_id[:12])).exit_code == 1
    results = json.loads((await pair.run("archive", "--cwd", "/", *where)).stdout)
    assert [each["threadId"] for each in results["results"] if not each["archived"]] == [held]
    assert [*await pair.rows()] == [held]


async def test_a_request_that_is_held_up_past_its_lease_does_nothing(pair, threads, monkeypatch):
    arrived = pair.relay.hold("call sessions.catalog.archive")
    archiving = asyncio.create_task(pair.operator.archive(threads[0], pair.host_id))
    release = await arrived
    later = thread_leases.now() + thread_leases.TERM_MS
    monkeypatch.setattr(thread_leases, "now", lambda: later)
    release()

    with refused("LEASE_LAPSED"):
        await archiving
    assert threads[0] in await pair.rows()


async def test_a_second_gateway_waits_for_the_lease_until_its_holder_has_gone(
    tmp_path, pair, laptop, threads
):
    where = locator(threads[0], pair.host_id)
    await pair.operator.archive(threads[0], pair.host_id)
    async with paired(tmp_path / "second hub", laptop) as second:
        with refused("LEASE_HELD"):
            await second.operator.call("sessions.catalog.unarchive", where)
        await pair.cut()
        await eventually(lambda: not pair.holds_a_lease())
        await second.operator.call("sessions.catalog.unarchive", where)

    [hand_over] = [entry for entry in audit_of(laptop) if entry.action == "hand-over"]
    assert (hand_over.actor, hand_over.subject) == (second.relay.url, f"from {pair.relay.url}")


async def test_a_lost_reply_is_not_reported_as_either_outcome(pair, laptop, threads):
    arrived = pair.relay.hold("reply sessions.catalog.archive")
    archiving = asyncio.create_task(pair.operator.archive(threads[0], pair.host_id))
    await arrived
    await pair.cut()

    with pytest.raises(GatewayError, match="may or may not"):
        await archiving
    with refused("NODE_OFFLINE"):
        await pair.operator.archive(threads[1], pair.host_id)
    assert outcomes(laptop) == [("archive", "ok")]
    unknown, not_sent = ("archive-requested", "unknown"), ("archive-refused", "NODE_OFFLINE")
    assert outcomes(pair.hub) == [unknown, not_sent]


async def test_an_archive_whose_lease_ends_while_it_waits_does_nothing(pair, laptop, threads):
    with closing(Store(laptop.environment.doctor_dir)) as store:
        async with Claims(store).lock(threads[0]):
            archiving = asyncio.create_task(pair.operator.archive(threads[0], pair.host_id))
            await eventually(lambda: outcomes(laptop))
            await pair.operator.call("node.pair.endControl", {"nodeId": pair.node_id})
            await eventually(lambda: not pair.holds_a_lease())

    with refused("LEASE_LAPSED"):
        await archiving
    assert threads[0] in await pair.rows()
    assert outcomes(laptop) == [("archive-refused", "LEASE_LAPSED")]
