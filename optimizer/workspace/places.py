"""Kinds of path. One path can be of several kinds: `.env` is in the project and secret."""

from __future__ import annotations

import re
from enum import StrEnum
from functools import lru_cache

from optimizer.workspace import Workspace
from optimizer.workspace.paths import has_glob, is_within, is_within_any


class Place(StrEnum):
    """A kind of path."""

    PROJECT = "project"
    BUILD = "build"
    """Build output in the project, which a build can make again."""
    TEMPORARY = "temporary"
    CACHE = "cache"
    """A package manager's store of dependencies."""
    OUTSIDE = "outside"
    SYSTEM = "system"
    SECRET = "secret"
    PROTECTED = "protected"
    """Git's own data, and whatever configures the agent or permopt."""
    DEVICE = "device"
    NULL = "null"
    """/dev/null and the standard streams."""
    ROOT = "root"
    """A whole tree that holds much else: the disk, a system folder, a home, the project."""
    UNKNOWN = "unknown"


TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders")
DEPENDENCY_CACHES = (
    "go/pkg/mod", ".cargo/registry", ".cargo/git", ".rustup/toolchains", ".m2/repository",
    ".gradle/caches", ".nuget/packages", ".pub-cache/hosted", ".bun/install/cache",
    ".cache/uv", ".cache/pypoetry/virtualenvs", ".local/share/virtualenvs",
    ".local/share/pnpm/store", "Library/pnpm/store", ".hex/packages",
)  # fmt: skip
_BUILD_NAMES = frozenset((
    "node_modules", "dist", "build", "out", "target", "coverage", "htmlcov", "__pycache__",
    ".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".turbo", ".vite", ".parcel-cache",
    ".cache", ".nyc_output", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
    ".venv", "venv", ".gradle", ".build", "_build", "_site", "obj", "DerivedData", ".coverage",
    "storybook-static", "playwright-report", "test-results", ".docusaurus", "TestResults",
    "zig-out", "zig-cache", ".zig-cache", ".dart_tool", "Pods", ".expo", ".angular", "cdk.out",
    ".serverless", ".aws-sam", ".hypothesis", ".ipynb_checkpoints", ".eslintcache", ".swc", ".eggs",
    ".stylelintcache", ".sass-cache", ".jekyll-cache", ".stack-work", "dist-newstyle", "elm-stuff",
    "CMakeFiles", "CMakeCache.txt", ".cxx", ".kotlin", ".bloop", ".metals", ".elixir_ls", ".pytype",
    ".phpunit.cache", ".phpunit.result.cache", "bower_components", ".svelte", ".open-next",
))  # fmt: skip
_BUILD_ENDINGS = (".tsbuildinfo", ".egg-info", ".pyc", ".o", ".log", ".coverprofile", "-dist")
_SOURCE_NAMES = frozenset(("src", "lib", "app", "internal", "pkg", "cmd", "scripts", "tools"))
_SYSTEM_NAMES = frozenset((
    "bin", "boot", "etc", "lib", "lib32", "lib64", "opt", "private", "proc", "run", "sbin", "srv",
    "sys", "usr", "var", "Applications", "Library", "System",
))  # fmt: skip
_OTHER_ROOTS = ("", "home", "root", "Users", "dev", "mnt", "media", "Volumes")
_PROTECTED_NAMES = frozenset((".git", ".claude", ".claude.json", ".pi", ".permopt.toml"))
_STREAMS = (
    "null", "stdin", "stdout", "stderr", "tty", "zero", "random", "urandom", "fd/0", "fd/1", "fd/2",
)  # fmt: skip
# How the names of devices start that store nothing, and lead to who knows where.
_CHANNELS = (
    "tcp/", "udp/", "fd/", "tty", "pts/", "cu.", "console", "kmsg", "full", "clipboard", "nul",
    "std",
)  # fmt: skip
_CHANNEL = frozenset((Place.OUTSIDE, Place.UNKNOWN))
_AWK_SOCKETS = ("/inet/", "/inet4/", "/inet6/")

