"""Checks that the gateway's pairings file can be used."""

from doctor.findings import Code, DoctorError, Severity
from doctor.probes.context import Context
from doctor.probes.outcome import Outcome
from doctor.probes.waiting import in_thread

UNUSABLE = Code(
    "nodes.pairings-unusable", Severity.ERROR, "The pairings file is damaged, unreadable or newer."
)


async def probe_pairings(context: Context) -> Outcome:
    if not any(context.environment.doctor_dir.glob("gateway-pairings.json")):
        return Outcome("none paired", skipped=True)
    # It needs jsonschema, which is slow to import.
    from doctor.runtime.fleet.pairings_file import Pairings

    try:
        pairings = await in_thread(Pairings(context.environment.doctor_dir).current)
    except DoctorError as error:
        problem = error.finding
        message = f"{problem.message} No gateway starts, and a running one uses no node."
        return Outcome("unusable", [UNUSABLE.at(problem.location, message, problem.hint)])
    waiting = sum(each.request is not None for each in pairings.values())
    return Outcome(
        f"{len(pairings)} paired" + (f", {waiting} awaiting approval" if waiting else "")
    )
