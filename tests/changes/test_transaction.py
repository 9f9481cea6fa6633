import json
import os
import stat
from pathlib import Path

import pytest
from filelock import FileLock

from optimizer.changes import (
    add_rule,
    backups,
    commit,
    commit_undo,
    files,
    plan_edits,
    plan_file,
    plan_undo,
    remove_rule,
)
from optimizer.changes.backups import backup_paths
from optimizer.errors import SettingsError
from optimizer.workspace.paths import state_folder

OLD = b'\xef\xbb\xbf{ "permissions": {"allow": ["A", "B"], "ask": []} }\r\n'
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and symlinks")


def apply(file, *edits, description="add rules"):
    commit([plan_edits(str(file), edits)], description)


def undo():
    commit_undo(plan_undo())


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_undo_goes_back_step_by_step_to_the_exact_bytes(file):
    assert plan_undo() is None
    file.write_bytes(OLD)
    apply(file, add_rule("N"), description="first")
    middle = file.read_bytes()
    assert middle == OLD.replace(b'"B"', b'"B", "N"')
    apply(file, remove_rule("A"), description="second")
    apply(file, add_rule("N"), description="changes nothing")
    for description, content in (("second", middle), ("first", OLD)):
        assert plan_undo().description == description
        undo()
        assert file.read_bytes() == content
    assert plan_undo() is None


def test_undo_keeps_edits_made_since_and_rules_that_were_there_before(file):
    file.write_bytes(OLD)
    apply(file, add_rule("A"), add_rule("N"), remove_rule("B"))
    file.write_text('{"model": "x", "permissions": {"allow": ["A", "N", "mine"]}}')
    undo()
    assert file.read_text() == '{"model": "x", "permissions": {"allow": ["A", "mine", "B"]}}'


def test_a_change_that_was_taken_back_by_hand_is_a_step_of_its_own_and_keeps_its_backup(file):
    file.write_bytes(OLD)
    apply(file, add_rule("M"), description="first")
    apply(file, add_rule("N"), description="second")
    record = Path(backup_paths()[0])
    content = record.read_bytes()
    file.write_text('{"permissions": {"allow": ["M"]}}')
    assert (plan_undo().description, plan_undo().changes) == ("second", ())
    undo()
    assert "M" in file.read_text() and Path(f"{record}.unused").read_bytes() == content
    undo()
    assert (file.read_text(), backup_paths()) == ("{}", [])


@pytest.mark.parametrize("name", ["settings.json", "new.json", "new/settings.json"])
@pytest.mark.parametrize("is_alone", [True, False])
def test_undo_stops_at_a_renamed_project_and_goes_on_once_it_is_back(file, home, name, is_alone):
    file.write_bytes(OLD)
    apply(home / "user.json", add_rule("guard"))
    paths = [file.parent / name] if is_alone else [file.parent / name, home / "other.json"]
    commit([plan_edits(str(path), [add_rule("N")]) for path in paths], "fix")
    moved = file.parent.rename(home / "renamed")
    for _ in range(2):
        with pytest.raises(SettingsError, match="project is gone"):
            undo()
    assert len(backup_paths()) == 2 and (home / "user.json").exists()
    moved.rename(file.parent)
    undo()
    assert file.read_bytes() == OLD and os.listdir(file.parent) == [file.name]


def test_undo_stops_at_a_file_that_is_gone(file):
    file.write_bytes(OLD)
    apply(file, add_rule("N"))
    file.unlink()
    with pytest.raises(SettingsError, match=r"settings\.json is gone"):
        undo()
    assert len(backup_paths()) == 1


def test_a_backup_of_the_first_release_is_undone(file):
    file.write_text("{} ")
    change = {"path": str(file), "before": "e30=", "after": "e30g", "edits": [], "mode": 420}
    record = {"version": 1, "description": "old", "time": "2026-01-01T00:00:00+00:00"}
    os.makedirs(backups.backup_folder())
    path = Path(backups.backup_folder(), "000001-0a0b0c0d.json")
    path.write_text(json.dumps(record | {"files": [change], "new_folders": []}))
    undo()
    assert (file.read_text(), path.exists()) == ("{}", False)


