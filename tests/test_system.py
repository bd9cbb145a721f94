"""What differs on macOS, with its system calls standing in."""

import fcntl
import sys

import pytest

from tests.support.cases import LEGACY_ON


@pytest.mark.parametrize("refusal", [None, OSError("a network volume")])
def test_on_macos_a_write_flushes_the_drives_cache(refusal, run_doctor, write_config, monkeypatch):
    config, asked = write_config(LEGACY_ON), []

    def control(descriptor, command):
        asked.append(command)
        if refusal:
            raise refusal

    run_doctor("migrate", config, "--dry-run")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    assert run_doctor("migrate", config).exit_code == 0
    assert "codex-supervisor" not in config.read_text()
    assert set(asked) == {51}
