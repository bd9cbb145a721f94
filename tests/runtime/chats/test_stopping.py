import json
import os
import signal
import sys

import pytest

from tests.support import mock_provider
from tests.support.chats import text_of
from tests.support.codex import eventually, is_running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Processes are found in /proc.")


@pytest.fixture
async def key(world, operator):
    world.change(approval_policy="never", sandbox="danger-full-access")
    return await operator.create(cwd=str(world.work))


def sleeper(name):
    return f"sh -c 'echo $$ > {name}; exec sleep 90'"


async def pid_in(world, name):
    path = world.work / name
    return int(await eventually(lambda: path.exists() and path.read_text().strip()))


async def test_stop_ends_the_turns_commands_and_names_an_earlier_one(world, operator, key):
    earlier = {"cmd": sleeper("earlier"), "login": False, "yield_time_ms": 250}
    await operator.say(key, f"CALL exec_command {json.dumps(earlier)}")
    run_id = await operator.start(key, f"QUIET setsid {sleeper('detached')} & {sleeper('own')}; :")
    kept, *started = [await pid_in(world, name) for name in ("earlier", "detached", "own")]
    await eventually(lambda: operator.seen("chat", runId=run_id, phase="tool"))

    await operator.say(key, "/codex stop")

    ending = await operator.ending(run_id)
    assert ending["state"] == "aborted"
    assert not any(map(is_running, started)) and is_running(kept)
    note = text_of(ending["message"])
    assert "Still running" in note and "earlier" in note and "own" not in note


@pytest.mark.echo
async def test_stop_ends_a_sub_agents_command(world, operator, key, monkeypatch):
    events = mock_provider._events

    def lingering(word, rest):
        return events("SLOW", "60") if "agent_id" in rest else events(word, rest)

    monkeypatch.setattr(mock_provider, "_events", lingering)
    task = json.dumps({"message": f"QUIET {sleeper('child')}"})
    run_id = await operator.start(key, f"CALL multi_agent_v1.spawn_agent {task}")
    pid = await pid_in(world, "child")

    await operator.call("chat.abort", {"sessionKey": key})

    ending = await operator.ending(run_id)
    assert ending["state"] == "aborted" and "message" not in ending
    assert not is_running(pid)


async def test_a_killed_codex_leaves_no_command(world, operator, key):
    run_id = await operator.start(key, f"QUIET echo $PPID > codex; {sleeper('own')}; true")
    pid = await pid_in(world, "own")
    await eventually(lambda: operator.seen("chat", runId=run_id, phase="tool"))

    os.kill(await pid_in(world, "codex"), signal.SIGKILL)

    assert "cut short" in (await operator.ending(run_id))["errorMessage"]
    assert not is_running(pid)
