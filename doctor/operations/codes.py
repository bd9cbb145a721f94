"""Every check id, for `explain`, `--only` and `--skip`."""

import pkgutil
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

import doctor
from doctor.checks.suite import CODES
from doctor.findings import CannotRun, Code, Severity

UNKNOWN_CHECK = Code("usage.unknown-check", Severity.ERROR, "There is no check with that id.")


def all_codes() -> dict[str, Code]:
    """Every code by id. Slow: it imports the whole package, so look in `CODES` first."""
    return {code.id: code for code in sorted({*CODES, *_declared()})}


def _declared() -> Iterator[Code]:
    for module in pkgutil.walk_packages(doctor.__path__, "doctor."):
        # Without the runtime's dependencies, its findings cannot come up either.
        with suppress(ModuleNotFoundError):
            for value in vars(import_module(module.name)).values():
                code = getattr(value, "code", None) if isinstance(value, type) else value
                if isinstance(code, Code):
                    yield code


def unknown_check(name: str) -> CannotRun:
    from doctor.checks.schema import closest

    guess = closest(name, list(all_codes()))
    hint = f"Did you mean {guess}?" if guess else "docs/checks.md lists them all."
    return CannotRun(UNKNOWN_CHECK.at(None, f"There is no check called {name}.", hint))
