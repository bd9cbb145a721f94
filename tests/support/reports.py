"""Reading each report format back as its consumers do."""

import json
import re
from urllib.parse import unquote
from xml.etree import ElementTree

from tests.support.cases import LEGACY_ON, with_settings

# Text that means something to a workflow command, a SARIF message, XML or a CI server.
MARKUP = "::error::a,b=%0A ##[group] {0} [c](1) \\ <d>&amp;]]> \"' [[ATTACHMENT|e]] é😀"
CONTROLS = "\r\n::warning::\x01\x1b\x85\u2028\uffff"
SPELLED_CONTROLS = r"\r\n::warning::\x01\x1b\x85\u2028\uffff"

CONFIGS = {
    "blocked": with_settings({"extra": 1}),
    "broken": "{ plugins: ",
    "ready": with_settings({}),
    "repairable": LEGACY_ON,
    "warned": {"x": "${UNSET}"},
}


def annotations(output):
    """(command, properties, message) of each workflow command. The last line is the totals."""
    *lines, totals = output.splitlines()
    assert re.fullmatch(r"[\w ,:.@-]+", totals) and "::" not in totals
    found = []
    for line in lines:
        start, head, message = line.split("::", 2)
        command, _, listed = head.partition(" ")
        assert (start, command in ("error", "warning", "notice")) == ("", True)
        pairs = (pair.split("=", 1) for pair in listed.strip().split(","))
        found.append((command, {name: unquote(value) for name, value in pairs}, unquote(message)))
    return found


def sarif_run(output):
    (run,) = json.loads(output)["runs"]
    return run


def shown(message):
    """A SARIF message as a viewer shows it. It may hold no placeholder and no link."""
    escape = r"\\([\\\[\]])|\{(\{)|\}(\})"
    assert not re.search(r"[][{}\\]", re.sub(escape, "", message["text"]))
    return re.sub(escape, lambda match: match[match.lastindex], message["text"])


def junit_cases(output):
    return {case.get("name"): case for case in ElementTree.fromstring(output).iter("testcase")}


def reported_ids(chosen, output):
    if chosen == "json":
        return [finding["checkId"] for finding in json.loads(output)["findings"]]
    if chosen == "github":
        titles = (properties["title"] for _, properties, _ in annotations(output))
        return [title for title in titles if "." in title]
    if chosen == "sarif":
        run = sarif_run(output)
        notifications = run["invocations"][0]["toolExecutionNotifications"]
        return [r["ruleId"] for r in run["results"]] + [
            n["descriptor"]["id"] for n in notifications
        ]
    if chosen == "junit":
        output = "".join(ElementTree.fromstring(output).itertext())
    return re.findall(r" \[([a-z-]+\.[a-z-]+)\]$", output, re.M)
