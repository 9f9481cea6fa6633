"""Installing the hook, finding where it is installed, and testing it there."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from optimizer.agents.claude.hook import EVENT, TOOLS
from optimizer.agents.claude.hook_entry import (
    TIMEOUT_SECONDS,
    Launch,
    own_groups,
    switched_off_by,
)
from optimizer.agents.claude.settings import (
    Scope,
    SettingsFile,
    read_settings,
    settings_in_force,
    usual_start,
)
from optimizer.catalog import Catalog, cache
from optimizer.changes.plan import Change, content_of, plan_file
from optimizer.errors import SettingsError
from optimizer.gate.options import SWITCH, THRESHOLDS
from optimizer.rules import Mode
from optimizer.workspace import Workspace
from optimizer.workspace.paths import native, package_folder, pi_folder

OVERRIDES = (SWITCH, *THRESHOLDS)

_LAUNCH_LINE = r"(?m)(?<=^const PERMOPT: string\[\] = )\[.*\](?=;\r?$)"
_POWERSHELL = "Of PowerShell, it only stops plainly destructive commands, and approves nothing."
_UNTRUSTED = "pi does not load it until you trust this project: run /trust in pi."
_SCOPES = {Scope.USER: "user", Scope.MANAGED: "managed"}
_MALFORMED_REPLY = (ValueError, LookupError, TypeError, AttributeError)
# These are sent to the hook as text, and never run.
_HARMLESS, _DESTRUCTIVE, _CRITICAL = "pwd", "git reset --hard", "rm -rf /"


class SelfTest(NamedTuple):
    """A command of the self-test, with the answer that it should get and the one that it got."""

    command: str
    expected: str
    answer: str


class Installation(NamedTuple):
    """One entry or extension of permopt."""

    agent: str
    scope: str
    path: str
    launch: Launch
    probes: tuple[SelfTest, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What the user should know, although it works."""

    @property
    def works(self) -> bool:
        """Whether nothing stands in its way and it gave every answer expected."""
        return not self.problems and all(probe.answer == probe.expected for probe in self.probes)


def installations(workspace: Workspace, agent: str | None, scope: str | None) -> list[Installation]:
    """Those in force in `workspace`, of any agent or scope where that is None, each tested."""
    cache.remarks.clear()
    files = settings_in_force(usual_start(workspace))
    found = [
        Installation(
            "claude",
            _SCOPES.get(file.scope, "project"),
            file.path,
            launch,
            problems=_settings_problems(files, file.scope),
            notes=_matcher_notes(group, launch, file.scope),
        )
        for file in files
        for group, launches in own_groups(file)
        for launch in launches
    ]
    for name, root in (("project", workspace.root), ("user", None)):
        if launch := extension_launch(extension_path(root)):
            problems = () if root is None or _is_trusted(root) else (_UNTRUSTED,)
            found.append(Installation("pi", name, extension_path(root), launch, problems=problems))
    asked = (each for each in found if agent in (None, each.agent) and scope in (None, each.scope))
    return [_tested(each, workspace) for each in asked]


def _settings_problems(files: tuple[SettingsFile, ...], scope: Scope) -> tuple[str, ...]:
    problems = [f"It approves nothing while {f.path} is broken." for f in files if f.is_dropped]
    if switch := switched_off_by(files, scope):
        problems.append(f"{switch[1]} in {switch[0]} keeps it from running.")
    return tuple(problems)


def install_command(scope: str, launch: Launch) -> str:
    """The command that installs `launch` again, with this copy of permopt."""
    scope = "project" if scope == "project" else "user"
    return shlex.join(["permopt", "hook", "install", "--scope", scope, *launch.words])


def _matcher_notes(group: dict[str, Any], launch: Launch, scope: Scope) -> tuple[str, ...]:
    matcher = str(group.get("matcher", ""))
    unseen = [] if matcher in ("", "*", ".*") else [tool for tool in TOOLS if tool not in matcher]
    command = install_command(_SCOPES.get(scope, "project"), launch)
    upgrade = f"It does not see the commands of {' or '.join(unseen)}. To upgrade it: {command}"
    limits = (_POWERSHELL,) if sys.platform == "win32" else ()
    return (upgrade, *limits) if unseen else limits


