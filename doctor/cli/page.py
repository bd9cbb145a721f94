"""`codex-doctor page`."""

import json
import time

from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.findings import CannotRun, Code, Severity

NOT_RUNNING = Code(
    "gateway.not-running", Severity.ERROR, "The page needs a running gateway, and there is none."
)


def page(
    as_json: JsonOption = False, config: ConfigOption = None, profile: ProfileOption = None
) -> None:
    """Print a link that opens the running gateway's page, signed in."""
    from doctor.config.environment import Environment
    from doctor.runtime.gateway.discovery import our_gateway
    from doctor.runtime.web.passes import signed_in_link

    gateway = our_gateway(config, Environment.current(profile))
    if gateway is None:
        message = "No gateway is running with this config and Codex home."
        raise CannotRun(NOT_RUNNING.at(None, message, "Start one with 'codex-doctor serve'."))
    link = signed_in_link(gateway.url, gateway.token, time.time())
    print(json.dumps({"page": link}) if as_json else link)
