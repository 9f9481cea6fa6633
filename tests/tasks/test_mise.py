import pytest

from optimizer.tasks import steps_of
from optimizer.workspace.paths import portable

SHIP = "\n[tasks.'ship:prod']\nalias = 's'\nrun = 'deploy'\ndepends = ['test']"


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("run = ['one', 'two']", ["one", "two"]),
        ("depends = ['ship:*']", ["deploy"]),
        ("depends_post = 's'", ["deploy"]),
        ("depends = ['A=1 s --now']", ["mise run s --now", "deploy"]),
        ("depends = [{ task = 's', args = ['-f'] }]", ["mise run s -f", "deploy"]),
        ("run = ['one', { tasks = ['s'] }]", ["one", "deploy"]),
        ("wait_for = ['s']", []),
        ("run = '{{ vars.tool }} push'\n[vars]\ntool = 'git'", ["git push"]),
        ("extends = 'base'\n[task_templates.base]\nrun = 'one'", ["one"]),
    ],
)
def test_steps(texts, task, expected):
    assert texts("mise", "test", {"mise.toml": f"[tasks.test]\n{task}{SHIP}"}) == expected


def test_file_tasks(texts, root):
    lint = '#!/bin/sh\n#MISE depends=[\n#MISE "lint:go",\n#MISE "tool"]\none'
    files = {
        "mise-tasks/lint/_default": lint,
        "mise-tasks/lint/go.sh": "#!/usr/bin/env bash\ntwo",
        ".mise/tasks/tool": "#!/usr/bin/env node\nthree()",
    }
    expected = [lint, files["mise-tasks/lint/go.sh"], portable(f"{root}/.mise/tasks/tool")]
    assert texts("mise", "lint", files) == expected


def test_nearer_and_included_tasks(texts, root):
    files = {
        ".mise.toml": "task_config.includes = ['tasks.toml']\ntasks.test = 'far'",
        "tasks.toml": "[build]\nrun = 'included'\ndir = '{{config_root}}/api'",
        "web/mise.local.toml": "[tasks.test]\nrun = 'near'\ndepends = ['build']",
    }
    assert texts("mise", "test", files, "web") == ["near", "included"]
    steps = steps_of("mise", "test", portable(f"{root}/web"), portable(str(root)))
    assert [step.folder for step in steps] == [portable(f"{root}/web"), portable(f"{root}/api")]
