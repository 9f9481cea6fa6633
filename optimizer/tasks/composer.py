"""Scripts in composer.json."""

import posixpath
import re

from optimizer.light_json import loads
from optimizer.tasks import Request, Step
from optimizer.tasks.files import existing, folders_to_search, load, reachable, strings, table

_PHP_CALLBACK = re.compile(r"[\w\\]+::\w+|[\w\\]+\\\w*Command")


def steps(request: Request) -> list[Step] | None:
    """The steps of a script and of those that it names as `@script`."""
    paths = existing(folders_to_search(request), "composer.json")
    manifest = load(paths[0], loads) if paths else {}
    scripts = {name: strings(lines) for name, lines in table(manifest.get("scripts")).items()}
    aliases = table(manifest.get("scripts-aliases"))
    first = [name for name in scripts if request.name in (name, *strings(aliases.get(name)))]
    if not first:
        return None

    def reference(line: str) -> str | None:
        name = line.partition(" ")[0]
        return name[1:] if name.startswith("@") and name[1:] in scripts else None

    def triggered(name: str) -> list[str]:
        others = (f"pre-{name}", f"post-{name}", *map(reference, scripts[name]))
        return [other for other in others if other is not None and other in scripts]

    def shell_texts(line: str, callers: tuple[str, ...] = ()) -> list[str]:
        if _PHP_CALLBACK.fullmatch(line.partition(" ")[0]):
            return []
        if name := reference(line):
            arguments = line[len(name) + 1 :]
            passed_on = scripts[name] if arguments and name not in callers else []
            return [
                t for each in passed_on for t in shell_texts(each + arguments, (*callers, name))
            ]
        return [_shell(line)]

    return [
        Step(name, posixpath.dirname(paths[0]), text)
        for name in reachable([*first, *{"pre-command-run"} & set(scripts)], triggered)
        for line in scripts[name]
        for text in shell_texts(line)
    ]


def _shell(line: str) -> str:
    line = re.sub(r" @(?:no_)?additional_args", "", line)
    return re.sub(r"^@putenv ", "export ", line).removeprefix("@")
