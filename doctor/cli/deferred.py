"""Puts off loading the modules that Typer and jsonschema import and seldom use.

importlib's LazyLoader cannot do this: before Python 3.13, the import statement itself wakes it.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_SELDOM_USED = (
    *("attr.converters", "attr.validators", "attrs.converters", "attrs.validators"),
    *("shellingham", "tempfile", "zipfile"),
)


def defer_unused_imports() -> None:
    """Only for our own process. Each module is loaded when one of its names is first used."""
    for name in _SELDOM_USED:
        sys.modules.setdefault(name, _Deferred(name))


class _Deferred(ModuleType):
    def __getattr__(self, attribute: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            sys.modules.pop(self.__name__, None)
        return getattr(import_module(self.__name__), attribute)
