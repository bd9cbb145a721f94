"""Makes a sign-in link for the running gateway's page, or signs every browser out."""

from pathlib import Path

from doctor.config.environment import Environment
from doctor.findings import CannotRun, Code, Severity
from doctor.runtime.gateway.discovery import our_gateway
from doctor.runtime.web.passes import Passes, end_all_passes

NOT_RUNNING = Code(
    "gateway.not-running", Severity.ERROR, "The page needs a running gateway, and there is none."
)


def sign_in_link(config: Path | None, profile: str | None) -> str:
    environment = Environment.current(profile)
    gateway = our_gateway(config, environment)
    if gateway is None:
        message = "No gateway is running with this config and Codex home."
        raise CannotRun(NOT_RUNNING.at(None, message, "Start one with 'codex-doctor serve'."))
    return Passes(environment.doctor_dir, gateway.token).link(gateway.url)


def sign_out_everyone(profile: str | None) -> None:
    end_all_passes(Environment.current(profile).doctor_dir)
