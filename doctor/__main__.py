"""The process's entry point."""

import gc
import sys


def main() -> None:
    # Imports and parsing make many objects and little garbage. Collecting less often, and not at
    # all on the way out, takes a sixth off a validation.
    gc.set_threshold(50_000)
    from doctor.cli.deferred import defer_unused_imports

    defer_unused_imports()
    from doctor.cli.plain_check import parse_plain_check, run_plain_check
    from doctor.cli.streams import guarded_streams

    try:
        with guarded_streams():
            if check := parse_plain_check(sys.argv[1:]):
                sys.exit(run_plain_check(check))
            from doctor.cli.app import build_app

            build_app()(prog_name="codex-doctor")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
