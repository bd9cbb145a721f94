"""Two new network namespaces joined by one cable. Needs Linux, root and iproute2."""

import ctypes
import os
import subprocess
from contextlib import ExitStack, contextmanager

NEAR, FAR = "10.77.0.1", "10.77.0.2"
_CLONE_NEWNET = 0x40000000


def _call(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), f"{name} failed")


def _ip(words):
    subprocess.run(["ip", *words.split()], check=True)


class Network:
    """This thread is at NEAR, with the sockets that it opens and the processes that it starts."""

    def __init__(self, near, far):
        self._near, self._far = near, far

    @contextmanager
    def at_far_end(self):
        _call("setns", self._far)
        try:
            yield
        finally:
            _call("setns", self._near)

    def set_cable(self, state):
        """`up` or `down`. While it is down, packets vanish and neither end is told."""
        _ip(f"link set near {state}")


@contextmanager
def two_namespaces():
    with ExitStack() as stack:

        def current():
            stack.callback(os.close, descriptor := os.open("/proc/thread-self/ns/net", os.O_RDONLY))
            return descriptor

        def new():
            _call("unshare")
            _ip("link set lo up")
            return current()

        stack.callback(_call, "setns", current())
        far, near = new(), new()
        _ip(f"link add near type veth peer name far netns /proc/{os.getpid()}/fd/{far}")
        _ip(f"address add {NEAR}/30 dev near")
        network = Network(near, far)
        with network.at_far_end():
            _ip(f"address add {FAR}/30 dev far")
            _ip("link set far up")
        network.set_cable("up")
        yield network