def test_undo_removes_what_was_created_but_not_what_others_put_there(file):
    apply(file.parent / "a/b/settings.json", add_rule("N"))
    (file.parent / "a/theirs").touch()
    undo()
    assert sorted(path.name for path in file.parent.rglob("*")) == ["a", "theirs"]


def test_undo_does_not_overwrite_an_edited_whole_file(file):
    commit([plan_file(str(file), "ours")], "install")
    file.write_text("theirs")
    with pytest.raises(SettingsError, match="has been edited since"):
        plan_undo()


def test_a_stale_change_or_undo_is_refused(file):
    change = plan_edits(str(file), [add_rule("N")])
    file.write_bytes(OLD)
    with pytest.raises(SettingsError, match="has changed since the diff"):
        commit([change], "stale")
    assert (file.read_bytes(), plan_undo()) == (OLD, None)
    apply(file, add_rule("N"))
    planned = plan_undo()
    file.write_text("{}")
    with pytest.raises(SettingsError, match="has changed since the diff"):
        commit_undo(planned)
    assert file.read_text() == "{}"


@posix_only
def test_modes_are_kept_and_backups_are_private(file):
    file.write_bytes(OLD)
    file.chmod(0o640)
    apply(file, add_rule("N"))
    assert mode(file) == 0o640
    commit([plan_file(str(file), None)], "delete")
    assert not file.exists()
    undo()
    assert mode(file) == 0o640
    assert (mode(state_folder()), [mode(path) for path in backup_paths()]) == (0o700, [0o600])


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give files away")
def test_the_owner_is_kept(file):
    file.write_bytes(OLD)
    os.chown(file, 1234, 5678)
    apply(file, add_rule("N"))
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


@posix_only
@pytest.mark.parametrize("dangling", [False, True])
def test_writes_go_through_symlinks(file, tmp_path, dangling):
    target = tmp_path / "dotfiles.json"
    if not dangling:
        target.write_bytes(OLD)
    file.symlink_to(target)
    with pytest.raises(SettingsError, match="Two changes"):
        commit([plan_edits(str(path), [add_rule("N")]) for path in (file, target)], "both")
    apply(file, add_rule("N"))
    assert b'"N"' in target.read_bytes()
    undo()
    assert file.is_symlink()
    assert target.exists() != dangling


def test_read_only_and_managed_files_are_refused(file, tmp_path, monkeypatch):
    file.write_bytes(OLD)
    file.chmod(0o444)
    with pytest.raises(SettingsError, match="read-only"):
        apply(file, add_rule("N"))
    assert file.read_bytes() == OLD
    monkeypatch.setattr(files, "managed_folder", lambda: str(tmp_path / "policy"))
    for name in ("policy/any.json", "managed-settings.json", "managed-settings.d/a.json"):
        with pytest.raises(SettingsError, match="is managed"):
            apply(tmp_path / name, add_rule("N"))
        assert not (tmp_path / name).exists()


def test_a_run_that_holds_the_lock_excludes_another(file, monkeypatch):
    monkeypatch.setattr(backups, "LOCK_TIMEOUT_SECONDS", 0)
    os.makedirs(state_folder())
    lock = FileLock(os.path.join(state_folder(), "lock"))
    with lock, pytest.raises(SettingsError, match="Another permopt"):
        apply(file, add_rule("N"))
    assert not file.exists()


@pytest.mark.parametrize(
    ("record", "message"), [("{", "cannot be read"), ('{"version": 2}', "another version")]
)
def test_a_bad_backup_stops_undo_but_not_new_changes(file, record, message):
    apply(file, add_rule("M"))
    Path(backup_paths()[0]).write_text(record)
    apply(file, add_rule("N"))
    undo()
    with pytest.raises(SettingsError, match=message):
        plan_undo()
    assert json.loads(file.read_text()) == {"permissions": {"allow": ["M"]}}


def test_old_backups_are_dropped(file, monkeypatch):
    monkeypatch.setattr(backups, "BACKUPS_KEPT", 2)
    for rule in "ABC":
        apply(file, add_rule(rule))
    undo()
    undo()
    assert plan_undo() is None
    assert json.loads(file.read_text()) == {"permissions": {"allow": ["A"]}}
