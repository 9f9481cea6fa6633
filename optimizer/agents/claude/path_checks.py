"""The client's checks on where a command runs, and on the paths that it reads and writes."""

import posixpath
import re
from collections.abc import Iterator

from optimizer.agents.claude import known
from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.programs.facts import ProgramFacts
from optimizer.agents.claude.reading.arguments import UNKNOWN
from optimizer.agents.claude.reading.spellings import unwrapped
from optimizer.agents.claude.reading.steps import ReadCommand, Reading
from optimizer.agents.claude.ruling import Cause, LiftedBy, Obstacle
from optimizer.light_typing import NamedTuple
from optimizer.rules import Decision
from optimizer.shell import Redirect, Script
from optimizer.workspace import Workspace
from optimizer.workspace.paths import is_within, resolve

_MOVERS = ("cd", "pushd", "popd")


class AssumedCwd(NamedTuple):
    """Where the client thinks that a command runs."""

    folder: str
    """What relative paths are resolved against."""
    is_lost: bool = False
    """Whether a `cd` that it did not follow makes relative paths doubtful."""
    obstacles: tuple[Obstacle, ...] = ()


def assumed_cwd(
    script: Script,
    reading: Reading,
    all_facts: list[ProgramFacts],
    permissions: Permissions,
    workspace: Workspace,
) -> AssumedCwd:
    """Follow the command's changes of folder as far as the client does.

    `cd api && ls` runs in `api`. After `cd api; ls` the folder is in doubt, as the `cd` may fail.
    """
    cwd = workspace.cwd
    moves = [reading.steps[i] for i, each in enumerate(all_facts) if each.argv[0] in _MOVERS]
    if not moves:
        return AssumedCwd(cwd)
    if _leads(moves[0], script) and moves[0].argv[1][0] == "/" and _target(moves[0], cwd) == cwd:
        # The client deletes this prefix before it judges anything.
        moves, script = moves[1:], script[1:]
    counted = [step for step in moves if step.command.text != f"cd {cwd}"]
    reasons = []
    if len(counted) > len({step.piece for step in counted}):
        reasons.append("It changes folder more than once.")
    if any(_target(step, cwd) != cwd for step in counted) and any(map(runs_git, all_facts)):
        reasons.append("It changes folder and runs git, which could run that folder's hooks.")
    obstacles = tuple(Obstacle(Cause.GUARDED, reason, LiftedBy.TOOL_RULE) for reason in reasons)
    if reading.pipes or not counted:
        return AssumedCwd(cwd, bool(moves and reading.pipes), obstacles)
    is_chain = all(pipeline.ending == "&&" for pipeline in script[:-1])
    target = _target(counted[0], cwd) if is_chain and _leads(counted[0], script) else ""
    if 0 < len(target) <= known.LONGEST_FOLDER and permissions.is_working_path(target, workspace):
        return AssumedCwd(target, False, obstacles)
    return AssumedCwd(cwd, True, obstacles)


def runs_git(facts: ProgramFacts) -> bool:
    """Whether the client counts this as a git command."""
    argv = facts.argv
    return (unwrapped(argv, known.RESTRICTED_WRAPPERS) if argv[0] == "xargs" else argv)[0] == "git"


def _leads(step: ReadCommand, script: Script) -> bool:
    """Whether the script starts with `cd FOLDER &&`, and this is that step."""
    is_first = script[0].stages == (step.command,) and script[0].ending == "&&"
    return is_first and len(step.argv) == 2 and bool(step.argv[1])


def _target(step: ReadCommand, cwd: str) -> str:
    """Where a plain `cd` leads, if CDPATH and symlinks cannot change that; otherwise empty."""
    if len(step.argv) != 2 or step.argv[0] != "cd" or step.command.redirects or step.globbed:
        return ""
    folder = step.argv[1]
    is_explicit = folder.startswith(("/", "./")) or folder == "."
    return resolve(folder, cwd, "") if is_explicit and ".." not in folder.split("/") else ""


_NOT_LITERAL = frozenset("*?[" + UNKNOWN)
_OWN_FOLDERS = ("tasks", "teams", "agent-memory")


def _guarded(reason: str, lifted_by: LiftedBy = LiftedBy.COMPOUND_RULE) -> Obstacle:
    return Obstacle(Cause.GUARDED, reason, lifted_by)


