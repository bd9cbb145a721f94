"""Simulated nodes on the real protocol, and an operator's side of pairing."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from doctor.runtime.wire.client import connect
from doctor.runtime.wire.devices import device_id, signed
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.node_commands import (
    CAPABILITY,
    INVOKE_EVENT,
    LIST_THREADS,
    LIST_TURNS,
    RESULT_METHOD,
)
from tests.support.gateway import hosts_of

# OpenClaw lets only an admin approve a node's device.
SCOPES = ("operator.admin",)


def row(number=1, **fields):
    return {
        "threadId": f"019a0000-0000-7000-8000-{number:012}",
        "name": f"Remote task {number}",
        "cwd": "/srv/remote",
        "status": "notLoaded",
        "createdAt": 1796119200,
        "updatedAt": 1796119260,
        "recencyAt": 1796119260,
        "source": "cli",
        "modelProvider": "openai",
        "cliVersion": "0.150.0",
        "gitBranch": "main",
        "archived": False,
        **fields,
    }


def success(payload):
    return {"ok": True, "payloadJSON": json.dumps(payload)}


class SimulatedNode:
    """Answers each invocation with `result`: the fields of a result, or None to hang."""

    def __init__(self, name="Build box", rows=None, key=None):
        self.name = name
        self.key = key or Ed25519PrivateKey.generate()
        self.id = device_id(self.key.public_key())
        self.host_id = f"node:{self.id}"
        self.commands = [LIST_THREADS, LIST_TURNS]
        self.result = success({"sessions": [row()] if rows is None else rows})
        self.events = []
        self.client = None
        self._replies = set()

    @property
    def invocations(self):
        return [event.payload for event in self.events if event.name == INVOKE_EVENT]

    def greeting(self, **auth):
        client = {"id": "node-host", "mode": "node", "version": "1", "platform": "linux"}
        params = {
            "minProtocol": 4,
            "maxProtocol": 4,
            "client": client | {"displayName": self.name},
            "role": "node",
            "scopes": [],
            "caps": [CAPABILITY],
            "commands": self.commands,
            "auth": auth,
        }
        return lambda challenge: signed(params, self.key, challenge)

    @asynccontextmanager
    async def connected(self, gateway, **auth):
        greeting = self.greeting(**auth or {"token": gateway.token})
        async with connect(gateway.url, greeting, self._on_event) as self.client:
            yield self

    async def refusal(self, gateway, **auth):
        try:
            async with self.connected(gateway, **auth):
                raise AssertionError("the node was admitted")
        except GatewayError as error:
            return error

    @asynccontextmanager
    async def paired(self, gateway, approve=True):
        """Connected as an approved device and, with `approve`, with its commands approved."""
        request = (await self.refusal(gateway)).details["requestId"]
        async with gateway.operator(SCOPES) as operator:
            await operator.call("device.pair.approve", {"requestId": request})
            if approve:
                await approve_commands(operator, self.id)
        async with self.connected(gateway):
            yield self

    async def reply(self, invocation, result):
        ids = {"id": invocation["id"], "nodeId": self.id}
        with suppress(Unreachable):
            return await self.client.call(RESULT_METHOD, ids | result)

    def _on_event(self, event):
        self.events.append(event)
        if event.name == INVOKE_EVENT and self.result:
            self._replies.add(task := asyncio.create_task(self.reply(event.payload, self.result)))
            task.add_done_callback(self._replies.discard)


def simulated_node(gateway, name="Build box", rows=None, approve=True):
    """`async with simulated_node(gateway) as node`."""
    return SimulatedNode(name, rows).paired(gateway, approve)


async def until(ask, timeout=60):
    """Wait until `await ask()` is true, and return its value."""
    async with asyncio.timeout(timeout):
        while not (value := await ask()):
            await asyncio.sleep(0.05)
    return value


async def pending(operator, kind):
    """`kind` is `device` or `node`."""
    return (await operator.call(f"{kind}.pair.list", {}))["pending"]


async def approve_commands(operator, node_id):
    [request] = [each for each in await pending(operator, "node") if each["nodeId"] == node_id]
    await operator.call("node.pair.approve", {"requestId": request["requestId"]})


async def admit_next(operator):
    """Wait for a device to ask, approve it and its commands, and return its id once connected."""
    request, *_ = await until(lambda: pending(operator, "device"))
    await operator.call("device.pair.approve", {"requestId": request["requestId"]})
    await approve_commands(operator, request["deviceId"])
    await until_status(operator, request["deviceId"], connected=True)
    return request["deviceId"]


async def until_status(operator, node_id, **expected):
    """Wait until `node.list` shows these fields."""

    async def matching():
        nodes = (await operator.call("node.list", {}))["nodes"]
        return any(expected.items() <= node.items() for node in nodes if node["nodeId"] == node_id)

    await until(matching)


async def node_hosts(operator, **params):
    return [host for host in await hosts_of(operator, **params) if host["kind"] == "node"]
