"""Fetches a release with npm, into the cache. No install script is run."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from doctor.config.environment import Environment
from doctor.packages.archive import PLUGIN_PACKAGE, read_package
from doctor.targets.cache import cache_folder
from doctor.targets.problems import FAILED, Progress, TargetError
from doctor.targets.release import VERSION, which

DEADLINE_SECONDS = 900
_RETRY_SECONDS = 600
_IMPATIENT = ("--fetch-retries=0", "--fetch-timeout=30000")
_TAG = re.compile(r"[a-z][a-z0-9-]*")


def exact_version(wanted: str, environment: Environment) -> str:
    """A tag such as `latest` moves, so it is asked for each time."""
    if VERSION.fullmatch(wanted.removeprefix("v")):
        return wanted.removeprefix("v")
    if _TAG.fullmatch(wanted):
        folder = cache_folder(environment, "npm")
        answer = _npm(environment, folder, "view", f"openclaw@{wanted}", "version").strip()
        if VERSION.fullmatch(answer):
            return answer
    hint = "Name one release, as in openclaw@2026.9.5, or a tag, as in openclaw@latest."
    raise TargetError(f"openclaw@{wanted} is not a release.", hint)


def fetch_openclaw(version: str, environment: Environment, progress: Progress) -> Path:
    folder = cache_folder(environment, "npm") / f"openclaw-{version}"
    if not folder.is_dir():
        with progress(f"Fetching openclaw@{version}"), _building(folder) as draft:
            (draft / "package.json").write_text(json.dumps({"private": True}))
            flags = ("--no-audit", "--no-fund", "--prefix", str(draft))
            _npm(environment, draft, "install", f"openclaw@{version}", *flags)
    return folder


def fetch_codex(version: str, environment: Environment, progress: Progress) -> list[Path]:
    """The plugin's folder, if npm can get one. Without it, our own schema of the plugin applies."""
    folder = cache_folder(environment, "npm") / f"codex-{version}"
    failure = folder.with_name(f"{folder.name}.failed")
    is_due = not failure.exists() or time.time() - failure.stat().st_mtime > _RETRY_SECONDS
    if not folder.is_dir() and is_due:
        activity = f"Fetching {PLUGIN_PACKAGE}@{version}"
        # A correction such as 2026.7.1-2 may come without a plugin of its own.
        for each in dict.fromkeys((version, re.sub(r"-\d+$", "", version))):
            with suppress(TargetError), progress(activity), _building(folder) as draft:
                _npm(environment, draft, "pack", f"{PLUGIN_PACKAGE}@{each}", *_IMPATIENT)
                (archive,) = draft.glob("*.tgz")
                unpack(archive, draft)
                archive.unlink()
                break
        else:
            failure.touch()
    return [folder] if folder.is_dir() else []


def unpack(archive: Path, folder: Path) -> None:
    for name, data in read_package(archive).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


@contextmanager
def _building(folder: Path) -> Iterator[Path]:
    """The folder appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".draft-") as temporary:
        draft = Path(temporary, folder.name)
        draft.mkdir()
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            # Another run may have fetched it meanwhile.
            if not folder.is_dir():
                raise


def _npm(environment: Environment, folder: Path, verb: str, spec: str, *flags: str) -> str:
    npm = which("npm", environment)
    if npm is None:
        hint = "Install Node with npm, or use a target that was recorded elsewhere."
        raise TargetError(f"Fetching {spec} needs npm on PATH.", hint)
    try:
        done = subprocess.run(
            [npm, verb, spec, *flags, "--ignore-scripts"],
            cwd=folder,
            env=environment.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=DEADLINE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"npm did not fetch {spec} within {DEADLINE_SECONDS} s."
        raise TargetError(message, code=FAILED) from None
    if done.returncode == 0:
        return done.stdout
    # Only its code is repeated: npm's own words can hold a registry's address with a password.
    code = re.search(r"npm (?:error|ERR!) code (\w+)", done.stderr)
    hint = f"Run 'npm view {spec}' to see why."
    if code and code[1] in ("ETARGET", "E404"):
        raise TargetError(f"npm's registry has no {spec}.", hint)
    cause = code[1] if code else f"exit code {done.returncode}"
    raise TargetError(f"npm could not fetch {spec} ({cause}).", hint)
