"""Ends what a turn started. Codex's interrupt leaves its commands and sub-agents running."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from doctor.runtime.app_server.errors import AppServerError, NoActiveTurn
from doctor.runtime.app_server.processes import Process, processes_of
from doctor.runtime.app_server.records import Item
from doctor.runtime.app_server.threads import Threads

INTERRUPT_SECONDS = 5.0
KILL_ROUNDS = 20


class TurnWork:
    """What one turn has started, as its events tell."""

    def __init__(self, thread_id: str) -> None:
        self._thread_id = thread_id
        self._commands: set[str] = set()
        self._unfinished: dict[str, str] = {}
        self._agents: set[str] = set()

    def observe(self, item: Item) -> None:
        self._agents.update(item.spawned_threads)
        if item.type == "commandExecution":
            self._commands.add(item.id)
            self._unfinished.pop(item.id, None)
            if item.status == "inProgress":
                self._unfinished[item.id] = item.summary

    def has_spawned(self, thread_id: str) -> bool:
        return thread_id in self._agents

    def add_commands(self, item_ids: Collection[str]) -> None:
        self._commands.update(item_ids)

    async def end(self, threads: Threads) -> list[str]:
        """End it all. Returns what is, or may be, still running, from this turn or earlier ones."""
        try:
            left = await self._end_through_codex(threads)
        except AppServerError:
            return await self.end_without_codex()
        await self._kill()
        known = {id for id, _ in left}
        strays = [each for each in await self._processes() if each.item_id not in known]
        return [*(what for _, what in left), *map(_describe, strays)]

    async def end_without_codex(self) -> list[str]:
        """The same, by signals alone."""
        killed = await self._kill()
        unseen = [command for id, command in self._unfinished.items() if id not in killed]
        return [*(f"perhaps {each}" for each in unseen), *map(_describe, await self._processes())]

    async def _end_through_codex(self, threads: Threads) -> list[tuple[str, str]]:
        for agent in tuple(self._agents):
            self._agents.update(each.id for each in await threads.descendants(agent))
        for agent in self._agents:
            if turn := await threads.running_turn(agent):
                with suppress(NoActiveTurn):
                    await threads.interrupt(agent, turn.id, INTERRUPT_SECONDS)
        left = []
        for thread_id in (self._thread_id, *self._agents):
            for command in await threads.background_commands(thread_id):
                if self._owns(thread_id, command.item_id):
                    await threads.terminate(thread_id, command)
            left += [(c.item_id, c.command) for c in await threads.background_commands(thread_id)]
        for thread in await threads.descendants(self._thread_id):
            if thread.id not in self._agents and thread.status.type == "active":
                left.append((thread.id, f"sub-agent {thread.id}"))
        return left

    async def _kill(self) -> set[str]:
        """Returns the commands that had processes. It looks again, since those may have forked."""
        killed = set()
        for _ in range(KILL_ROUNDS):
            ours = [p for p in await self._processes() if self._owns(p.thread_id, p.item_id)]
            if not ours:
                break
            for process in ours:
                process.kill()
                killed.add(process.item_id)
            await asyncio.sleep(0.05)
        return killed

    async def _processes(self) -> Collection[Process]:
        return await asyncio.to_thread(processes_of, {self._thread_id, *self._agents})

    def _owns(self, thread_id: str, item_id: str) -> bool:
        return thread_id in self._agents or item_id in self._commands


def _describe(process: Process) -> str:
    return f"{process.name} (process {process.pid})"
