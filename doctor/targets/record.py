"""What a release accepts, as a file that can be judged against without Node."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from doctor.config.schemas import Schema
from doctor.targets.problems import TargetError
from doctor.targets.values import object_at
from doctor.targets.vocabulary import Vocabulary, learn_vocabulary

KIND = "codex-doctor-target"
FORMAT = 1
MAX_BYTES = 16 * 1024 * 1024
_AGAIN = "Record it again with 'codex-doctor target record'."


@dataclass(frozen=True)
class Record:
    version: str
    # None if the release was recorded without its codex plugin.
    codex_version: str | None
    # Plugins that the release has, and official ones that it offers to install.
    plugins: list[str]
    offered: list[str]
    # The names of the probes of `loader` that hold for this release.
    traits: list[str]
    schema: dict[str, Any]

    @cached_property
    def validator(self) -> Schema:
        return Schema(self.schema)

    @cached_property
    def channels(self) -> tuple[str, ...]:
        return tuple(object_at(self.schema, "properties", "channels", "properties"))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return learn_vocabulary(self.schema)


def dump_record(record: Record) -> str:
    body = {field.name: getattr(record, field.name) for field in fields(record)}
    return _file_text(_canonical(body)).decode()


def is_record_file(path: Path) -> bool:
    """Any JSON object but a plugin's manifest: a damaged record is then refused as a record."""
    try:
        if not path.is_file() or path.name == "openclaw.plugin.json":
            return False
        with path.open("rb") as stream:
            return stream.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
    except OSError as error:
        raise _refusal(path, f"cannot be read: {str(error.strerror).lower()}") from None


def holds_record(path: Path) -> bool:
    """Whether it says that it is one, whatever its state."""
    with suppress(OSError), path.open("rb") as stream:
        return KIND.encode() in stream.read(MAX_BYTES)
    return False


def load_record(path: Path) -> Record:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _refusal(path, f"is over the limit of {MAX_BYTES >> 20} MiB")
        body = json.loads(data := path.read_bytes())
    except OSError as error:
        raise _refusal(path, f"cannot be read: {str(error.strerror).lower()}") from None
    except (ValueError, RecursionError):
        raise _refusal(path, "is not valid JSON") from None
    if not isinstance(body, dict) or body.pop("kind", None) != KIND:
        raise _refusal(path, "is not a recorded target")
    if body.pop("format", None) != FORMAT:
        hint = f"Upgrade codex-doctor. Or: {_AGAIN}"
        raise _refusal(path, "is in a format that this codex-doctor does not know", hint)
    checksum = body.pop("sha256", None)
    # A file that was not reformatted need not be serialised again to be checked.
    is_as_written = data == _file_text(b"{" + data.partition(b"\n")[2].strip())
    if not is_as_written and checksum != hashlib.sha256(_canonical(body)).hexdigest():
        raise _refusal(path, "was changed after it was recorded")
    return Record(**body)


def _canonical(body: dict[str, Any]) -> bytes:
    """The checksum is of the value and not the text, so that reformatting the file is harmless."""
    return json.dumps(body, sort_keys=True).encode()


def _file_text(canonical: bytes) -> bytes:
    """One object: a line that says what it is, then a line with the body's members."""
    head = {"kind": KIND, "format": FORMAT, "sha256": hashlib.sha256(canonical).hexdigest()}
    return b"%s,\n%s\n" % (json.dumps(head).encode()[:-1], canonical[1:])


def _refusal(path: Path, cause: str, hint: str = _AGAIN) -> TargetError:
    return TargetError(f"{path} {cause}.", hint)
