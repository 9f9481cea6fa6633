"""Every write to settings: diff, atomic replace, backup, undo."""

from optimizer.changes.backups import Undo, commit, commit_undo, plan_undo
from optimizer.changes.edits import Edit, add_rule, remove_rule
from optimizer.changes.files import plan_ignoring
from optimizer.changes.plan import (
    Change,
    Paste,
    PasteStep,
    paste_instructions,
    plan_edits,
    plan_file,
)

__all__ = [
    "Change",
    "Edit",
    "Paste",
    "PasteStep",
    "Undo",
    "add_rule",
    "commit",
    "commit_undo",
    "paste_instructions",
    "plan_edits",
    "plan_file",
    "plan_ignoring",
    "plan_undo",
    "remove_rule",
]
