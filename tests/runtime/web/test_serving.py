import json
import re
import shutil
from pathlib import Path

import aiohttp
import pytest
from aiohttp import test_utils, web

from doctor.runtime.web import serving
from doctor.runtime.web.serving import STATIC
from doctor.runtime.wire.errors import GatewayError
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
        for address, path in files.items():
            async with session.get(address) as response:
                assert await response.read() == path.read_bytes()
                policy = response.headers["Content-Security-Policy"]
                assert "default-src 'none'" in policy and "unsafe" not in policy
        for address in ("/static/", "/static/..%2Fpasses.py", "/passes.py"):
            async with session.get(address) as response:
                assert response.status in (403, 404)


async def test_a_browser_may_keep_the_files_that_the_page_names_but_not_the_page(gateway):
    async with aiohttp.ClientSession(gateway.page.partition("#")[0]) as session:
        async with session.get("/") as page:
            assert page.headers["Cache-Control"] == "no-cache"
            policy = page.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy
            unversioned = re.sub(rb"/static-\w+/", b"/static/", await page.read())
            assert unversioned == (STATIC / "index.html").read_bytes()
            addresses = re.findall(r'"(/static[^"]+)"', await page.text())
        for address in addresses:
            async with session.get(address) as response:
                assert await response.read() == (STATIC / address.split("/", 2)[2]).read_bytes()
                assert "immutable" in response.headers["Cache-Control"]
        async with session.get(addresses[0] + ".missing") as response:
            assert (response.status, response.headers["Cache-Control"]) == (404, "no-cache")


def test_a_changed_file_changes_the_address_of_all(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "STATIC", shutil.copytree(STATIC, tmp_path / "static"))

    def addresses():
        serving.mount_page(app := web.Application())
        return {resource.canonical for resource in app.router.resources()} - {"/static/{name}"}

    before = addresses()
    assert addresses() == before
    (serving.STATIC / "app/main.js").write_text("")

    assert addresses().isdisjoint(before)


async def test_an_upgrade_under_a_running_gateway_changes_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(serving, "STATIC", shutil.copytree(STATIC, tmp_path / "static"))
    serving.mount_page(app := web.Application())
    (serving.STATIC / "app/main.js").write_text("// of the next release")

    async with test_utils.TestClient(test_utils.TestServer(app)) as client:
        [address] = set(
            re.findall(r'"(/static[^"]+/main\.js)"', await (await client.get("/")).text())
        )
        script = await client.get(address)

        assert await script.read() == (STATIC / "app/main.js").read_bytes()
        assert script.content_type == "text/javascript"


@pytest.mark.parametrize("method", ["page.config", "page.pass", "page.signOut", "doctor.health"])
async def test_passes_and_findings_need_the_admin_scope(gateway, method):
    async with gateway.operator(["operator.write"]) as client:
        with pytest.raises(GatewayError, match=r"needs the operator\.admin scope"):
            await client.call(method, {})


def test_the_page_command_needs_a_running_gateway(tmp_path):
    result = Account(tmp_path).run("page")

    assert (result.exit_code, "codex-doctor serve" in result.stderr) == (2, True)


def test_the_page_preloads_exactly_what_it_needs_to_start():
    needed, unread = set(), [STATIC / "app/main.js"]
    while unread:
        module = unread.pop()
        imports = re.findall(r'from "(\.[^"]+)"', module.read_text())
        found = {(module.parent / name).resolve() for name in imports} - needed
        needed |= found
        unread += found
    preloads = re.findall(r'preload" href="/static/(\S+\.js)"', (STATIC / "index.html").read_text())

    assert {(STATIC / name).resolve() for name in preloads} == needed


def test_the_vendored_libraries_are_the_pinned_ones():
    pinned = json.loads((VENDORING / "package.json").read_text())["dependencies"]
    licensed = re.findall(r"===== (\S+) (\S+)", (STATIC / "vendor/LICENSES.txt").read_text())

    assert pinned.items() <= dict(licensed).items()
