"""`preflight` and `upgrade` with real releases, and OpenClaw's own verdict on what they leave."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from doctor.targets.state_database import read_state
from tests.support.gateway import COMMAND
from tests.support.openclaw import PACKAGE, PEER, OpenClaw
from tests.support.releases import FIXTURES, OLDER, config_written_by, put_codex_in_cache

pytestmark = pytest.mark.interop

RELEASE = "openclaw@2026.9.5"
CASES = {case["name"]: case for case in json.loads((FIXTURES / "cases/upgrade.json").read_text())}
# What no doctor can put right, and what we do not let OpenClaw's decide.
REFUSED = {
    *("destructive-always", "wrong-choice", "allow-with-also-allow", "memory-slot-missing"),
    *("entry-hooks-typo", "section-typo", "runtime-plugin-not-allowed"),
}


class User:
    """Runs both our command and, on the same config, OpenClaw's."""

    def __init__(self, home, cache):
        self.openclaw = OpenClaw(home)
        self.config = self.openclaw.config
        npm = {"npm_config_cache": str(PACKAGE / "npm-cache"), "npm_config_offline": "true"}
        self.openclaw.variables |= {**npm, "CODEX_DOCTOR_CACHE": str(cache)}
        # Otherwise OpenClaw is compiled anew for each user.
        self.openclaw.variables["NODE_COMPILE_CACHE"] = str(cache / "node")

    def run(self, *arguments):
        command = [COMMAND, *map(str, arguments), "--json"]
        options = {"env": self.openclaw.variables, "cwd": self.openclaw.home}
        return json.loads(subprocess.run(command, **options, stdout=subprocess.PIPE).stdout)

    def status(self, *arguments):
        self.report = self.run(*arguments)
        (file,) = self.report["files"]
        return file["status"]

    def is_accepted(self):
        return self.openclaw.run("config", "validate", "--json").returncode == 0


def commented(config):
    """A numbered comment above every member."""
    lines = enumerate(json.dumps(config, indent=2).splitlines(keepends=True))
    return "".join(re.sub(r'^( +)(?=")', rf"\1// note-{n}.\n\1", line) for n, line in lines)


def comments_in(text):
    return set(re.findall(r"note-\d+\.", text))


def check_case(case, user):
    text = commented(case["input"])
    user.config.write_text(text)
    verdict = user.status("preflight", "--target", RELEASE, "--rehearse")
    assert verdict != "not-checked", user.report
    assert not (verdict == "ready" and case["rejectedAt"])
    assert verdict == "ready" or case["kind"] != "valid", user.report
    if case["name"] == "runtime-plugin-not-allowed":
        assert "plugin.runtime-off" in [each["checkId"] for each in user.report["findings"]]

    status = user.status("upgrade", "--target", RELEASE)
    assert (status == "refused") == (case["name"] in REFUSED), user.report
    if status == "written":
        assert user.is_accepted()
        assert comments_in(user.config.read_text()) == comments_in(text)
        assert not re.search("wizard|skills", user.config.read_text())
    else:
        assert user.config.read_text() == text
        assert not case["rejectedAt"] or (status, verdict) == ("refused", "blocked")


def check_team_config(user):
    text = (FIXTURES / "targets/team.json5").read_text()
    user.config.write_text(text)
    assert user.status("preflight", "--target", RELEASE) == "blocked"
    rejected = {f["line"] for f in user.report["findings"] if f["severity"] == "error"}
    assert rejected >= {3, 9, 10, 16, 20}

    assert user.status("upgrade", "--target", RELEASE) == "written"
    assert user.is_accepted()
    after = user.config.read_text()
    assert re.findall("//.*", after) == re.findall("//.*", text)
    assert re.search(r"nothing more.\n +allow:", after) and "600 }, // the slowest" in after
    assert "${GATEWAY_TOKEN}" in after and not re.search("wizard|skills|codex-supervisor", after)


def check_older_release(version, user):
    config = json.loads(config_written_by(version, user.openclaw.home / "earlier").read_text())
    user.config.write_text(text := commented(config))
    older = ("--target", PEER / "older" / version) if version == OLDER[0] else ()
    arguments = (*older, "--target", RELEASE)
    assert not user.is_accepted()
    assert user.status("preflight", *arguments, "--rehearse") == "repairable", user.report
    assert user.status("upgrade", *arguments) == "written", user.report
    assert user.is_accepted()
    after = user.config.read_text()
    assert comments_in(after) == comments_in(text)
    assert config["gateway"]["auth"]["token"] in after and "timeoutSeconds" in after


