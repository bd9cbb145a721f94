"""Verifies the running copy of codex-doctor.

Hashes come first, and as little as possible is imported before them: a changed file is to be
named, not run.
"""

from collections.abc import Iterator
from importlib import metadata

from doctor import __version__
from doctor.bundle.contents import PLUGIN_DIR, PLUGIN_ID, bundle_files
from doctor.bundle.dependencies import (
    CODEX_DISTRIBUTION,
    check_codex,
    check_dependencies,
    installed_version,
)
from doctor.bundle.hashes import check_hashes
from doctor.bundle.origin import PACKAGE_DIR, Project, own_files, own_project
from doctor.bundle.verification import (
    BASE_INSTALL,
    REINSTALL,
    RUNTIME_MISSING,
    UNHASHED,
    Step,
    Verification,
    completed_step,
)
from doctor.findings import DoctorError, Location
from doctor.packages.archive import Files


def verify_installed(thorough: bool = False) -> Verification:
    """Verify, blocking. A thorough run also hashes the managed Codex, starts it and lists."""
    subject = f"{PLUGIN_ID} {__version__}"
    try:
        files, project = own_files(), own_project()
    except DoctorError as error:
        return Verification(subject, [completed_step("hashes", "", [error.finding])])
    steps = list(package_steps(files, project, thorough))
    steps += _runtime_steps(project, thorough)
    if thorough:
        steps.append(_runtime_step(Verification(subject, steps)))
    return Verification(subject, steps)


def package_steps(files: Files, project: Project, thorough: bool) -> Iterator[Step]:
    """The checks of our own files, which a bundle must also pass before it is built."""
    hashes = _hashes(files, project)
    yield hashes
    if hashes.status == "failed":
        for name in ("manifest", "schemas", "tools"):
            yield Step(name, "skipped", "the files cannot be trusted")
        return

    from doctor.bundle.declarations import check_own_manifest, check_own_schemas, check_tools
    from doctor.runtime.tools.specs import TOOLS

    tools = [spec.name for spec in TOOLS]
    # Only what the check reads, to spare hashing every file again.
    read = {n: d for n, d in files.items() if n.startswith((PLUGIN_DIR, "doctor/__init__.py"))}
    yield check_own_manifest(bundle_files(read, project, tools), __version__, _place)
    yield check_own_schemas(files, _place, thorough)
    yield check_tools(tools, _place("doctor/runtime/tools/specs.py"))


def _hashes(files: Files, project: Project) -> Step:
    if project.hashes:
        return check_hashes(files, project.hashes, _place, REINSTALL)
    finding = UNHASHED.at(
        Location(str(PACKAGE_DIR)),
        "No hashes are recorded for these files, as with any source checkout or editable install, "
        "so a changed one would go unnoticed.",
        hint="Install it without --editable to have them checked.",
    )
    return Step("hashes", "skipped", "none are recorded", [finding])


def _runtime_steps(project: Project, thorough: bool) -> Iterator[Step]:
    if installed_version(CODEX_DISTRIBUTION):
        yield check_dependencies([*project.base, *project.runtime])
        yield check_codex(metadata.distribution(CODEX_DISTRIBUTION), thorough)
        return
    yield check_dependencies(project.base)
    finding = (RUNTIME_MISSING if thorough else BASE_INSTALL).at(
        None,
        "The runtime's dependencies and its Codex are not installed.",
        hint="To use it, install codex-doctor again with the 'runtime' extra.",
    )
    yield Step("codex", "failed" if thorough else "skipped", "not installed", [finding])


def _runtime_step(so_far: Verification) -> Step:
    if not so_far.ok:
        return Step("runtime", "skipped", "it is started only once all else passes")
    from doctor.bundle.runtime_check import check_runtime

    return check_runtime()


def _place(name: str) -> Location:
    path = PACKAGE_DIR.parent / name
    return Location(str(path if name.startswith("doctor/") else PACKAGE_DIR))
