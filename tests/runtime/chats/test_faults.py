"""SIGKILL at each step of a first turn, for the gateway, for Codex, and for both."""

import asyncio
import json
import shlex
import uuid

import pytest

from doctor.runtime.app_server.launch import managed_binary
from tests.support.chats import operating, requests_ending_in, text_of
from tests.support.codex import eventually, stdio
from tests.support.gateway import Account

pytestmark = pytest.mark.echo

# The request at which the victims die, and whether Codex has carried it out unheard by then.
STEPS = [
    ("thread/fork", False),
    ("thread/start", False),
    ("thread/inject_items", False),
    ("config/read", False),
    ("turn/start", False),
    ("turn/start", True),
    ("thread/unsubscribe", False),
]


def tripwire(folder, method, victims, carried_out=False):
    """A Codex command that kills once, at this request, when the file `fire` appears.

    In the script, $$ is Codex and $PPID is the gateway that started it.
    """
    (folder / "armed").touch()
    pids = {"codex": "$$", "gateway": "$PPID", "both": "$PPID $$"}[victims]
    deafen = "kill -STOP $PPID;" if victims != "codex" else ""
    first = f'{deafen} echo "$line"' if carried_out else ":"
    script = folder / "tripwire"
    script.write_text(f"""#!/usr/bin/env bash
exec {shlex.quote(str(managed_binary()))} "$@" < <(
  cd {shlex.quote(str(folder))}
  while IFS= read -r line; do
    if [[ $line == *'"{method}"'* ]] && rm armed 2>/dev/null; then
      {first}
      until [[ -e fire ]] || ((SECONDS > 100)); do sleep 0.01; done
      kill -KILL {pids}
      exit
    fi
    echo "$line"
  done
)
""")
    script.chmod(0o755)
    return str(script)


async def fire(world, ready=lambda: True):
    await eventually(lambda: not (world.folder / "armed").exists() and ready(), 60)
    (world.folder / "fire").touch()


async def check_survival(world, operator, key, message, provider, *, cut_short=False):
    history = await operator.while_idle(key)
    (stored,) = (each for each in history["messages"] if text_of(each) == message)
    assert stored["status"] == ("error" if cut_short else "ok"), stored
    assert (await operator.send(key, message, "run"))["status"] == stored["status"]
    assert await operator.say(key, "afterwards") == "echo: afterwards"
    assert len(requests_ending_in(provider, message)) == 1
    seen = json.dumps(requests_ending_in(provider, "afterwards")[-1])
    assert seen.count(world.threads[world.source].preview) == 1
    if not cut_short:
        assert (await operator.texts(key))[-3] == f"echo: {message}"


def message_for(carried_out):
    return f"SLOW 60.{uuid.uuid4().int}" if carried_out else uuid.uuid4().hex


@pytest.mark.parametrize(("method", "carried_out"), STEPS)
async def test_codex_is_killed(world, provider, method, carried_out):
    command = tripwire(world.folder, method, "codex", carried_out)
    world.change(supervision=stdio(world.home, command=command))
    before, message = world.rollout(world.source).read_bytes(), message_for(carried_out)
    operator = await world.operator()
    key = await operator.continue_(world.source)

    await operator.start(key, message, "run")
    await fire(world, lambda: not carried_out or requests_ending_in(provider, message))

    await check_survival(world, operator, key, message, provider, cut_short=carried_out)
    assert world.rollout(world.source).read_bytes() == before


@pytest.mark.parametrize(
    ("victims", "method", "carried_out"),
    [*(("gateway", *step) for step in STEPS), *(("both", *step) for step in STEPS[-3:])],
)
async def test_the_gateway_is_killed(world, provider, victims, method, carried_out):
    account = Account(world.folder, world.home)
    command = tripwire(world.folder, method, victims, carried_out)
    account.configure(supervision={"enabled": True}, appServer={"command": command})
    before, message = world.rollout(world.source).read_bytes(), message_for(carried_out)

    with account.serve() as gateway:
        async with operating(gateway) as operator:
            key = await operator.continue_(world.source)
            await operator.start(key, message, "run")
            await fire(world, lambda: not carried_out or requests_ending_in(provider, message))
            assert await asyncio.to_thread(gateway.process.wait, 60) == -9

    uncommitted = method in ("thread/fork", "thread/start", "thread/inject_items")
    assert (world.store.chats.get(key).binding.state == "pending") == uncommitted
    operator = await world.operator()
    await check_survival(world, operator, key, message, provider, cut_short=carried_out)
    assert world.rollout(world.source).read_bytes() == before


async def test_a_thread_that_codex_never_stored_is_made_again(world):
    command = tripwire(world.folder, "turn/start", "codex")
    world.change(harness=stdio(world.agent_home, command=command))
    operator = await world.operator()

    run_id = await operator.start("main", "hello")
    await fire(world)

    assert await operator.reply(run_id) == "echo: hello"
