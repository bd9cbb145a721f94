"""The static commands beside `openclaw config validate --json`.

python -m tests.benchmarks.gate
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.table import Result, table
from tests.support.openclaw import OpenClaw

DOCTOR = str(Path(sys.executable).with_name("codex-doctor"))
# The least that any program which validates with jsonschema must do.
FLOOR = """
import json, sys
import jsonschema
with open(sys.argv[1], "rb") as file:
    jsonschema.Draft202012Validator({"type": "object"}).validate(json.load(file))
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
    """Run the jobs in turn, so that a busy moment costs them all alike. The first round warms up.

    A job is the arguments of `run`, or a function that prepares a run and returns them.
    """
    samples = [
        [run(*(job() if callable(job) else job)) for job in jobs] for _ in range(rounds + 1)
    ][1:]
    return [
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*samples, strict=True)
    ]


def fill(folder, size, is_legacy=False):
    for number in range(size):
        path = folder / f"host-{number}" / "openclaw.json"
        path.parent.mkdir(parents=True)
        path.write_text(config_text(number, is_legacy))
    return folder


def measure(scratch):
    openclaw = OpenClaw(scratch / "home")
    openclaw.config.parent.mkdir(parents=True, exist_ok=True)
    env = {"HOME": str(scratch), "PATH": os.environ["PATH"]}
    numbers = count()

    def unseen(command, variables=env, is_legacy=False):
        def job():
            openclaw.config.write_text(config_text(next(numbers), is_legacy))
            return command, variables, 3 if is_legacy else 0

        return job

    def doctor(command, path=openclaw.config):
        return [DOCTOR, command, "--json", path]

    peer, one, ready, legacy, floor = medians(
        15,
        unseen(openclaw.command("config", "validate", "--json"), openclaw.variables),
        unseen(doctor("validate")),
        unseen(doctor("preflight")),
        unseen(doctor("preflight"), is_legacy=True),
        unseen([sys.executable, "-c", FLOOR, openclaw.config]),
    )
    thousand, ten_thousand = medians(
        3,
        (doctor("validate", fill(scratch / "thousand", 1000)), env),
        (doctor("validate", fill(scratch / "ten-thousand", 10_000)), env),
    )
    return [
        Result("validate", "s", one.seconds, peer.seconds, times_better=15),
        Result("preflight, healthy", "s", ready.seconds, peer.seconds, times_better=15),
        Result("preflight, legacy", "s", legacy.seconds, peer.seconds, times_better=10),
        Result("the floor", "s", floor.seconds, peer.seconds),
        Result("validate, memory", "MB", one.megabytes, peer.megabytes, at_most=45),
        Result("validate, 1,000 configs", "s", thousand.seconds, peer.seconds, 0.5),
        Result("10,000 over 1,000", "x", ten_thousand.seconds / thousand.seconds, at_most=11),
        Result("10,000, memory", "MB", ten_thousand.megabytes, at_most=45),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(f"Configs of {len(config_text(0)):,} bytes, {os.cpu_count()} cores.\n")
        print(table(measure(Path(scratch))))
