"""The one settings reader: which files the client loads, and what it takes from each."""

import os
import sys
from collections.abc import Callable
from enum import StrEnum

from optimizer.agents.claude.settings_values import Keys, bad_values
from optimizer.light_json import loads
from optimizer.light_typing import Any, NamedTuple
from optimizer.rules import Decision
from optimizer.workspace import Workspace
from optimizer.workspace.paths import claude_folder, native, portable
from optimizer.workspace.project import is_tracked


class Scope(StrEnum):
    """Whose settings a file holds, from the highest precedence down."""

    MANAGED = "managed"
    LOCAL = "local"
    PROJECT = "project"
    USER = "user"
    GIVEN = "given"
    """A file named on the command line."""


class WrittenRule(NamedTuple):
    """A rule as it stands in a file, such as `Bash(go test *)`. Line 0 means not known."""

    text: str
    decision: Decision
    file: str = ""
    scope: Scope = Scope.GIVEN
    line: int = 0


class ProblemKind(StrEnum):
    """What can be wrong with a settings file."""

    UNREADABLE = "unreadable"
    ENCODING = "encoding"
    COMMENT = "comment"
    TRAILING_COMMA = "trailing-comma"
    INVALID_JSON = "invalid-json"
    BAD_VALUE = "bad-value"
    REPEATED_KEY = "repeated-key"
    """The last value hides the earlier ones."""
    SKIPPED_VALUE = "skipped-value"
    """The client passes over one value, such as a rule that is not a string."""


class Problem(NamedTuple):
    """One fault in a file. Its texts never quote a value, which could be a secret."""

    kind: ProblemKind
    line: int
    message: str
    fix: str

    @property
    def drops_file(self) -> bool:
        """Whether the client ignores the whole file for this, deny rules included."""
        return self.kind not in (ProblemKind.REPEATED_KEY, ProblemKind.SKIPPED_VALUE)


class SettingsFile(NamedTuple):
    """What the client takes from one file: nothing but problems, if it drops the file."""

    path: str
    scope: Scope
    data: dict[str, Any]
    rules: tuple[WrittenRule, ...] = ()
    additional_directories: tuple[str, ...] = ()
    default_mode: str | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def is_dropped(self) -> bool:
        """Whether the client ignores the whole file."""
        return any(problem.drops_file for problem in self.problems)


_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}
_PROJECT_FILES = {Scope.LOCAL: "settings.local.json", Scope.PROJECT: "settings.json"}

_LineOf = Callable[[Keys], int]


def managed_folder() -> str:
    """Where an organisation puts the settings that users cannot override."""
    return _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")


def settings_path(scope: Scope, workspace: Workspace) -> str:
    """The file of any scope but GIVEN, as this system opens it. It may not exist."""
    if scope is Scope.MANAGED:
        return os.path.join(managed_folder(), "managed-settings.json")
    if scope is Scope.USER:
        return os.path.join(claude_folder(), "settings.json")
    return os.path.normpath(os.path.join(native(workspace.root), ".claude", _PROJECT_FILES[scope]))


def settings_in_force(workspace: Workspace) -> tuple[SettingsFile, ...]:
    """The files that a client started in `workspace.cwd` loads, from the highest precedence down.

    It takes both project files from that folder, and the local one from the main worktree too,
    except on Windows.
    """
    start = workspace.cwd
    root = start if sys.platform == "win32" else workspace.root
    own = [(Scope.LOCAL, start), (Scope.LOCAL, root), (Scope.PROJECT, start)]
    files = [read_settings(path, scope) for path, scope in _sources(workspace, own)]
    if _only_managed_rules(files):
        files = [f if f.scope is Scope.MANAGED else f._replace(rules=()) for f in files]
    return tuple(files)


def settings_that_may_apply(workspace: Workspace, cwd: str) -> list[SettingsFile]:
    """Every file that may bind a client that started in `workspace.cwd` and is now in `cwd`."""
    folders = dict.fromkeys(
        [*workspace.folders_down_to(workspace.cwd), *workspace.folders_down_to(cwd)]
    )
    own = [(scope, folder) for scope in _PROJECT_FILES for folder in folders]
    return [read_settings(path, scope, lines=False) for path, scope in _sources(workspace, own)]


def usual_start(workspace: Workspace) -> Workspace:
    """Where sessions start for someone in `workspace.cwd`: the nearest folder with settings."""
    top = workspace.root_of(workspace.cwd)
    for folder in reversed(workspace.folders_down_to(workspace.cwd)):
        paths = (settings_path(scope, workspace._replace(root=folder)) for scope in _PROJECT_FILES)
        if folder == top or any(map(os.path.exists, paths)):
            return workspace._replace(cwd=folder)
    return workspace


def read_settings(path: str, scope: Scope = Scope.GIVEN, *, lines: bool = True) -> SettingsFile:
    """Read one file; a missing one is empty. Faults come back as problems and are never raised.

    With `lines=False`, which is faster, line numbers may be 0 and repeated keys go unnoticed.
    """
    try:
        with open(path, "rb") as file:
            content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        content = b""
    except OSError as error:
        fix = "Make it a file that you may read"
        problem = Problem(ProblemKind.UNREADABLE, 0, f"Cannot be read ({error.strerror})", fix)
        return SettingsFile(path, scope, {}, problems=(problem,))
    return parse_settings(content, path, scope, lines=lines)


