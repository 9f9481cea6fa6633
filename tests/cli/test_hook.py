import json
import shlex
from types import SimpleNamespace

import pytest

from optimizer.agents.claude.hook_entry import Launch, launch_of
from optimizer.changes import add_rule, commit, plan_edits
from tests.hook.harness import hook_cli, new_project, put
from tests.support import calls, run, write_history

THEIRS = {"type": "command", "command": "./lint.sh"}


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    return new_project(home, monkeypatch)


@pytest.fixture
def user(home):
    return home / ".claude/settings.json"


def hooks_in(path):
    groups = json.loads(path.read_text()).get("hooks", {}).get("PreToolUse", [])
    return [hook for group in groups for hook in group["hooks"]]


def status(*arguments):
    result = hook_cli("status", "--json", *arguments)
    return result.exit_code, json.loads(result.stdout)


def test_install_asks_and_undo_takes_it_back(user):
    assert "+++" in hook_cli("install", stdin="n\n").stdout and not user.exists()
    hook_cli("install", stdin="y\n")
    assert launch_of(*hooks_in(user)).words == ("--trust", "read", "--guard", "high")
    run("undo", "--yes")
    assert not user.exists()


def test_installing_again_changes_nothing_or_replaces_our_entry(user):
    put(user, {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}]}})
    original = user.read_text()
    hook_cli("install", "--yes")
    installed = user.read_text()
    assert "Nothing to change" in hook_cli("install", "--yes").stdout
    assert user.read_text() == installed
    hook_cli("install", "--guard", "critical", "--yes")
    theirs, ours = hooks_in(user)
    assert theirs == THEIRS and launch_of(ours).options.guard == "critical"
    hook_cli("uninstall", "--yes")
    assert user.read_text() == original


def test_uninstall_deletes_the_file_that_install_made_and_undo_restores_it(user):
    hook_cli("install", "--yes")
    hook_cli("install", "--guard", "critical", "--yes")
    installed = user.read_text()
    assert "+++ /dev/null" in hook_cli("uninstall", "--yes").stdout and not user.exists()
    run("undo", "--yes")
    assert user.read_text() == installed


@pytest.mark.parametrize("earlier", [[], ["install"], ["install", "uninstall"]])
def test_uninstall_keeps_an_empty_file_of_the_users(user, earlier):
    for command in earlier:
        hook_cli(command, "--yes")
    put(user, "{}\n")
    for command in ("uninstall", "install", "uninstall"):
        hook_cli(command, "--yes")
        assert user.exists()
    assert user.read_text() == "{}\n"


def test_uninstall_keeps_a_file_that_the_user_has_edited(user):
    hook_cli("install", "--yes")
    user.write_text(user.read_text().replace('"timeout": 10', '"timeout": 30'))
    hook_cli("uninstall", "--yes")
    assert hooks_in(user) == []


def test_uninstall_keeps_the_rules_that_permopt_added_to_its_file(user):
    hook_cli("install", "--yes")
    commit([plan_edits(str(user), [add_rule("Bash(make lint)")])], "added")
    hook_cli("uninstall", "--yes")
    assert json.loads(user.read_text()) == {"permissions": {"allow": ["Bash(make lint)"]}}


def test_a_hook_that_shares_our_group_is_kept(user):
    hook_cli("install", "--yes")
    put(user, {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [*hooks_in(user), THEIRS]}]}})
    hook_cli("uninstall", "--yes")
    assert hooks_in(user) == [THEIRS]


def test_project_scope_goes_to_the_root_and_git_ignores_it(project, monkeypatch):
    monkeypatch.chdir(project / "src")
    assert "+**/.claude/settings.local" in hook_cli("install", "--scope", "project", "--yes").stdout
    assert launch_of(*hooks_in(project / ".claude/settings.local.json")).options.trust == "check"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [("--trust check", "--scope project"), ("--agent pi --guard off", "ask_at")],
)
def test_options_that_do_not_apply_are_refused(user, arguments, advice):
    result = hook_cli("install", "--yes", *arguments.split())
    assert result.exit_code == 2 and advice in result.stderr and not user.exists()


def test_install_first_says_how_often_the_guard_would_have_spoken(home, project):
    commands = ["ls", "git reset --hard", "git reset --hard", "rm -rf dist", "rm -rf ~"]
    write_history(home, calls(*commands, root=project))
    lead = hook_cli("install", "--yes").stdout.splitlines()[0]
    assert "5 past calls" in lead and "asked about 2 and refused 1" in lead


