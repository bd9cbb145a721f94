"""`preflight` against a release, beside that release's own validation and doctor.

python -m tests.benchmarks.upgrade
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.gate import DOCTOR, config_text, fill, medians, run
from tests.benchmarks.table import Result, table
from tests.support.openclaw import PACKAGE, OpenClaw, enter_loopback_only
from tests.support.releases import FIXTURES, put_codex_in_cache

RELEASE = PACKAGE / "oc"
OLD_CONFIG = FIXTURES / "targets/team.json5"


def against_a_record(scratch, env):
    openclaw = OpenClaw(scratch / "validating")
    openclaw.config.write_text(config_text(0))
    record, legacy = scratch / "target.json", fill(scratch / "legacy", 1000, is_legacy=True)
    command = [DOCTOR, "target", "record", RELEASE, "--out", record]
    subprocess.run(command, env=env, check=True, capture_output=True)
    preflight = [DOCTOR, "preflight", "--json"]
    peer, one, thousand, whole = medians(
        5,
        (openclaw.command("config", "validate", "--json"), openclaw.variables),
        ([*preflight, openclaw.config, "--target", record], env),
        ([*preflight, legacy], env, 3),
        ([*preflight, legacy, "--target", record], env, 3),
    )
    return [
        Result("One config, against a record", "s", one.seconds, peer.seconds, times_better=8),
        Result("Its memory", "MB", one.megabytes, peer.megabytes, at_most=60),
        Result("1,000 legacy configs (the peer: one)", "s", thousand.seconds, peer.seconds, 0.5),
        Result("The same, against a record", "s", whole.seconds, peer.seconds, 0.5),
    ]


def rehearsed(scratch, env):
    openclaw = OpenClaw(scratch / "repairing")
    openclaw.variables["npm_config_offline"] = "true"
    shutil.copy(OLD_CONFIG, openclaw.config)
    job = [DOCTOR, "preflight", "--json", OLD_CONFIG, "--target", RELEASE, "--rehearse"], env, 3
    first = run(*job)
    (cached,) = medians(9, job)
    peer = run(openclaw.command("doctor", "--fix", "--non-interactive"), openclaw.variables)
    return [
        Result("A first rehearsal", "s", first.seconds, peer.seconds),
        Result("A cached rehearsal", "s", cached.seconds, peer.seconds, times_better=50),
    ]


def measure(scratch):
    put_codex_in_cache(cache := scratch / "cache")
    env = OpenClaw(scratch / "user").variables | {"CODEX_DOCTOR_CACHE": str(cache)}
    return [*against_a_record(scratch, env), *rehearsed(scratch, env)]


if __name__ == "__main__":
    enter_loopback_only()
    with tempfile.TemporaryDirectory() as scratch:
        print(f"Configs of {len(config_text(0)):,} bytes, {os.cpu_count()} cores.\n")
        print(table(measure(Path(scratch))))
