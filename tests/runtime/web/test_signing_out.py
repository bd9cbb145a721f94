import asyncio
from dataclasses import replace

import pytest

from doctor.runtime.wire.errors import GatewayError, Unreachable
from tests.support.gateway import Account

ADMIN = ["operator.admin"]


@pytest.fixture
def account(tmp_path):
    account = Account(tmp_path)
    account.configure(sessionCatalog={"enabled": False})
    return account


def pass_in(link):
    return link.partition("#pass=")[2]


async def admits(gateway, secret):
    try:
        async with gateway.operator(ADMIN, secret):
            return True
    except GatewayError as error:
        assert error.details["code"] == "AUTH_TOKEN_MISMATCH"
        return False


async def test_a_link_works_once_and_a_sign_out_holds_everywhere_and_after_a_restart(account):
    with account.serve() as gateway:
        link = pass_in(gateway.page)
        async with gateway.operator(ADMIN) as owner, gateway.operator(ADMIN, link) as page:
            others = (await owner.call("page.pass", {}))["pass"]
            secret = page.hello["auth"]["pass"]
            assert await page.call("page.pass", {}) == {"pass": secret}
            assert not await admits(gateway, link)

            async with gateway.operator(ADMIN, secret) as copy:
                ended, behind = await asyncio.gather(
                    page.call("page.signOut", {}),
                    page.call("node.list", {}),
                    return_exceptions=True,
                )
                await asyncio.wait_for(asyncio.gather(page.closed(), copy.closed()), 10)

            assert ended == {"ok": True}
            assert isinstance(behind, GatewayError | Unreachable)
            assert not await admits(gateway, secret)
            assert (await owner.call("node.list", {}))["nodes"] == []

    with account.serve() as gateway:
        assert [await admits(gateway, each) for each in (link, secret)] == [False, False]
        assert await admits(gateway, others)


async def test_the_command_ends_every_pass_and_link_with_or_without_a_gateway(account):
    with account.serve() as gateway:
        unused = pass_in(account.json("page")["page"])
        async with (
            gateway.operator(ADMIN, pass_in(gateway.page)) as page,
            gateway.operator(ADMIN, page.hello["auth"]["pass"]) as idle,
        ):
            assert account.json("page", "--sign-out-all") == {"ok": True}

            with pytest.raises((GatewayError, Unreachable)):
                await page.call("node.list", {})
            await asyncio.wait_for(idle.closed(), 10)
        assert not await admits(gateway, unused)
        later = pass_in(account.json("page")["page"])

    assert account.run("page", "--sign-out-all").exit_code == 0
    with account.serve() as gateway:
        assert not await admits(gateway, later)
        assert await admits(gateway, pass_in(gateway.page))


async def test_the_listener_for_other_machines_takes_no_pass(account):
    with account.serve("--listen", "127.0.0.1:0") as gateway:
        assert not await admits(replace(gateway, url=gateway.remote_url), pass_in(gateway.page))
        assert await admits(gateway, pass_in(gateway.page))
