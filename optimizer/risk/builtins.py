"""Commands that change the shell itself: its folder and its variables."""

from __future__ import annotations

from optimizer.catalog.arguments import is_unknown, tail_of
from optimizer.catalog.options import Invocation
from optimizer.risk import variables
from optimizer.risk.part import Part
from optimizer.risk.paths import access
from optimizer.risk.scope import Scope, Values, bounded
from optimizer.risk.verdict import at_run_time
from optimizer.workspace import Workspace
from optimizer.workspace.places import Place, places_of

ROLES = ("enter", "variable", "assign", "export")


def change_scope(part: Part, invocation: Invocation) -> None:
    """Follow `cd`, `read`, `export` and their kin."""
    role = invocation.entry.bare_roles[-1]
    # Behind a wrapper, it may or may not be this shell that changes.
    is_certain = part.depth == 1 and not invocation.options
    if role == "enter":
        _enter(part, invocation, is_certain)
        return
    is_certain = is_certain and not part.accesses  # It is skipped if its redirect fails.
    for operand in invocation.operands:
        name, equals, _ = operand.partition("=")
        value = tail_of(operand, len(name) + 1)
        # An array reads its value as a list, and expands that again.
        may_be_list = value.startswith("(") or (role == "assign" and is_unknown(value))
        if may_be_list or (is_unknown(operand) and not name.isidentifier()):
            part.findings.append(at_run_time(operand))
        if role == "assign" and not equals:
            variables.expose(part, name)  # zsh prints it.
        values = (value,) if is_certain and equals and role != "variable" else ()
        assigned = part.scope.assigned
        variables.assign(part, name, values)
        if role != "variable" and not values:
            part.scope.assigned = assigned  # `export TOKEN` keeps the value that it had.
        if role == "export":
            variables.export(part, name, values)
            part.scope.aim = part.aim


def allow_for_failed_cd(scope: Scope, origin: Values, workspace: Workspace) -> None:
    """After `cd x;` the shell may not have moved. Within the project, that changes no grade."""
    if not scope.folders or scope.folders in ((workspace.cwd,), (workspace.root,)):
        return
    both = (*scope.folders, *origin)
    if not origin or any(Place.PROJECT not in places_of(folder, workspace) for folder in both):
        scope.folders = bounded(both) if origin else ()


def _enter(part: Part, invocation: Invocation, is_certain: bool) -> None:
    targets = invocation.operands
    for target in targets:
        access(part, "name", target)
    if not targets and invocation.entry.name == "cd":
        targets = ["~"]
    is_plain = len(targets) == 1 and targets[0][:1] not in "-+" and "*" not in targets[0]
    part.scope.folders = bounded(part.paths(targets[0])) if is_certain and is_plain else ()
