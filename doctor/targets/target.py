"""What a config is held to, and the findings that follow from that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from doctor.checks.schema import INVALID, MISPLACED_KEY, UNKNOWN_KEY, check_schema, closest
from doctor.checks.suite import check_config
from doctor.config.load import Config, ConfigFile
from doctor.config.mentions import mentions_beside_configs
from doctor.config.plugins import CODEX, LEGACY, plugin_id
from doctor.config.schemas import Schema, Violation
from doctor.config.tree import KeyPath, Setting, dotted
from doctor.findings import Finding, Location, Severity
from doctor.targets.problems import NO_SANDBOX, REJECTED, UNCHECKED

if TYPE_CHECKING:
    from doctor.targets.record import Record
    from doctor.targets.rehearsal import Rehearser, Verdict

_CODEX_ENTRY = f"plugins.entries.{CODEX}."
# Looking for a near match is slow, and nobody reads this many.
_MAX_SUGGESTIONS = 200


@dataclass(frozen=True)
class Target:
    """With nothing set, the Codex settings are held to the schema that we ship."""

    version: str | None = None
    codex_schema: Schema | None = None
    record: "Record | None" = None
    rehearser: "Rehearser | None" = None
    # As the user gave it.
    name: str = ""
    # Findings about the target itself.
    notes: tuple[Finding, ...] = ()

    @property
    def coverage(self) -> str:
        return "rehearsal" if self.rehearser else "schema" if self.record else "codex"

    def check(self, loaded: ConfigFile) -> list[Finding]:
        found = (each for config in loaded.configs for each in self._check(config))
        return [*self.notes, *found, *mentions_beside_configs(loaded)]

    def accepts(self, config: Config) -> bool:
        """Whether the release's own validation passes, and ours for a plugin that it lacks."""
        assert self.rehearser and self.record
        if CODEX not in self.record.plugins and any(map(_is_by_our_schema, check_schema(config))):
            return False
        from doctor.targets.judge import judge

        verdict = self.rehearser.validate(config.root.written, config.environment.variables)
        return not (verdict.reasons or _unseen(judge(config.root.value, self.record), verdict))

    def _check(self, config: Config) -> list[Finding]:
        ours = check_config(config, self.codex_schema)
        if not self.record:
            return ours
        rejected, notes = self._ask_release(config, self.record)
        places = {finding.location.path for finding in rejected}
        if CODEX in self.record.plugins:
            ours = [f for f in ours if f.location.path in places or not _is_by_our_schema(f)]
        # Where both object, our words say more.
        explained = {f.location.path for f in ours if f.severity is Severity.ERROR}
        found = [*ours, *(f for f in rejected if f.location.path not in explained), *notes]
        order = {document.file.name: number for number, document in enumerate(config.documents)}
        return sorted(
            found, key=lambda f: (order.get(f.location.source or "", 0), f.location.line or 0)
        )

    def _ask_release(self, config: Config, record: "Record") -> tuple[list[Finding], list[Finding]]:
        from doctor.targets.judge import judge, unchecked

        value = config.root.value
        violations, unknown = judge(value, record), list(unchecked(value, record))
        notes: list[Finding] = []
        doubtful: set[KeyPath] = set()
        if self.rehearser:
            verdict = self.rehearser.validate(config.root.written, config.environment.variables)
            # The release decides on what it saw. Its schema has the better words, and the rest.
            named = {each.path[:end] for each in violations for end in range(len(each.path) + 1)}
            violations = violations if verdict.reasons else _unseen(violations, verdict)
            violations += (
                Violation(path, f"is refused: {why.rstrip('.')}")
                for path, why in verdict.reasons
                if path not in named
            )
            unknown, doubtful = verdict.unchecked, verdict.unseen - named
            notes += _no_sandbox(config) if verdict.sandbox == "none" else ()
        refused = {violation.path for violation in violations}
        notes += (self._unchecked(config, p) for p in unknown if p not in refused and not _ours(p))
        rejected = [
            self._rejected(config, violation, violation.path in doubtful, number < _MAX_SUGGESTIONS)
            for number, violation in enumerate(violations)
        ]
        return rejected, notes

    def _rejected(
        self, config: Config, violation: Violation, is_stand_in: bool, suggest: bool
    ) -> Finding:
        setting = config.root.at(violation.path)
        guess = near_match(setting, violation) if suggest else None
        if violation.is_unknown_key:
            hint = "Remove it, or move it to where this release has it."
            if not self.rehearser:
                hint = "If it is an old setting, 'codex-doctor upgrade' can migrate it."
            hint = f"Did you mean {guess}? {hint}" if guess else hint
        elif is_stand_in:
            hint = "The rehearsal had a stand-in for this value, which could be a secret. If it is "
            hint += "none, and comes from a variable, write it out here."
        elif setting.substituted is not None:
            hint = "A ${VAR} reference always gives text. Check what the variable holds."
        else:
            hint = f'Did you mean "{guess}"?' if guess else "Correct it, or remove it."
        message = f"{setting.name or 'The config'} {violation.problem}."
        message += f" OpenClaw {self.version} rejects the config."
        return REJECTED.at(place_of(config.root, violation.path), message, hint)

    def _unchecked(self, config: Config, path: KeyPath) -> Finding:
        message = f"{dotted(path)} was not checked: the target does not have that plugin."
        hint = "To check it, use as the target an openclaw command that has it installed."
        if path[0] == "secrets":
            message = f"{dotted(path)} was not checked: you own no such file on this machine."
            hint = "OpenClaw accepts only a file of the user that it runs as."
        return UNCHECKED.at(place_of(config.root, path), message, hint)


NO_TARGET = Target()


def place_of(root: Setting, path: KeyPath) -> Location:
    """Where a setting is, or else the nearest object around it."""
    while path and not root.at(path):
        path = path[:-1]
    return root.at(path).location


def near_match(setting: Setting, violation: Violation) -> str | None:
    written = setting.key if violation.is_unknown_key else setting.written
    guess = closest(written, violation.choices) if isinstance(written, str) else None
    if guess and violation.is_unknown_key and abs(len(guess) - len(written)) > 1:
        from difflib import SequenceMatcher

        # A retired key is often a little like a current one that means something else.
        return guess if SequenceMatcher(None, written[:100], guess).ratio() >= 0.8 else None
    return guess


def _unseen(violations: list[Violation], verdict: "Verdict") -> list[Violation]:
    return [each for each in violations if each.path in verdict.unseen and not each.is_unknown_key]


def _is_by_our_schema(finding: Finding) -> bool:
    is_in_entry = (finding.location.path or "").startswith(_CODEX_ENTRY)
    return is_in_entry and finding.code in (INVALID, UNKNOWN_KEY, MISPLACED_KEY)


def _ours(path: KeyPath) -> bool:
    return path[:2] == ("plugins", "entries") and plugin_id(path[2]) in (CODEX, LEGACY)


def _no_sandbox(config: Config) -> Iterator[Finding]:
    yield NO_SANDBOX.at(
        Location(config.documents[0].file.name),
        "This system offers no sandbox. The rehearsal had no secrets, network, commands or paths "
        "of yours, but nothing would have held a malicious release.",
        hint="On Linux, install bubblewrap or allow user namespaces.",
    )
