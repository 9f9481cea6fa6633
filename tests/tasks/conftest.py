import json

import pytest

from optimizer.tasks import steps_of
from optimizer.workspace.paths import portable


@pytest.fixture
def root(tmp_path):
    return tmp_path / "shop"


@pytest.fixture
def texts(root):
    """Writes files into the project and gives the text of each step of a script."""

    def run(runner, name, files, folder="", packages=()):
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(content if isinstance(content, str) else json.dumps(content))
        steps = steps_of(runner, name, portable(str(root / folder)), portable(str(root)), packages)
        return None if steps is None else [step.text for step in steps]

    return run
