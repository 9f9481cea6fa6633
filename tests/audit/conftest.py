"""A throwaway project, with builders for its settings and history."""

import json
from itertools import count

import pytest

from optimizer.audit import audit_of, subjects
from optimizer.audit.fix import plan_fix
from optimizer.catalog import Grade
from optimizer.changes import commit
from optimizer.history import Call, Outcome
from optimizer.rules import Mode
from optimizer.workspace.paths import portable

DAY = 86_400


class Shop:
    def __init__(self, root, home, managed):
        self.root, self.calls, self._ids = root, [], count()
        (root / ".git").mkdir(parents=True)
        self.paths = {
            "local": root / ".claude" / "settings.local.json",
            "project": root / ".claude" / "settings.json",
            "user": home / ".claude" / "settings.json",
            "managed": managed / "managed-settings.json",
        }

    def write(self, scope="local", text=None, **permissions):
        path = self.paths[scope]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text or json.dumps({"permissions": permissions}, indent=2))
        return path

    def read(self, scope="local"):
        return {"allow": []} | json.loads(self.paths[scope].read_text()).get("permissions", {})

    def ran(self, command, times=1, day=0, root=None, tool="Bash"):
        folder = portable(str(root or self.root))
        for _ in range(times):
            name = str(next(self._ids))
            where = (folder, folder, folder)
            self.calls.append(
                Call(name, tool, command, name, day * DAY, *where, Mode.DEFAULT, Outcome.RAN, False)
            )

    def audit(self):
        return audit_of(subjects.in_force([str(self.root)]), self.calls)

    def findings(self, kind=None):
        return [finding for finding in self.audit().findings if kind in (None, finding.kind)]

    def only(self, kind):
        (finding,) = self.findings(kind)
        return finding

    def fix(
        self, picks=lambda finding: finding.is_fixed_by_default, trust=Grade.CHECK, insist=False
    ):
        audit = self.audit()
        fix = plan_fix(audit, list(filter(picks, audit.findings)), trust, insist)
        commit(fix.changes(), "fixed")
        return fix


@pytest.fixture
def shop(tmp_path, home):
    return Shop(tmp_path / "shop", home, tmp_path / "managed")
