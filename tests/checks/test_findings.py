import pytest

from tests.support.cases import with_settings

SETTINGS = "plugins.entries.codex.config"
REMOTE = {"transport": "websocket", "url": "wss://codex.example.invalid"}


@pytest.fixture
def validate(run_doctor, write_config):
    return lambda config, *args, **env: run_doctor(
        "validate", write_config(config), "--json", *args, env=env
    )


@pytest.mark.parametrize(
    ("settings", "check_id", "words"),
    [
        ({"supervison": {}}, "settings.unknown-key", "Did you mean supervision?"),
        ({"appServer": {"homescope": "user"}}, "settings.unknown-key", "Did you mean homeScope?"),
        ({"appServer": {"homeScope": "User"}}, "settings.invalid", 'Did you mean "user"?'),
        ({"supervision": {"homeScope": "user"}}, "settings.misplaced-key", f"{SETTINGS}.appServer"),
        ({"allowWriteControls": True}, "settings.misplaced-key", f"{SETTINGS}.supervision"),
        ({"enabled": True}, "settings.misplaced-key", "under plugins.entries.codex."),
        ({"codexDynamicToolsProfile": "x"}, "settings.retired-key", "is retired"),
        ({"supervision": {"enabled": "true"}}, "settings.invalid", "Remove the quotes"),
        ({"supervision": {"endpoints": [{"url": "x"}]}}, "settings.invalid", "lacks transport"),
        (
            {"supervision": {"endpoints": [{"transport": "stdio"}]}},
            "settings.invalid",
            'must be "stdio-proxy" or "websocket"',
        ),
        ({"computerUse": {"autoInstal": True}}, "settings.unknown-key", "mean autoInstall?"),
        (
            {"codexPlugins": {"allow_destructive_actions": "always"}},
            "settings.invalid",
            'must be true, false, "auto" or "ask"',
        ),
        ({"sessionCatalog": {"homes": [1]}}, "settings.invalid", "must be text or an object"),
        ({"supervision": {"allowWriteControls": True}}, "supervision.policy-unused", "is off"),
        ({"appServer": {"networkProxy": {"socksUrl": " "}}}, "settings.discarded", "full access"),
        ({"appServer": {"cyberFailover": {"model": " "}}}, "settings.discarded", "full access"),
        ({"appServer": {"url": "ws://127.0.0.1:1"}}, "connection.doubtful-url", "ignored"),
        ({"appServer": {**REMOTE, "url": "${URL}"}}, "values.unset-variable", "URL is not set"),
        ({"appServer": {"homeScope": "${SCOPE}"}}, "values.unset-variable", "SCOPE is not set"),
    ],
)
def test_each_fault_gets_one_finding_that_says_what_to_do(settings, check_id, words, validate):
    (finding,) = validate(with_settings(settings)).findings()
    assert finding["checkId"] == check_id
    assert words in f"{finding['message']} {finding['fixHint']}"


@pytest.mark.parametrize(
    ("source", "name", "is_valid"),
    [
        ("env", "lower", False),
        ("store", "A_1", True),
        ("file", "value", True),
        ("file", "/a/b~1", True),
        ("file", "a", False),
        ("exec", "vault/a#b", True),
        ("exec", "a/../b", False),
        ("vault", "A", False),
    ],
)
def test_secret_references_in_headers(source, name, is_valid, validate):
    headers = {"Authorization": {"source": source, "provider": "default", "id": name}}
    ids = validate(with_settings({"appServer": {**REMOTE, "headers": headers}})).ids()
    assert ids == ["values.unresolved-secret" if is_valid else "settings.discarded"]


def test_other_sections_are_accepted(validate):
    assert validate(with_settings({"discovery": {}}, teamNotes={"a": 1})).findings() == []


def test_a_typo_in_the_entry_is_found(validate):
    entry = {"hooks": {"allowConversationAcess": True}}
    (finding,) = validate({"plugins": {"entries": {"codex": entry}}}).findings()
    assert finding["fixHint"] == "Did you mean allowConversationAccess?"


@pytest.mark.parametrize(
    ("key", "ids"),
    [
        ("codex-supervisor", ["settings.misplaced-key"]),
        ("entrys", ["settings.unknown-key"]),
        ("marketplaces", []),
    ],
)
def test_a_stray_key_beside_the_entries(key, ids, validate):
    assert validate({"plugins": {key: {}}}).ids() == ids


def test_a_duplicate_key_names_both_lines(validate):
    (finding,) = validate("{\n plugins: {},\n plugins: {},\n}").findings("values.duplicate-key")
    assert (finding["line"], "line 2" in finding["message"]) == (3, True)


def test_the_changed_default_endpoint_is_only_raised_when_it_applies(validate):
    def is_raised(entry, **env):
        config = {"plugins": {"entries": {"codex-supervisor": entry}}}
        return "legacy.default-endpoint" in validate(config, **env).ids()

    assert is_raised({"enabled": True, "config": {"endpoints": []}})
    assert not is_raised({"enabled": False})
    assert not is_raised({"enabled": True, "config": {"endpoints": [{}]}})
    assert not is_raised({"enabled": True}, OPENCLAW_CODEX_SUPERVISOR_ENDPOINTS="unix://")


def test_selection_and_threshold(validate):
    config = with_settings({"extra": 1, "supervision": {"allowWriteControls": True}})
    everything = validate(config)
    assert (everything.exit_code, everything.json["checksSkipped"]) == (1, 0)

    warned = validate(config, "--skip", "settings")
    assert (warned.exit_code, warned.ids()) == (0, ["supervision.policy-unused"])
    assert warned.json["checksRun"] + warned.json["checksSkipped"] == everything.json["checksRun"]
    assert validate(config, "--skip", "settings", "--fail-on", "warning").exit_code == 1
    only = validate(config, "--only", "settings.unknown-key,legacy.entry")
    assert (only.ids(), only.json["checksRun"]) == (["settings.unknown-key"], 2)


def test_a_mistyped_check_id_is_refused(validate):
    run = validate({}, "--only", "legacy.entri")
    assert (run.exit_code, run.findings()[0]["fixHint"]) == (2, "Did you mean legacy.entry?")
