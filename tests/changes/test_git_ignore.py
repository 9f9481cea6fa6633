import json
import subprocess

import pytest

from optimizer.changes.backups import backup_paths
from tests.hook.harness import hook_cli, new_project, put
from tests.support import calls, run, write_history

LINE = "**/.claude/settings.local.json\n"


@pytest.fixture
def project(home, monkeypatch):
    return new_project(home, monkeypatch)


def install():
    result = hook_cli("install", "--scope", "project", "--yes")
    assert result.exit_code == 0
    return result.stdout


def is_ignored():
    command = ["git", "check-ignore", "--quiet", ".claude/settings.local.json"]
    return subprocess.run(command).returncode == 0


def test_apply_shows_the_line_and_undo_leaves_nothing_behind(home, project):
    write_history(home, calls("go vet ./...", times=3, root=project))
    assert f"+{LINE.strip()}  ← keeps" in run("--apply", "--yes").stdout
    assert (home / ".config/git/ignore").read_text() == LINE and is_ignored()
    run("undo", "--yes")
    assert not (home / ".config").exists() and not (project / ".claude").exists()


def test_the_line_goes_where_git_looks(home, project, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    install()
    assert (home / "xdg/git/ignore").read_text() == LINE and is_ignored()
    run("undo", "--yes")
    put(home / ".gitconfig", "[core]\nexcludesFile = ~/mine\n")
    put(home / "mine", "*.log")
    install()
    assert (home / "mine").read_text() == f"*.log\n{LINE}" and is_ignored()


@pytest.mark.parametrize(
    ("edited", "left"),
    [(f"a\n{LINE}b\n", "a\nb\n"), (f"b\r\n{LINE[:-1]}\r\n", "b\r\n"), ("c\n", "c\n")],
)
def test_undo_keeps_later_edits(home, project, edited, left):
    ignore = put(home / ".config/git/ignore", "a\n")
    install()
    ignore.write_bytes(edited.encode())
    assert "Undone" in run("undo", "--yes").stdout
    assert ignore.read_bytes() == left.encode() and not (project / ".claude").exists()


def test_a_file_that_git_ignores_needs_no_line(home, project):
    put(project / ".gitignore", ".claude/\n")
    install()
    assert not (home / ".config").exists()


def test_a_read_only_ignore_file_is_left_alone(home, project):
    ignore = put(home / ".config/git/ignore", "a\n")
    ignore.chmod(0o444)
    install()
    assert ignore.read_text() == "a\n" and is_ignored()


def test_only_a_regular_file_is_replaced(home, project):
    (home / ".config/git/ignore").mkdir(parents=True)
    install()
    assert (project / ".git/info/exclude").read_text().endswith(LINE)


def test_without_git_only_the_settings_are_written(home, project, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    install()
    assert (project / ".claude/settings.local.json").exists() and not (home / ".config").exists()


def test_a_folder_that_is_no_repository_yet_gets_the_line_once(home, monkeypatch):
    for name in ("one", "two"):
        monkeypatch.chdir(put(home / name / "package.json", {}).parent)
        install()
    assert (home / ".config/git/ignore").read_text() == LINE


def test_a_backup_without_the_line_field_is_undone(project):
    install()
    (path,) = backup_paths()
    with open(path) as file:
        record = json.load(file)
    for change in record["files"]:
        del change["line"]
    with open(path, "w") as file:
        json.dump(record, file)
    assert "Undone" in run("undo", "--yes").stdout and not (project / ".claude").exists()
