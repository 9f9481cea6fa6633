"""The guard: the harm in a command that the hook asks about or refuses."""

from __future__ import annotations

from fnmatch import fnmatchcase

from optimizer.catalog import Grade
from optimizer.gate.symlinks import SymlinkResolver
from optimizer.risk import Access, Finding, Segment, Verdict
from optimizer.workspace import Workspace
from optimizer.workspace.paths import may_exist
from optimizer.workspace.places import (
    LOCK_FILES,
    Place,
    is_irreplaceable,
    is_litter,
    is_named_as_data,
    is_often_generated,
    is_user_cache,
    places_of,
)
from optimizer.workspace.project import is_ignored, is_tracked, listed_by_git


def worst_harm(
    verdict: Verdict, resolver: SymlinkResolver | None
) -> tuple[Segment, Finding] | None:
    """The worst finding that is more than tidying. Without a `resolver`, names alone decide."""
    findings = [(segment, finding) for segment in verdict.segments for finding in segment.findings]
    findings.sort(key=lambda pair: pair[1].grade, reverse=True)
    judged: dict[Access, bool] = {}
    for segment, finding in findings:
        if finding.grade is not Grade.DESTRUCTIVE:
            return segment, finding
        if segment.is_cleaner(finding):
            continue
        changed = segment.changed_by(finding)
        if not changed or (resolver and resolver.climbs_out_of_link([segment])):
            return segment, finding
        for access in changed:
            if access not in judged:
                judged[access] = _can_go(access, resolver)
            if not judged[access]:
                return segment, finding
    return None


def _can_go(access: Access, resolver: SymlinkResolver | None) -> bool:
    """Whether no work is lost with `access`, wherever its links lead."""
    if resolver is None:
        return _is_named_as_waste(access)
    # A search with find follows no links below its start.
    target, *matches = (
        [resolver.target(access)] if "**" in access.path else resolver.targets(access)
    )
    linked = [match for match in matches if not fnmatchcase(match.path, target.path)]
    return all(_is_waste(each, resolver.workspace) for each in (target, *linked))


def _is_named_as_waste(access: Access) -> bool:
    return access.is_disposable or (is_litter(access.path) and not access.is_precious)


def _is_waste(access: Access, workspace: Workspace) -> bool:
    """What git tracks stays, whatever its name. What it ignores may go, unless it holds data."""
    path = access.path
    if access.is_precious:
        return False
    if Place.PROJECT not in access.places:
        return _is_named_as_waste(access) or is_user_cache(path, workspace.home)
    if access.role == "delete" and path.endswith(LOCK_FILES):
        return True
    exists = may_exist(path)
    if _is_named_as_waste(access):
        return not (exists and is_tracked(path))
    root = workspace.root_of(path)
    if _holds_data(path, root, workspace):
        return False
    if not exists:
        return is_often_generated(path[len(root) :]) or is_ignored(path)
    if listed_by_git(path, "--cached", "--others", "--exclude-standard") != []:
        return False
    ignored = listed_by_git(path, "--others", "--ignored", "--exclude-standard")
    if ignored is None or any(_holds_data(file, root, workspace) for file in ignored):
        return False
    # `find . -name "*.js"` is not aimed at ignored files, though node_modules holds some.
    is_aimed = any(Place.BUILD not in places_of(file, workspace) for file in ignored)
    if is_aimed or is_ignored(path):
        return True
    # Outside a repository the listings are empty too, and prove nothing.
    return is_often_generated(path[len(root) :]) and bool(listed_by_git(f"{root}/*", "--cached"))


def _holds_data(path: str, root: str, workspace: Workspace) -> bool:
    """Git lists a repository within this one as a folder, with a final slash."""
    places = places_of(path, workspace)
    if Place.BUILD in places:
        return False
    is_kept = path.endswith("/") or Place.PROTECTED in places
    return is_kept or is_irreplaceable(path, places) or is_named_as_data(path[len(root) :])
