"""What the user's own patterns say of a command."""

from __future__ import annotations

from optimizer.catalog.grades import effects_of
from optimizer.risk.part import Part
from optimizer.risk.verdict import Finding, Kind

_LIFTED_BY_VOUCHING = (
    "unknown.program", "unknown.subcommand", "program.file", "program.path", "program.elsewhere",
    "task.unknown",
)  # fmt: skip


def apply_patterns(part: Part, plain: str, written: str, first_finding: int) -> None:
    """Grade a command, given in its plain form and as written, by the user's patterns."""
    for pattern in part.shell.catalog.patterns:
        if not (pattern.matches(plain) or pattern.matches(written)):
            continue
        # The plain form drops the program's folder, so only the text as written can vouch.
        if pattern.vouches and pattern.matches(written):
            part.findings[first_finding:] = [
                finding
                for finding in part.findings[first_finding:]
                if finding.id not in _LIFTED_BY_VOUCHING
            ]
        effects = effects_of(pattern.grade)
        part.findings.append(
            Finding(
                f"pattern.{pattern.text}", pattern.grade, effects, pattern.reason, kind=Kind.PATTERN
            )
        )
