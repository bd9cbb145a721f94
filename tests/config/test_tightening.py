from itertools import product

import pytest

from doctor.config.access import Access, CodexSettings
from doctor.config.sandboxes import FULL, MODES, READ_ONLY, WORKSPACE, Sandbox
from doctor.config.tightening import Limit, limit_of, tighten
from tests.support.codex import make_settings, stdio

APPROVALS = ("never", "on-request", "untrusted")
CODEX = CodexSettings({"sandbox_workspace_write": {"network_access": True}})


def test_no_limit_widens_a_sandbox_or_opens_a_way_out_of_one():
    for mode, approval, *limit in product(MODES, APPROVALS, MODES, (None, *APPROVALS)):
        own = Access(approval, Sandbox(mode))

        access = tighten(own, Limit(*limit), CODEX)

        assert access.sandbox.within(own.sandbox)
        assert MODES.index(access.sandbox.mode) <= MODES.index(limit[0])
        if approval == "untrusted" or (approval == "never" and mode != FULL):
            assert access.approval == approval
        if approval != "never" and access.sandbox.mode == FULL:
            assert access.approval != "never"


@pytest.mark.parametrize(
    ("gateway", "node", "expected"),
    [
        ({}, ("never", FULL), ("never", FULL)),
        (
            {"sandbox": FULL, "approval_policy": "never"},
            ("on-request", WORKSPACE),
            ("on-request", WORKSPACE),
        ),
        ({"sandbox": READ_ONLY}, ("on-request", WORKSPACE), ("on-request", READ_ONLY)),
        ({"exec_needs_approval": True}, ("never", FULL), ("on-request", WORKSPACE)),
        ({"exec_needs_approval": True}, ("never", WORKSPACE), ("never", WORKSPACE)),
    ],
)
def test_the_gateways_config_only_tightens(tmp_path, gateway, node, expected):
    limit = limit_of(make_settings(stdio(tmp_path), **gateway))

    access = tighten(Access(node[0], Sandbox(node[1])), limit, CODEX)

    assert (access.approval, access.sandbox.mode) == expected
