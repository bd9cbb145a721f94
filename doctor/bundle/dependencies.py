"""Checks the installed dependencies, including the managed Codex."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from email import message_from_string
from functools import partial
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.tags import parse_tag, platform_tags

from doctor.bundle.hashes import Recorded, installer_record
from doctor.bundle.verification import BAD_CODEX, BAD_DEPENDENCY, Step, completed_step
from doctor.findings import Finding, Location

CODEX_DISTRIBUTION = "openai-codex-cli-bin"
_CODEX_PACKAGE = "codex_cli_bin"
_VERSION_LINE = re.compile(r"^Version: (\S+)", re.M)
_REINSTALL_CODEX = f"Run 'pip install --force-reinstall {CODEX_DISTRIBUTION}'."


def installed_version(name: str) -> str | None:
    found = next(iter(metadata.distributions(name=name)), None)
    # `found.version` would parse all of the metadata, with its README, as an email.
    line = found and _VERSION_LINE.search(found.read_text("METADATA") or "")
    return line[1] if line else found.version if found else None


def check_dependencies(requirements: Sequence[Requirement]) -> Step:
    needed = [each for each in requirements if not each.marker or each.marker.evaluate()]

    def unmet() -> Iterator[Finding]:
        for each in needed:
            version = installed_version(each.name)
            if version is None or not each.specifier.contains(version, prereleases=True):
                state = f"{version} is installed" if version else "it is not installed"
                hint = f"Run \"pip install '{each}'\"."
                yield BAD_DEPENDENCY.at(None, f"{each} is needed, and {state}.", hint)

    return completed_step(
        "dependencies", f"{len({each.name for each in needed})} in their ranges", unmet()
    )


def check_codex(codex: metadata.Distribution, thorough: bool) -> Step:
    """Check the managed Codex. Only a thorough check hashes its hundreds of megabytes."""
    root, record = Path(str(codex.locate_file(""))), installer_record(codex, _CODEX_PACKAGE)
    with ThreadPoolExecutor() as threads:
        faults = threads.map(
            partial(_fault, thorough=thorough), map(root.joinpath, record), record.values()
        )
        problems = {name: fault for name, fault in zip(record, faults, strict=True) if fault}

    binary = f"{_CODEX_PACKAGE}/bin/codex{'.exe' if os.name == 'nt' else ''}"
    tags = message_from_string(codex.read_text("WHEEL") or "").get_all("Tag", [])
    built_for = {tag.platform for text in tags for tag in parse_tag(text)}
    if built_for and built_for.isdisjoint(platform_tags()):
        problems[binary] = f"is built for {min(built_for)}, which this machine is not"
    elif not os.access(root / binary, os.X_OK):
        problems.setdefault(binary, "is not there to be executed")
    found = (
        BAD_CODEX.at(Location(str(root / name)), f"{name} {fault}.", _REINSTALL_CODEX)
        for name, fault in problems.items()
    )
    proof = f"{len(record)} files match by {'hash' if thorough else 'size'}"
    return completed_step("codex", f"{codex.version} for this platform, {proof}", found)


def _fault(path: Path, recorded: Recorded, thorough: bool) -> str | None:
    try:
        if path.stat().st_size != recorded.size:
            return "has been changed"
        if not thorough:
            return None
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        return f"cannot be read: {str(error.strerror).lower()}"
    return None if digest == recorded.sha256 else "has been changed"
