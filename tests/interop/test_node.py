"""Our node beside OpenClaw's Gateway, and that Gateway's refusals beside ours."""

import asyncio
import json

import pytest

from tests.support.gateway import READ, Account, hosts_of, listed
from tests.support.make_codex_home import make_codex_home
from tests.support.nodes import SCOPES, pending, until, until_status
from tests.support.refusals import REFUSALS

# Whichever test comes first also waits for OpenClaw to install its plugin and start.
pytestmark = [pytest.mark.interop, pytest.mark.timeout(1800)]

LONG_TURNS = 60


async def test_our_node_pairs_is_listed_and_read_withdraws_and_is_revoked(peer, account, tmp_path):
    laptop = Account(tmp_path / "laptop")
    threads = make_codex_home(laptop.codex_home, 150, seed=7, long_turns=LONG_TURNS)
    # One value over a limit would cost the whole host its rows.
    wordy = {
        "id": listed(threads)[1],
        "thread_name": "🦀" * 400,
        "updated_at": "2026-07-01T00:00:00Z",
    }
    with (laptop.codex_home / "session_index.jsonl").open("a") as titles:
        titles.write(json.dumps(wordy) + "\n")

    async def ours(*arguments):
        return await asyncio.to_thread(account.json, *arguments, *peer.link)

    async def node_hosts(**params):
        return await hosts_of(operator, hostIds=[host_id], **params)

    async def has_rows():
        return any(host["sessions"] for host in await node_hosts())

    async with peer.gateway.operator(SCOPES) as operator:
        with laptop.node(peer.gateway.url, peer.gateway.token, "--name", "Laptop"):
            for kind, shown in (("device", "device"), ("node", "commands")):
                await until(lambda kind=kind: pending(operator, kind))
                [request] = (await ours("nodes", "pending"))["pending"]
                node_id, host_id = request["nodeId"], f"node:{request['nodeId']}"
                assert (request["kind"], request["displayName"]) == (shown, "Laptop")
                assert not await has_rows()
                await ours("nodes", "approve", request["requestId"])
            await until(has_rows)

        # From here on it has only the token that the Gateway issued to it.
        await until_status(operator, node_id, connected=False)
        with laptop.node(peer.gateway.url, None, "--name", "Laptop") as process:
            await until(has_rows)
            [first] = await node_hosts(limitPerHost=100)
            [second] = await node_hosts(cursors={host_id: first["nextCursor"]})
            rows = first["sessions"] + second["sessions"]
            assert [row["threadId"] for row in rows] == listed(threads)
            assert (first["label"], rows[1]["name"]) == ("Laptop", "🦀" * 250)
            assert not any(row["canContinue"] or row["canArchive"] for row in rows)
            assert "preview-only" not in json.dumps(rows)
            [found] = await node_hosts(search="VERY LONG")
            assert [row["threadId"] for row in found["sessions"]] == [threads[0].id]

            whole = await ours("transcript", threads[0].id, "--host", host_id, "--all")
            asked = [item["text"] for item in whole["items"] if item["type"] == "userMessage"]
            assert len(asked) == LONG_TURNS
            assert asked[-1].startswith(f"Follow-up question {LONG_TURNS - 1}")
            # One item a page makes the Gateway come back to a turn by its backwards cursor.
            where = {"catalogId": "codex", "hostId": host_id, "threadId": threads[0].id, "limit": 1}
            cursor = {}
            for expected in whole["items"][:-7:-1]:
                page = await operator.call(READ, where | cursor)
                assert page["items"] == [expected]
                cursor = {"cursor": page["nextCursor"]}

            laptop.configure(sessionCatalog={"enabled": False})
            await until_status(operator, node_id, connected=True, commands=[])
            assert not await has_rows()
            laptop.configure()
            await until(has_rows)

            [status] = (await ours("nodes", "list"))["nodes"]
            assert (status["nodeId"], status["approvalState"]) == (node_id, "approved")
            await ours("nodes", "revoke", node_id[:12])
            assert await asyncio.to_thread(process.wait, 60) == 1
            assert not await has_rows()


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda refusal: refusal.name)
async def test_openclaw_refuses_with_the_codes_that_we_use(peer, refusal):
    await refusal.check(peer.gateway)
