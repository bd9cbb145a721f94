"""What the JavaScript hook does with a reply, for the tests that run without Node."""

import copy
from functools import reduce
from operator import getitem


def applied(original, reply):
    return patched(original, reply.json["edits"])


def patched(original, edits):
    config = copy.deepcopy(original)
    for edit in edits:
        values, key = edit["values"], edit["path"][-1]
        for each in edit.get("copies", []):
            moved = copy.deepcopy(reduce(getitem, each["from"], original))
            reduce(getitem, each["to"][:-1], values)[each["to"][-1]] = moved
        parent = reduce(getitem, edit["path"][:-1], config)
        if isinstance(parent, list):
            parent[key : key + 1] = values
        elif values:
            (parent[key],) = values
        else:
            del parent[key]
    return config
