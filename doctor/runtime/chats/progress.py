"""Turns Codex's events about a running turn into entries of the chat's record."""

import uuid
from collections.abc import Iterable
from contextlib import suppress

from doctor.documents.redaction import redact
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.events import (
    Delta,
    Event,
    ItemCompleted,
    ItemStarted,
    ModelRerouted,
    Problem,
    StepsUpdated,
    Watch,
)
from doctor.runtime.catalog.items import steps_item
from doctor.runtime.catalog.rows import clip
from doctor.runtime.chats.record import RunRecord

MAX_NOTICE = 2000


class Progress:
    def __init__(self, record: RunRecord) -> None:
        self._record = record
        self._begun = False
        # Retries in a row, which can go on for ever, share one notice.
        self._retry_id: str | None = None

    async def warn(self, about_config: Iterable[str], earlier: Watch, thread_id: str) -> None:
        """Record the warnings from before the turn. `earlier` is closed."""
        for text in about_config:
            self._record.notice_once(_shown(text))
        with suppress(AppServerError):
            async for event in earlier:
                if isinstance(event, Problem) and event.thread_id in (None, thread_id):
                    self.take(event)

    def take(self, event: Event) -> None:
        record = self._record
        match event:
            case Delta():
                record.extend(event.item_id or "", event.text)
            case ItemStarted(item=item) if item.type != "userMessage":
                record.start(item)
                if not self._begun:
                    self._begun = True
                    record.phase(None)
            case ItemCompleted(item=item) if item.type != "userMessage":
                record.complete(item)
                self._retry_id = None
            case Problem(will_retry=True):
                record.abandon()
                self._retry_id = self._retry_id or uuid.uuid4().hex
                record.notice(f"Codex is trying again: {_shown(event.message)}", id=self._retry_id)
            # An error that ends the turn is told by the turn's completion.
            case Problem(is_warning=True):
                record.notice_once(_shown(event.message))
            case ModelRerouted(models=(asked, used)):
                record.notice(f"Codex ran this turn on {used}, in place of {asked}.")
            case StepsUpdated():
                record.add(steps_item(event), "steps")


def _shown(text: str) -> str:
    return redact(clip(text, MAX_NOTICE))
