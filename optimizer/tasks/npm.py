"""Scripts in package.json, for npm, pnpm, yarn and bun."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from optimizer.light_json import loads
from optimizer.tasks import Request, Step
from optimizer.tasks.files import (
    Table,
    existing,
    folders_to_search,
    load,
    reachable,
    strings,
    table,
)
from optimizer.tasks.packages import selected_folders

_FAN_OUT = re.compile(
    r"(?<![\w-])(npm-run-all2?|run-[sp]|concurrently|conc)(?:@\S+)?(?![\w-])"
    r"""((?:[^;&|\n"'\\]|\\[\s\S]|'[^']*+'|"(?:[^"\\]|\\.)*+")*+)"""
)
_ARGUMENT = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|([^\s'")]+)""")
_SHORTCUT = re.compile(r"(?:npm|pnpm|yarn|bun|node|deno):([^\s(]+)\S*\s*(.*)", re.DOTALL)
_CONCURRENTLY_LABELS = ("-n", "--names", "-c", "--prefix-colors", "-p", "--prefix")


def steps(request: Request) -> list[Step] | None:
    """The steps of a script in the nearest package, or in each selected one."""
    if request.packages:
        paths = existing(selected_folders(request), "package.json")
    else:
        paths = existing(folders_to_search(request), "package.json")[:1]
    found = (request.remembered(package_steps, path, request.name) for path in paths)
    return [step for steps in found for step in steps] or None


def package_steps(path: str, name: str) -> list[Step]:
    """The steps of a script in one package.json."""
    manifest = load(path, loads)
    scripts = {n: t for n, t in table(manifest.get("scripts")).items() if isinstance(t, str)}
    wireit = table(manifest.get("wireit"))

    def triggered(script: str) -> list[str]:
        hooks = [hook for hook in (f"pre{script}", f"post{script}") if hook in scripts]
        patterns = [pattern for pattern, _ in _started(scripts[script]) if pattern]
        patterns += _wireit_dependencies(wireit, script)
        return hooks + [other for p in patterns for other in _matching(p, scripts)]

    folder = posixpath.dirname(path)
    return [
        Step(script, folder, text)
        for script in reachable(_requested(name, scripts), triggered)
        for text in (
            scripts[script],
            *_commands(scripts[script], scripts),
            *_wireit_steps(wireit, script),
        )
    ]


def _requested(name: str, scripts: dict[str, str]) -> list[str]:
    """pnpm takes `/regex/` for a name; any script may match it."""
    if name in scripts:
        return [name]
    return list(scripts) if name.startswith("/") else []


def _started(text: str) -> Iterator[tuple[str, str]]:
    """What a program such as `run-s` starts: a script pattern and its arguments, or a command."""
    for program, written in _FAN_OUT.findall(text):
        words = (re.sub(r"\\(.)", r"\1", "".join(parts)) for parts in _ARGUMENT.findall(written))
        for word in words:
            if not program.startswith("conc"):
                pattern, _, arguments = word.strip().partition(" ")
                if pattern:
                    yield pattern, arguments
            elif word in _CONCURRENTLY_LABELS:
                next(words, None)
            elif shortcut := _SHORTCUT.match(word):
                yield shortcut[1].replace("*", "**"), shortcut[2]
            elif not word.startswith("-"):
                yield "", word


def _commands(text: str, scripts: dict[str, str]) -> Iterator[str]:
    """Commands that `text` starts. A script given arguments is one, since they may change it."""
    for pattern, rest in _started(text):
        if not pattern:
            yield rest
        elif rest:
            yield from (f"npm run {name} {rest}" for name in _matching(pattern, scripts))


def _matching(pattern: str, scripts: dict[str, str]) -> list[str]:
    """`*` stays between two colons and `**` does not. Alternatives count as anything."""
    if pattern in scripts:
        return [pattern]
    glob = re.sub(r"[{(].*[})]|\$.*|^!.*", "**", re.sub(r"[!@+?*](?=\()", "", pattern))
    glob = glob.replace("**:", "**")
    return [
        name
        for name in scripts
        if fnmatchcase(name, glob) and ("**" in glob or name.count(":") == glob.count(":"))
    ]


def _wireit_dependencies(wireit: Table, script: str) -> list[str]:
    listed = table(wireit.get(script)).get("dependencies")
    entries = listed if isinstance(listed, list) else []
    return strings([table(entry).get("script", entry) for entry in entries])


def _wireit_steps(wireit: Table, script: str) -> Iterator[str]:
    """Its command, and the scripts that it needs from other packages or from wireit alone."""
    yield from strings(table(wireit.get(script)).get("command"))
    for needed in reachable([script], lambda name: _wireit_dependencies(wireit, name))[1:]:
        folder, _, name = needed.partition(":")
        if folder.startswith("."):
            yield f"cd {folder} && npm run {name}"
        yield from strings(table(wireit.get(needed)).get("command"))
