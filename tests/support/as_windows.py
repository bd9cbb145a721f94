"""Runs codex-doctor without what Windows lacks: python -m tests.support.as_windows ARGUMENTS."""

import asyncio
import os
import signal
import socket
import sys

MODULES = ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty")
NAMES = {
    os: """chown fchmod fchown fork getegid geteuid getgid getpgid getuid getxattr killpg listxattr
        mkfifo O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK pread readv sched_getaffinity setsid
        statvfs uname WNOHANG""",
    signal: "alarm setitimer SIGALRM SIGCONT SIGHUP SIGKILL SIGPIPE SIGQUIT SIGSTOP SIGWINCH",
    socket: "AF_UNIX",
}


def hide_posix():
    sys.modules.update(dict.fromkeys(MODULES))
    for module, names in NAMES.items():
        _hide(module, names.split())
    for name in ("add_signal_handler", "create_unix_connection"):
        setattr(asyncio.SelectorEventLoop, name, getattr(asyncio.AbstractEventLoop, name))


def _hide(module, names):
    """Only from our code. Libraries have chosen their POSIX branch, and still need the names."""

    class Lacking(type(module)):
        def __getattribute__(self, name):
            if name in names and sys._getframe(1).f_globals["__name__"].startswith("doctor."):
                raise AttributeError(name)
            return super().__getattribute__(name)

    module.__class__ = Lacking


if __name__ == "__main__":
    if sys.platform != "win32":
        hide_posix()
    from doctor.__main__ import main

    main()
