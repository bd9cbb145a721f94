"""We read `.env` files and choose the default agent as real OpenClaw does."""

import json
import random
import subprocess

import pytest

from doctor.config.dotenv import parse_dotenv
from tests.support.dotenv_cases import DOTENV_CASES
from tests.support.openclaw import PACKAGE, PEER, OpenClaw

pytestmark = pytest.mark.interop

PARSE = """
const { parse } = require("dotenv");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map(parse)));
"""
PIECES = ["\nA=", "\nB: ", "export ", "C", "=", ":", " ", "\n", "\r\n", "#", "\\", "n", *"\"'`"]


def test_dotenv_files_parse_as_with_openclaws_library():
    chance = random.Random(0)
    texts = [text for text, _ in DOTENV_CASES]
    texts += ["".join(chance.choices(PIECES, k=12)) for _ in range(5000)]
    theirs = subprocess.check_output(
        [PEER / "node/bin/node", "-e", PARSE],
        cwd=PACKAGE / "oc/node_modules/openclaw",
        input=json.dumps(texts).encode(),
    )
    for text, parsed in zip(texts, json.loads(theirs), strict=True):
        assert parse_dotenv(text) == {k: v for k, v in parsed.items() if k.isidentifier()}, text


@pytest.mark.parametrize(
    "agents",
    [
        {"ownership": "explicit", "entries": {"alpha": {}, "ops": {}}},
        {"entries": {"alpha": {}, "beta": {"default": True}, "ops": {}}},
    ],
)
def test_the_default_agent_is_the_one_that_openclaw_marks(agents, tmp_path, run_doctor):
    openclaw = OpenClaw(tmp_path / "host")
    defaults = {"systemAgent": {"agentId": "ops"}}
    openclaw.config.write_text(json.dumps({"agents": {"defaults": defaults, **agents}}))
    listed = json.loads(openclaw.run("agents", "list", "--json").stdout)
    (folder,) = (agent["agentDir"] for agent in listed if agent["isDefault"])
    assert f"{folder}/codex-home" in run_doctor("explain", env=openclaw.variables).stdout