_SECRET_NAMES = frozenset((
    ".env", ".envrc", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf",
    ".git-credentials", ".htpasswd", ".vault-token", ".boto", ".s3cfg", ".terraformrc",
    ".credentials.json", ".claude.json", ".bash_history", ".zsh_history", ".yarnrc.yml",
    ".ssh", ".aws", ".gnupg", ".kube", ".azure", ".password-store", ".secrets", "keychains",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "kubeconfig", "credentials.json",
    "credentials.toml", "credentials.yml", "credentials.tfrc.json", "secrets.json", "secrets.toml",
    "secrets.yml", "secrets.yaml", "service-account.json", "terraform.tfstate.backup",
    ".mcp.json", "claude_desktop_config.json", ".flaskenv", ".sentryclirc", ".databrickscfg",
    ".pg_service.conf", ".mylogin.cnf", ".dockercfg", ".authinfo", ".msmtprc", ".vault_pass",
    ".psql_history", ".mysql_history", ".python_history", ".node_repl_history", "fish_history",
    "local.settings.json", "wp-config.php", "auth.json", "key.properties", "keystore.properties",
    "database.yml", "admin.conf", "k3s.yaml", "rclone.conf", "acme.json", "cookies.txt",
    "cookies.sqlite", "login data", ".oci", ".doppler", ".railway", ".fly", ".pulumi",
))  # fmt: skip
_SECRET_ENDINGS = (
    ".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".ppk", ".tfstate",
    ".tfvars", "_rsa", "_ed25519", "/credentials", "/environ", "_ecdsa", "_dsa", ".p8", ".pkcs12",
    ".keytab", ".ovpn", ".kubeconfig", ".tfvars.json", ".publishsettings", ".keychain",
    ".keychain-db", ".secret", ".secrets", ".token", ".password",
)  # fmt: skip
# A file of data or settings holds secrets if one of these is in its name, without the separators.
_SECRET_WORDS = (
    "secret", "credential", "password", "apikey", "privatekey", "serviceaccountkey", "adminsdk",
    "kubeconfig", "accesskey", "accesstoken", "authtoken", "sakey", "gcpkey", "keyfile",
)  # fmt: skip
_DATA_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".properties", ".csv", ".conf")
_SECRET_STEMS = ("token", "key", "creds", "serviceaccount")
_SECRET_TREES = (
    "/.config/gh", "/.config/gcloud", "/.config/op", "/.config/rclone", "/.config/glab-cli",
    "/.docker/config.json", "/.m2/settings.xml", "/.codex/auth.json", "/.pi/agent/auth.json",
    "/etc/shadow", "/etc/gshadow", "/etc/master.passwd", "/etc/ssl/private", "/run/secrets",
    "/etc/kubernetes", "/etc/rancher", "/etc/wireguard", "/.config/hub", "/.config/doctl",
    "/.config/stripe", "/.config/sops", "/.config/netlify", "/.config/github-copilot",
    "/.gradle/gradle.properties", "/.huggingface/token", "/huggingface/token", "/.bundle/config",
)  # fmt: skip
_HOLDERS_IN_HOME = (".claude", ".cargo", ".codex", ".gem", ".m2", ".pi", ".pi/agent")
_LONGEST_NAME = 255
_PUBLIC_ENDINGS = (".example", ".sample", ".template", ".dist", ".pub", ".ts", ".js", ".md")


@lru_cache(maxsize=8192)
def places_of(path: str, workspace: Workspace) -> frozenset[Place]:
    """The kinds of a resolved path, which may be a glob."""
    if path.startswith("/dev/") and not is_within(path, "/dev/shm"):
        return _device_places(path.removeprefix("/dev/"))
    if path.startswith(_AWK_SOCKETS):
        return _CHANNEL
    places = set(_location(path, workspace))
    # Worktrees are often kept under .claude, which says nothing about the files in them.
    names = path.rpartition("/.claude/worktrees/")[2].lower()
    if not _PROTECTED_NAMES.isdisjoint(names.split("/")) or _configures_permopt(path):
        places.add(Place.PROTECTED)
    if _is_secret(path.lower()) or _holds_secrets(path, workspace.home):
        places.add(Place.SECRET)
    if Place.BUILD not in places and _is_root(path.rstrip("*").rstrip("/") or "/", workspace):
        places.add(Place.ROOT)
    return frozenset(places)


def _device_places(name: str) -> frozenset[Place]:
    if name in _STREAMS:
        return frozenset([Place.NULL])
    return _CHANNEL if name.startswith(_CHANNELS) else frozenset([Place.DEVICE])


def _location(path: str, workspace: Workspace) -> list[Place]:
    for folder in (*workspace.worktrees, workspace.root):
        if is_within(path, folder) and not _is_too_wide(folder, path, workspace.home):
            is_built = _is_built(path[len(folder) :])
            return [Place.PROJECT, Place.BUILD] if is_built else [Place.PROJECT]
    if is_within(path, workspace.home):
        below = path[len(workspace.home) + 1 :]
        if is_within_any(below, DEPENDENCY_CACHES):
            return [Place.CACHE]
        return [Place.TEMPORARY if is_within(below, "AppData/Local/Temp") else Place.OUTSIDE]
    if is_within_any(path, TEMPORARY_FOLDERS):
        return [Place.TEMPORARY]
    in_system = path[1:].partition("/")[0] in _SYSTEM_NAMES
    return [Place.OUTSIDE, Place.SYSTEM] if in_system else [Place.OUTSIDE]


