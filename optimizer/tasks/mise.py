"""Tasks of mise: in its TOML files and as files in its task folders."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import dropwhile

from optimizer.light_typing import NamedTuple
from optimizer.tasks import Request, Step
from optimizer.tasks.files import (
    Table,
    existing,
    folders_to_search,
    join,
    load,
    names_in,
    reachable,
    read,
    runs_in_shell,
    strings,
    table,
    unreadable,
)
from optimizer.tasks.packages import expand
from optimizer.workspace.paths import native

_CONFIGS = (
    ".config/mise/conf.d/*.toml", ".config/mise/config*.toml", ".config/mise*.toml",
    ".mise/config*.toml", "mise/config*.toml", "mise.toml", "mise.*.toml",
)  # fmt: skip
_TASK_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks", "mise/tasks")
_HEADER = re.compile(r"(?m)^(?:#|//|::) ?(?:MISE|\[MISE\]|mise)[ \t]+(.*)")
_OPENING = r"\{%-?\s*(?:if|for)\b"
_INNERMOST_BLOCK = re.compile(
    rf"{_OPENING}[^%]*%\}}((?:(?!{_OPENING}).)*?)\{{%-?\s*end(?:if|for)[^%]*%\}}", re.DOTALL
)
_MOST_VARIANTS = 256


class _Task(NamedTuple):
    name: str
    root: str
    body: Table
    variables: Table


def steps(request: Request) -> list[Step] | None:
    """The steps of a task and of all that it depends on."""
    tasks: list[_Task] = []
    for folder in folders_to_search(request):
        nearer = {task.name for task in tasks}
        tasks += [task for task in request.remembered(_tasks_in, folder) if task.name not in nearer]

    def matching(pattern: str) -> list[int]:
        if pattern.startswith("//") and len({task.root for task in tasks}) > 1:
            return []  # It names the top's task, which a nearer one may hide here.
        glob = re.sub(r"\{.*\}", "*", pattern.removeprefix("//").removeprefix(":"))
        return [
            index
            for index, task in enumerate(tasks)
            for name in (task.name, *strings(task.body.get("alias")))
            if name == pattern or fnmatchcase(name, glob.replace("**:", "*"))
        ]

    def triggered(index: int) -> list[int]:
        return [other for name, *_ in _references(tasks[index].body) for other in matching(name)]

    run = reachable(matching(request.name or "default"), triggered)
    return [step for i in run for step in _own_steps(tasks[i], request, matching)] if run else None


def _tasks_in(root: str) -> list[_Task]:
    """Every definition in one folder, whichever of its files would win."""
    hidden = [name for name in names_in(root) if fnmatchcase(name, ".mise*.toml")]
    paths = [path for pattern in _CONFIGS for path in expand(root, pattern)]
    configs = [load(path, _toml) for path in existing([root], *paths, *hidden)]

    def merged(key: str) -> Table:
        return {name: value for c in configs for name, value in table(c.get(key)).items()}

    keys = ("task_config", "task_templates", "vars", "env")
    settings, templates, variables, environment = map(merged, keys)
    bodies = [item for config in configs for item in table(config.get("tasks")).items()]
    for include in strings(settings.get("includes")) or _TASK_FOLDERS:
        for path in [join(root, include)] if include.startswith("/") else expand(root, include):
            bodies += _included(path, ())
    tasks = []
    for name, written in bodies:
        body = written if isinstance(written, dict) else {"run": written}
        template = table(templates.get(str(body.get("extends"))))
        body = {"dir": settings.get("dir"), **template, **body}
        body["env"] = environment | table(body.get("env"))
        tasks.append(_Task(name, root, body, variables))
    return tasks


def _included(path: str, names: tuple[str, ...]) -> Iterator[tuple[str, object]]:
    if not os.path.isfile(native(path)):
        for name in names_in(path):
            if not name.startswith("."):
                yield from _included(f"{path}/{name}", (*names, name))
    elif path.endswith(".toml"):
        yield from load(path, _toml).items()
    else:
        name = ":".join(names).removesuffix(":_default")
        header = _header(path)
        aliases = [*strings(header.get("alias")), *strings(header.get("aliases")), name]
        yield posixpath.splitext(name)[0], {**header, "alias": aliases, "file": path}


def _header(path: str) -> Table:
    """The `#MISE key=value` comments of a file task. A value may span several of them."""
    header: Table = {}
    pending = ""
    for line in _HEADER.findall(read(path)):
        pending += line + "\n"
        try:
            fields = _toml(pending)
        except ValueError:
            if not re.match(r"[\w.]+\s*=\s*[\[{]", pending):
                pending = ""
            continue
        pending = ""
        for key, value in fields.items():
            is_list = isinstance(value, list) and isinstance(header.get(key), list)
            header[key] = header[key] + value if is_list else value
    if pending:
        raise unreadable(path, "its #MISE header is not valid TOML")
    return header


def _entries(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _references(body: Table) -> Iterator[list[str]]:
    """The tasks that a task starts, each followed by its arguments. A tag may select any."""
    entries = [*_entries(body.get("depends")), *_entries(body.get("depends_post"))]
    entries += [entry for entry in _entries(body.get("run")) if isinstance(entry, dict)]
    for entry in entries:
        if isinstance(entry, dict):
            names = strings(entry.get("task", entry.get("tasks", "*")))
            calls = [" ".join([name, *strings(entry.get("args"))]) for name in names]
        else:
            calls = [" ".join(strings(entry))]
        for call in calls:
            words = re.sub(r"\{\{.*?\}\}", "*", call).split()
            if words := list(dropwhile(lambda word: "=" in word, words)):
                yield words


def _own_steps(
    task: _Task, request: Request, matching: Callable[[str], list[int]]
) -> Iterator[Step]:
    """The commands of one task, with the templates that are known filled in.

    `run = "go test {{vars.packages}}"` gives `go test ./...` if the file defines that variable.
    """
    known = {f"vars.{name}": value for name, value in task.variables.items()}
    known |= {f"vars.{name}": value for name, value in table(task.body.get("vars")).items()}
    known |= {"config_root": task.root, "cwd": request.folder}

    def render(text: str) -> str:
        def value(match: re.Match[str]) -> str:
            found = known.get(match[1].strip())
            return found if isinstance(found, str) else "${TEMPLATE_VALUE}"

        return re.sub(r"\{\{-?([^{}]*?)-?\}\}", value, re.sub(r"\{%[^%]*%\}", " ", text))

    def step(text: str, source: str = "") -> Step:
        expressions = re.findall(r"\{\{[^{}]*\}\}", source)
        values = [*strings(list(task.body["env"].values())), *expressions]
        return Step(task.name, folder, text, " ".join(values))

    folder = join(task.root, render("".join(strings(task.body.get("dir")))))
    for words in _references(task.body):
        # Arguments may change what a task does, and one that is not found here is an unknown one.
        if len(words) > 1 or not matching(words[0]):
            yield step(" ".join(["mise", "run", *words]))
    for text in strings(task.body.get("run")) + strings(task.body.get("run_windows")):
        for _, command in re.findall(r"""exec\(\s*command\s*=\s*(["'`])(.*?)\1""", text):
            yield step(command)
        if runs_in_shell(text):  # It is rendered twice, as one variable may hold another.
            yield from (step(render(render(each)), each) for each in _variants(text, task))
    for file in strings(task.body.get("file")):
        path = join(task.root, render(file))
        is_shell = os.path.isfile(native(path)) and runs_in_shell(text := read(path))
        yield step(text if is_shell else shlex.quote(path))


def _variants(text: str, task: _Task) -> Iterator[str]:
    """Each way through a template: `a{% if x %} -b{% endif %}` gives `a -b` and `a`."""
    texts = [text]
    for each in texts:
        if len(texts) > _MOST_VARIANTS:
            raise unreadable(task.root, f"its task {task.name} has too many conditions")
        if block := _INNERMOST_BLOCK.search(each):
            branches = re.split(r"\{%-?\s*el(?:se|if)\b[^%]*%\}", block[1])
            branches += [] if re.search(r"\{%-?\s*else\b", block[1]) else [""]
            texts += [each[: block.start()] + branch + each[block.end() :] for branch in branches]
        else:
            yield each


def _toml(text: str) -> Table:
    import tomllib  # Slow to import, and only needed where there is a file to read.

    return tomllib.loads(text)
