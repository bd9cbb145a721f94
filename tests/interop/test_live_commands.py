"""The commands beside Codex's own terminal client and the daemon that it starts."""

import asyncio
import json
import subprocess
from contextlib import contextmanager

import pytest
from mcp import Client, StdioServerParameters

from tests.support.chats import operating
from tests.support.codex import eventually, wait_for
from tests.support.daemon import ASKING, newest_tool_result, workstation
from tests.support.gateway import COMMAND, hosts_of

pytestmark = pytest.mark.interop
DONE = "• done"


@pytest.fixture
def station(provider):
    with workstation(provider.base_url) as station:
        yield station


@contextmanager
def running(station, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, *arguments], env=station.variables, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    lines = []
    while text not in "".join(lines):
        lines.append(process.stdout.readline())
        assert lines[-1], process.stderr.read()
    return lines


def rows(station, *options):
    return station.json("sessions", *options)["hosts"][0]["sessions"]


def only(station, status):
    (row,) = wait_for(lambda: rows(station, "--attach", "--status", status))
    return row["threadId"]


def asking(station, message="SHELL touch ran", terminal=None):
    """A terminal that waits for an approval, and that request in the inbox."""
    terminal = terminal or station.terminal()
    terminal.type(message)
    terminal.wait_for(ASKING)
    (request,) = station.json("inbox")["requests"]
    return terminal, request


def test_three_terminals_are_told_apart_and_a_fourth_outside_the_daemon_is_unknown(station):
    for arguments, message, shown in (
        (["--no-daemon"], "outside", DONE),
        ([], "hello", DONE),
        ([], "SLOW 300", "SLOW 300"),
        ([], "SHELL touch ran", ASKING),
    ):
        terminal = station.terminal(*arguments)
        terminal.type(message)
        terminal.wait_for(shown)

    ids = [only(station, status) for status in ("waiting", "active", "idle", "unknown")]

    assert len(set(ids)) == 4
    assert {(row["status"], row["source"]) for row in rows(station)} == {("notLoaded", "cli")}
    assert station.run("sessions").stdout.count("--attach") == 1
    assert "--attach" in station.run().stdout
    assert len(rows(station, "--attach", "--cwd", station.work)) == 4
    assert rows(station, "--attach", "--cwd", station.codex_home) == []
    station.variables["CODEX_DOCTOR_ATTACH"] = "1"
    table = station.run("sessions").stdout
    assert ("needs approval" in table, "--attach" in table) == (True, False)
    assert station.run("steer", ids[3], "no").exit_code == 1
    ambiguous = station.run("stop", ids[0][:2])
    assert (ambiguous.exit_code, ids[1] in ambiguous.stderr) == (1, True)


def test_a_terminal_is_answered_watched_steered_and_stopped_by_prefix(station, provider):
    terminal, request = asking(station, "SHELL touch ran; echo one")
    prefix = request["threadId"][:8]
    with (
        running(station, "watch", prefix) as text,
        running(station, "watch", prefix, "--json") as raw,
    ):
        read_until(text, "codex-doctor inbox")
        read_until(raw, "watching")
        assert request["requestId"] in station.run("inbox").stdout
        assert station.json("answer", request["requestId"], "allow")["outcome"] == "allowed"
        terminal.wait_for(DONE)
        assert "touch ran" in "".join(read_until(text, "tokens"))
        assert "tokens" in [json.loads(line)["type"] for line in read_until(raw, "turnCompleted")]
    assert (station.work / "ran").exists()
    assert station.run("answer", request["requestId"], "allow").exit_code == 1
    assert station.run("steer", prefix, "too late").exit_code == 1

    terminal.type("ASK Which colour?")
    (question,) = wait_for(lambda: station.json("inbox")["requests"])
    station.json("answer", question["requestId"], "Blue")
    only(station, "idle")
    assert '["blue"]' in newest_tool_result(provider)
    terminal.type("SLOW 300")
    only(station, "active")
    station.json("steer", prefix, "SLOW 301")
    terminal.wait_for("SLOW 301")
    station.json("stop", prefix)
    only(station, "idle")
    assert station.run("stop", prefix).exit_code == 1

    audit = station.json("chats", "--audit")["entries"]
    assert [each["action"] for each in audit] == ["stop", "steer", "answer", "approve"]
    assert "Which colour?" in station.run("transcript", prefix).stdout
    assert "Which colour" in station.run("search", "which COLOUR").stdout
    # The terminal is as read-only as it was.
    terminal.type("QUIET touch unasked")
    wait_for(lambda: "unasked" in newest_tool_result(provider))
    assert not (station.work / "unasked").exists()


