"""Findings that their owner has accepted, kept in a file beside the settings file."""

from __future__ import annotations

import os
from collections.abc import Iterable

from optimizer.agents.claude.settings import Scope, read_settings
from optimizer.audit.issues import Issue, IssueKind
from optimizer.changes import Change, Edit, plan_edits
from optimizer.errors import PermoptError, SettingsError
from optimizer.redact import mask

_KEY = "accepted"
_FIELDS = ("rule", "kind", "severity")

Mark = tuple[str, ...]
"""What stays the same about a finding. One that gets worse has to be accepted again."""


def accepted_path(settings_path: str) -> str:
    """`settings.accepted.json` for `settings.json`."""
    return f"{os.path.splitext(settings_path)[0]}.accepted.json"


def mark_of(finding: Issue) -> Mark:
    """The mark of `finding`, which never holds a secret."""
    return mask(finding.rule.text), str(finding.kind), str(finding.severity)


def accepted_in(settings_path: str) -> set[Mark]:
    """The marks of the accepted findings of one settings file."""
    file = read_settings(accepted_path(settings_path))
    if file.problems:
        problem = file.problems[0]
        raise SettingsError(f"{file.path}, line {problem.line}: {problem.message}. {problem.fix}.")
    entries = file.data.get(_KEY, [])
    if not isinstance(entries, list) or not all(map(_is_entry, entries)):
        raise SettingsError(
            f'{file.path}: "{_KEY}" must list objects with a "rule", "kind" and "severity". '
            "Correct it, or delete the file."
        )
    return {tuple(entry[field] for field in _FIELDS) for entry in entries if entry["rule"]}


def plan_acceptance(findings: Iterable[Issue]) -> list[Change]:
    """The changes that record `findings` as accepted."""
    edits: dict[str, list[Edit]] = {}
    for finding in findings:
        if finding.kind is IssueKind.BROKEN_FILE or finding.rule.scope is Scope.MANAGED:
            what = "A broken" if finding.kind is IssueKind.BROKEN_FILE else "A finding in a managed"
            raise PermoptError(f"{what} file cannot be accepted. {finding.fix}")
        entry = dict(zip(_FIELDS, mark_of(finding), strict=True))
        edits.setdefault(accepted_path(finding.rule.file), []).append(Edit((_KEY,), entry))
    return [plan_edits(path, each) for path, each in edits.items()]


def _is_entry(entry: object) -> bool:
    return isinstance(entry, dict) and all(isinstance(entry.get(f), str) for f in _FIELDS)
