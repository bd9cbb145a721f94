"""Our verdicts against those of the real plugin."""

from doctor.config.connections import is_remote, resolve_connection
from doctor.config.environment import Environment
from doctor.config.load import load_file
from tests.support.cases import recorded, with_settings

DEPENDS_ON_THE_SHELL = {
    "endpoint-remote-token-unset": "endpoints.token-unset",
    "token-secret-ref-not-yet-resolved": "values.unresolved-secret",
}
SCHEMA_IDS = {
    "settings.invalid",
    "settings.unknown-key",
    "settings.misplaced-key",
    "settings.retired-key",
}


def same_connection(ours, theirs):
    keys = ("error",) if "error" in theirs else ("transport", "homeScope", "url")
    return [ours.get(key) for key in keys] == [theirs[key] for key in keys]


@recorded("validation")
def test_validate(case, run_doctor, write_config):
    config = write_config(with_settings(case["config"]))
    run = run_doctor("validate", config, "--json", env=case.get("env"))
    errors = run.ids("error")

    assert run.exit_code == int(bool(errors))
    if not case["schemaValid"]:
        assert set(errors) & SCHEMA_IDS
        top = case["schemaErrorPaths"][0].removeprefix("<root>").removesuffix(".transport")
        assert any(top in finding["path"] for finding in run.findings(severity="error"))
    elif case["name"] in DEPENDS_ON_THE_SHELL:
        assert (errors, run.ids("warning")) == ([], [DEPENDS_ON_THE_SHELL[case["name"]]])
    elif case["runtimeError"]:
        assert [error.split(".")[1] for error in errors] == [
            case["runtimeError"].replace("endpoint-id", "id")
        ]
    elif case["silentlyDiscarded"]:
        assert errors == ["settings.discarded"]
        assert "full access" in run.findings("settings.discarded")[0]["message"]
    else:
        assert errors == []


@recorded("validation")
def test_preflight_repairs_what_openclaw_repairs(case, run_doctor, write_config):
    run = run_doctor("preflight", write_config(with_settings(case["config"])), env=case.get("env"))
    assert (run.exit_code == 3) == (case["doctorRepairs"] or "locked-down-blank" in case["name"])


@recorded("validation")
def test_explain(case, run_doctor, write_config):
    config = write_config(with_settings(case["config"]))
    ours = run_doctor("explain", config, "--json", "--show-secrets", env=case.get("env")).json

    if not case["schemaValid"]:
        assert ours["errors"]
    elif case["runtimeError"] == "secret-ref-unresolved":
        assert ours["harness"]["transport"] == "websocket"
    else:
        assert same_connection(ours["harness"], case["harness"])
        assert same_connection(ours["supervision"], case["supervision"])
        assert ours["endpoints"] == case["endpoints"]
        assert ours["settingsDiscarded"] == case["silentlyDiscarded"]
        if "sandbox" in case["harness"]:
            assert (ours["sandbox"] or "danger-full-access") == case["harness"]["sandbox"]
            assert (ours["approvalPolicy"] or "never") == case["harness"]["approvalPolicy"]


@recorded("home-scope")
def test_home_scope(case, run_doctor, write_config, shell):
    path = write_config(with_settings(case["config"]))
    ours = run_doctor("explain", path, "--json").json
    config = load_file(path, Environment.current()).configs[0]
    homes = {"user": f"{shell}/.codex", "agent": f"{shell}/.openclaw/agents/main/agent/codex-home"}

    for purpose in ("harness", "supervision"):
        theirs = case[purpose]
        assert same_connection(ours[purpose], theirs)
        if "error" not in theirs:
            is_local = theirs["transport"] != "websocket"
            assert ours[purpose]["codexHome"] == (homes[theirs["homeScope"]] if is_local else None)
            remote = is_remote(resolve_connection(config, purpose))
            assert remote == (theirs["connectionClass"] == "remote")
