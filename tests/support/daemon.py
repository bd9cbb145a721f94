"""Codex's daemon in tests: a real one that a real terminal starts, or a server at its address."""

import asyncio
import os
import signal
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from doctor.runtime.app_server.events import ServerRequest
from doctor.runtime.app_server.launch import managed_binary
from tests.support.codex import empty_home, next_event, start_thread, start_turn
from tests.support.codex_terminal import Terminal
from tests.support.gateway import Account

ASKING = "Would you like to"


class Workstation(Account):
    """An account with a trusted folder, `work`, in which it opens terminals."""

    def __init__(self, home, base_url, stack):
        super().__init__(home, empty_home(home / "codex", base_url))
        self.work = home / "work"
        self.work.mkdir()
        self._stack = stack
        with (self.codex_home / "config.toml").open("a") as config:
            config.write(f'[projects."{self.work}"]\ntrust_level = "trusted"\n')
        self.configure()

    def terminal(self, *arguments):
        """A read-only terminal that asks for approvals. It closes with the workstation."""
        policy = ("--sandbox", "read-only", "--ask-for-approval", "on-request")
        terminal = Terminal(str(managed_binary()), self.variables, self.work, *policy, *arguments)
        self._stack.enter_context(terminal).wait_for("mock-model")
        return terminal

    def kill_daemon(self):
        """Kill this home's daemon and its updater, which would start another."""
        mark = f"CODEX_HOME={self.codex_home}\0".encode()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                command = (process / "cmdline").read_bytes()
                shared = b"unix://" in command or b"pid-update-loop" in command
                if shared and mark in (process / "environ").read_bytes():
                    os.kill(int(process.name), signal.SIGKILL)


@contextmanager
def workstation(base_url):
    # A short path, for the socket, and outside /tmp, where a sandbox may write.
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as name,
        ExitStack() as stack,
    ):
        station = Workstation(Path(name), base_url, stack)
        stack.callback(station.kill_daemon)
        yield station


class Session:
    """A read-only thread that a bare client runs, as a terminal would."""

    def __init__(self, client, id):
        self.client, self.id = client, id
        self.where = {"threadId": id}
        self.events = client.watch(id)

    @classmethod
    async def open(cls, client, cwd, **params):
        policy = {"sandbox": "read-only", "approvalPolicy": "on-request"}
        return cls(client, await start_thread(client, cwd=str(cwd), **policy, **params))

    async def start(self, message):
        return await start_turn(self.client, self.id, message)

    async def request(self):
        """The next approval or question that Codex asks of this client."""
        async with asyncio.timeout(60):
            return await anext(e async for e in self.events if isinstance(e, ServerRequest))

    async def end(self):
        """The status of the next turn to end."""
        return (await next_event(self.events, "turn/completed")).turn.status


def newest_tool_result(provider):
    """As the model got it."""
    inputs = (request["input"][-1] for request in reversed(provider.requests))
    return next(str(each["output"]) for each in inputs if "output" in each)
