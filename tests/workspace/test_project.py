import shutil
import subprocess

import pytest

from optimizer.workspace import Workspace
from optimizer.workspace.paths import portable
from optimizer.workspace.project import workspace_of

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path):
    git(tmp_path, "init", "shop")
    git(tmp_path / "shop", "commit", "--allow-empty", "-m", "Start")
    return tmp_path / "shop"


def test_a_folder_without_a_repository_is_its_own_root():
    assert workspace_of("D:\\a\\b", "C:\\Users\\u") == Workspace("/d/a/b", "/d/a/b", "/c/Users/u")


@needs_git
def test_every_worktree_has_the_main_one_as_root(shop, tmp_path):
    git(shop, "worktree", "add", "../tax")
    for cwd in (shop, shop / "gone/below", tmp_path / "tax/web"):
        workspace = workspace_of(str(cwd))
        assert (workspace.root, workspace.cwd) == (portable(str(shop)), portable(str(cwd)))
        assert workspace.worktrees == (portable(str(tmp_path / "tax")),)


@needs_git
def test_a_worktree_of_a_bare_repository_is_its_own_root(shop, tmp_path):
    git(tmp_path, "clone", "--bare", "shop", "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", "../tax")
    assert workspace_of(str(tmp_path / "tax")).root == portable(str(tmp_path / "tax"))


@needs_git
def test_a_pointer_that_is_not_returned_joins_no_project(shop, tmp_path):
    git(shop, "worktree", "add", "../tax")
    shutil.copytree(tmp_path / "tax", tmp_path / "copy")
    assert workspace_of(str(tmp_path / "copy")).root == portable(str(tmp_path / "copy"))


@pytest.mark.parametrize("pointer", [b"gitdir: ../.git/modules/lib\n", b"", b"\xff\0"])
def test_a_submodule_or_broken_pointer_is_a_root(tmp_path, pointer):
    (tmp_path / "shop/.git/modules/lib").mkdir(parents=True)
    (tmp_path / "shop/lib").mkdir()
    (tmp_path / "shop/lib/.git").write_bytes(pointer)
    assert workspace_of(str(tmp_path / "shop/lib/src")).root == portable(str(tmp_path / "shop/lib"))


def test_dotfiles_at_home_swallow_nothing(home):
    (home / ".git").mkdir()
    assert workspace_of(str(home / "notes")).root == portable(str(home / "notes"))
