import hashlib
import json
import re
import time
from pathlib import Path

import aiohttp
import pytest

from doctor.runtime.gateway.admission import Admission
from doctor.runtime.gateway.fleet import Fleet
from doctor.runtime.gateway.pairings import Pairings
from doctor.runtime.web.passes import make_pass
from doctor.runtime.web.serving import STATIC
from doctor.runtime.wire.client import as_operator
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.params import Params
from tests.support.gateway import Account

VENDORING = Path(__file__).parents[3] / "vendoring"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    account = Account(tmp_path_factory.mktemp("served"))
    account.configure(sessionCatalog={"enabled": False})
    with account.serve() as gateway:
        yield gateway


async def test_every_file_is_served_under_the_policy_and_nothing_else_is(gateway):
    files = {f"/static/{p.relative_to(STATIC)}": p for p in STATIC.rglob("*") if p.is_file()}
    async with aiohttp.ClientSession(gateway.page.partition("#")[0]) as session:
        for address, path in {"/": STATIC / "index.html", **files}.items():
            async with session.get(address) as response:
                assert await response.read() == path.read_bytes()
                policy = response.headers["Content-Security-Policy"]
                assert "default-src 'none'" in policy and "unsafe" not in policy
        for address in ("/static/", "/static/..%2Fpasses.py", "/passes.py"):
            async with session.get(address) as response:
                assert response.status in (403, 404)


@pytest.mark.parametrize("method", ["page.pass", "doctor.health"])
async def test_passes_and_findings_need_the_admin_scope(gateway, method):
    async with gateway.operator(["operator.write"]) as client:
        with pytest.raises(GatewayError, match=r"needs the operator\.admin scope"):
            await client.call(method, {})


def test_a_pass_admits_from_this_machine_only(tmp_path):
    admission = Admission("secret", Fleet(Pairings(tmp_path), ()))
    greeting = Params(as_operator(make_pass("secret", time.time() + 600))({}))

    assert admission.admit(greeting, {}, "127.0.0.1").identity.role == "operator"
    with pytest.raises(GatewayError, match="not this gateway's"):
        admission.admit(greeting, {}, "192.0.2.1")


def test_the_page_command_needs_a_running_gateway(tmp_path):
    result = Account(tmp_path).run("page")

    assert (result.exit_code, "codex-doctor serve" in result.stderr) == (2, True)


def test_the_page_preloads_exactly_what_it_needs_to_start():
    needed, unread = set(), [STATIC / "built/main.js"]
    while unread:
        module = unread.pop()
        imports = re.findall(r'from "(\.[^"]+)"', module.read_text())
        found = {(module.parent / name).resolve() for name in imports} - needed
        needed |= found
        unread += found
    preloads = re.findall(r'preload" href="/static/(\S+\.js)"', (STATIC / "index.html").read_text())

    assert {(STATIC / name).resolve() for name in preloads} == needed


def test_the_page_was_built_from_its_present_sources():
    sources = [*STATIC.glob("app/**/*.js"), *STATIC.glob("styles/*.css")]
    present = {
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(STATIC)}"
        for path in sources
    }

    assert set((STATIC / "built/SOURCES.txt").read_text().splitlines()) == present, "Run make page"


def test_the_vendored_libraries_are_the_pinned_ones():
    pinned = json.loads((VENDORING / "package.json").read_text())["dependencies"]
    licensed = re.findall(r"===== (\S+) (\S+)", (STATIC / "vendor/LICENSES.txt").read_text())

    assert pinned.items() <= dict(licensed).items()