def check_channels_and_state_values(user):
    config = {
        "gateway": {"mode": "local"},
        "cron": {"store": str(user.openclaw.home / "jobs.json")},
        "talk": {"apiKey": "hunter2", "provider": "elevenlabs"},
        "channels": {"discord": {"token": "${DISCORD}", "dm": {"policy": "disabled"}}},
        "plugins": {"deny": ["other"], "entries": {"own": {"config": {"city": "Oslo"}}}},
    }
    for folder in (user.config.parent, user.config.with_name("old")):
        folder.mkdir(exist_ok=True)
        (folder / "cron.json").write_text(json.dumps(config["cron"]))
        (folder / "openclaw.json").write_text(
            json.dumps(config | {"cron": {"$include": "cron.json"}})
        )
    assert user.status("upgrade", "--target", RELEASE) == "written", user.report
    upgraded = user.config.read_text()
    value = json.loads(upgraded)
    assert value["talk"]["providers"]["elevenlabs"]["apiKey"] == "hunter2"
    assert value["channels"] == {"discord": {"token": "${DISCORD}", "dmPolicy": "disabled"}}
    assert value["plugins"] == config["plugins"]

    (finding,) = (f for f in user.report["findings"] if f["checkId"] == "upgrade.state-value")
    assert finding["path"] == "cron.store"
    advice = re.search("'(.*)'", finding["fixHint"])[1]
    options = {"env": user.openclaw.variables, "cwd": user.config.parent}
    subprocess.run(f"{advice} --non-interactive", shell=True, **options, capture_output=True)
    assert config["cron"]["store"] in read_state(user.config.parent).values()
    assert user.config.read_text() == upgraded


def check_renames_that_grant_more(user):
    telegram = {"botToken": "1:a", "groups": {"-1": {}}, "groupMentionsOnly": True}
    browser = {"ssrfPolicy": {"hostnameAllowlist": ["docs.example.com"]}}
    config = {"gateway": {"mode": "local"}, "browser": browser, "channels": {"telegram": telegram}}
    user.config.write_text(json.dumps(config))
    assert user.status("upgrade", "--target", RELEASE) == "refused"
    wider = {f["path"] for f in user.report["findings"] if f["checkId"] == "access.wider"}
    assert wider >= {"browser.ssrfPolicy.hostnameAllowlist", "channels.telegram.groups"}


def check_values_that_the_rehearsal_hides(user):
    user.openclaw.variables |= {"OPENCLAW_BIND": "loopback", "EVERY": "1h30m", "TINT": "#ff4500"}
    for agent, verdict in (("Main", "ready"), ("Code Reviewer", "blocked")):
        config = {
            "gateway": {"mode": "local", "bind": "${OPENCLAW_BIND}"},
            "agents": {"defaults": {"heartbeat": {"every": "${EVERY}"}}, "entries": {"Main": {}}},
            "ui": {"seamColor": "${TINT}"},
            "mcp": {"servers": {"docs": {"command": "docs", "codex": {"agents": [agent]}}}},
        }
        user.config.write_text(json.dumps(config))
        assert user.is_accepted() == (verdict == "ready")
        for options in ((), ("--rehearse",)):
            assert user.status("preflight", "--target", RELEASE, *options) == verdict, user.report


CHECKS = {
    **{f"written-by-{version}": partial(check_older_release, version) for version in OLDER},
    "channels-and-state-values": check_channels_and_state_values,
    "renames-that-grant-more": check_renames_that_grant_more,
    "values-that-the-rehearsal-hides": check_values_that_the_rehearsal_hides,
    "team-config": check_team_config,
    # Sorted, cases that come to the same config are far enough apart to share a rehearsal.
    **{name: partial(check_case, CASES[name]) for name in sorted(CASES)},
}


@pytest.fixture(scope="module")
def new_user(tmp_path_factory, target_cache):
    """The release has been fetched as a user's would be, with no install script run."""
    put_codex_in_cache(target_cache)

    def new_user():
        return User(tmp_path_factory.mktemp("user"), target_cache)

    answer = new_user().run("target", "record", RELEASE, "--out", "target.json")
    assert (answer.get("version"), answer.get("codexVersion")) == ("2026.9.5", "2026.9.5"), answer
    return new_user


@pytest.fixture(scope="module")
def outcomes(request, new_user):
    """OpenClaw's doctor takes a core for a quarter of a minute, so the checks share the cores."""
    items = (item for item in request.session.items if "outcomes" in item.fixturenames)
    names = [item.callspec.params["name"] for item in items]
    pool = ThreadPoolExecutor(min(os.cpu_count(), 4))
    yield {name: pool.submit(CHECKS[name], new_user()) for name in names}
    pool.shutdown(cancel_futures=True)


@pytest.mark.parametrize("name", CHECKS)
def test_ready_means_accepted_and_an_upgrade_keeps_every_comment(name, outcomes):
    outcomes[name].result()


@pytest.mark.parametrize("name", CASES)
def test_the_record_rejects_what_openclaw_rejects_and_no_more(name, new_user):
    user = new_user()
    for config, places in (("input", "rejectedAt"), ("openclaw", "stillRejectedAt")):
        user.config.write_text(json.dumps(CASES[name][config]))
        report = user.run("preflight", "--target", RELEASE, "--only", "target,settings")
        paths = [f["path"] for f in report["findings"] if f["severity"] == "error"]
        # OpenClaw names the object that holds a key.
        assert all(any(p.startswith(place) for p in paths) for place in CASES[name][places])
        assert all(p.startswith(tuple(CASES[name][places])) for p in paths)
