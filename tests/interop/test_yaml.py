"""What the npm package `yaml`, OpenClaw's parser, makes of the YAML that we read and write."""

import json
import subprocess

import pytest

from tests.support.openclaw import PACKAGE, PEER
from tests.support.yaml_layouts import layouts

pytestmark = pytest.mark.interop

READ_EACH = """
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
const read = (text) => {
  try { return require("yaml").parse(text); } catch (error) { return error.message; }
};
console.log(JSON.stringify(texts.map(read)));
"""


def test_it_reads_random_layouts_as_we_do_before_and_after_a_migration():
    cases = [pair for case in layouts(600) for pair in (case[:2], case[2:])]

    node = subprocess.run(
        [PEER / "node/bin/node", "-e", READ_EACH],
        input=json.dumps([text for _, text in cases]).encode(),
        cwd=PACKAGE / "oc",
        capture_output=True,
        check=True,
    )

    assert len(cases) > 800
    for (value, text), read in zip(cases, json.loads(node.stdout), strict=True):
        assert read == value, text
