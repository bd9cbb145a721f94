"""What a chat's threads and turns are started with. No I/O."""

from doctor.config.access import Access, Stop
from doctor.config.settings import Settings
from doctor.runtime.app_server.thread_settings import TurnSettings
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.store.records import Chat

# A goal makes Codex start further turns by itself, with nobody following them.
THREAD_CONFIG = {"features.goals": False}


def refusal(stop: Stop) -> CatalogError:
    return CatalogError("ACCESS_LIMITED", stop.reason, stop.hint)


def has_native_settings(chat: Chat) -> bool:
    """Whether the thread's settings come from a native session, and so limit and outlast a turn."""
    return chat.binding.locked or chat.binding.state == "attached"


def turn_settings(chat: Chat, settings: Settings, access: Access) -> TurnSettings:
    """A turn's settings, worked out each time so that tightening holds for existing chats."""
    model = None if chat.binding.locked else chat.chosen_model
    return TurnSettings(access, model, settings.service_tier, chat.fast)
