"""Seeded random configs that mix old and new model names, providers and runtimes."""

PROVIDERS = ("openai-codex", "openai-codex", "codex", "codex-cli", "openai", "openai", "anthropic")
RUNTIMES = ("codex", "pi", "openclaw", "auto", "codex-cli")


def any_model_config(rng, malformed=False):
    """With `malformed`, some values are of the wrong type."""

    def some(chance, **members):
        chosen = {key: value for key, value in members.items() if rng.random() < chance}
        if malformed and chosen and rng.random() < 0.1:
            chosen[rng.choice(list(chosen))] = rng.choice([7, "text", [], {}, True])
        return chosen

    def name():
        return f"{rng.choice(PROVIDERS)}/{rng.choice(['gpt-5.5', 'gpt-5.6-luna'])}"

    def names():
        return [name() for _ in range(rng.randint(1, 3))]

    def pin():
        return {"id": rng.choice(RUNTIMES)}

    def agent():
        return {
            **some(0.8, model=rng.choice([name(), {"primary": name(), "fallbacks": names()}])),
            **some(
                0.25,
                models={each: some(0.3, agentRuntime=pin(), streaming=True) for each in names()},
                modelPolicy={"allow": names()},
                heartbeat={"model": name()},
            ),
            **some(0.1, agentRuntime=pin(), embeddedHarness={"runtime": rng.choice(RUNTIMES)}),
        }

    def provider():
        url = rng.choice(["https://chatgpt.com/backend-api/codex", "https://llm.example.com/v1"])
        ids = rng.sample(["gpt-5.5", "gpt-5.6-luna"], rng.randint(0, 2))
        models = [{"id": each, "name": each} for each in ids]
        extra = some(0.2, api="openai-codex-responses", apiKey="made-up", agentRuntime=pin())
        return {"baseUrl": url, "models": models, **extra}

    agents = {"defaults": agent()}
    if rng.random() < 0.5:
        agents |= {"ownership": "explicit", "entries": {"main": agent(), "ops": agent()}}
    providers = some(0.2, **{each: provider() for each in PROVIDERS[:5]})
    return {"gateway": {"mode": "local"}, "agents": agents, "models": {"providers": providers}}
