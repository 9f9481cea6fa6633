"""The plugin under the real Claude Code client."""

import json
import os
import shlex
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from optimizer.agents.claude.settings import read_settings
from tests.agents import mock_model
from tests.agents.claude_code import (
    ALLOW,
    CLIENT,
    DECLINE,
    conversation,
    environment_for,
    say,
    trust,
)
from tests.agents.sandbox import AGENTS, installed, output_of
from tests.hook.harness import new_project, put
from tests.support import calls, write_history, write_settings

pytestmark = pytest.mark.agent

TOP = Path(__file__).parents[2]
WITH_PERMOPT = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])


@pytest.fixture
def project(home, monkeypatch):
    project = new_project(home, monkeypatch)
    trust(home, project)
    write_history(home, calls("go vet ./...", "cargo check", times=9, root=project))
    return project


@pytest.fixture
def claude(home, project):
    """Runs one of the client's own commands."""
    client = installed(CLIENT)
    return lambda *words: output_of([client, *words], home, project, **environment_for(home))


@pytest.fixture
def source(home):
    """What the plugin uses of the repository, in a folder whose name needs quoting."""
    folder = home / "my plugins"
    for name in (".claude-plugin", "optimizer"):
        shutil.copytree(TOP / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(TOP / name, folder)
    return folder


@pytest.fixture
def permopt(home, claude, source):
    """Installs the plugin, and gives the command by which its skills start permopt."""
    claude("plugin", "marketplace", "add", source)
    claude("plugin", "install", "permopt@permopt")
    return f'sh "{source}/.claude-plugin/permopt" "{home}/.claude/plugins/data/permopt-permopt"'


@pytest.fixture
def use(home, project):
    """Types a skill's name, after which the model tries the command `then`."""

    def use(skill, then=None, answer=DECLINE, mode="default", **environment):
        put(home / mock_model.SCRIPT, [[["Bash", {"command": then}]]] if then else [])
        with conversation(home, project, mode, **{"PATH": WITH_PERMOPT} | environment) as agent:
            return say(agent, f"/permopt:{skill}", answer)

    return use


def told_to_model(home):
    return "".join(path.read_text() for path in home.glob(".claude/projects/-*/*.jsonl"))


def allowed_in(project):
    path = project / ".claude/settings.local.json"
    return [rule.text for rule in read_settings(str(path)).rules if rule.decision == "allow"]


def test_the_manifests_are_valid_and_have_the_packages_version(claude, source):
    for name in ("marketplace.json", "plugin.json"):
        manifest = source / ".claude-plugin" / name
        assert "Validation passed" in claude("plugin", "validate", "--strict", manifest)
    package = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]
    assert json.loads(manifest.read_text())["version"] == package["version"]


def test_installing_changes_no_permission_and_the_report_changes_nothing(
    permopt, use, home, project
):
    assert use("report").prompt is None
    assert "Bash(cargo check" in told_to_model(home)
    assert json.dumps(f"{permopt} recommend --apply").strip('"') in told_to_model(home)
    settings = json.loads((home / ".claude/settings.json").read_text())
    assert settings.keys() == {"enabledPlugins", "extraKnownMarketplaces"}
    assert not (project / ".claude").exists()


def test_without_permopt_on_the_path_the_plugin_installs_its_own_once(permopt, use, home):
    path = os.pathsep.join([f"{sys.base_prefix}/bin", os.defpath])
    if shutil.which("permopt", path=path):
        pytest.skip("permopt is installed for the whole system")
    offline = {"PATH": path, "PIP_NO_INDEX": "1"}
    use("report", PIP_FIND_LINKS=str(AGENTS / "wheels"), **offline)
    assert "Bash(cargo check" in told_to_model(home)
    assert "Bash(make)" in use("explain", f"{permopt} explain -- 'make'", **offline).result


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_a_rule_is_added_only_if_the_user_confirms(permopt, use, project, mode):
    apply = f"{permopt} recommend --apply --yes --only 1"
    assert use("report", apply, mode=mode).prompt
    assert allowed_in(project) == []
    assert use("report", apply, ALLOW, mode).prompt
    assert len(allowed_in(project)) == 1


def test_a_finding_is_fixed_only_if_the_user_confirms_despite_a_broad_rule(
    permopt, use, home, project
):
    write_settings(project / ".claude/settings.local.json", allow=["Bash(sh *)"])
    fix = f"{permopt} audit --fix --yes --only 1"
    assert use("audit", fix).prompt
    assert "Bash(sh *)" in told_to_model(home) and allowed_in(project) == ["Bash(sh *)"]
    assert use("audit", fix, ALLOW).prompt
    assert allowed_in(project) == []


def test_explain_answers_unprompted_and_allows_nothing_else(permopt, use):
    command = shlex.quote("cargo check && echo 'it'")
    explained = use("explain", f"{permopt} explain -- {command}")
    assert explained.prompt is None and "Bash(cargo check" in explained.result
    assert use("explain", f"{permopt} recommend --apply --yes").prompt


@pytest.mark.parametrize("skill", ["report", "audit", "explain"])
def test_the_model_cannot_start_a_skill(permopt, home, project, skill):
    put(home / mock_model.SCRIPT, [[["Skill", {"skill": f"permopt:{skill}"}]]])
    with conversation(home, project, tools="Skill") as agent:
        assert "disable-model-invocation" in say(agent, "go", ALLOW).result