async def test_when_both_sides_answer_at_once_we_report_what_happened(station):
    terminal = station.terminal()
    with station.serve("--attach") as gateway:
        async with operating(gateway) as operator:
            await operator.call("sessions.inbox", {})
            for round, delay in enumerate((0, 0.01, 0.03, 0.1)):
                operator.events.clear()
                terminal.type(f"SHELL echo ran >> log{round}")
                (added,) = await eventually(lambda: operator.seen("sessions.inbox.added"), 60)
                terminal.wait_for(f"$ echo ran >> log{round}")
                params = {"requestId": added["request"]["requestId"], "decision": "decline"}

                terminal.press("y")
                await asyncio.sleep(delay)
                call = operator.call("sessions.answer", params)
                (outcome,) = await asyncio.gather(call, return_exceptions=True)

                await asyncio.to_thread(only, station, "idle")
                log = station.work / f"log{round}"
                if isinstance(outcome, dict):
                    assert not log.exists()
                else:
                    assert (outcome.details["reason"], log.read_text()) == ("NOT_PENDING", "ran\n")
                assert (await operator.call("sessions.inbox", {}))["requests"] == []
                terminal.press("C-u")


async def test_the_terminal_can_still_answer_after_our_gateway_is_killed(station):
    terminal, request = await asyncio.to_thread(asking, station)
    for end in ("kill", "terminate"):
        with station.serve("--attach") as gateway:
            async with operating(gateway) as operator:
                assert (await operator.call("sessions.inbox", {}))["requests"] == [request]
                await operator.call("sessions.watch", {"threadId": request["threadId"]})
                getattr(gateway.process, end)()
                await asyncio.to_thread(gateway.process.wait)

    terminal.press("y")

    terminal.wait_for(DONE)
    assert (station.work / "ran").exists()


async def test_a_gateway_follows_the_daemon_as_it_comes_dies_and_returns(station):
    def run(function, *arguments):
        return asyncio.to_thread(function, station, *arguments)

    with station.serve("--attach") as gateway:
        async with operating(gateway) as operator:
            (host,) = await hosts_of(operator)
            assert host["daemon"]["state"] == "absent"
            assert (await operator.call("sessions.inbox", {}))["requests"] == []
            assert not (station.codex_home / "app-server-control").exists()
            terminal, before = await run(asking)

            with running(station, "watch", before["threadId"]) as watch:
                read_until(watch, "codex-doctor inbox")
                # Left open, the terminal could start another daemon before we have looked.
                terminal.close()
                station.kill_daemon()
                assert watch.wait(60) == 1
                assert "daemon has ended" in watch.stderr.read()
            await eventually(lambda: operator.seen("sessions.inbox.removed"))
            assert [row["status"] for row in (await operator.rows()).values()] == ["notLoaded"]

            _, after = await run(asking)
            late = await asyncio.to_thread(station.run, "answer", before["requestId"], "allow")
            assert late.exit_code == 1
            assert (await operator.call("sessions.inbox", {}))["requests"] == [after]
            states = [each["daemon"]["state"] for each in operator.seen("sessions.daemon")]
            assert (states[0], "absent" in states, states[-1]) == ("attached", True, "attached")
    assert not (station.work / "ran").exists()


async def test_commands_attach_beside_a_gateway_that_does_not(station):
    def command(*arguments):
        return asyncio.to_thread(station.json, *arguments)

    station.configure(appServer={"homeScope": "user"})
    terminal, theirs = await asyncio.to_thread(asking, station, "SHELL touch theirs")
    with station.serve() as gateway:
        async with operating(gateway) as operator:
            key = await operator.create(cwd=str(station.work))
            run = await operator.start(key, "SHELL touch ours")
            await operator.waiting()

            first, ours = (await command("inbox"))["requests"]
            for request in (first, ours):
                await command("answer", request["requestId"], "allow")

            assert (first, ours["sessionKey"]) == (theirs, key)
            await operator.ending(run)
            terminal.wait_for(DONE)
            assert {path.name for path in station.work.iterdir()} == {"ours", "theirs"}
            run = await operator.start(key, "SLOW 300")
            await command("stop", ours["threadId"])
            assert (await operator.ending(run))["state"] == "aborted"


async def test_the_agents_tools_see_the_daemon_only_when_attached_and_keep_their_gates(station):
    station.configure(supervision={"enabled": True})
    terminal, request = await asyncio.to_thread(asking, station)

    thread = request["threadId"]

    for flags, seen in (([], []), (["--attach"], [thread])):
        server = StdioServerParameters(
            command=str(COMMAND), args=["mcp", *flags], env=station.variables
        )
        async with Client(server) as client:
            listed = (await client.call_tool("codex_sessions_list", {})).structured_content
            # The terminal may also have a thread of its own for the title.
            assert [e["threadId"] for e in listed["sessions"] if e["threadId"] == thread] == seen
            for tool in ("codex_session_read", "codex_session_interrupt"):
                assert (await client.call_tool(tool, {"thread_id": thread})).is_error

    terminal.press("y")
    terminal.wait_for(DONE)
    assert (station.work / "ran").exists()