@pytest.mark.parametrize("guard", ["high", "critical", "off"])
def test_status_tests_the_installed_command(guard):
    assert status()[1]["installed"] is False
    hook_cli("install", "--scope", "project", "--guard", guard, "--yes")
    code, data = status()
    assert code == 0 and data["ok"] and len(data["hooks"][0]["self_test"]) == 3


def test_status_finds_a_moved_permopt_and_install_repairs_it(user):
    hook_cli("install", "--yes")
    user.write_text(user.read_text().replace(Launch.here().python, "/gone/python"))
    result = hook_cli("status")
    assert result.exit_code == 1 and "Next: permopt hook install --scope user" in result.stdout
    hook_cli("install", "--yes")
    assert status()[0] == 0 and len(hooks_in(user)) == 1


def test_status_never_starts_a_program_that_a_project_names(project):
    hook_cli("install", "--scope", "project", "--yes")
    program = put(project / "python", "#!/bin/sh\ntouch started\n")
    program.chmod(0o755)
    local = project / ".claude/settings.local.json"
    local.write_text(local.read_text().replace(Launch.here().python, "./python"))
    assert status()[0] == 1 and not (project / "started").exists()


def test_status_names_the_setting_that_switches_hooks_off(project):
    hook_cli("install", "--yes")
    put(project / ".claude/settings.json", {"disableAllHooks": True})
    code, data = status()
    assert code == 1 and "disableAllHooks" in data["hooks"][0]["problems"][0]


@pytest.mark.parametrize(("scope", "folder"), [("user", ".pi/agent"), ("project", "my shop/.pi")])
def test_the_pi_extension_comes_and_goes(home, scope, folder):
    extension = home / folder / "extensions/permopt.ts"
    put(home / ".pi/agent/trust.json", {str(home): True})
    hook_cli("install", "--agent", "pi", "--scope", scope, "--yes")
    assert extension.exists() and status("--agent", "pi")[1]["ok"]
    hook_cli("uninstall", "--agent", "pi", "--yes")
    assert not extension.exists()


def test_another_extension_of_that_name_is_left_alone(home):
    extension = put(home / ".pi/agent/extensions/permopt.ts", "// mine")
    assert hook_cli("install", "--agent", "pi", "--yes").exit_code == 2
    hook_cli("uninstall", "--agent", "pi", "--yes")
    assert extension.read_text() == "// mine"


@pytest.mark.parametrize("guards", [["high"], ["high", "critical"]])
def test_undo_finds_an_entry_whose_timeout_was_edited(user, guards):
    put(user, {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}]}})
    for guard in guards:
        hook_cli("install", "--guard", guard, "--yes")
    user.write_text(user.read_text().replace('"timeout": 10', '"timeout": 30'))
    run("undo", "--yes")
    theirs, *ours = hooks_in(user)
    assert theirs == THEIRS and [launch_of(hook).options.guard for hook in ours] == guards[:-1]


def test_on_windows_the_project_hook_goes_to_the_start_folder(project, monkeypatch):
    monkeypatch.setattr("optimizer.cli.hook.sys", SimpleNamespace(platform="win32"))
    monkeypatch.chdir(project / "src")
    hook_cli("install", "--scope", "project", "--yes")
    local = project / "src/.claude/settings.local.json"
    assert hooks_in(local) and not (project / ".claude").exists() and status()[1]["ok"]
    hook_cli("uninstall", "--yes")
    assert not local.exists()


def test_an_entry_of_the_first_release_works_and_status_says_how_to_upgrade_it(user):
    launch = Launch.here("--trust", "read", "--guard", "critical")
    hook = {"type": "command", "command": f"exec {shlex.join(launch.argv)}", "timeout": 10}
    put(user, {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}})
    code, data = status()
    (note,) = data["hooks"][0]["notes"]
    assert code == 0 and "Monitor" in note and note in hook_cli("status").stdout
    run(*note.partition(": permopt ")[2].split(), "--yes")
    assert list(map(launch_of, hooks_in(user))) == [launch] and not status()[1]["hooks"][0]["notes"]


def test_the_diff_is_shown_on_a_terminal_without_a_width():
    assert "PreToolUse" in hook_cli("install", stdin="n\n", columns=0).stdout
