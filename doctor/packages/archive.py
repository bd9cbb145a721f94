"""Reads a plugin's package, as an npm archive or a folder. Nothing is extracted or run."""

import gzip
import os
import re
import stat
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple, NoReturn

from doctor.findings import CannotRun, Code, Location, Refusal, Severity

UNREADABLE = Code("package.unreadable", Severity.ERROR, "The package cannot be read.")
TRUNCATED = Code("package.truncated", Severity.ERROR, "The archive is damaged, or no .tgz.")
ESCAPES = Code("package.escapes", Severity.ERROR, "An archive's file would land outside or twice.")
LINK = Code("package.link", Severity.ERROR, "The package holds a link or special file.")
TOO_LARGE = Code("package.too-large", Severity.ERROR, "The package is too large.")

PLUGIN_PACKAGE, CODEX_PACKAGE = "@openclaw/codex", "@openai/codex"
MANIFEST, PACKAGE_JSON = "openclaw.plugin.json", "package.json"
MAX_BYTES = 256 * 1024 * 1024
MAX_ENTRIES = 50_000
_MAX_READ_BYTES = 64 * 1024
_MAX_HEADER_FIELDS = 64
# What installing, running or browsing adds to a folder.
_NOT_PACKAGED = {"node_modules", "__pycache__", ".git", ".DS_Store"}

Files = dict[str, bytes]


class _Entry(NamedTuple):
    name: str
    size: int
    # Folders have none, but count towards the limit.
    read: Callable[[], bytes] | None


def read_package(path: Path, only: Collection[str] | None = None) -> Files:
    """The files by their names within the package. `only` names the top ones that are wanted."""
    with _readable(path):
        if path.is_dir():
            # An unpacked npm archive keeps everything under `package`.
            is_unpacked = not (path / MANIFEST).exists() and (path / "package").is_dir()
            top = path / "package" if is_unpacked else path
            return _collect(path, _named(top, only) if only else _walk(top), only)
        if not stat.S_ISREG(path.stat().st_mode):
            raise OSError("it is neither a file nor a folder")
        return _without_top_folder(path, _read_archive(path, only))


def read_installed(folder: Path) -> Files:
    """As `read_package`, but a link to a file is that file: uv and Nix can install that way."""
    with _readable(folder):
        return _collect(folder, _walk(folder, follow_links=True), None)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"It cannot be read: {str(error.strerror or error).lower()}."
        raise CannotRun(UNREADABLE.at(Location(str(error.filename or path)), message)) from None


def _collect(path: Path, entries: Iterator[_Entry], only: Collection[str] | None) -> Files:
    files: Files = {}
    total = 0
    for count, (name, size, read) in enumerate(entries, start=1):
        total += size
        if total > MAX_BYTES or count > MAX_ENTRIES:
            limit = f"{MAX_BYTES >> 20} MiB" if total > MAX_BYTES else f"{MAX_ENTRIES:,} files"
            _refuse(TOO_LARGE, path, f"{name} takes the package past the limit of {limit}.")
        if name in files:
            _refuse(ESCAPES, path, f"{name} is in the archive twice.")
        if read and (only is None or name.split("/", 1)[-1] in only):
            files[name] = read()
    return files


def _named(folder: Path, names: Collection[str]) -> Iterator[_Entry]:
    for file in (folder / name for name in names):
        if file.is_file():
            yield _Entry(file.name, file.stat().st_size, file.read_bytes)


def _walk(top: Path, follow_links: bool = False) -> Iterator[_Entry]:
    pending = [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(top / prefix) as entries:
            for entry in (each for each in entries if each.name not in _NOT_PACKAGED):
                name = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{name}/")
                    yield _Entry(name, 0, None)
                elif entry.is_file(follow_symlinks=follow_links):
                    yield _Entry(name, entry.stat().st_size, Path(entry).read_bytes)
                else:
                    _refuse_special(top, name, is_link=entry.is_symlink())


class _LimitedGzip(gzip.GzipFile):
    """A gzip stream that limits the size of headers, and remembers the last one read.

    tarfile reads a header of any size at once, and takes a broken one for the archive's end.
    """

    last_read = b""

    def read(self, size: int | None = -1) -> bytes:
        # Headers are not among the sizes that entries declare.
        most = MAX_BYTES + MAX_ENTRIES * 4 * tarfile.BLOCKSIZE
        if size is None or not 0 <= size <= _MAX_READ_BYTES or self.tell() > most:
            raise OverflowError
        self.last_read = super().read(size)
        return self.last_read

    def content_of(self, member: tarfile.TarInfo) -> bytes:
        """Read past the limit on headers, which `extractfile`'s buffer would trip."""
        self.seek(member.offset_data)
        if len(content := super().read(member.size)) < member.size:
            raise EOFError
        return content


def _read_archive(path: Path, only: Collection[str] | None) -> Files:
    reached = ""

    def entries(archive: tarfile.TarFile) -> Iterator[_Entry]:
        nonlocal reached
        for member in archive:
            reached = f", in or after {member.name}"
            yield _entry(path, stream, member)

    try:
        with _LimitedGzip(path) as stream, tarfile.TarFile(fileobj=stream) as archive:
            files = _collect(path, entries(archive), only)
            if stream.last_read != bytes(tarfile.BLOCKSIZE):
                raise EOFError
            # The checksum comes last. Other unpackers would take anything here for more files.
            while padding := stream.read(_MAX_READ_BYTES):
                if padding.strip(b"\0"):
                    raise EOFError
            return files
    except (OverflowError, RecursionError):
        _refuse(TOO_LARGE, path, f"The archive's headers or padding are too large{reached}.")
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        message = f"It is not a whole .tgz archive: it is truncated or damaged{reached}."
        _refuse(TRUNCATED, path, message)


def _entry(path: Path, stream: _LimitedGzip, member: tarfile.TarInfo) -> _Entry:
    name = PurePosixPath(member.name)
    # Backslashes and drive letters lead elsewhere on Windows.
    if name.is_absolute() or ".." in name.parts or re.search(r"\\|(^|/)[A-Za-z]:", member.name):
        _refuse(ESCAPES, path, f"{member.name} escapes the package's folder.")
    if member.size < 0 or len(member.pax_headers) > _MAX_HEADER_FIELDS:
        raise OverflowError
    if member.isdir():
        return _Entry(str(name), 0, None)
    if not member.isfile() or member.issparse():
        _refuse_special(path, member.name, is_link=member.issym() or member.islnk())
    return _Entry(str(name), member.size, partial(stream.content_of, member))


def _without_top_folder(path: Path, files: Files) -> Files:
    """Drop the first part of every name, whatever it is, as npm does."""
    marks = (name for name in files if name.split("/", 1)[-1] in (MANIFEST, PACKAGE_JSON))
    top = min((name[: name.find("/") + 1] for name in marks), key=len, default="")
    # The tar of macOS puts a folder's attributes beside it.
    files.pop(f"._{top[:-1]}", None)
    for name in files:
        if not name.startswith(top):
            _refuse(ESCAPES, path, f"{name} is outside the package's folder, {top}.")
    return {name.removeprefix(top): data for name, data in files.items()}


def _refuse_special(path: Path, name: str, is_link: bool) -> NoReturn:
    _refuse(LINK, path, f"{name} is {'a link' if is_link else 'not a regular file'}.")


def _refuse(code: Code, path: Path, message: str) -> NoReturn:
    raise Refusal(code.at(Location(str(path)), message, "Fetch or build the package again."))
