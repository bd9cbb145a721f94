"""The settings that threads are opened with and turns are started with. No I/O."""

from collections.abc import Sequence
from typing import NamedTuple, NewType

from doctor.config.access import Access
from doctor.config.sandboxes import of_thread
from doctor.runtime.app_server.errors import BadReply
from doctor.runtime.app_server.paging import page_of
from doctor.runtime.app_server.records import Thread, Turn
from doctor.runtime.app_server.wire import Json, object_in, present

# Settings in Codex's own form, which only this package looks into.
Overrides = NewType("Overrides", Json)
_ACCESS_FIELDS = ("approvalPolicy", "sandbox", "activePermissionProfile")


class Tool(NamedTuple):
    """A tool that the model calls back into us."""

    name: str
    description: str
    parameters: Json


class NewThread(NamedTuple):
    cwd: str | None
    # Keys of Codex's config.toml, for this thread alone.
    config: Json
    # Asked for a writable sandbox here, Codex marks the folder as trusted in the user's
    # config.toml. So threads start read-only, and each turn brings its own sandbox.
    read_only: bool = True
    ephemeral: bool = False
    model: str | None = None
    provider: str | None = None
    approval: str | None = None
    instructions: str | None = None
    tools: Sequence[Tool] = ()
    effort: str | None = None

    def params(self) -> Json:
        tools = [
            {"type": "function", "name": name, "description": about, "inputSchema": parameters}
            for name, about, parameters in self.tools
        ]
        stored = {"threadSource": "appServer", "dynamicTools": tools}
        params = {
            "cwd": self.cwd,
            "config": self.config | present({"model_reasoning_effort": self.effort}),
            "sandbox": "read-only" if self.read_only else None,
            "model": self.model,
            "modelProvider": self.provider,
            "approvalPolicy": self.approval,
            "baseInstructions": self.instructions,
        }
        return present(params) | ({"ephemeral": True} if self.ephemeral else stored)


class TurnSettings(NamedTuple):
    access: Access
    model: str | None = None
    service_tier: str | None = None
    # The chat's own choice, which overrules `service_tier`.
    fast: bool | None = None

    def overrides(self) -> Overrides:
        params = {
            "approvalPolicy": self.access.approval,
            # config.toml may name a model as the reviewer. Here it is always the operator.
            "approvalsReviewer": "user",
            **self.access.sandbox.as_params(),
            **present({"model": self.model or None, "serviceTier": self.service_tier or None}),
        }
        if self.fast is not None:
            params["serviceTier"] = "priority" if self.fast else None
        return Overrides(params)


class OpenThread(NamedTuple):
    """A loaded thread and its settings: Codex's reply to a start, resume or fork."""

    thread: Thread
    raw: Json

    @property
    def cwd(self) -> str | None:
        return self.raw.get("cwd")

    @property
    def model(self) -> tuple[str, str]:
        """The model and its provider."""
        match self.raw:
            case {"model": str(model), "modelProvider": str(provider)}:
                return model, provider
        raise BadReply()

    @property
    def access(self) -> Access:
        if not (self.raw.get("approvalPolicy") and self.raw.get("sandbox")):
            raise BadReply()
        return Access(self.raw["approvalPolicy"], of_thread(self.raw))

    @property
    def newest_turn(self) -> Turn | None:
        """If it was asked for. Unlike a list of turns, it has the items that are under way."""
        return next(
            iter(page_of(self.raw.get("initialTurnsPage") or {"data": []}, Turn.of).data), None
        )

    @property
    def planning(self) -> bool:
        return object_in(self.raw.get("collaborationMode")).get("mode") == "plan"

    def mode_overrides(self, effort: str | None, planning: bool | None) -> Overrides:
        """The settings that give the thread this effort and mode. None keeps its own."""
        own = self.raw.get("reasoningEffort")
        if planning in (None, self.planning):
            return Overrides({} if effort in (None, own) else {"effort": effort})
        settings = {"model": self.model[0], "reasoning_effort": effort or own}
        mode = {"mode": "plan" if planning else "default", "settings": settings}
        return Overrides({"collaborationMode": mode})

    def access_overrides(self) -> Overrides:
        """The settings that give a thread this one's access."""
        profile = (self.raw.get("activePermissionProfile") or {}).get("id")
        sandbox = (
            {"permissions": profile} if profile else {"sandboxPolicy": self.raw.get("sandbox")}
        )
        return Overrides({"approvalPolicy": self.raw.get("approvalPolicy"), **sandbox})

    def with_access_of(self, other: "OpenThread") -> "OpenThread":
        return self._replace(raw=self.raw | {key: other.raw.get(key) for key in _ACCESS_FIELDS})

    def changes_for(self, settings: TurnSettings) -> tuple[Overrides, Overrides]:
        """Those of a turn's settings that differ from the thread's, and those that undo them."""
        sandbox = settings.access.sandbox.as_params()
        wanted = settings.overrides().items()
        changes = {k: v for k, v in wanted if k not in sandbox and v != self.raw.get(k)}
        undo = {key: self.raw.get(key) for key in changes}
        if settings.access.sandbox != of_thread(self.raw):
            changes |= sandbox
            undo |= self.access_overrides()
        return Overrides(changes), Overrides(undo)
