import pytest

from optimizer.gate import symlinks as links
from optimizer.risk import Access
from optimizer.workspace.places import Place
from optimizer.workspace.project import workspace_of
from tests.hook.harness import new_project, put

pytestmark = pytest.mark.posix("symlinks")


@pytest.fixture
def project(home, monkeypatch):
    return new_project(home, monkeypatch)


@pytest.fixture
def resolver(project):
    return links.SymlinkResolver(workspace_of(str(project)))


def read(path):
    return Access("read", str(path), frozenset([Place.PROJECT]))


def test_a_glob_leads_to_what_its_links_point_at(resolver, project):
    (project / "src/config.py").symlink_to("../.env")
    targets = {each.path: each.places for each in resolver.targets(read(project / "src/*.py"))}
    assert Place.SECRET in targets[str(project / ".env")]
    assert targets[str(project / "src/main.py")] == {Place.PROJECT}


def test_a_project_behind_a_link_is_still_the_project(project, home):
    (home / "link").symlink_to(project)
    resolver = links.SymlinkResolver(workspace_of(str(home / "link")))
    assert resolver.target(read(home / "link/README.md")) == read(project / "README.md")


def test_too_many_files_are_unknown(resolver, project, monkeypatch):
    monkeypatch.setattr(links, "MAX_FILES", 1)
    assert Place.UNKNOWN in resolver.targets(read(project / "*"))[0].places
    assert resolver.contents(str(project)) is None


def test_a_submodule_is_the_projects_own_but_a_pointer_elsewhere_is_not(resolver, project):
    put(project / "module/.git", "gitdir: ../.git/modules/module\n")
    put(project / "other/.git", "gitdir: /tmp/other\n")
    assert resolver.is_own_repository(str(project / "module/src"))
    assert not resolver.is_own_repository(str(project / "other/src"))