def parse_settings(
    content: bytes, path: str, scope: Scope = Scope.GIVEN, *, lines: bool = True
) -> SettingsFile:
    """What `read_settings` gives for a file that holds `content`."""
    text = settings_text(content)
    if not text.strip():
        return SettingsFile(path, scope, {})
    try:
        data = loads(text)
    except (ValueError, RecursionError) as error:
        from optimizer.agents.claude.settings_problems import syntax_problem

        return SettingsFile(path, scope, {}, problems=(syntax_problem(text, error),))
    if not lines:
        return _interpret(SettingsFile(path, scope, data), lambda keys: 0)

    from optimizer.agents.claude.json_spans import line_finder, locate
    from optimizer.agents.claude.settings_problems import repeated_keys

    top = locate(text)
    file = SettingsFile(path, scope, data, problems=tuple(repeated_keys(top)))
    return _interpret(file, line_finder(top))


def line_at(path: str, keys: Keys) -> int:
    """The line of the value at `keys`; 0 if the file has changed since it was read."""
    from optimizer.agents.claude.json_spans import line_finder, locate

    try:
        with open(path, "rb") as file:
            return line_finder(locate(settings_text(file.read())))(keys)
    except (OSError, LookupError):
        return 0


def encoding_of(content: bytes) -> str:
    """The client reads UTF-8, and UTF-16 only as PowerShell writes it: little-endian, marked."""
    return "utf-16-le" if content.startswith(b"\xff\xfe") else "utf-8"


def settings_text(content: bytes) -> str:
    """The text that the client sees in a file's bytes."""
    return content.decode(encoding_of(content), errors="replace").removeprefix("\ufeff")


def _interpret(file: SettingsFile, line_of: _LineOf) -> SettingsFile:
    bad = bad_values(file.data)
    # Only a managed file outlives a bad value.
    survives = file.scope is Scope.MANAGED and () not in bad
    kind = ProblemKind.SKIPPED_VALUE if survives else ProblemKind.BAD_VALUE
    problems = list(file.problems)
    for keys, expected in bad.items():
        message = f"{'.'.join(map(str, keys)) or 'The whole file'} must be {expected}"
        problems.append(Problem(kind, line_of(keys), message, "Correct or delete that value"))
    if bad and not survives:
        return file._replace(data={}, problems=tuple(problems))

    permissions = _usable_permissions(file.data, bad)
    rules = []
    for decision in Decision:
        for index, text in enumerate(permissions.get(decision, ())):
            line = line_of(("permissions", decision, index))
            if isinstance(text, str):
                rules.append(WrittenRule(text, decision, file.path, file.scope, line))
            else:
                message = f"A rule in permissions.{decision} is not a string, so it is skipped"
                fix = 'Delete it, or write it like "Bash(make lint)"'
                problems.append(Problem(ProblemKind.SKIPPED_VALUE, line, message, fix))
    folders = permissions.get("additionalDirectories", ())
    return file._replace(
        rules=tuple(rules),
        additional_directories=tuple(folder for folder in folders if isinstance(folder, str)),
        default_mode=permissions.get("defaultMode"),
        problems=tuple(problems),
    )


def _usable_permissions(data: dict[str, Any], bad: dict[Keys, str]) -> dict[str, Any]:
    """The members of `permissions` that count. Allow rules need ask and deny to be readable."""
    members = {} if ("permissions",) in bad else data.get("permissions", {})
    refused = {key for key in members if ("permissions", key) in bad}
    if refused & {Decision.ASK, Decision.DENY}:
        refused.add(Decision.ALLOW)
    return {key: value for key, value in members.items() if key not in refused}


def _only_managed_rules(files: list[SettingsFile]) -> bool:
    """The highest managed file that says so decides, and a value that is unclear means yes."""
    values = (
        f.data.get("allowManagedPermissionRulesOnly") for f in files if f.scope is Scope.MANAGED
    )
    value = next((value for value in values if value is not None), False)
    return value is not False and value != "false"


def _sources(workspace: Workspace, own: list[tuple[Scope, str]]) -> list[tuple[str, Scope]]:
    """The files that exist: the managed ones, those of the folders `own`, and the user's."""
    sources = [(path, Scope.MANAGED) for path in reversed(_managed_paths(workspace))]
    sources += [(settings_path(s, workspace._replace(root=folder)), s) for s, folder in own]
    sources.append((settings_path(Scope.USER, workspace), Scope.USER))
    # In the home folder the project's file is the user's file, and counts as the latter.
    distinct = {os.path.realpath(path): (path, s) for path, s in sources if os.path.exists(path)}
    return list(distinct.values())


def _managed_paths(workspace: Workspace) -> list[str]:
    folder = os.path.join(managed_folder(), "managed-settings.d")
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        names = []
    drop_ins = [os.path.join(folder, n) for n in names if n.endswith(".json") and n[0] != "."]
    return [settings_path(Scope.MANAGED, workspace), *drop_ins]


def is_trusted(workspace: Workspace) -> bool | None:
    """Whether the user has accepted the trust dialog here. None if the client keeps no record."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR") or "~"
    try:
        with open(os.path.expanduser(os.path.join(folder, ".claude.json")), "rb") as file:
            projects = loads(file.read()).get("projects", {})
        trusted = [portable(p) for p in projects if projects[p].get("hasTrustDialogAccepted")]
    except (OSError, ValueError, AttributeError, TypeError):
        return None
    return (
        workspace.root in trusted or portable(os.path.realpath(native(workspace.root))) in trusted
    )


def needs_trust(file: SettingsFile, workspace: Workspace) -> bool:
    """Whether the file could have come with the folder, as one that git tracks does."""
    if file.scope is not Scope.LOCAL:
        return file.scope is Scope.PROJECT
    is_repository = os.path.exists(native(f"{workspace.root}/.git"))
    return not is_repository or is_tracked(portable(file.path))


def untrusted(file: SettingsFile) -> SettingsFile:
    """What the client takes from a file that needs trust and lacks it."""
    kept = tuple(rule for rule in file.rules if rule.decision is not Decision.ALLOW)
    return file._replace(rules=kept, additional_directories=())
