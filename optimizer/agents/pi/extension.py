"""The changes that install the pi extension and take it out again."""

import json
import os
import re

from optimizer.agents.claude.hook_entry import Launch
from optimizer.changes.plan import Change, content_of, plan_file
from optimizer.errors import SettingsError
from optimizer.workspace.folders import package_folder, pi_folder
from optimizer.workspace.paths import native

_LAUNCH_LINE = r"(?m)(?<=^const PERMOPT: string\[\] = )\[.*\](?=;\r?$)"


def extension_path(root: str | None) -> str:
    """Where pi finds the extension: for the project at `root`, or for all if that is None."""
    folder = pi_folder() if root is None else os.path.join(native(root), ".pi")
    return os.path.join(folder, "extensions", "permopt.ts")


def extension_text(launch: Launch) -> str:
    """The extension that asks permopt through `launch`."""
    with open(
        os.path.join(package_folder(), "agents", "pi", "extension.ts"), encoding="utf-8"
    ) as file:
        return re.sub(_LAUNCH_LINE, lambda _: json.dumps(launch.argv), file.read())


def extension_launch(path: str) -> Launch | None:
    """What the extension at `path` starts, if there is one and it is permopt's."""
    line = re.search(_LAUNCH_LINE, (content_of(path) or b"").decode(errors="replace"))
    try:
        return Launch.of([str(word) for word in json.loads(line[0])]) if line else None
    except ValueError:
        return None


def plan_extension(path: str, launch: Launch | None) -> Change:
    """Write the extension, or delete it if `launch` is None. Another's file is left alone."""
    change = plan_file(path, extension_text(launch) if launch else None)
    if change.before is None or extension_launch(path):
        return change
    if launch:
        raise SettingsError(f"{path} was not written by permopt. Move it away, then try again.")
    return change._replace(after=change.before)