def _is_too_wide(folder: str, path: str, home: str) -> bool:
    """Starting the client in the home folder, or in `/`, does not make a project of it all."""
    return is_within(home, folder) and (is_within(path, home) or folder.count("/") < 2)


def _is_built(below_root: str) -> bool:
    """`dist` is build output, while `src/build` is source that happens to have the name."""
    in_source = False
    for name in below_root.split("/"):
        is_named = name in _BUILD_NAMES or name.startswith(("cmake-build-", "bazel-out"))
        generated = name.startswith((".", "__", "node_")) or not in_source
        if (is_named and generated) or name.endswith(_BUILD_ENDINGS):
            return True
        in_source = in_source or name in _SOURCE_NAMES
    return False


def _configures_permopt(path: str) -> bool:
    folders = ("/.config/permopt/", "/.cache/permopt/", "/state/permopt/", "/claude-code/managed-")
    return any(folder in path + "/" for folder in folders)


def _is_root(path: str, workspace: Workspace) -> bool:
    names = path.split("/")[1:]
    if len(names) == 1 and (names[0] in _SYSTEM_NAMES or names[0] in _OTHER_ROOTS):
        return True
    is_home = names[:-1] in (["home"], ["Users"], ["usr"])
    is_top = is_home or _is_top_of_drive(names)
    return is_top or is_within(workspace.cwd, path) or is_within(workspace.home, path)


def _is_top_of_drive(names: list[str]) -> bool:
    """Whether `names` lead to the drive itself, to Windows' own folders or to a home."""
    drive, *below = (names[1:] if names[:1] in (["mnt"], ["cygdrive"]) else names) or [""]
    deepest = {"windows": 1, "program files": 1, "users": 2}.get("".join(below[:1]).lower(), 0)
    return len(drive) == 1 and drive.isalpha() and len(below) <= deepest


def _is_secret(path: str) -> bool:
    if path.endswith(_PUBLIC_ENDINGS):
        return False
    names = path.split("/")
    if is_secret_name(path):
        return True
    if not _SECRET_NAMES.isdisjoint(names) or _is_in_secret_tree(path):
        return True
    if not has_glob(path):
        return False
    return any(map(_could_name_secret, filter(has_glob, names))) or _could_enter_secret_tree(names)


def is_secret_name(path: str) -> bool:
    """Whether a path in lower case ends in a file that is named as one of secrets."""
    name = path.rpartition("/")[2]
    if name.endswith(_PUBLIC_ENDINGS) or ".example." in name or ".sample." in name:
        return False
    if path.endswith(_SECRET_ENDINGS) or name.startswith((".env.", ".env-", ".env_", ".dev.vars")):
        return True
    if not name.endswith(_DATA_ENDINGS):
        return name in _SECRET_NAMES
    stem = name.rpartition(".")[0].replace("-", "").replace("_", "")
    is_named = stem in _SECRET_STEMS and not name.endswith((".yaml", ".yml"))
    is_named = is_named or any(word in stem for word in _SECRET_WORDS)
    return is_named or name in _SECRET_NAMES or "/secrets/" in path


def _is_in_secret_tree(path: str) -> bool:
    return any(f"{tree}/" in f"{path}/" for tree in _SECRET_TREES if tree in path)


def _holds_secrets(path: str, home: str) -> bool:
    """Whether it is a folder, or all the files of one, that has a secret right inside."""
    folder = path.rstrip("*").rstrip("/")
    if folder.startswith("/proc/"):
        return folder.count("/") == 2 and (folder[6:].isdigit() or folder.endswith(("self", "*")))
    in_home = is_within(folder, home) and folder[len(home) + 1 :] in _HOLDERS_IN_HOME
    return in_home or folder.lower().endswith(("/.config", "/.docker"))


def _could_match(glob: str, name: str) -> bool:
    if not has_glob(glob) or (name.startswith(".") and not glob.startswith(".")):
        return glob == name
    if len(glob) > _LONGEST_NAME:
        return True
    from fnmatch import fnmatchcase

    # Shells have more kinds of brackets than fnmatch, so any character will do for them.
    return fnmatchcase(name, re.sub(r"\[[!^]?+\]?+(?:\[:\w+:\]|[^\]])*+\]", "?", glob))


