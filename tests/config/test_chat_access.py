import json

import pytest

from doctor.config import limits
from doctor.config.access import Access, CodexSettings, decide_access
from doctor.config.sandboxes import FULL, READ_ONLY, WORKSPACE, Sandbox
from doctor.config.schemas import shipped
from tests.support.codex import make_settings

YOLO = {"approval_policy": "never", "sandbox": FULL}
ASKING = {"approval_policy": "on-request", "sandbox": FULL}
GRANULAR = {"granular": {"sandbox_approval": False, "rules": True, "mcp_elicitations": True}}


def test_every_key_of_the_schemas_is_accounted_for():
    entry = shipped("codex-entry").definition["properties"]
    top = entry["config"]["properties"]
    keys = {*top, *(f"appServer.{key}" for key in top["appServer"]["properties"])} - {"appServer"}

    assert sorted(keys) == sorted((*limits.HONOURED, *limits.LIMITING, *limits.IGNORED))
    assert {*entry} == {"enabled", "config", *limits.IGNORED_IN_ENTRY}


@pytest.mark.parametrize(
    ("config", "plugin", "choice", "approval", "mode"),
    [
        ({}, {}, "guarded", "on-request", READ_ONLY),
        ({"approval_policy": "never"}, ASKING, "default", "on-request", FULL),
        ({}, YOLO, "guarded", "on-request", WORKSPACE),
        ({}, {"exec_needs_approval": True}, "yolo", "on-request", WORKSPACE),
        ({"approval_policy": "on-request"}, YOLO, "yolo", "on-request", FULL),
        ({"approval_policy": GRANULAR}, {}, "guarded", GRANULAR, READ_ONLY),
        ({"approval_policy": "never"}, {}, "guarded", "never", READ_ONLY),
        ({"approval_policy": "never", "sandbox_mode": FULL}, {}, "default", "never", FULL),
        (
            {"approval_policy": "never", "sandbox_mode": FULL},
            {},
            "guarded",
            "on-request",
            WORKSPACE,
        ),
        ({"sandbox_mode": FULL}, {"sandbox": READ_ONLY}, "default", "on-request", READ_ONLY),
    ],
)
def test_the_stricter_side_decides(config, plugin, choice, approval, mode):
    access = decide_access(CodexSettings(config), make_settings(None, **plugin), choice)

    assert (access.approval, access.sandbox.mode) == (approval, mode)


@pytest.mark.parametrize(
    "sandboxes",
    [
        {"allowedSandboxModes": [READ_ONLY]},
        {"allowedPermissionProfiles": {":read-only": True, ":workspace": False}},
        {"defaultPermissions": ":read-only"},
    ],
)
def test_requirements_hold_against_yolo(sandboxes):
    codex = CodexSettings({}, requirements={"allowedApprovalPolicies": ["on-request"], **sandboxes})

    access = decide_access(codex, make_settings(None), "yolo")

    assert access == Access("on-request", Sandbox(READ_ONLY))


@pytest.fixture
def explain(tmp_path, run_doctor):
    def explain(app_server, **rest):
        entry = {"config": {"appServer": app_server}}
        agents = {"entries": {"main": {"agentDir": str(tmp_path), **rest.pop("agent", {})}}}
        path = tmp_path / "openclaw.json"
        path.write_text(
            json.dumps({"plugins": {"entries": {"codex": entry}}, "agents": agents, **rest})
        )
        access = json.loads(run_doctor("explain", path, "--json").stdout)["chatAccess"]
        return access, run_doctor("explain", path).stdout, run_doctor("validate", path).stdout

    return explain


def test_explain_prints_the_profile_that_limits_yolo_and_what_is_ignored(tmp_path, explain):
    (tmp_path / "codex-home").mkdir()
    (tmp_path / "codex-home/config.toml").write_text(
        'default_permissions = "locked"\npermissions.locked.extends = ":workspace"\n'
    )

    access, text, _ = explain({"mode": "yolo", "codeModeOnly": True})

    assert access["ordinary"]["otherFolder"]["profile"] == "locked"
    assert "the permission profile locked" in text
    assert "appServer.codeModeOnly" in text


@pytest.mark.parametrize(
    ("app_server", "rest", "name"),
    [
        ({"networkProxy": {"enabled": True}}, {}, "appServer.networkProxy"),
        ({}, {"tools": {"exec": {"mode": "deny"}}}, "tools.exec.mode"),
        ({}, {"agent": {"tools": {"exec": {"security": "allowlist"}}}}, "tools.exec.security"),
        ({}, {"agent": {"sandbox": {"mode": "all"}}}, "sandbox.mode"),
    ],
)
def test_a_limit_that_cannot_be_enforced_stops_chats(explain, app_server, rest, name):
    access, text, findings = explain({"mode": "yolo", **app_server}, **rest)

    assert name in access["ordinary"]["stopped"] and name in text
    assert ("chat.limit-unenforceable" in findings) == bool(app_server)
