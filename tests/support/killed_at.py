"""Runs the command line, and dies of SIGKILL just before its Nth change to the disk.

Each line of input is `[N, power_loss, arguments]`, and is answered with the exit code. A power loss
takes the guardian process too.
"""

import json
import os
import signal
import subprocess
import sys

CHANGES = ("fsync", "replace", "rename", "unlink", "mkdir", "rmdir", "chmod")


def die_at(step, power_loss):
    left, children = [step], []

    def counting(change):
        def counted(*args, **kwargs):
            left[0] -= 1
            if not left[0]:
                for child in children if power_loss else ():
                    child.kill()
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*args, **kwargs)

        return counted

    class Recorded(subprocess.Popen):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            children.append(self)

    subprocess.Popen = Recorded
    for name in CHANGES:
        setattr(os, name, counting(getattr(os, name)))


def run_each(requests):
    """Forks for each request, since starting Python anew would take most of the time."""
    import doctor.operations.migrate  # noqa: F401
    from doctor.cli.app import build_app

    for line in requests:
        step, power_loss, arguments = json.loads(line)
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
            continue
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        die_at(step, power_loss)
        try:
            build_app()(arguments)
        except SystemExit as stop:
            os._exit(stop.code)


if __name__ == "__main__":
    run_each(sys.stdin)