def _could_name_secret(glob: str) -> bool:
    """Whether a glob aims at a secret: `.e*` and `*.pem*` do, while `*` and `*.json` do not."""
    names = ["id_rsa", "id_ed25519", "credentials", "shadow", "environ", "a.pem", "a.key", "a.env"]
    if glob.startswith(".") or not has_glob(glob[:4]):
        names += (*_SECRET_NAMES, ".env.local", ".env.production", ".config", "terraform.tfstate")
    elif len(glob.strip("*?.")) < 2:
        return False
    return any(_could_match(glob, name) for name in names)


def _could_enter_secret_tree(globs: list[str]) -> bool:
    """Whether a path that names the start of a secret tree can match the rest of it."""
    for first, *rest in (tree[1:].split("/") for tree in _SECRET_TREES):
        if first in globs:
            below = globs[globs.index(first) + 1 :]
            if len(below) >= len(rest) and all(map(_could_match, below, rest)):
                return True
    return False


# What follows only decides whether the guard asks. It never makes a command green.
_DATABASE_ENDINGS = (
    ".db", ".sqlite", ".sqlite3", ".db3", ".duckdb", ".mdb", ".accdb", ".rdb", ".aof", ".realm",
    ".dump", ".sql.gz", "-wal", ".tfstate.backup",
)  # fmt: skip
_PROFILES = frozenset((
    ".bashrc", ".bash_profile", ".bash_aliases", ".profile", ".zshrc", ".zprofile", ".zshenv",
    ".zlogin", "config.fish", ".gitconfig", ".vimrc", ".tmux.conf",
))  # fmt: skip
_DATA_FOLDER = (
    r"(?i)(?:^|/)[._]?(?:[\w.]*[_-])?(?:uploads?|(?:pg)?data|datasets?|db|databases?|backups?|dumps?"
    r"|media|storage|volumes?|state|notes|docs|drafts|private|local|certs?|keys|secrets|checkpoints"
    r"|models|weights|recordings|photos|attachments|idea|vscode)(?:/|$)"
)
_LITTER_ENDINGS = (
    "/.ds_store", "/thumbs.db", "/.metadata_never_index",
    "/._*", ".out", ".orig", ".rej", ".bak", ".tmp", ".swp",
    ".swo", "~", ".pyo", ".py[co]", ".py[cod]", ".class", ".gcda", ".gcno", ".profraw", ".pid",
    "/.coverage*", "/.coverage.*", ".log*", ".log.*", "/coverage.xml",
)  # fmt: skip
_XCODE_CACHE = "Library/Developer/Xcode/DerivedData"
_OFTEN_GENERATED = frozenset(("bin", "tmp", "temp", ".tmp", "logs", "vendor", "deps", ".terraform"))
LOCK_FILES = (
    "/package-lock.json", "/yarn.lock", "/pnpm-lock.yaml", "/bun.lock", "/bun.lockb", "/uv.lock",
    "/poetry.lock", "/Cargo.lock", "/Gemfile.lock", "/composer.lock", "/Podfile.lock",
    "/pubspec.lock", "/mix.lock", "/.terraform.lock.hcl",
)  # fmt: skip


def is_irreplaceable(path: str, places: frozenset[Place]) -> bool:
    """Whether it is named as a secret, a database or a shell profile, which no build remakes."""
    if Place.TEMPORARY in places or Place.BUILD in places or is_litter(path):
        return False
    name = path.rpartition("/")[2].lower()
    is_database = name.endswith(_DATABASE_ENDINGS) and not name.startswith(("test", "tmp", "temp."))
    return is_database or Place.SECRET in places or name in _PROFILES


def is_litter(path: str) -> bool:
    """Whether it is named as what editors, compilers and file managers leave lying around."""
    return path.lower().endswith(_LITTER_ENDINGS)


def is_user_cache(path: str, home: str) -> bool:
    """Whether it is one program's cache in the user's home."""
    folders = (".cache", "Library/Caches", ".npm")
    below = path.rstrip("/*").removeprefix(f"{home}/")
    is_named = below.startswith(tuple(f"{folder}/" for folder in folders))
    return is_named or is_within_any(below, (*DEPENDENCY_CACHES, _XCODE_CACHE))


def is_named_as_data(below_root: str) -> bool:
    """Whether it lies in a folder such as `uploads`, which git ignores though people filled it."""
    is_cache = "cache" in below_root.split("/")
    return not is_cache and re.search(_DATA_FOLDER, below_root) is not None


def is_often_generated(below_root: str) -> bool:
    """Whether it lies in a folder such as `bin`, which some projects generate and others write."""
    return not _OFTEN_GENERATED.isdisjoint(below_root.split("/"))
