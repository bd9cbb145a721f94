"""The states of a chat's binding to a thread. A refused step raises, and changes nothing.

pending    no thread yet
committed  a thread of ours that has finished no turn; Codex may not have stored it
active     a thread of ours that has finished one
attached   a thread that existed before, chosen by the operator
"""

from typing import Literal

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.store.records import Binding, BindingState

Step = Literal["commit", "run", "vanish", "attach", "detach"]

_NEXT: dict[Step, dict[BindingState, BindingState]] = {
    "commit": {"pending": "committed"},
    "run": {"committed": "active", "active": "active", "attached": "attached"},
    # Only a thread without turns may be replaced unasked, since nothing is lost with it.
    "vanish": {"committed": "pending"},
    "attach": dict.fromkeys(("pending", "committed", "active", "attached"), "attached"),
    "detach": dict.fromkeys(("pending", "committed", "active", "attached"), "pending"),
}


def advance(
    binding: Binding, step: Step, home: str | None = None, thread_id: str | None = None
) -> Binding:
    """The binding after a step. `commit` and `attach` take the thread and its home."""
    if step in ("attach", "detach"):
        check_unlocked(binding, "be given another thread")
    state = _NEXT[step].get(binding.state)
    if state is None or (step == "commit" and binding.home not in (None, home)):
        raise raced()
    if step == "run":
        return binding._replace(state=state)
    return Binding(state, binding.locked, binding.home if binding.locked else home, thread_id)


def check_unlocked(binding: Binding, action: str) -> None:
    if binding.locked:
        raise CatalogError(
            "LOCKED",
            f"This chat continues a Codex session, so it cannot {action}.",
            "Start an ordinary chat instead.",
        )


def raced() -> CatalogError:
    return CatalogError("BINDING_CHANGED", "The chat's thread was changed meanwhile.", "Try again.")
