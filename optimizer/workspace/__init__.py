"""Where a command runs: the project, its manifests, and kinds of path."""

from optimizer.light_typing import NamedTuple
from optimizer.workspace.paths import is_within


class Workspace(NamedTuple):
    """Absolute, normalised folders with forward slashes. `C:\\x` and `/c/x` are both `/c/x`."""

    root: str
    """The project: the repository's main worktree, or the start folder if there is none."""
    cwd: str
    home: str
    worktrees: tuple[str, ...] = ()
    """The repository's linked worktrees."""

    def root_of(self, path: str) -> str:
        """The worktree that holds `path`, or else the project's root."""
        return next((tree for tree in self.worktrees if is_within(path, tree)), self.root)

    def folders_down_to(self, folder: str) -> list[str]:
        """The root, and each folder from the top of the worktree of `folder` down to it."""
        top = self.root_of(folder)
        names = folder[len(top) :].split("/") if is_within(folder, top) else []
        below = [top + "/".join(names[: count + 1]) for count in range(len(names))]
        return list(dict.fromkeys([self.root, *below]))


NOWHERE = Workspace(root="/home/user/(project)", cwd="/home/user/(project)", home="/home/user")
"""Stands in for a project when none is given: relative paths are inside it, all others outside."""
