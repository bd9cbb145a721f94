"""Prints pip constraints that hold each of the project's dependencies at its lower bound."""

import re
import tomllib
from pathlib import Path

if __name__ == "__main__":
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    for requirement in (*project["dependencies"], *project["optional-dependencies"]["runtime"]):
        bound = re.match(r"([\w.-]+)>=([\w.]+)", requirement)
        assert bound, f"{requirement} has no lower bound."
        print(f"{bound[1]}=={bound[2]}")