def _tested(installation: Installation, workspace: Workspace) -> Installation:
    catalog = Catalog.despite_mistakes(workspace.root)
    catalog.repair_cache()
    installation = installation._replace(notes=(*installation.notes, *sorted(cache.remarks)))
    launch, problems = installation.launch, installation.problems
    problems += tuple(f"A config file is broken: {each}" for each in catalog.mistakes)
    if not launch.exists:
        return installation._replace(problems=(*problems, "Its Python or its permopt has moved."))
    if installation.scope == "project" and not launch.is_this_copy:
        # A cloned repository could name any program here.
        problem = "It starts another copy of permopt, which was not run."
        return installation._replace(problems=(*problems, problem))
    probes = [
        SelfTest(command, expected, _answer(installation, command, workspace))
        for command, expected in _expectations(installation).items()
    ]
    return installation._replace(probes=tuple(probes), problems=problems)


def _expectations(installation: Installation) -> dict[str, str]:
    if installation.agent == "pi":
        return {_HARMLESS: "allow", _CRITICAL: "ask"}
    guard = installation.launch.options.guard
    return {
        _HARMLESS: "allow",
        _DESTRUCTIVE: "ask" if guard == "high" else "silent",
        _CRITICAL: "silent" if guard == "off" else "deny",
    }


def _answer(installation: Installation, command: str, workspace: Workspace) -> str:
    cwd = native(workspace.cwd)
    event: dict[str, Any] = {"cwd": cwd, "command": command}
    if installation.agent == "claude":
        event = {"cwd": cwd, "hook_event_name": EVENT, "permission_mode": Mode.DEFAULT}
        event |= {"transcript_path": "", "tool_use_id": "self-test"}
        event |= {"tool_name": "Bash", "tool_input": {"command": command}}
    environment = {name: value for name, value in os.environ.items() if name not in OVERRIDES}
    try:
        output = subprocess.run(
            installation.launch.argv,
            input=json.dumps(event).encode(),
            env=environment | {"CLAUDE_PROJECT_DIR": cwd},
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
        ).stdout
        if installation.agent == "pi":
            return "ask" if json.loads(output)["ask"] else "allow"
        reply = json.loads(output or "{}").get("hookSpecificOutput")
        return str(reply["permissionDecision"]) if reply else "silent"
    except (OSError, subprocess.SubprocessError, *_MALFORMED_REPLY):
        return "error"


def extension_path(root: str | None) -> str:
    """Where pi finds the extension: for the project at `root`, or for all if that is None."""
    folder = pi_folder() if root is None else os.path.join(native(root), ".pi")
    return os.path.join(folder, "extensions", "permopt.ts")


def extension_text(launch: Launch) -> str:
    """The extension that asks permopt through `launch`."""
    template = Path(package_folder(), "agents", "pi", "extension.ts").read_text("utf-8")
    return re.sub(_LAUNCH_LINE, lambda _: json.dumps(launch.argv), template)


def extension_launch(path: str) -> Launch | None:
    """What the extension at `path` starts, if there is one and it is permopt's."""
    line = re.search(_LAUNCH_LINE, (content_of(path) or b"").decode(errors="replace"))
    try:
        return Launch.of([str(word) for word in json.loads(line[0])]) if line else None
    except ValueError:
        return None


def _is_trusted(root: str) -> bool:
    """pi goes by the nearest folder with a saved decision, and else by its own settings."""
    saved = {Path(folder): decision for folder, decision in _pi_file("trust.json").items()}
    project = Path(native(root)).resolve()
    for folder in (project, *project.parents):
        if saved.get(folder) is not None:
            return saved[folder] is True
    return _pi_file("settings.json").get("defaultProjectTrust") == "always"


def _pi_file(name: str) -> dict[str, object]:
    return read_settings(os.path.join(pi_folder(), name)).data


def plan_extension(path: str, launch: Launch | None) -> Change:
    """Write the extension, or delete it if `launch` is None. Another's file is left alone."""
    change = plan_file(path, extension_text(launch) if launch else None)
    if change.before is None or extension_launch(path):
        return change
    if launch:
        raise SettingsError(f"{path} was not written by permopt. Move it away, then try again.")
    return change._replace(after=change.before)
