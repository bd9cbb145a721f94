"""Decides which runtime runs a model's turns, as OpenClaw does."""

import re
from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.plugins import CODEX, plugin_id
from doctor.config.tree import Setting
from doctor.migrate.models.names import (
    OLD_PROVIDERS,
    OPENAI,
    Model,
    agent_defaults,
    model_entries,
    primary,
)

BUILT_IN = "openclaw"
AUTOMATIC = "auto"

_OTHER_NAMES = {"pi": BUILT_IN, "codex-app-server": CODEX, "codex-cli": CODEX, "default": AUTOMATIC}
_OFFICIAL_URL = (
    r"https://(?:api\.openai\.com(?:/v1)?|chatgpt\.com/backend-api(?:/codex)?(?:/v1|/responses)?)/?"
)
_CODEX_APIS = (None, "openai-responses", "openai-chatgpt-responses", "openai-codex-responses")
_REQUEST_OVERRIDES = (
    "headers",
    "request",
    "params",
    "localService",
    "authHeader",
    "timeoutSeconds",
)
# Under a model's `params`, these steer the runtime and are not sent to the provider.
_RUNTIME_PARAMS = r"thinking|fast(?:Mode|AutoOnSeconds|Seconds|_mode|(?:_auto_on)?_seconds)"


def runtime_id(setting: Setting) -> str | None:
    """The runtime that a string names, under its current id."""
    name = plugin_id(setting.text)
    return name and _OTHER_NAMES.get(name, name)


def pin_of(entry: Setting) -> Setting:
    return entry / "agentRuntime" / "id"


def find_provider(config: Config, name: str) -> Setting:
    providers = config.root / "models" / "providers"
    return next((p for p in providers.members if plugin_id(p.key) == name), providers / name)


class Runtimes:
    """Looks up a config's models, their pins and the runtimes that follow from them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.defaults = agent_defaults(config)
        self._entries: dict[Setting, dict[str, Setting]] = {}
        self._names: dict[Setting, dict[str | None, Model]] = {}

    def resolve(self, agent: Setting, name: Setting) -> Model | None:
        """The model that a string names: in full, by an alias, or by its id alone."""
        if not name.text or self._config.awaits_variable(name):
            return None
        if model := Model.parse(name.text):
            return model._replace(profile="")
        text = name.text.partition("@")[0]
        for owner in (agent, self.defaults):
            if model := self._short_names(owner).get(text.lower()):
                return model
        for provider in (self._config.root / "models" / "providers").members:
            if any((each / "id").text == text for each in (provider / "models").items):
                return Model(provider.key.lower(), text)
        main = Model.parse((primary(agent) or primary(self.defaults)).value)
        return Model(main.provider if main else OPENAI, text)

    def entry(self, agent: Setting, model: Model) -> Setting:
        """The model's member of the agent's own `models`, which may be absent."""
        if agent not in self._entries:
            self._entries[agent] = {each.key: entry for each, entry in model_entries(agent)}
        return self._entries[agent].get(model.key) or agent / "models" / model.key

    def pin(self, agent: Setting, model: Model) -> Setting | None:
        """The most specific `agentRuntime.id` that applies to the model in this agent."""
        provider, definition = self._provider(model)
        owners = (agent, self.defaults)
        candidates = (
            *(self.entry(owner, model) for owner in owners),
            definition,
            *(self.entry(owner, model._replace(id="*")) for owner in owners),
            provider,
        )
        return next((pin for pin in map(pin_of, candidates) if pin.text), None)

    def pinned(self, agent: Setting, model: Model) -> str | None:
        """The runtime that a pin chooses. `auto` chooses none."""
        pin = self.pin(agent, model)
        return runtime_id(pin) if pin and runtime_id(pin) != AUTOMATIC else None

    def effective(self, agent: Setting, model: Model) -> str:
        by_default = CODEX if self._defaults_to_codex(agent, model) else BUILT_IN
        return self.pinned(agent, model) or by_default

    def request_params(self, agent: Setting, model: Model) -> Iterator[Setting]:
        """The `params` that the built-in runtime would send to the provider."""
        for owner in dict.fromkeys((agent, self.defaults)):
            yield from (owner / "params").members
            own = (self.entry(owner, model) / "params").members
            yield from (param for param in own if not re.fullmatch(_RUNTIME_PARAMS, param.key))

    def _short_names(self, agent: Setting) -> dict[str | None, Model]:
        """The agent's own `models`, by alias and by id."""
        if agent not in self._names:
            self._names[agent] = {
                plugin_id(name): model
                for model, entry in reversed(model_entries(agent))
                for name in (model.id, (entry / "alias").value)
            }
        return self._names[agent]

    def _defaults_to_codex(self, agent: Setting, model: Model) -> bool:
        """True of OpenAI's own endpoints, unless the config changes the requests."""
        if model.provider in OLD_PROVIDERS:
            return True
        if model.provider != OPENAI or any(self.request_params(agent, model)):
            return False
        provider, definition = self._provider(model)
        url = (definition / "baseUrl" or provider / "baseUrl").text
        url = url or self._config.environment.get("OPENAI_BASE_URL")
        overrides = (owner / key for owner in (provider, definition) for key in _REQUEST_OVERRIDES)
        return (
            (definition / "api" or provider / "api").value in _CODEX_APIS
            and (not url or bool(re.fullmatch(_OFFICIAL_URL, url, re.I)))
            and all(override.value in (None, {}) for override in overrides)
        )

    def _provider(self, model: Model) -> tuple[Setting, Setting]:
        """The model's provider and its definition there. Either may be absent."""
        provider = find_provider(self._config, model.provider)
        definitions = provider / "models"
        matching = (d for d in definitions.items if (d / "id").text in (model.id, model.key))
        return provider, next(matching, definitions / model.id)
