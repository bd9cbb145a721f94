import pytest

from doctor.bundle.build import build_bundle
from doctor.packages.archive import read_package


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    return build_bundle(tmp_path_factory.mktemp("built")).path


@pytest.fixture
def bundle_files(built):
    return read_package(built)
