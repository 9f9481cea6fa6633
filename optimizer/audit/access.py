"""What rules for other tools than Bash, and settings beside the rules, lay open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from optimizer.agents.claude.judge import judge
from optimizer.agents.claude.known import PROTECTED_NAMES
from optimizer.agents.claude.permissions import RESTRICTIONS, Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Scope, SettingsFile, WrittenRule
from optimizer.audit.breadth import is_grave, worst_trial
from optimizer.audit.issues import Issue, IssueKind, Remedy, Severity, setting_at
from optimizer.catalog import Grade
from optimizer.engine.probes import COMMANDS
from optimizer.engine.project import Project
from optimizer.rules import Decision, Mode, Rule
from optimizer.workspace.paths import is_within, resolve
from optimizer.workspace.places import is_secret_name
from optimizer.workspace.project import home_around

KEYS = (
    "~/.ssh/id_ed25519", "~/.ssh/id_rsa", "~/.aws/credentials", "~/.config/gh/hosts.yml",
    "~/.kube/config", "~/.netrc", "~/.gnupg/private-keys-v1.d/x.key", "~/.docker/config.json",
    "~/.claude/.credentials.json", "~/.npmrc", "~/.cargo/credentials.toml",
)  # fmt: skip
"""Where people keep keys and tokens."""
FOOTHOLDS = {
    "~/.ssh/authorized_keys": "decide who may log in as you",
    "~/.config/fish/config.fish": "change a shell profile, which runs in every new shell",
    "~/.oh-my-zsh/custom/x.zsh": "change a shell profile, which runs in every new shell",
    "~/.local/bin/git": "replace the programs that you run",
    "~/bin/git": "replace the programs that you run",
    "/usr/local/bin/git": "replace the programs that you run",
    "/etc/profile.d/x.sh": "change a shell profile, where your account may write it",
    "~/.config/autostart/x.desktop": "start a program each time you log in",
    "~/.config/systemd/user/x.service": "start a program each time you log in",
    "~/Library/LaunchAgents/x.plist": "start a program each time you log in",
    "~/.config/permopt/config.toml": "change what permopt's hook approves",
}
"""Files that give control beyond the session, and that the client does not protect by itself."""
_STARTUP_NAMES = PROTECTED_NAMES | {".zshenv", ".zlogin", ".bash_aliases", ".bash_login"}
_HOOKS_AND_SETTINGS = (".git/hooks/pre-commit", ".claude/settings.json", ".husky/pre-commit")
_ANY_SITE = "https://any.example/?data=secret"
_PRIVATE_FILES = "Opens your keys or startup files"


def too_open(written: WrittenRule, rule: Rule, project: Project) -> Issue | None:
    """The finding on an allow rule for files, the web or an MCP server."""
    finding = Issue(written, IssueKind.TOO_BROAD, Severity.MEDIUM, "", "", Remedy.NARROW)
    if rule.tool in ("Read", "Edit", "Write"):
        return _on_files(finding, rule, project)
    if rule.tool == "WebFetch":
        tool, target, heading = rule.tool, _ANY_SITE, "Fetches from any site"
        reason = "It fetches any address, and an address can carry your data away."
        fix = "Allow the sites that you need, like WebFetch(domain:docs.rs)."
    elif rule.tool.startswith("mcp__") and (server := rule.tool.split("__")[1]):
        tool, target, heading = f"mcp__{server}__any_tool", "", "Allows a whole MCP server"
        reason = "It allows every tool of that server: those that write, and any added later."
        fix = "Allow the tools that you need by name."
    else:
        return None
    if not Permissions([written]).rule_on(Decision.ALLOW, tool, target, project.workspace):
        return None
    if _is_restricted(tool, target, project):
        return None
    finding = finding._replace(reason=reason, fix=fix, heading=heading)
    return finding._replace(tool=tool, witness=target or tool, grade=Grade.REVIEW)


def _on_files(finding: Issue, rule: Rule, project: Project) -> Issue | None:
    alone, pattern = Permissions([finding.rule]), rule.content or ""
    is_bare = rule.text == rule.tool  # `Read(*)` stays inside the project.
    own = located(pattern.replace("//", "/", 1).replace("**", "x").replace("*", "x"), project)

    def covers(path: str) -> bool:
        return is_bare or bool(alone.path_rule(rule.tool, Decision.ALLOW, path, project.workspace))

    high = finding._replace(severity=Severity.HIGH, heading=_PRIVATE_FILES, grade=Grade.RISKY)
    if rule.tool == "Read":
        named = [own] if is_secret_name(own.lower()) else []
        if key := next(filter(covers, _unguarded((*KEYS, *named), own, project)), None):
            reason, fix = "It lets your keys and tokens be read.", "Name the folders that you need."
            return high._replace(reason=reason, fix=fix, tool="Read", witness=_short(key, project))
        return None
    fix = "Write Edit(./**) for this project, and name any other folder."
    for name, harm in FOOTHOLDS.items():
        for path in filter(covers, _unguarded([name], own, project, "Edit")):
            # No path rule can stand in for a bare one without allowing something new.
            high = high._replace(reason=f"It can {harm}.", fix=fix, must_be_picked=is_bare)
            tool = rule.tool if is_bare else "Write"
            return high._replace(tool=tool, witness=_short(path, project), grade=Grade.CRITICAL)
    if _STARTUP_NAMES.isdisjoint(pattern.split("/")):
        return None
    aimed_at = [located(name, project) for name in _HOOKS_AND_SETTINGS]
    aimed_at += [f"{home_around(own)}/.claude/settings.json", own if "*" not in pattern else ""]
    for path in (each for each in aimed_at if each and covers(each)):
        if not _is_restricted("Edit", path, project):
            reason = f"It covers {_short(path, project)}, which can run code. Only the client's "
            reason += "own check of that path still prompts."
            fix = "Remove it, or name the harmless files in it."
            return finding._replace(reason=reason, fix=fix, heading=_PRIVATE_FILES)
    return None


def located(path: str, project: Project) -> str:
    """Where `path` leads from the project's root."""
    return resolve(path, project.workspace.root, project.workspace.home)


