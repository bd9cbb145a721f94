"""Model names: how one is written, and where a config holds them."""

from enum import Enum, auto
from typing import NamedTuple

from doctor.config.load import Config, once_per_config
from doctor.config.plugins import plugin_id
from doctor.config.tree import Setting
from doctor.documents.masking import show_name
from doctor.migrate.patterns import matches, matches_below

OPENAI = "openai"
OLD_PROVIDERS = ("openai-codex", "codex", "codex-cli")


class Model(NamedTuple):
    """`provider/id`, with an optional `@auth-profile`. The id `*` means every model."""

    provider: str
    id: str
    profile: str = ""

    @classmethod
    def parse(cls, text: object) -> "Model | None":
        if not isinstance(text, str):
            return None
        provider, _, rest = text.partition("/")
        name, at, profile = rest.partition("@")
        if not (provider.strip() and name.strip()):
            return None
        return cls(provider.strip().lower(), name.strip(), f"{at}{profile}".strip())

    @property
    def key(self) -> str:
        """Its key in an agent's `models`."""
        return f"{self.provider}/{self.id}"

    @property
    def text(self) -> str:
        return self.key + self.profile

    def __str__(self) -> str:
        return show_name(self.key)


class Use(Enum):
    # An agent's `model`, with its fallbacks.
    CHAT = auto()
    # What a user may switch an agent to.
    ALLOWED = auto()
    # Heartbeats and subagents.
    BACKGROUND = auto()
    # Turns that a channel or a hook sends to another model.
    OVERRIDE = auto()
    # No turn of an agent: images, summaries, a plugin's own calls.
    OTHER = auto()


_IN_AGENT = {
    "model": Use.CHAT,
    "modelPolicy.allow": Use.ALLOWED,
    "heartbeat|subagents.model": Use.BACKGROUND,
    "utilityModel|imageModel|voiceModel|pdfModel": Use.OTHER,
    "imageGenerationModel|videoGenerationModel|musicGenerationModel": Use.OTHER,
    "mediaModels.*": Use.OTHER,
    "compaction.model": Use.OTHER,
    "compaction.memoryFlush.model": Use.OTHER,
    "tools.exec.reviewer.model": Use.OTHER,
    "tools.exec.applyPatch.allowModels": Use.OTHER,
    "embeddedAgent.cyberFailover.model": Use.OTHER,
    "tts.summaryModel": Use.OTHER,
}
_ELSEWHERE = {
    "channels.modelByChannel.*.*": Use.OVERRIDE,
    "hooks.mappings.*.model": Use.OVERRIDE,
    "hooks.gmail.model": Use.OVERRIDE,
    "channels.clickclack.model": Use.OVERRIDE,
    "channels.clickclack.accounts.*.model": Use.OVERRIDE,
    "<account>.voice.model": Use.OVERRIDE,
    "<account>.voice.tts.summaryModel": Use.OTHER,
    "<account>.tts.summaryModel": Use.OTHER,
    "tts.summaryModel": Use.OTHER,
    "messages.tts.summaryModel": Use.OTHER,
    "tools.exec.reviewer.model": Use.OTHER,
    "tools.exec.applyPatch.allowModels": Use.OTHER,
    "tools.media.image|audio|video.preferredModel": Use.OTHER,
    "plugins.entries.*.subagent|llm.allowedModels|allowedCompletionModels": Use.OTHER,
    "plugins.entries.active-memory.config.model|modelFallback": Use.OTHER,
    "plugins.entries.lossless-claw.config.summaryModel": Use.OTHER,
    "plugins.entries.memory-core.config.dreaming.model": Use.OTHER,
    "plugins.entries.memory-core.config.dreaming.execution.defaults.model": Use.OTHER,
    "plugins.entries.memory-core.config.dreaming.phases.*.execution.model": Use.OTHER,
    "plugins.entries.llm-task.config.defaultModel|allowedModels": Use.OTHER,
    "plugins.entries.logbook.config.visionModel": Use.OTHER,
}


class Mention(NamedTuple):
    """A string that names a model."""

    setting: Setting
    use: Use
    # The agent that it belongs to. Outside any agent, that is `agents.defaults`.
    agent: Setting
    # None for an alias, or a name without its provider.
    model: Model | None


# So that an absent `agents.defaults` is one setting too, and can be a key.
@once_per_config
def agent_defaults(config: Config) -> Setting:
    return config.root / "agents" / "defaults"


def named_agents(config: Config) -> list[Setting]:
    return [each for each in matches(config, "agents.entries|list.*") if each.kind == "object"]


def agent_id(agent: Setting) -> str | None:
    """The agent's id, or None for `agents.defaults`."""
    if agent.path == ("agents", "defaults"):
        return None
    name = agent.key if isinstance(agent.path[-1], str) else (agent / "id").text
    return (name or "main").lower()


# Several steps and checks ask in turn, of one config.
@once_per_config
def mentions(config: Config) -> list[Mention]:
    defaults = agent_defaults(config)
    found = [each for agent in matches(config, "<agent>") for each in mentions_in(agent)]
    for pattern, use in _ELSEWHERE.items():
        if choices := matches(config, pattern):
            found += _mentions(choices, use, defaults)
    return found


def mentions_in(agent: Setting) -> list[Mention]:
    found = []
    for pattern, use in _IN_AGENT.items():
        if choices := matches_below([agent], pattern):
            found += _mentions(choices, use, agent)
    return found


@once_per_config
def providers_named(config: Config) -> set[str | None]:
    """The providers that a config defines, has logins or tool policies for, or names a model of."""
    models = [each.model for each in mentions(config)]
    models += (Model.parse(entry.key) for entry in matches(config, "<model>"))
    defined = [*matches(config, "models.providers.*"), *matches(config, "auth.order.*")]
    defined += (each for section in tool_policies_by_provider(config) for each in section.members)
    named = {plugin_id(each.key.partition("/")[0]) for each in defined}
    return named | {each.provider for each in models if each}


def tool_policies_by_provider(config: Config) -> list[Setting]:
    return [*matches(config, "tools.byProvider"), *matches(config, "<agent>.tools.byProvider")]


def model_entries(agent: Setting) -> list[tuple[Model, Setting]]:
    """The members of an agent's `models`, each with the model that its key names."""
    return [
        (model, entry) for entry in (agent / "models").members if (model := Model.parse(entry.key))
    ]


def primary(agent: Setting) -> Setting:
    choice = agent / "model"
    return choice / "primary" if choice.kind == "object" else choice


def inherited_mentions(agent: Setting, defaults: Setting) -> list[Mention]:
    """An agent's own mentions, then those of `agents.defaults` that it does not replace."""
    own = mentions_in(agent)
    if agent.path == defaults.path:
        return own
    replaced = {each.setting.path[len(agent.path)] for each in own} - {"model"}
    replaced |= {"model"} if primary(agent).text else set()
    inherited = (each for each in mentions_in(defaults) if each.setting.path[2] not in replaced)
    return [*own, *inherited]


def _mentions(choices: list[Setting], use: Use, agent: Setting) -> list[Mention]:
    """A choice is one name, a list of names, or `{primary, fallbacks}`."""
    return [
        Mention(name, use, agent, Model.parse(name.value))
        for choice in choices
        for name in (choice, *choice.items, choice / "primary", *(choice / "fallbacks").items)
        if name.text
    ]
