"""A release that never was, added as a maintainer would add a real one: as rows of data."""

import runpy

from doctor.migrate.migration import Migration
from doctor.migrate.releases import table
from doctor.migrate.steps import MapValue, Move, Remove, Rename

MIGRATIONS = (
    Migration(
        "made-up-names",
        "2099.1.0",
        (
            Rename("<agent>.tools.exec.waitSec", "waitSeconds"),
            Rename("<agent>.tools.exec.shellName", "shell"),
            Move("<account>", "login.secret", "auth.token"),
        ),
    ),
    Migration(
        "made-up-names-again",
        "2099.2.0",
        (
            Rename("<agent>.tools.exec.waitSeconds", "wait"),
            MapValue("<model>.speed", {"turbo": "fast"}),
            Remove("<model>.legacyHint", "Hints are learnt now."),
        ),
    ),
)

if __name__ == "__main__":
    table.REPAIRS += MIGRATIONS
    runpy.run_module("doctor", run_name="__main__")
