import pytest

from tests.support.machine import Machine
from tests.support.mock_provider import MockProvider


@pytest.fixture(scope="session")
def provider():
    with MockProvider() as provider:
        yield provider


@pytest.fixture
def machine(shell):
    machine = Machine(shell)
    machine.configure({})
    return machine


@pytest.fixture
def probe(run_doctor, machine):
    """Runs one probe, and returns its line of the checklist with the run."""

    def probe(name, *arguments, env=None):
        run = run_doctor("--only", name, "--json", "--timeout", 60_000, *arguments, env=env)
        (line,) = run.json["probes"][1:]
        return line, run

    return probe
