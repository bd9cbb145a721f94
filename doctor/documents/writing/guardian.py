"""A helper process that rolls a write back if the writing process dies."""

import sys
from pathlib import Path

from doctor.documents.writing.transaction import Writer

if __name__ == "__main__":
    # The pipe is never written to. It closes when the writer is gone.
    sys.stdin.read()
    config, *roots = map(Path, sys.argv[1:])
    Writer(config, roots).recover()
