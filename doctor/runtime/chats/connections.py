"""Which Codex a chat may use. There is one answer or a refusal, and never a fallback."""

from doctor.config.access import stop_of
from doctor.config.settings import Connection, Rejection, Settings
from doctor.runtime.catalog.claims import home_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.homes import local_homes
from doctor.runtime.chats.policy import refusal
from doctor.runtime.store.records import Chat


def check_plugin_active(settings: Settings) -> None:
    if not settings.plugin_active:
        raise CatalogError(
            "PLUGIN_DISABLED",
            "The codex plugin is disabled, so chats take no turns.",
            "Enable it again, and they go on where they stopped.",
        )


def connection_for(chat: Chat, settings: Settings) -> Connection:
    """The connection on which the chat may take a turn now."""
    check_plugin_active(settings)
    if chat.binding.locked and not settings.tools:
        raise CatalogError(
            "SUPERVISION_DISABLED",
            "Supervision is disabled, so a continued session takes no turns.",
            "Run codex-doctor onboard, or set the codex plugin's supervision.enabled to true.",
        )
    if stop := stop_of(settings):
        raise refusal(stop)
    return home_connection_of(chat, settings)


def home_connection_of(chat: Chat, settings: Settings) -> Connection:
    """The connection that leads to the chat's threads, whether or not turns are allowed."""
    connection: Connection | Rejection | None = settings.harness
    if chat.binding.locked:
        homes = {home.host_id: home.connection for home in local_homes(settings)}
        connection = homes.get(chat.source_host or "")
    if isinstance(connection, Rejection):
        message = f"The Codex connection is not usable: {connection.reason}."
        raise CatalogError("APP_SERVER_UNAVAILABLE", message, "Run codex-doctor validate.")
    if connection is None or chat.binding.home not in (None, home_id(connection)):
        raise CatalogError(
            "CONNECTION_CHANGED",
            "The settings no longer lead to the Codex home that holds this chat's thread.",
            "Restore the earlier appServer settings, sessionCatalog.homes or CODEX_HOME.",
        )
    return connection