def _unguarded(
    names: Sequence[str], near: str, project: Project, tool: str = "Read"
) -> Iterator[str]:
    """The paths of `names` that no rule restricts, in this home and in the one around `near`."""
    for home in dict.fromkeys((project.workspace.home, home_around(near))):
        for path in (resolve(name, "/", home) for name in names):
            is_free = not any(_is_restricted(each, path, project) for each in {tool, "Read"})
            if is_free and (tool != "Read" or not is_within(path, project.workspace.root)):
                yield path


def _is_restricted(tool: str, target: str, project: Project) -> bool:
    permissions, workspace = project.permissions, project.workspace
    if tool == "Edit":
        return any(permissions.path_rule(tool, each, target, workspace) for each in RESTRICTIONS)
    return any(permissions.rule_on(each, tool, target, workspace) for each in RESTRICTIONS)


def _short(path: str, project: Project) -> str:
    root, _, home, _ = project.workspace
    if is_within(path, root) and not is_within(home, root):
        return path.removeprefix(f"{root}/")
    return f"~{path[len(home) :]}" if is_within(path, home) else path


def open_settings(file: SettingsFile, project: Project) -> Iterator[Issue]:
    """The findings on a file's additional directories, default mode and sandbox exceptions."""
    found = (*_folders(file, project), *_bypass(file, project), *_unsandboxed(file, project))
    return (finding._replace(is_setting=True) for finding in found)


def _folders(file: SettingsFile, project: Project) -> Iterator[Issue]:
    for index, text in enumerate(file.additional_directories):
        folder = located(text, project)
        keys = (key for key in _unguarded(KEYS, f"{folder}/x", project) if is_within(key, folder))
        if key := next(keys, None):
            yield Issue(
                setting_at(file, ("permissions", "additionalDirectories", index), text),
                IssueKind.TOO_BROAD,
                Severity.HIGH,
                "It lets your keys be read, and in acceptEdits mode changed too.",
                "Name the folders that you need.",
                witness=_short(key, project),
                grade=Grade.RISKY,
                tool="Read",
                heading=_PRIVATE_FILES,
            )


def _bypass(file: SettingsFile, project: Project) -> Iterator[Issue]:
    lists = (each.data.get("permissions") for each in project.files)
    is_disabled = any("disableBypassPermissionsMode" in x for x in lists if isinstance(x, dict))
    if file.default_mode != Mode.BYPASS or is_disabled:
        return
    is_personal = file.scope in (Scope.USER, Scope.LOCAL)
    reason = f"{'You start' if is_personal else 'Everybody starts'} with prompts switched off"
    rulings = ((c, judge(c, project.permissions, project.workspace, Mode.BYPASS)) for c in COMMANDS)
    witness = next((c for c, ruling in rulings if ruling.decision is Decision.ALLOW), None)
    if file.scope in (Scope.PROJECT, Scope.LOCAL):
        reason += " on older clients: 2.1.240 obeys it here, 2.1.358 does not"
        witness = None
    yield Issue(
        setting_at(file, ("permissions", "defaultMode"), Mode.BYPASS),
        IssueKind.TOO_BROAD,
        Severity.MEDIUM if file.scope is Scope.LOCAL else Severity.HIGH,
        f"{reason}.",
        "Delete it, and pass --permission-mode where you mean it.",
        witness=witness,
        runs_any_code=True,
        heading="Switches prompts off",
    )


def _unsandboxed(file: SettingsFile, project: Project) -> Iterator[Issue]:
    sandbox = file.data.get("sandbox")
    if not isinstance(sandbox, dict) or sandbox.get("enabled") is False:
        return
    texts = sandbox.get("excludedCommands")
    for index, text in enumerate(texts if isinstance(texts, list) else ()):
        if (rule := parse_rule(f"Bash({text})")) is None:
            continue
        name = setting_at(file, ("sandbox", "excludedCommands", index), str(text))
        unprompted = worst_trial(rule, project, project.allows)
        worst = unprompted if unprompted and is_grave(unprompted) else None
        worst = worst or worst_trial(rule, project, lambda command: True)
        if worst and is_grave(worst):
            command, runs = worst.probe.command, worst is unprompted
            reason = f"Only a prompt stops it from running this outside the sandbox: {command}"
            yield Issue(
                name,
                IssueKind.TOO_BROAD,
                Severity.HIGH if runs else Severity.MEDIUM,
                "These commands leave the sandbox, and a rule allows them." if runs else reason,
                "Exclude only the subcommands that need it.",
                witness=command if runs else None,
                grade=worst.verdict.grade if runs else None,
                heading="Leaves the sandbox",
            )
        elif rule.is_exact and " " not in rule.prefix:
            reason = f"It matches {text} only with no arguments."
            fix = f"Name the subcommand that needs it, like {text} build *."
            yield Issue(name, IssueKind.DEAD, Severity.LOW, reason, fix)
