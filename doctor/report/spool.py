"""Holds a report's body until its totals are known, on disk once it is large."""

import json
import shutil
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO

_IN_MEMORY = 256 * 1024


class Spool:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY, "w+", encoding="utf-8")  # noqa: SIM115

    def write(self, text: str) -> None:
        self._file.write(text)

    def write_to(self, stream: TextIO) -> None:
        with self._file:
            self._file.seek(0)
            shutil.copyfileobj(self._file, stream)


class JsonList(Spool):
    """A JSON array with one item a line."""

    _is_empty = True

    def append(self, item: Any) -> None:
        self.write(("[" if self._is_empty else ",") + "\n    " + json.dumps(item))
        self._is_empty = False

    def write_to(self, stream: TextIO) -> None:
        self.write("[]" if self._is_empty else "\n  ]")
        super().write_to(stream)
