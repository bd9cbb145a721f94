"""The static commands beside `openclaw config validate --json`.

python -m tests.benchmarks.gate
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.table import Result, table
from tests.support.openclaw import OpenClaw

DOCTOR = str(Path(sys.executable).with_name("codex-doctor"))
MINIMAL = """
import json
from pathlib import Path

import jsonschema
import typer


def main(path: Path):
    jsonschema.Draft202012Validator({"type": "object"}).validate(json.loads(path.read_bytes()))


typer.run(main)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def config_text(number, is_legacy=False):
    """About 5 KB that OpenClaw finds valid, and no two alike."""
    endpoints = [
        {"id": f"host-{number}-{n}", "transport": "websocket", "url": f"ws://127.0.0.1:{4500 + n}"}
        for n in range(3)
    ]
    settings = {"endpoints": endpoints, "allowRawTranscripts": True}
    server = {"mode": "guardian", "sandbox": "workspace-write", "requestTimeoutMs": 30_000}
    entries = {"codex": {"enabled": True, "config": {"appServer": server}}}
    if is_legacy:
        entries["codex-supervisor"] = {"enabled": True, "config": settings}
    else:
        entries["codex"]["config"]["supervision"] = {"enabled": True, **settings}
    skills = {
        f"skill-{n}": {"enabled": n % 3 > 0, "config": {"region": f"region-{n}", "retries": number}}
        for n in range(28)
    }
    config = {
        "gateway": {"mode": "local", "port": 18789},
        "skills": {"entries": skills},
        "plugins": {"entries": entries},
    }
    return json.dumps(config, indent=2)


def run(command, env, exit_code=0):
    # A child's peak counts its parent's memory at the fork, so a small launcher measures it.
    launcher = (
        "import os, sys, time; began = time.perf_counter()\n"
        "quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]\n"
        "pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)\n"
        "_, status, usage = os.wait4(pid, 0)\n"
        "print(time.perf_counter() - began, usage.ru_maxrss, os.waitstatus_to_exitcode(status))"
    )
    arguments = [sys.executable, "-S", "-c", launcher, *map(str, command)]
    seconds, kibibytes, code = subprocess.check_output(arguments, env=env).split()
    assert int(code) == exit_code, command
    return Cost(float(seconds), int(kibibytes) * 1024 / 1e6)


def medians(rounds, *jobs):
    """The jobs take turns, so that a busy moment costs them all alike. The first round warms up."""
    samples = [[run(*job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*samples, strict=True)
    ]


def fill(folder, count, is_legacy=False):
    for number in range(count):
        path = folder / f"host-{number}" / "openclaw.json"
        path.parent.mkdir(parents=True)
        path.write_text(config_text(number, is_legacy))
    return folder


def measure(scratch):
    openclaw = OpenClaw(scratch / "home")
    openclaw.config.parent.mkdir(parents=True, exist_ok=True)
    openclaw.config.write_text(config_text(0))
    (scratch / "minimal.py").write_text(MINIMAL)
    env = {"HOME": str(scratch), "PATH": os.environ["PATH"]}
    legacy = fill(scratch / "legacy", 1000, is_legacy=True)

    def validate(path):
        return [DOCTOR, "validate", "--json", path], env

    peer, thousand, ten_thousand, gate = medians(
        3,
        (openclaw.command("config", "validate", "--json"), openclaw.variables),
        validate(fill(scratch / "thousand", 1000)),
        validate(fill(scratch / "ten-thousand", 10_000)),
        ([DOCTOR, "preflight", "--json", legacy], env, 3),
    )
    one, one_gate, minimal = medians(
        25,
        validate(openclaw.config),
        ([DOCTOR, "preflight", "--json", legacy / "host-0/openclaw.json"], env, 3),
        ([sys.executable, scratch / "minimal.py", openclaw.config], env),
    )
    return [
        Result("validate, one config", "s", one.seconds, peer.seconds, times_better=10),
        Result(
            "the same, over the minimal program", "x", one.seconds / minimal.seconds, at_most=1.2
        ),
        Result("its memory", "MB", one.megabytes, peer.megabytes, at_most=45),
        Result("validate, 1,000 (the peer: one)", "s", thousand.seconds, peer.seconds, 0.5),
        Result("10,000 over 1,000, time", "x", ten_thousand.seconds / thousand.seconds, at_most=11),
        Result("memory for 1,000", "MB", thousand.megabytes),
        Result("memory for 10,000", "MB", ten_thousand.megabytes, at_most=45),
        Result("preflight, one legacy config", "s", one_gate.seconds, peer.seconds, 10),
        Result(
            "the same, over the minimal program",
            "x",
            one_gate.seconds / minimal.seconds,
            at_most=1.2,
        ),
        Result("preflight, 1,000 (the peer: one)", "s", gate.seconds, peer.seconds, 0.5),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(f"Configs of {len(config_text(0)):,} bytes, {os.cpu_count()} cores.\n")
        print(table(measure(Path(scratch))))
