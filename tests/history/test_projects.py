import pytest

from optimizer.workspace.paths import portable
from tests.history.logs import prompt, read, use


def projects_of_sessions(folder, starts):
    uses = (use(str(n), sessionId=str(n), cwd=str(cwd)) for n, cwd in enumerate(starts))
    return [call.project for call in read(folder, *uses).calls]


@pytest.mark.parametrize(
    "expected",
    [
        {"/gone/shop/web": "/gone/shop", "/gone/shop": "/gone/shop", "/gone/shops": "/gone/shops"},
        {"/gone/shop/.claude/worktrees/a/web": "/gone/shop"},
        {"/gone/shop/.worktrees/fix/tax": "/gone/shop", "/gone/shop/web": "/gone/shop"},
        {"/gone/shop.worktrees/a": "/gone/shop"},
        {"/home/dev/.worktrees/a/web": "/home/dev/.worktrees/a"},
        {"/Users/dev": "/Users/dev", "/Users/dev/shop": "/Users/dev/shop", "/": "/"},
        {"/tmp": "/tmp", "/tmp/gone-trial": "/tmp/gone-trial"},
        {"C:\\Users\\dev": "/c/Users/dev", "C:\\Users\\dev\\shop": "/c/Users/dev/shop"},
        {"D:\\shop": "/d/shop", "/d/shop/web": "/d/shop", "D:\\": "/d"},
    ],
)
def test_folders_that_are_gone(tmp_path, expected):
    assert projects_of_sessions(tmp_path, expected) == list(expected.values())


def test_a_folder_of_repositories_does_not_swallow_them(tmp_path):
    above = use("a", cwd="/gone/code", gitBranch="HEAD")
    calls = read(tmp_path, above, use("b", sessionId="t", cwd="/gone/code/shop")).calls
    assert [call.project for call in calls] == ["/gone/code", "/gone/code/shop"]
    (tmp_path / "code").mkdir()
    starts = [portable(str(tmp_path / "code")), portable(str(tmp_path / "code/shop"))]
    assert projects_of_sessions(tmp_path, starts) == starts


def test_repositories_on_disk_name_their_worktrees_that_are_gone(tmp_path):
    shop = tmp_path / "shop"
    (shop / ".git/worktrees/tax").mkdir(parents=True)
    (shop / ".git/worktrees/tax/gitdir").write_text(f"{tmp_path}/a-tax/.git\n")
    starts = [tmp_path / "a-tax/web", shop / "gone/deeper"]
    assert projects_of_sessions(tmp_path, starts) == [portable(str(shop))] * 2


def test_a_session_that_wanders_stays_in_its_project(tmp_path):
    moves = [use(cwd, cwd=cwd) for cwd in ("/tmp", "/srv/shop/web", "/etc", "/")]
    calls = read(tmp_path, prompt("default"), *moves, use("x", sessionId="t", cwd="/tmp")).calls
    assert {(call.project, call.start) for call in calls[:4]} == {("/srv/shop", "/srv/shop")}
    assert [call.cwd for call in calls] == ["/tmp", "/srv/shop/web", "/etc", "/", "/tmp"]


def test_a_session_that_moves_to_another_project(tmp_path):
    blog = use("c", sessionId="t", cwd="/srv/blog")
    calls = read(tmp_path, use("a"), use("b", cwd="/srv/blog/src"), blog).calls
    assert (calls[1].project, calls[1].start) == ("/srv/blog", "/srv/shop")


@pytest.mark.parametrize("session", ["s", "t"])
def test_two_projects_with_one_store_name(tmp_path, session):
    uses = use("a", cwd="/srv/web-app"), use("b", cwd="/srv/web/app", sessionId=session)
    assert read(tmp_path / "-srv-web-app", *uses).projects == ("/srv/web-app", "/srv/web/app")


def test_a_continued_session_opens_below_its_start(tmp_path):
    [call] = read(tmp_path / "-srv-shop", use("a", cwd="/srv/shop/web")).calls
    assert (call.start, call.project, call.cwd) == ("/srv/shop", "/srv/shop", "/srv/shop/web")
