"""A run over many configs."""

import gc
import shutil

import pytest

from doctor.documents.tree import Node
from tests.support.releases import FIXTURES


@pytest.fixture
def nodes_in_memory():
    """Counts them with the automatic collector off, as it nearly is in the real command."""
    gc.collect()
    gc.disable()
    yield lambda: sum(type(each) is Node for each in gc.get_objects())
    gc.enable()


@pytest.mark.parametrize("command", ["validate", "preflight"])
def test_memory_does_not_grow_with_the_configs(command, run_doctor, tmp_path, nodes_in_memory):
    def kept_after(count):
        paths = [tmp_path / f"{count}-{number}.json5" for number in range(count)]
        for path in paths:
            shutil.copy(FIXTURES / "targets/team.json5", path)
        before = nodes_in_memory()
        assert len(run_doctor(command, "--json", *paths).json["files"]) == count
        return nodes_in_memory() - before

    few = kept_after(2)

    assert kept_after(12) <= few