class PathChecks(NamedTuple):
    """The checks for one command."""

    permissions: Permissions
    workspace: Workspace
    where: AssumedCwd
    accepts_edits: bool

    def on_operands(self, facts: ProgramFacts) -> Iterator[Obstacle]:
        """The obstacles in the paths that a program is given."""
        program = facts.argv[0]
        if program in ("cp", "mv") and any(each.startswith("-") for each in facts.argv):
            yield _guarded(f"The client does not check `{program}` with options.")
        if program == "cd" and len(facts.paths) > 1:
            yield _guarded("It gives cd more than one folder.")
        if any(map(self._is_vital, facts.removals)):
            yield _guarded("It removes a system or working folder.", LiftedBy.NOTHING)
        if facts.writes and self.where.is_lost:
            yield _guarded("It changes folder and may write to files.")
        for text in facts.paths:
            if facts.writes:
                yield from self._written(text, is_redirect=False)
            else:
                yield from self._read(text, is_entered=program == "cd")

    def on_redirect(self, redirect: Redirect) -> Iterator[Obstacle]:
        """The obstacles in one redirect."""
        operator, text = redirect.operator, redirect.target.text
        if text == "/dev/null" or operator[:2] == "<<" or (operator[-1] == "&" and text.isdigit()):
            return
        if operator == "<":
            if not _NOT_LITERAL.isdisjoint(text) or (self.where.is_lost and text[:1] != "/"):
                yield _guarded("The client cannot tell which file it takes as input.")
            if text != "/dev/stdin":
                yield from self._read(text)
            return
        if text.startswith("~") or self.where.is_lost:
            yield Obstacle(Cause.REDIRECT, "It writes to a file that the client cannot place.")
        yield from self._written(text, is_redirect=True)

    def _read(self, text: str, is_entered: bool = False) -> Iterator[Obstacle]:
        if doubt := _doubt_about(text):
            yield _guarded(doubt)
            return
        permissions, workspace = self.permissions, self.workspace
        path = self._resolved(_before_glob(text))
        if permissions.denies_some_read:
            if rule := permissions.path_rule("Read", Decision.DENY, path, workspace):
                yield Obstacle(Cause.RULE, f"A rule denies reading {path}.", LiftedBy.NOTHING, rule)
            elif self.where.is_lost and not is_entered and text[:1] not in ("/", "~"):
                yield _guarded("It reads a relative path after cd while a Read rule denies some.")
        if not (
            permissions.is_working_path(path, workspace)
            or permissions.path_rule("Read", Decision.ALLOW, path, workspace)
            or (not is_entered and is_clients_own(path, workspace))
        ):
            reason = f"{path} is outside the working directories."
            yield Obstacle(Cause.OUTSIDE_PATH, reason, path=path, clearable=True)

    def _written(self, text: str, is_redirect: bool) -> Iterator[Obstacle]:
        cause = Cause.REDIRECT if is_redirect else Cause.GUARDED
        if _doubt_about(text) or not _NOT_LITERAL.isdisjoint(text):
            yield Obstacle(cause, "The client cannot tell which files it changes.")
            return
        permissions, workspace, path = self.permissions, self.workspace, self._resolved(text)
        if rule := permissions.path_rule("Edit", Decision.DENY, path, workspace):
            yield Obstacle(Cause.RULE, f"A rule denies editing {path}.", LiftedBy.NOTHING, rule)
        names = path.lower().replace("/.claude/worktrees/", "/").split("/")
        if not known.PROTECTED_NAMES.isdisjoint(names):
            yield Obstacle(cause, f"It changes {path}, which is protected.", LiftedBy.BYPASS)
        if permissions.path_rule("Edit", Decision.ALLOW, path, workspace):
            return
        is_inside = permissions.is_working_path(path, workspace)
        if is_redirect and not (is_inside and self.accepts_edits):
            yield Obstacle(cause, f"It writes its output to {path}.")
        elif not is_inside:
            reason = f"It changes {path}, which is outside the working directories."
            yield Obstacle(Cause.OUTSIDE_PATH, reason, path=path)

    def _is_vital(self, text: str) -> bool:
        if text.startswith(UNKNOWN):
            return text[1:] in ("/", "/*")
        path = self._resolved(text.removesuffix("*"))
        holds_work = any(is_within(each, path) for each in (self.where.folder, self.workspace.root))
        return holds_work or path == self.workspace.home or path.count("/") == 1

    def _resolved(self, text: str) -> str:
        return resolve(text, self.where.folder, self.workspace.home)


def _doubt_about(text: str) -> str:
    if "$" in text or "`" in text:
        return "A path holds a $ or a backtick."
    if text[:1] == "~" and text[1:2] not in ("", "/"):
        return "A path starts with a ~ that is not the user's home."
    if "/.." in text and re.search(r"(?:^|/)(?!\.\.?/)[^/]+/(?:\./)*\.\.(?:/|$)", text):
        return "A path goes into a folder and back out with `..`."
    return ""


def _before_glob(text: str) -> str:
    """The client checks a pattern by the folder that it starts in."""
    if _NOT_LITERAL.isdisjoint(text):
        return text
    return posixpath.dirname(text[: min(text.find(each) for each in _NOT_LITERAL & set(text))])


def is_clients_own(path: str, workspace: Workspace) -> bool:
    """Whether the client keeps this project's transcripts, memory or task output there."""
    if "claude" not in path:
        return False
    project = "".join(each if each.isascii() and each.isalnum() else "-" for each in workspace.root)
    folders = (f"projects/{project}", *_OWN_FOLDERS)
    if any(is_within(path, f"{workspace.home}/.claude/{folder}") for folder in folders):
        return True
    temporary = re.match(r"(?:/private)?/tmp/claude-\d+/([^/]+)", path)
    return temporary is not None and temporary[1] == project
