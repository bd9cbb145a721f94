import functools
import json

import jsonschema
import pytest

from doctor.config.schemas import SCHEMA_DIR
from doctor.onboarding import flow
from tests.support.machine import Machine
from tests.support.model_api import ModelApi

SCHEMA = json.loads((SCHEMA_DIR / "onboard.schema.json").read_bytes())
# The real check, whose seconds are spent once.
verify_once = functools.cache(flow.verify_installed)


@pytest.fixture
def machine(shell, monkeypatch):
    monkeypatch.setattr(flow, "verify_installed", verify_once)
    machine = Machine(shell)
    machine.add_codex()
    return machine


@pytest.fixture
def api():
    with ModelApi() as server:
        yield server


@pytest.fixture
def onboard(run_doctor, machine):
    """Runs `onboard --json`, and holds whatever it prints to the schema."""

    def onboard(*arguments, env=None):
        run = run_doctor("onboard", "--json", *arguments, env=env)
        jsonschema.Draft202012Validator(SCHEMA).validate(run.json)
        assert run.json["reason"] in SCHEMA["properties"]["reason"]["examples"]
        return run

    return onboard
