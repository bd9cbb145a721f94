"""Chats in tests: an operator who keeps the events, and a user whose Codex has sessions."""

import asyncio
import uuid
from contextlib import asynccontextmanager, contextmanager

import pytest

from doctor.runtime.wire.client import as_operator, connect
from doctor.runtime.wire.errors import GatewayError
from tests.support.codex import eventually

WRITER = ("operator.write",)
APPROVER = ("operator.write", "operator.approvals")
ENDINGS = ("final", "error", "aborted")


def text_of(message):
    return "".join(part["text"] for part in message["content"])


def locator(thread_id, host_id="gateway:local"):
    return {"catalogId": "codex", "hostId": host_id, "threadId": thread_id}


@contextmanager
def refused(reason):
    with pytest.raises(GatewayError) as caught:
        yield
    details = caught.value.details
    assert details.get("reason", details.get("code")) == reason, caught.value.message


class Operator:
    def __init__(self, client, events):
        self.call = client.call
        self.events = events

    def seen(self, name, **fields):
        payloads = (event.payload for event in self.events if event.name == name)
        return [payload for payload in payloads if fields.items() <= payload.items()]

    async def continue_(self, thread_id, host_id="gateway:local"):
        reply = await self.call("sessions.catalog.continue", locator(thread_id, host_id))
        return reply["sessionKey"]

    async def create(self, **params):
        return (await self.call("sessions.create", params))["key"]

    async def archive(self, thread_id, host_id="gateway:local"):
        params = {**locator(thread_id, host_id), "confirmNoOtherRunner": True}
        await self.call("sessions.catalog.archive", params)

    async def rows(self, **params):
        reply = await self.call("sessions.catalog.list", {"catalogId": "codex", **params})
        return {row["threadId"]: row for row in reply["catalogs"][0]["hosts"][0]["sessions"]}

    async def history(self, key, **params):
        return await self.call("chat.history", {"sessionKey": key, **params})

    async def items(self, key):
        """The record, less Codex's warnings about the mock's config."""
        items = (await self.call("chat.items", {"sessionKey": key}))["items"]
        return [item for item in items if not item["id"].startswith("warning:")]

    async def session(self, key):
        return (await self.history(key, limit=1))["session"]

    async def texts(self, key):
        return [text_of(message) for message in (await self.history(key))["messages"]]

    async def send(self, key, message, run_id=None):
        params = {"sessionKey": key, "message": message}
        return await self.call("chat.send", params | {"idempotencyKey": run_id or uuid.uuid4().hex})

    async def start(self, key, message, run_id=None):
        self.events[:] = [e for e in self.events if not run_id or e.payload.get("runId") != run_id]
        reply = await self.send(key, message, run_id)
        assert reply["status"] == "started"
        return reply["runId"]

    async def ending(self, run_id):
        def endings():
            return [each for each in self.seen("chat", runId=run_id) if each["state"] in ENDINGS]

        (ending,) = await eventually(endings, 60)
        return ending

    async def run(self, key, message, run_id=None):
        return await self.ending(await self.start(key, message, run_id))

    async def reply(self, run_id):
        ending = await self.ending(run_id)
        assert ending["state"] == "final", ending
        return text_of(ending["message"])

    async def say(self, key, message):
        return await self.reply(await self.start(key, message))

    async def waiting(self, kind="approvals"):
        """The one approval, or question, that comes to wait."""
        method = "plugin.approval.list" if kind == "approvals" else "question.list"
        async with asyncio.timeout(60):
            while not (pending := (await self.call(method, {}))[kind]):
                await asyncio.sleep(0.02)
        (only,) = pending
        return only

    async def decide(self, decision):
        approval = await self.waiting()
        await self.call("plugin.approval.resolve", {"id": approval["id"], "decision": decision})
        return approval["request"]

    async def while_idle(self, key):
        """The history, once no run is open."""
        async with asyncio.timeout(60):
            while (history := await self.history(key))["session"]["hasActiveRun"]:
                await asyncio.sleep(0.02)
        return history


@asynccontextmanager
async def operating(gateway, scopes=APPROVER):
    events = []
    async with connect(gateway.url, as_operator(gateway.token, scopes), events.append) as client:
        yield Operator(client, events)


def requests_ending_in(provider, text):
    """The model requests whose newest input is this user message."""
    newest = ((request, request["input"][-1]) for request in list(provider.requests))
    return [r for r, item in newest if item.get("role") == "user" and text_of(item) == text]
