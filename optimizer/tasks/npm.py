"""Scripts in package.json, for npm, pnpm, yarn and bun, and the tasks of turbo, nx and lerna."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from optimizer.light_json import loads
from optimizer.tasks import Request, Step
from optimizer.tasks.files import (
    Table,
    existing,
    folders_to_search,
    join,
    load,
    parse_jsonc,
    reachable,
    strings,
    table,
)
from optimizer.tasks.packages import folders_with, selected_folders, top_and_patterns

_FAN_OUT = re.compile(
    r"(?<![\w-])(npm-run-all2?|run-[sp]|concurrently|conc)(?:@\S+)?(?![\w-])"
    r"""((?:[^;&|\n"'\\]|\\[\s\S]|'[^']*+'|"(?:[^"\\]|\\.)*+")*+)"""
)
_ARGUMENT = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|([^\s'")]+)""")
_SHORTCUT = re.compile(r"(?:npm|pnpm|yarn|bun|node|deno):([^\s(]+)\S*\s*(.*)", re.DOTALL)
_CONCURRENTLY_LABELS = ("-n", "--names", "-c", "--prefix-colors", "-p", "--prefix")
_TASK_TABLES = ("scripts", "tasks", "pipeline", "targets", "targetDefaults")


def steps(request: Request) -> list[Step] | None:
    """The steps of a script in the nearest package, or in each selected one."""
    paths = existing(selected_folders(request), "package.json")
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
    config = " ".join(strings(list(table(manifest.get("config")).values())))
    return [
        Step(script, folder, text, config)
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
    return _listed(table(wireit.get(script)).get("dependencies"), "script")


def _listed(entries: object, key: str) -> list[str]:
    """The strings of a list, where a table may hold one under `key`."""
    return strings([table(e).get(key, e) for e in entries]) if isinstance(entries, list) else []


def _wireit_steps(wireit: Table, script: str) -> Iterator[str]:
    """Its command, and the scripts that it needs from other packages or from wireit alone."""
    yield from strings(table(wireit.get(script)).get("command"))
    for needed in reachable([script], lambda name: _wireit_dependencies(wireit, name))[1:]:
        folder, _, name = needed.partition(":")
        if folder.startswith("."):
            yield f"cd {folder} && npm run {name}"
        yield from strings(table(wireit.get(needed)).get("command"))


def monorepo_steps(request: Request) -> list[Step] | None:
    """The steps of a task, and of all that it depends on, in every project.

    Projects are not told apart: `web#build`, `web:build` and `^build` all mean each `build`.
    """
    top, folders = _projects(request)
    configs = {folder: request.remembered(_config_in, folder) for folder in (top, *folders)}
    tasks = [item for config in configs.values() for item in config["tasks"]]
    projects = {name for config in configs.values() for name in config["names"]}

    def meant_by(reference: str) -> list[str]:
        name = reference.removeprefix("^").rpartition("#")[2]
        project, _, target = name.partition(":")
        # In nx, a configuration may follow the target: `web:build:production`.
        names = [name, target, target.rpartition(":")[0]] if project in projects else [name]
        known = (key for key, _ in tasks if "*" in name and fnmatchcase(key, name))
        return [*filter(None, names), *known]

    def needs(reference: str) -> Iterator[str]:
        for name in meant_by(reference):
            keys = _keys_of(name, tasks)
            for key, body in tasks:
                if key in keys or fnmatchcase(name, key.rpartition("#")[2]):
                    yield from _listed(body.get("dependsOn"), "target") + strings(body.get("with"))
                    yield from strings(table(body.get("options")).get("script"))

    found: list[Step] = []
    unseen: list[Step] = []
    for reference in reachable([request.name], needs):
        before = len(found)
        for name in meant_by(reference):
            # turbo runs the top's own script only as the task `//#name`.
            is_top_task = reference.startswith("//#") or f"//#{name}" in dict(tasks)
            for path in existing([top, *folders] if is_top_task else folders, "package.json"):
                found += request.remembered(package_steps, path, name)
            for folder in folders:
                found += _target_steps(name, folder, top, configs)
        # A plugin may supply the target, and a configuration loads its own `.env` file.
        if (len(found) == before or reference.count(":") > 1) and existing([top], "nx.json"):
            unseen.append(Step(reference, top, shlex.quote(f"nx/{reference}")))
    return found + unseen if found else None


def _projects(request: Request) -> tuple[str, list[str]]:
    """The top of the monorepo, and the folders of its projects."""
    for path in existing(folders_to_search(request), "nx.json", "lerna.json")[:1]:
        request = request._replace(folder=posixpath.dirname(path))
    top, patterns = top_and_patterns(request)
    folders = list(folders_with(request, "package.json", top, patterns))
    for path in existing([request.folder], "lerna.json"):
        listed = strings(load(path, parse_jsonc).get("packages"))
        folders += folders_with(request, "package.json", request.folder, listed)
    if existing([request.folder], "nx.json"):
        top = request.folder
        folders += folders_with(request, "project.json", top, ["**"])
        folders += [top for path in existing([top], "package.json") if "nx" in load(path, loads)]
    return top, list(dict.fromkeys(folders))


def _config_in(folder: str) -> Table:
    """What a project is called, and each task that its files describe."""
    files = ("package.json", "project.json", "nx.json", "turbo.json", "turbo.jsonc")
    configs = [load(path, parse_jsonc) for path in existing([folder], *files)]
    configs += [table(config.get("nx")) for config in configs]
    tables = [table(config.get(key)) for config in configs for key in _TASK_TABLES]
    return {
        "names": [posixpath.basename(folder), *strings([each.get("name") for each in configs])],
        "tasks": [(name, table(body)) for each in tables for name, body in each.items()],
    }


def _keys_of(name: str, tasks: list[tuple[str, Table]]) -> list[str]:
    """nx keeps a target's defaults under its name or under its executor."""
    return [name, *strings([body.get("executor") for key, body in tasks if key == name])]


def _target_steps(name: str, folder: str, top: str, configs: dict[str, Table]) -> Iterator[Step]:
    """What a target of nx runs in each of its configurations. An executor is unseen code."""
    own = [body for key, body in configs[folder]["tasks"] if key == name]
    keys = _keys_of(name, configs[folder]["tasks"])
    bodies = [body for key, body in configs[top]["tasks"] if own and key in keys] + own
    written = [{"command": body["command"]} for body in bodies if "command" in body]
    executors = [f"nx/{body['executor']}" for body in bodies if "executor" in body]
    usual = {key: value for body in bodies for key, value in table(body.get("options")).items()}

    def filled(text: str) -> str:
        text = text.replace("{workspaceRoot}", ".")
        return text.replace("{projectRoot}", posixpath.relpath(folder, top))

    configurations = [each for b in bodies for each in table(b.get("configurations")).values()]
    for configuration in [usual, *configurations, *written]:
        options = usual | table(configuration)
        commands = _listed(options.get("commands"), "command")
        commands.append(" ".join(strings(options.get("command"))))
        commands = list(filter(None, commands)) or executors
        flags = [f"--{key}" for key, on in options.items() if on is True]
        ending = " ".join([*strings(options.get("args")), *flags])
        cwd = join(top, filled("".join(strings(options.get("cwd")))))
        # Options may or may not be handed on to a command.
        for text in [*commands, *(f"{command} {ending}" for command in commands if ending)]:
            yield Step(name, cwd, filled(text))
