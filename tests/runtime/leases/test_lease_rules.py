"""Random histories of grants, lapses, restarts and delayed actions never have two owners."""

import random
from contextlib import suppress

import pytest

from doctor.runtime.leases import rules
from doctor.runtime.store.leases import Lease

CLIENTS = "abcd"
TERM = 100


def accepts(action, *arguments):
    with suppress(rules.Held, rules.Stale):
        action(*arguments)
        return True
    return False


@pytest.mark.parametrize("term", [TERM, None], ids=["runner", "approvals"])
def test_no_history_has_two_owners_or_a_fence_that_shrinks(term):
    accepted = refused = 0
    for seed in range(300):
        dice, lease, now = random.Random(seed), Lease(), 10_000
        # Every grant that anyone has ever had. Any of them may still be on its way.
        grants = {}
        for _ in range(60):
            client, before = dice.choice(CLIENTS), lease
            step = dice.choice(
                ("acquire", "acquire", "take", "answer", "release", "wait", "restart")
            )
            with suppress(rules.Held, rules.Stale):
                match step:
                    case "acquire":
                        lease = rules.acquire(lease, client, client, now, term)
                        assert rules.holder_of(before, now) in (None, client), seed
                    case "take":
                        lease = rules.take_over(lease, client, client, now)
                    case "answer":
                        fence = dice.choice((None, *grants))
                        lease = rules.answering(lease, client, client, fence, now)
                        assert fence in (None, before.fence), seed
                    case "release":
                        lease = rules.release(lease, client)
                    case "wait":
                        now += dice.randint(-TERM, 2 * TERM)
                    case "restart":
                        lease = Lease(*lease[:5]) if term else Lease(lease.fence)
            assert lease.fence >= before.fence, seed
            if lease.holder:
                assert grants.setdefault(lease.fence, lease.holder) == lease.holder, seed
            valid = [
                f for f, holder in grants.items() if accepts(rules.check, lease, holder, f, now)
            ]
            assert valid in ([], [max(grants, default=0)]), seed
            accepted, refused = accepted + len(valid), refused + len(grants) - len(valid)
    assert accepted > 1000 and refused > 1000


@pytest.mark.parametrize("now", [1000 + TERM, 999], ids=["late", "clock set back"])
def test_a_lease_lapses_by_itself(now):
    lease = rules.acquire(Lease(), "a", "a", 1000, TERM)

    assert not accepts(rules.acquire, lease, "b", "b", 1000 + TERM - 1, TERM)
    assert not accepts(rules.check, lease, "a", lease.fence, now)
    assert rules.acquire(lease, "b", "b", now, TERM).fence == lease.fence + 1


def test_only_a_client_that_it_was_taken_from_cannot_answer_without_a_fence():
    lease = rules.take_over(rules.acquire(Lease(), "laptop", "", 0), "phone", "", 0)

    assert not accepts(rules.answering, lease, "laptop", "", None, 0)
    assert rules.answering(lease, "script", "", None, 0).holder == "script"
    assert accepts(rules.answering, rules.release(lease, "phone"), "laptop", "", None, 0)
