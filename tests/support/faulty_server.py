"""A stdio App Server that misbehaves in ways the real one cannot be made to.

Its argument is the version to claim, or `mute` never to answer the handshake. Methods:
    echo         answer with the parameters
    hang         never answer
    hung         answer with how many requests were left unanswered
    garbage      send lines that are no messages, and a reply to nobody, then answer
    noise        write 1 MB to standard error, then answer
    scalar       answer with a result that is no object
    collide      send a request that has the caller's id, then answer
    environment  answer with its variables and working directory
    stubborn     from now on outlive the end of input and SIGTERM
    thread/loaded/list   answer with the same cursor for ever
    thread/read          of `running`, answer with an active thread; of `hang`, never answer
    thread/turns/list    answer with a running turn
    turn/steer           never answer
    thread/search        refuse it, as a Codex does that lacks the method
"""

import json
import os
import signal
import sys
import time
from pathlib import Path


def faulty(home, version="0.160.0", **fields):
    """A connection to this server."""
    from tests.support.codex import stdio

    return stdio(home, command=sys.executable, args=("-IS", __file__, version), **fields)


def _write(message):
    print(json.dumps(message), flush=True)


def _main(version):
    hung, stubborn = 0, False
    for line in sys.stdin:
        request = json.loads(line)
        result = request.get("params")
        match request.get("method"):
            case None | "initialized":
                continue
            case "initialize" if version == "mute":
                continue
            case "initialize":
                result = {"userAgent": f"Some Client/{version} (Linux)"}
            case "thread/read" if result["threadId"] == "hang":
                continue
            case "thread/read" if result["threadId"] == "running":
                result = {"thread": {"id": "running", "status": {"type": "active"}}}
            case "thread/turns/list":
                result = {"data": [{"id": "turn", "status": "inProgress"}]}
            case "hang" | "turn/steer":
                hung += 1
                continue
            case "thread/search":
                error = {
                    "code": -32600,
                    "message": "Invalid request: unknown variant `thread/search`",
                }
                _write({"id": request["id"], "error": error})
                continue
            case "hung":
                result = {"count": hung}
            case "garbage":
                sys.stdout.buffer.write(b'Welcome!\n\n\xff\xfe\n[1]\n{"id":[]}\n{"id":999}\n')
                sys.stdout.buffer.write(b"[" * 100_000 + b"\n")
            case "noise":
                print("x" * 2**20, file=sys.stderr, flush=True)
            case "scalar":
                result = 7
            case "collide":
                _write({"id": request["id"], "method": "ask", "params": {"threadId": "t"}})
            case "environment":
                result = {"variables": dict(os.environ), "cwd": str(Path.cwd())}
            case "stubborn":
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                stubborn = True
            case "thread/loaded/list":
                result = {"data": [], "nextCursor": "again"}
        _write({"id": request["id"], "result": result})
    if stubborn:
        time.sleep(30)


if __name__ == "__main__":
    _main(sys.argv[1])
