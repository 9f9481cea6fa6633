"""Tasks in deno.json."""

import posixpath
from fnmatch import fnmatchcase

from optimizer.tasks import Request, Step
from optimizer.tasks.files import (
    Table,
    existing,
    folders_to_search,
    load,
    parse_jsonc,
    reachable,
    strings,
    table,
)
from optimizer.tasks.npm import package_steps
from optimizer.tasks.packages import expand

_CONFIGS = ("deno.json", "deno.jsonc")


def steps(request: Request) -> list[Step] | None:
    """The steps of the nearest task of that name. Deno runs package.json scripts too."""
    folders = folders_to_search(request)
    if request.packages:
        members = [folder for path in existing(folders, *_CONFIGS) for folder in _members(path)]
        found = [_steps_in([folder, *folders], request.name) for folder in (folders[0], *members)]
        return [step for steps in found for step in steps or ()] or None
    return _steps_in(folders, request.name)


def _steps_in(folders: list[str], name: str) -> list[Step] | None:
    tasks: dict[str, tuple[str, Table]] = {}
    for path in existing(reversed(folders), "package.json", *reversed(_CONFIGS)):
        key = "scripts" if path.endswith("package.json") else "tasks"
        for task, body in table(load(path, parse_jsonc).get(key)).items():
            tasks[task] = path, table(body) or {"command": body}

    def matching(patterns: list[str]) -> list[str]:
        return [task for task in tasks for p in patterns if task == p or fnmatchcase(task, p)]

    def own_steps(task: str) -> list[Step]:
        path, body = tasks[task]
        if path.endswith("package.json"):
            return package_steps(path, task)
        return [Step(task, posixpath.dirname(path), text) for text in strings(body.get("command"))]

    run = reachable(matching([name]), lambda t: matching(strings(tasks[t][1].get("dependencies"))))
    return [step for task in run for step in own_steps(task)] if run else None


def _members(path: str) -> list[str]:
    listed = load(path, parse_jsonc).get("workspace")
    patterns = strings(table(listed).get("members", listed))
    return [folder for pattern in patterns for folder in expand(posixpath.dirname(path), pattern)]
