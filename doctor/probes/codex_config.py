"""Checks the `config.toml` of each Codex home: its syntax, then what Codex makes of it."""

import asyncio
import math
import os
import re
from functools import partial
from pathlib import Path

from doctor.config.settings import Connection
from doctor.findings import Code, Finding, Location
from doctor.probes.config_syntax import BROKEN, CONSEQUENCE, check_codex_config
from doctor.probes.config_warnings import check_warnings, locate_key
from doctor.probes.context import Context
from doctor.probes.home import homes_in_use
from doctor.probes.outcome import Outcome
from doctor.probes.quoting import quoted
from doctor.probes.waiting import in_thread
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.codex_settings import read_config
from doctor.runtime.app_server.errors import AppServerError, RetiredSetting, StorageFailed

# Codex's complaint may quote the value. One that is no plain word could be a secret.
_VALUE = re.compile(r'(?<=string )".*"|(?<=variant )`(?![a-z_-]{1,24}`)[^`]*`')
_KEY = re.compile(r"\sin `([^`]+)`\s*$")


async def probe_codex_config(context: Context) -> Outcome:
    files = await in_thread(partial(_existing_files, context))
    if not files:
        return Outcome("none, so Codex uses its defaults", skipped=True)
    outcomes = await asyncio.gather(*(_check(context, file) for file in files))
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    summary = ", ".join(outcome.summary for outcome in outcomes)
    return Outcome(summary, findings, any(outcome.skipped for outcome in outcomes))


def rejection(code: Code, error: AppServerError, file: Path | None) -> Finding:
    words = quoted(_VALUE.sub("***", error.detail))
    message = f"Codex rejects its config.toml: {words}. {CONSEQUENCE}"
    place = Location(str(file)) if file else None
    if file and (key := _KEY.search(error.detail)):
        place = locate_key(file, key[1]) or place
    return code.at(place, message, "Correct or remove that setting.")


def _existing_files(context: Context) -> list[Path]:
    files = (home / "config.toml" for home in homes_in_use(context.config))
    return list(filter(os.path.lexists, files))


async def _check(context: Context, file: Path) -> Outcome:
    if broken := await in_thread(partial(check_codex_config, file.parent)):
        return Outcome(f"broken at {broken.location}", [broken])
    connection = context.connection_to(file.parent)
    if isinstance(connection, str):
        return Outcome(f"{file} (syntax only: {connection})", skipped=True)
    try:
        client = await _client_that_read(context, connection, file)
        settings = await read_config(client, context.seconds)
    except AppServerError as error:
        if not isinstance(error, StorageFailed | RetiredSetting):
            return Outcome(f"{file} (syntax only: Codex did not answer)", skipped=True)
        if connection == context.supervision and "app-server" in context.probes:
            return Outcome(f"{file} (rejected: see App Server)", skipped=True)
        return Outcome(f"{file} (rejected)", [rejection(BROKEN, error, file)])
    findings = check_warnings(client.config_warnings, settings, file)
    return Outcome(str(file), sorted(findings, key=lambda each: each.location.line or math.inf))


async def _client_that_read(context: Context, connection: Connection, file: Path) -> Client:
    """A Codex that started after the file last changed. It gives its warnings only at start."""
    if connection == context.supervision:
        client = await context.pool.client(connection, timeout=context.seconds)
        if client.opened_at > file.stat().st_ctime:
            return client
    return await context.own_pool.client(connection, timeout=context.seconds)
