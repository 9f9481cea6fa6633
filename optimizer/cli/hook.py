"""permopt hook"""

from __future__ import annotations

import os
import sys

import click

from optimizer.agents.claude.hook_entry import Launch, group_for
from optimizer.agents.claude.settings import Scope, settings_in_force, settings_path, usual_start
from optimizer.agents.installations import (
    Installation,
    extension_path,
    installations,
    plan_extension,
)
from optimizer.changes.backups import leaving_no_empty_file
from optimizer.changes.plan import Change, plan_hook
from optimizer.cli.options import json_option, yes_option
from optimizer.cli.reading import load_history
from optimizer.cli.writing import write
from optimizer.engine.replay import guard_record
from optimizer.errors import PermoptError
from optimizer.gate.options import GUARDS, TRUSTS
from optimizer.report.as_json import print_json
from optimizer.report.hook import print_guard_record, print_status, status_data, what_it_does
from optimizer.report.terminal import console, say
from optimizer.workspace import Workspace
from optimizer.workspace.paths import is_within, native
from optimizer.workspace.project import workspace_of

_SCOPES = ("user", "project")
_SCOPE, _AGENT = click.Choice(_SCOPES), click.Choice(["claude", "pi"])
_NAMES = {"claude": "the hook", "pi": "the pi extension"}


@click.group(
    epilog="""\b
Examples:
  permopt hook install                    approve reads, and guard, everywhere
  permopt hook install --scope project    approve this project's checks too
  permopt hook status                     test what is installed"""
)
def hook() -> None:
    """Approve harmless calls that no rule can cover, and stop destructive ones."""


@hook.command(
    epilog="""\b
Examples:
  permopt hook install
  permopt hook install --scope project --trust edit
  permopt hook install --guard critical
  permopt hook install --agent pi"""
)
@click.option(
    "--scope", type=_SCOPE, default="user", show_default=True, help="All projects, or this one."
)
@click.option(
    "--trust",
    type=click.Choice(TRUSTS),
    help="The highest grade to approve.  [default: read; check for a project]",
)
@click.option(
    "--guard",
    type=click.Choice(GUARDS),
    help="The level from which to stop a command.  [default: high]",
)
@click.option("--agent", type=_AGENT, default="claude", show_default=True, help="Whose calls.")
@yes_option
def install(scope: str, trust: str | None, guard: str | None, agent: str, yes: bool) -> None:
    """Install the hook, or change its options. Other hooks are kept."""
    workspace = workspace_of(os.getcwd())
    launch = _launch(agent, scope, trust, guard)
    if scope == "project" and is_within(workspace.home, workspace.root):
        raise PermoptError("This folder is not a project. Go to one, or use --scope user.")
    change = _plan(agent, _paths(agent, scope, workspace)[0], launch)
    if not change:
        click.echo("Nothing to change: it is installed with these options.")
    else:
        if agent == "claude" and guard != "off":
            history = load_history(project=native(workspace.root) if scope == "project" else None)
            print_guard_record(guard_record(history.calls, launch.options.policy))
        if not write([change], f"installed {_NAMES[agent]}", yes):
            return
        say(console(), what_it_does(Installation(agent, scope, change.path, launch)))
    restart = "/reload in pi" if agent == "pi" else "start a new session"
    click.echo(f"Next: {restart}. permopt hook status runs a self-test.")


@hook.command(
    epilog="""\b
Examples:
  permopt hook uninstall
  permopt hook uninstall --scope project --yes
  permopt hook uninstall --agent pi"""
)
@click.option("--scope", type=_SCOPE, help="Only there.  [default: both]")
@click.option("--agent", type=_AGENT, default="claude", show_default=True, help="Whose calls.")
@yes_option
def uninstall(scope: str | None, agent: str, yes: bool) -> None:
    """Take the hook out. Other hooks are kept."""
    workspace = workspace_of(os.getcwd())
    paths = [p for each in _SCOPES if scope in (None, each) for p in _paths(agent, each, workspace)]
    changes = [_plan(agent, path, None) for path in dict.fromkeys(paths)]
    write(changes, f"removed {_NAMES[agent]}", yes)


@hook.command(
    epilog="\b\nExamples:\n  permopt hook status\n  permopt hook status --agent pi --json"
)
@click.option("--scope", type=_SCOPE, help="Only there.  [default: both]")
@click.option("--agent", type=_AGENT, help="Only for that agent.  [default: both]")
@json_option
def status(scope: str | None, agent: str | None, as_json: bool) -> None:
    """Show what is installed, and test it. Exits with 1 if it does not work."""
    workspace = workspace_of(os.getcwd())
    found = installations(workspace, agent, scope)
    if as_json:
        print_json(status_data(found))
    else:
        files = () if agent == "pi" else settings_in_force(usual_start(workspace))
        given = (f" --{k} {v}" for k, v in (("scope", scope), ("agent", agent)) if v)
        offer = "permopt hook install" + "".join(given)
        print_status(found, [file.path for file in files if file.is_dropped], offer)
    if not all(each.works for each in found):
        click.get_current_context().exit(1)


def _launch(agent: str, scope: str, trust: str | None, guard: str | None) -> Launch:
    if agent == "pi":
        if trust or guard:
            raise PermoptError(
                "--trust and --guard are for Claude Code. For pi, set ask_at under [pi] in your "
                "config file."
            )
        return Launch.here("--agent", "pi")
    if scope == "user" and trust not in (None, "read"):
        raise PermoptError(
            f"A hook for all projects approves reads only, since {trust} trust runs a project's "
            "own code. Add --scope project."
        )
    usual = "read" if scope == "user" else "check"
    return Launch.here("--trust", trust or usual, "--guard", guard or "high")


def _plan(agent: str, path: str, launch: Launch | None) -> Change:
    if agent == "pi":
        return plan_extension(path, launch)
    if launch:
        return plan_hook(path, [group_for(launch)])
    return leaving_no_empty_file(plan_hook(path, []))


def _paths(agent: str, scope: str, workspace: Workspace) -> list[str]:
    """The files that may hold the hook. The first is the one to install it in."""
    if agent == "pi":
        return [extension_path(None if scope == "user" else workspace.root)]
    if scope == "user":
        return [settings_path(Scope.USER, workspace)]
    folders = [workspace.root, usual_start(workspace).cwd]
    if sys.platform == "win32":  # There, the client reads only the file in its start folder.
        folders.insert(0, workspace.cwd)
    return [settings_path(Scope.LOCAL, workspace._replace(root=f)) for f in dict.fromkeys(folders)]
