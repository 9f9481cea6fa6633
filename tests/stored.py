"""The files that permopt 0.1.0 wrote or read for /home/user, when installed in /opt/permopt."""

from optimizer.agents.claude.hook_entry import Launch
from tests.hook.harness import put
from tests.support import FIXTURES

_PLACES = {
    "settings.json": ".claude/settings.json",
    "permopt.ts": ".pi/agent/extensions/permopt.ts",
    "config.toml": ".config/permopt/config.toml",
    "000004-47414fb7.json": ".local/state/permopt/backups/000004-47414fb7.json",
    "project.toml": "shop/.permopt.toml",
    "settings.local.json": "shop/.claude/settings.local.json",
    "settings.local.accepted.json": "shop/.claude/settings.local.accepted.json",
}


def restore(home):
    """Lay the files out in `home`, as if this permopt had replaced 0.1.0 in its place."""
    here = Launch.here()
    for name, place in _PLACES.items():
        text = (FIXTURES / "0.1.0" / name).read_text().replace("/home/user", home.as_posix())
        text = text.replace("/opt/permopt/bin/python", here.python)
        put(home / place, text.replace("/opt/permopt/lib/python3.11/site-packages", here.folder))
