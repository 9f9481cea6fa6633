"""Questions that only git can answer. Each starts a process, so few calls get to ask one."""

import posixpath

from optimizer.workspace.paths import native

_TIMEOUT_SECONDS = 0.5


def is_tracked(path: str) -> bool:
    """Whether git tracks the existing file `path`, or a file below that folder."""
    import subprocess

    folder, name = posixpath.split(path)
    # A repository's config can name a program as its file monitor, which git would then run.
    command = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--", name]
    try:
        listing = subprocess.run(
            command, cwd=native(folder), capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return True
    except (OSError, ValueError):
        return False
    return bool(listing.stdout)
