"""Paths as text, and the folders in which the agents and permopt keep their files.

A path has one spelling: absolute, forward slashes, drives as Git Bash writes them.
"""

import os
import posixpath
from functools import lru_cache


def portable(path: str) -> str:
    """`path` in the one spelling: `C:\\code\\shop` becomes `/c/code/shop`."""
    if path[1:3] in (":\\", ":/") and path[0].isalpha():
        path = f"/{path[0].lower()}/{path[3:]}".replace("\\", "/")
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


def native(path: str) -> str:
    """A portable path as this system opens it."""
    if os.name == "nt" and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/"):
        return f"{path[1].upper()}:/{path[3:]}"
    return path


@lru_cache(maxsize=4096)
def resolve(path: str, cwd: str, home: str) -> str:
    """Where `path` leads from `cwd`, by its text alone: symlinks are not followed."""
    if path == "~" or path.startswith("~/"):
        return portable(home + path[1:])
    if path.startswith("~"):
        return portable(f"{posixpath.dirname(home)}/{path[1:]}")
    if path[:1] == "\\" or path[:2] == "//" or path[1:] == ":":
        path = _as_on_windows(path, cwd) if is_on_drive(home) or is_on_drive(cwd) else path
    is_absolute = path[:1] == "/" or (path[1:3] in (":\\", ":/") and path[0].isalpha())
    return portable(path if is_absolute else f"{cwd}/{path}")


def is_on_drive(path: str) -> bool:
    """Whether the portable `path` starts with the letter of a Windows drive."""
    return path[1:2].isalpha() and path[2:3] in ("", "/")


def _as_on_windows(path: str, cwd: str) -> str:
    """`\\users\\x` starts at the top of the current drive, and `\\\\host\\x` on another machine."""
    path = path.replace("\\", "/")
    if path.startswith("//"):
        return "/(network)" + posixpath.normpath(path[1:])
    drive = cwd[:2] if is_on_drive(cwd) else ""
    return drive + posixpath.normpath(path) if path[0] == "/" else f"{path}/"


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path.startswith(folder) and (folder == "/" or path[len(folder) :][:1] in ("", "/"))


def is_within_any(path: str, folders: tuple[str, ...]) -> bool:
    """Whether `path` is one of `folders` or lies below one."""
    return path.startswith(folders) and any(is_within(path, folder) for folder in folders)


def has_glob(text: str) -> bool:
    """Whether a shell would take `text`, unquoted, for a pattern of file names."""
    return "*" in text or "?" in text or "[" in text


def may_exist(path: str) -> bool:
    """Whether `path` is on disk, or is a glob."""
    return has_glob(path) or os.path.lexists(native(path))


def names_in(folder: str) -> list[str]:
    """The entries of a folder; none if it cannot be listed."""
    try:
        return os.listdir(native(folder))
    except (OSError, ValueError):
        return []


def home_folder() -> str:
    """The user's home."""
    return portable(os.path.expanduser("~"))


def claude_folder() -> str:
    """The client's config folder, which holds the user's settings and history."""
    return os.path.abspath(
        os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude"))
    )


def config_folder() -> str:
    """Where the user's own catalog entries and patterns live."""
    return _own_folder("XDG_CONFIG_HOME", ".config")


def cache_folder() -> str:
    """Where the compiled catalog lives."""
    return _own_folder("XDG_CACHE_HOME", ".cache")


def state_folder() -> str:
    """Where backups of settings live."""
    return _own_folder("XDG_STATE_HOME", ".local", "state")


def package_folder() -> str:
    """Where permopt's own code is."""
    return os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def pi_folder() -> str:
    """The pi agent's config folder."""
    given = os.environ.get("PI_CODING_AGENT_DIR") or os.path.join("~", ".pi", "agent")
    return os.path.abspath(os.path.expanduser(given))


def own_paths() -> list[str]:
    """All that decides what the hook does. The two files may be links into a dotfiles project."""
    folders = [claude_folder(), pi_folder(), config_folder(), cache_folder(), state_folder()]
    files = [(claude_folder(), "settings.json"), (config_folder(), "config.toml")]
    return [*folders, package_folder(), *(os.path.join(*file) for file in files)]


def _own_folder(variable: str, *default: str) -> str:
    base = os.environ.get(variable) or os.path.join(os.path.expanduser("~"), *default)
    return os.path.join(base, "permopt")
