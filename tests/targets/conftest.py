import pytest

from doctor.targets.find import find_target
from doctor.targets.recording import record_release
from doctor.targets.rehearsal import Rehearser
from tests.support.releases import environment_in, made_up_release


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    return made_up_release(tmp_path_factory.mktemp("prefix"))


@pytest.fixture(scope="session")
def user(tmp_path_factory):
    return environment_in(tmp_path_factory.mktemp("home"), PROVIDER_KEY="from-the-shell")


@pytest.fixture(scope="session")
def release(command, user):
    return find_target(str(command), user)


@pytest.fixture(scope="session")
def record(release, user):
    return record_release(release, user)


@pytest.fixture(scope="session")
def rehearser(release, record, user):
    return Rehearser(release, record, user)


@pytest.fixture
def doctor(run_doctor, user):
    """The command line, with Node on PATH and one cache for all tests."""
    cache = user.user_home / ".cache/codex-doctor"
    variables = {"PATH": user.variables["PATH"], "CODEX_DOCTOR_CACHE": cache}
    return lambda *arguments, env=(), **options: run_doctor(
        *arguments, env=variables | dict(env), **options
    )
