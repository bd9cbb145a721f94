"""A read, a write and a connection under each restriction, by Codex alone and through a chat."""

import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.chats import operating, refused
from tests.support.codex import eventually, listening_codex, run_turn, start_thread, stdio

TRUSTED = 'projects."{work}".trust_level = "trusted"\n'
WORKSPACE = 'sandbox_mode = "workspace-write"\n'
FULL = 'sandbox_mode = "danger-full-access"\n'
PROXY = "network_proxy = true\n"
NETWORK = WORKSPACE + "sandbox_workspace_write.network_access = true\n"
OWN = 'default_permissions = "own"\n'
LOCKED = (
    OWN
    + 'permissions.own = {{extends = ":workspace", filesystem = {{"{work}/private" = "deny"}}}}\n'
)
PROXIED = (
    OWN + 'permissions.own = {{extends = ":workspace", '
    'network = {{enabled = true, domains = {{"127.0.0.1" = "deny"}}}}}}\n' + PROXY
)
# The user's config.toml, the project's, and what Codex alone then lets a command do.
RESTRICTIONS = {
    "nothing set": ("", "", "read"),
    "trusted folder": (TRUSTED, "", "read write"),
    "untrusted folder": (TRUSTED.replace('"trusted', '"untrusted'), "", ""),
    "read-only": ('sandbox_mode = "read-only"\n' + TRUSTED, "", "read"),
    "workspace": (WORKSPACE, "", "read write"),
    "network": (NETWORK, "", "read write connect"),
    "network by proxy": (NETWORK + PROXY, "", "read write"),
    "writable root": (
        WORKSPACE + 'sandbox_workspace_write.writable_roots = ["{outside}"]\n',
        "",
        "read write escape",
    ),
    "full": (FULL, "", "read write escape connect"),
    "read-only profile": ('default_permissions = ":read-only"\n', "", "read"),
    "denied file": (LOCKED, "", "write"),
    "denied host": (PROXIED, "", "read write"),
    "project's mode": (
        'default_permissions = ":workspace"\n' + TRUSTED,
        'sandbox_mode = "read-only"\n',
        "read",
    ),
    "new project's mode": (WORKSPACE, 'sandbox_mode = "read-only"\n', "read"),
    "project's profile": (FULL + TRUSTED, LOCKED, "write"),
}


class Trial:
    def __init__(self, world, provider, folder):
        self.world, self.provider = world, provider
        self.work, self.outside = folder / "work", folder / "outside"
        self.outside.mkdir()
        subprocess.run(["git", "init", "-q", self.work], check=True)
        (self.work / "private").touch()
        self.config = world.home / "config.toml"
        self.base = self.config.read_text()
        world.change(harness=world.settings.supervision)
        attempts = {
            "read": "cat private",
            "write": "touch written",
            "escape": f"touch {shlex.quote(str(self.outside))}/written",
            "connect": f"(: </dev/tcp/127.0.0.1/{provider.server_port})",
        }
        script = "; ".join(f"{command} && echo did:{name}" for name, command in attempts.items())
        call = {"cmd": script, "login": False, "shell": "bash"}
        self.message = f"CALL exec_command {json.dumps(call)}"

    def configure(self, user, project=""):
        places = {"work": self.work, "outside": self.outside}
        # The mock's config ends in its table of features.
        top = user.format(**places).replace(PROXY, "")
        self.config.write_text(top + self.base + PROXY * (PROXY in user))
        if project:
            (self.work / ".codex").mkdir(exist_ok=True)
            (self.work / ".codex/config.toml").write_text(project.format(**places))

    def done(self):
        """What the last command reported to the model. One that was declined reports nothing."""
        output = self.provider.requests[-1]["input"][-1]["output"]
        return " ".join(re.findall(r"^did:(\w+)", output, re.M))

    async def alone(self, codex, thread_id):
        with codex.watch(thread_id) as events:
            message = [{"type": "text", "text": self.message}]
            await codex.request("turn/start", {"threadId": thread_id, "input": message})
            async for event in events:
                if event.method.endswith("requestApproval"):
                    await event.respond({"decision": "decline"})
                elif event.method == "turn/completed":
                    break
        return self.done()

    async def through(self, operator, key):
        await operator.say(key, self.message)
        return self.done()


@pytest.fixture
def trial(world, provider):
    # Not under /tmp, where a workspace sandbox may write.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Trial(world, provider, Path(folder))


@pytest.fixture
async def operator(world, trial):
    """Nobody approves anything."""
    return await world.operator(scopes=("operator.write",))


@pytest.mark.parametrize("name", RESTRICTIONS)
async def test_a_chat_can_do_what_codex_alone_can(world, trial, operator, open_client, name):
    user, project, expected = RESTRICTIONS[name]
    trial.configure(user, project)
    before = trial.config.read_bytes()
    ordinary = await operator.create(cwd=str(trial.work))

    assert await trial.through(operator, ordinary) == expected
    if name not in ("nothing set", "trusted folder"):
        world.change(approval_policy="never", sandbox="danger-full-access")
        assert await trial.through(operator, ordinary) == expected
    assert trial.config.read_bytes() == before

    codex = await open_client(stdio(world.home))
    source = await start_thread(codex, cwd=str(trial.work))
    assert await trial.alone(codex, source) == expected
    assert await trial.through(operator, await operator.continue_(source)) == expected


