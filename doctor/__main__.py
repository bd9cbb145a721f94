"""The process's entry point."""

import gc
import sys


def main() -> None:
    # Imports and parsing make many objects and little garbage. Collecting less often, and not at
    # all on the way out, takes a sixth off a validation.
    gc.set_threshold(50_000)
    from doctor.cli.app import build_app

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        build_app()(prog_name="codex-doctor")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
