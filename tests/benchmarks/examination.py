"""Bare `codex-doctor` beside `openclaw doctor --lint`.

python -m tests.benchmarks.examination [THREADS] [--rounds N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from doctor.targets.npm import unpack
from tests.benchmarks.gate import medians
from tests.benchmarks.table import Result, table
from tests.support.cases import with_settings
from tests.support.codex import empty_home, listening_codex
from tests.support.machine import Machine
from tests.support.make_codex_home import make_codex_home
from tests.support.mock_provider import MockProvider
from tests.support.openclaw import LOOPBACK_ONLY, PACKAGE, PEER, OpenClaw

THREADS = 10_000
FLOOR = "import gc; gc.disable(); import typer, jsonschema, aiohttp; gc.freeze()"
CHECKOUT = Path(__file__).parents[2]


def install(folder):
    """An editable install has no hashes, and checking them is part of the job."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--no-deps", "--target", folder, CHECKOUT], check=True)


def make_machine(home, threads, base_url, endpoint_url):
    home.mkdir()
    machine = Machine(home)
    make_codex_home(machine.codex_home, threads, long_turns=0, base_url=base_url)
    machine.add_codex()
    # The real OpenClaw and plugin manifest, whose schemas the config is held to.
    (machine.bin / "openclaw").symlink_to(PACKAGE / "oc/node_modules/.bin/openclaw")
    (machine.bin / "node").symlink_to(PEER / "node/bin/node")
    unpack(next(PACKAGE.glob("openclaw-codex-*.tgz")), machine.add_plugin())
    endpoints = [{"transport": "stdio-proxy"}, {"transport": "websocket", "url": endpoint_url}]
    machine.configure(with_settings({"supervision": {"enabled": True, "endpoints": endpoints}}))
    return {"HOME": str(home), "PATH": str(machine.bin)}


def measure(scratch, options, base_url, endpoint_url):
    openclaw = OpenClaw(scratch / "peer")
    # Its best case. With every plugin allowed, it takes four times as long.
    config = {"gateway": {"mode": "local"}, "plugins": {"allow": ["memory-core"]}}
    openclaw.config.write_text(json.dumps(config))
    lint = openclaw.command("doctor", "--lint", "--json"), openclaw.variables, 1

    doctor = [sys.executable, "-P", "-m", "doctor"]
    env = make_machine(scratch / "ours", options.threads, base_url, endpoint_url)
    env["PYTHONPATH"] = options.site
    patient = [*doctor, "--timeout", "600000"]
    subprocess.run([*patient, "--only", "app-server"], env=env, check=True, capture_output=True)
    subprocess.run([*patient, "--fail-on", "warning"], env=env, check=True, stdout=sys.stderr)

    ours, floor, peer = medians(
        options.rounds,
        ([*patient, "--fail-on", "warning"], env),
        ([sys.executable, "-c", FLOOR], env),
        lint,
    )
    return [
        Result("The whole examination", "s", ours.seconds, peer.seconds, times_better=10),
        Result("The floor: importing our libraries alone", "s", floor.seconds, peer.seconds),
        Result("The largest process", "MB", ours.megabytes, peer.megabytes),
    ]


def benchmark(scratch, options):
    with (
        MockProvider() as provider,
        listening_codex(empty_home(scratch / "endpoint", provider.base_url)) as endpoint,
    ):
        results = measure(scratch, options, provider.base_url, endpoint.url)
    print(f"An indexed home of {options.threads:,} threads, {os.cpu_count()} cores.\n")
    print(table(results))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int, nargs="?", default=THREADS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--site", help=argparse.SUPPRESS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.site:
            benchmark(Path(folder), options)
            return
        # Installing needs the network, and Codex is to have none.
        install(folder)
        again = [sys.executable, *sys.orig_argv[1:], "--site", folder]
        sys.exit(subprocess.run([LOOPBACK_ONLY, *again]).returncode)


if __name__ == "__main__":
    main()