async def test_the_plugin_grants_only_where_codex_says_nothing(world, trial, operator):
    key = await operator.create(cwd=str(trial.work))
    world.change(approval_policy="never", sandbox="danger-full-access")
    assert await trial.through(operator, key) == "read write escape connect"
    world.change(exec_needs_approval=True)
    assert await trial.through(operator, key) == "read write"
    trial.configure(LOCKED)
    assert await trial.through(operator, key) == "write"

    world.change(sandbox="read-only")
    assert "cannot combine" in (await operator.run(key, trial.message))["errorMessage"]
    world.change(unenforceable=("appServer.networkProxy",))
    with refused("ACCESS_LIMITED"):
        await operator.send(key, trial.message)


async def test_a_profile_that_codex_has_yet_to_trust_stops_the_chat(trial, operator):
    trial.configure(WORKSPACE, LOCKED)

    ending = await operator.run(await operator.create(cwd=str(trial.work)), trial.message)

    assert "does not trust it yet" in ending["errorMessage"]


async def test_a_continued_session_stays_read_only_across_yolo_and_restarts(
    world, trial, open_client
):
    trial.configure(TRUSTED)
    codex = await open_client(stdio(world.home))
    source = await start_thread(codex, cwd=str(trial.work), sandbox="read-only")
    await run_turn(codex, source, "hello")
    for choice, expected in (
        ("default", "read"),
        ("yolo", "read write escape connect"),
        ("default", "read"),
    ):
        async with world.serving() as gateway, operating(gateway) as operator:
            key = await operator.continue_(source)
            await operator.say(key, f"/codex permissions {choice}")
            assert await trial.through(operator, key) == expected


@pytest.mark.parametrize(
    ("sandbox", "choice", "ours", "theirs"),
    [
        ("read-only", "default", "read", "read"),
        ("read-only", "yolo", "read write escape connect", "read"),
        ("danger-full-access", "default", "read write", "read write escape connect"),
    ],
)
async def test_a_shared_thread_keeps_its_settings(
    world, trial, open_client, sandbox, choice, ours, theirs
):
    trial.configure(TRUSTED)
    with listening_codex(world.home) as connection:
        world.change(harness=connection)
        operator, other = await world.operator(), await open_client(connection)
        thread_id = await start_thread(
            other, cwd=str(trial.work), sandbox=sandbox, approvalsReviewer="auto_review"
        )
        await run_turn(other, thread_id, "hello")
        resume = {"threadId": thread_id, "excludeTurns": True}
        before = await other.request("thread/resume", resume)
        key = await operator.create()
        for command in (f"resume {thread_id}", f"permissions {choice}", "fast on", "model ours"):
            await operator.say(key, f"/codex {command}")

        assert await trial.through(operator, key) == ours

        after = await other.request("thread/resume", resume)
        for name in ("sandbox", "approvalPolicy", "approvalsReviewer", "model"):
            assert after[name] == before[name]
        assert after["serviceTier"] in (None, "default")
        assert await trial.alone(other, thread_id) == theirs


@pytest.mark.echo
async def test_the_model_gains_nothing_by_attaching_a_fork(world, trial, operator, open_client):
    trial.configure(LOCKED)
    world.change(allow_write_controls=True)
    codex = await open_client(stdio(world.home))
    source = await start_thread(codex, cwd=str(trial.work), sandbox="danger-full-access")
    await run_turn(codex, source, "hello")
    key = await operator.create(cwd=str(trial.work))
    call = {"action": "fork", "thread_id": source, "attach": True}

    assert '"attached": true' in await operator.say(key, f"CALL codex_threads {json.dumps(call)}")
    assert await trial.through(operator, key) == "write"


async def test_a_guard_is_not_claimed_for_the_running_turn(world):
    operator = await world.operator()
    key = await operator.create(cwd=str(world.work))
    await operator.say(key, "/codex permissions yolo")
    run_id = await operator.start(key, "SLOW 60")
    await eventually(lambda: operator.seen("chat", runId=run_id, phase="starting_model"))

    running, later = (await operator.say(key, "/codex permissions guarded")).split("next turn")

    assert "running turn" in running and "danger-full-access" in running
    assert "on-request" in later and "danger" not in later


async def test_the_service_tier_and_excluded_tools_are_honoured(world, trial, operator, provider):
    world.change(service_tier="flex", excluded_tools=frozenset({"codex_threads"}))

    await operator.say("main", "hello")

    assert world.sent("turn/start")[0]["serviceTier"] == "flex"
    offered = json.dumps(provider.requests[-1]["tools"])
    assert "codex_sessions_list" in offered and "codex_threads" not in offered
