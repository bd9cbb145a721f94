"""Compares files with their recorded hashes."""

import base64
import csv
import hashlib
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import Distribution
from typing import NamedTuple

from doctor.bundle.verification import CHANGED, EXTRA, MISSING, Step, completed_step
from doctor.findings import Finding, Location


class Recorded(NamedTuple):
    sha256: str
    size: int


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def installer_record(distribution: Distribution, package: str) -> dict[str, Recorded]:
    """Read a package's hashes from `RECORD`. `Distribution.files` leaves out lost files."""
    rows = csv.reader((distribution.read_text("RECORD") or "").splitlines())
    return {
        row[0]: Recorded(base64.urlsafe_b64decode(f"{row[1][7:]}==").hex(), int(row[2] or 0))
        for row in rows
        if len(row) == 3
        and row[0].startswith(f"{package}/")
        and row[1].startswith("sha256=")
        and "/__pycache__/" not in row[0]
    }


def check_hashes(
    files: Mapping[str, bytes],
    expected: Mapping[str, str],
    place: Callable[[str], Location],
    hint: str,
) -> Step:
    def differences() -> Iterator[Finding]:
        for name in sorted({*files, *expected}):
            if name not in files:
                yield MISSING.at(place(name), f"{name} is missing.", hint)
            elif name not in expected:
                yield EXTRA.at(place(name), f"{name} is no part of the package.", "Remove it.")
            elif sha256(files[name]) != expected[name]:
                yield CHANGED.at(place(name), f"{name} has been changed.", hint)

    return completed_step("hashes", f"{len(expected):,} files match", differences())
