import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_file
from doctor.config.settings import SecretRef
from doctor.config.variables import with_dotenv_files
from doctor.findings import DoctorError
from doctor.runtime.live_settings import LiveSettings
from tests.support.cases import LEGACY_ON, with_settings


@pytest.mark.parametrize(
    ("variables", "existing", "expected"),
    [
        ({}, [], "h/.openclaw/openclaw.json"),
        ({}, ["h/.clawdbot/clawdbot.json"], "h/.clawdbot/clawdbot.json"),
        (
            {},
            ["h/.openclaw/clawdbot.json", "h/.clawdbot/openclaw.json"],
            "h/.openclaw/clawdbot.json",
        ),
        (
            {},
            ["h/.openclaw/clawdbot.json", "h/.openclaw/openclaw.json"],
            "h/.openclaw/openclaw.json",
        ),
        ({}, ["h/.openclaw/other", "h/.clawdbot/clawdbot.json"], "h/.clawdbot/clawdbot.json"),
        ({"OPENCLAW_HOME": "~/o"}, [], "h/o/.openclaw/openclaw.json"),
        ({"OPENCLAW_HOME": "undefined"}, [], "h/.openclaw/openclaw.json"),
        ({"HOME": " ", "USERPROFILE": "u"}, [], "u/.openclaw/openclaw.json"),
        ({"OPENCLAW_STATE_DIR": "s"}, ["h/.openclaw/openclaw.json"], "s/openclaw.json"),
        ({"OPENCLAW_STATE_DIR": "s", "OPENCLAW_CONFIG_PATH": "~/c.json"}, [], "h/c.json"),
    ],
)
def test_search_order(variables, existing, expected, tmp_path, write_config):
    for name in existing:
        write_config("{}", name)
    environment = Environment({"HOME": str(tmp_path / "h"), **variables}, tmp_path)
    assert environment.config_path == tmp_path / expected


@pytest.mark.parametrize(
    "args", [["validate", "--profile", "work"], ["--profile", "work", "validate"]]
)
def test_a_profile_has_its_own_config(args, run_doctor, write_config):
    config = write_config(LEGACY_ON, "home/.openclaw-work/openclaw.json")
    assert run_doctor(*args, "--json").findings("legacy.entry")[0]["source"] == str(config)


def test_a_profile_leaves_an_explicit_state_folder_but_not_another_profiles(tmp_path):
    def state(**variables):
        return Environment({"HOME": "/h", **variables}, tmp_path).with_profile("b").state_dir

    assert str(state(OPENCLAW_STATE_DIR="/mine")) == "/mine"
    assert str(state(OPENCLAW_PROFILE="a", OPENCLAW_STATE_DIR="/h/.openclaw-a")) == "/h/.openclaw-b"


def test_a_profile_name_is_no_path(run_doctor):
    assert run_doctor("validate", "--profile", "../x", "--json").ids() == ["usage.profile"]


def test_the_first_source_of_a_variable_wins(shell, write_config, monkeypatch):
    monkeypatch.setenv("A", "process")
    write_config("A=project\nexport B='project'\nOPENCLAW_X=project\nX_API_KEY=project", ".env")
    write_config("\ufeffB=state\r\nC=state # note\r\n", "home/.openclaw/.env")
    write_config("C=gateway\nD=gateway", "home/.config/openclaw/gateway.env")
    own = {
        "vars": {"D": "config", "E": "config", "LD_PRELOAD": "config"},
        "F": "config",
        "G": "${A}",
    }
    text = "${A} ${B} ${C} ${D} ${E} ${F} ${G} ${OPENCLAW_X} ${X_API_KEY} ${LD_PRELOAD}"
    path = write_config({"env": own, "x": text, "y": "$${A} ${a} ${A:-b} $A ${A}${A}"})

    config = load_file(path, with_dotenv_files(Environment.current())).configs[0]

    unset = "${G} ${OPENCLAW_X} ${X_API_KEY} ${LD_PRELOAD}"
    assert (config.root / "x").value == f"process project state gateway config config {unset}"
    assert (config.root / "y").value == "${A} ${a} ${A:-b} $A processprocess"


def test_live_settings_follow_an_included_file_and_never_fall_back(shell, write_config):
    part = write_config({"supervision": {"enabled": True}}, "part.json")
    live = LiveSettings(
        write_config(with_settings({"$include": "part.json"})), Environment.current()
    )
    assert live.current().tools
    assert live.current() is live.current()

    for broken in ("{", '{appServer: {remoteWorkspaceRoot: ""}}', "{supervision: {enabled: 1}}"):
        part.write_text(broken)
        for _ in range(2):
            with pytest.raises(DoctorError):
                live.current()
    part.write_text("{}")
    assert not live.current().tools


def test_the_runtime_does_not_read_the_legacy_entry(shell, write_config):
    assert not LiveSettings(write_config(LEGACY_ON), Environment.current()).current().tools


def test_an_unset_token_reference_is_not_sent_as_the_token(shell, write_config):
    server = {"transport": "websocket", "url": "wss://codex.example.invalid", "authToken": "${T}"}
    live = LiveSettings(write_config(with_settings({"appServer": server})), Environment.current())
    assert live.current().supervision.auth_token == SecretRef("env", "default", "T")


def test_a_dotenv_file_that_is_too_large_is_named(run_doctor, write_config):
    dotenv = write_config("A=1\n" + "#" * 1024 * 1024, "home/.openclaw/.env")
    config = write_config({"env": {"B": "1"}, "gateway": {"bind": "${A}"}})

    unread, unset = run_doctor("validate", config, "--json").findings()

    assert (unread["checkId"], unset["checkId"]) == (
        "values.unread-dotenv",
        "values.unset-variable",
    )
    assert str(dotenv) in unread["message"] and "1 MiB" in unread["message"]
