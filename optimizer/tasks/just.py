"""Recipes of just: reading a justfile with its imports, and the commands that a recipe runs."""

import posixpath
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import islice, product

from optimizer.errors import PermoptError
from optimizer.light_typing import NamedTuple
from optimizer.tasks import Request, Step
from optimizer.tasks.files import (
    existing,
    folders_to_search,
    join,
    names_in,
    reachable,
    read,
    runs_in_shell,
    unreadable,
)

STRING = (
    r"""(?:'''[\s\S]*?'''|\"\"\"[\s\S]*?\"\"\"|```[\s\S]*?```"""
    r"""|'[^']*+'|"(?:[^"\\]|\\[\s\S])*+"|`[^`]*+`)"""
)
NAME = r"[A-Za-z_][\w-]*+"
_TOKEN = re.compile(rf"{STRING}|#.*|\\\n|[^'\"`#\\\n(){{}}\[\]]+|[\s\S]")
_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_BODY = re.compile(r"(?:[ \t]*\n|[ \t].*\n?)*+")
_HEADER = re.compile(rf"@?({NAME})((?:{STRING}|[^:'\"`])*+):(?!=)([\s\S]*)")
_VARIABLE = re.compile(rf"(?:(export|set|alias|eager)\s+)?({NAME})(?:\([^)]*\))?\s*:=\s*([\s\S]*)")
_SOURCE = re.compile(rf"(?:import|mod(?:\?|\b)\s*({NAME}))\??\s*(?:x?({STRING}))?")


class Recipe(NamedTuple):
    """A recipe as it is written."""

    parameters: str
    dependencies: str
    body: str
    attributes: str


def justfile_in(folder: str) -> str | None:
    """The folder's justfile, in any spelling."""
    names = [name for name in names_in(folder) if name.lower() in ("justfile", ".justfile")]
    return next(iter(existing([folder], *names)), None)


class Justfile:
    """One module. A name has several recipes where they differ by system."""

    def __init__(self, path: str) -> None:
        self.folder = posixpath.dirname(path)
        self.recipes: dict[str, list[Recipe]] = {}
        self.variables: dict[str, str] = {}
        self.exported: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.settings: dict[str, str] = {}
        self.modules: dict[str, str] = {}
        """The path of each submodule."""
        self._paths = [path]
        for source in self._paths:
            importers = dict(self.variables)
            self._parse(source)
            self.variables |= importers

    def _parse(self, path: str) -> None:
        text = read(path)
        attributes = ""
        position = 0
        while position < len(text):
            item, position = _item_at(text, position)
            if item.startswith("["):
                attributes += item
            elif item:
                if not self._is_declaration(item, posixpath.dirname(path)):
                    header, body = _HEADER.fullmatch(item), _BODY.match(text, position)
                    if not header or not body:
                        line = text.count("\n", 0, position - 1) + 1
                        raise unreadable(path, f"line {line} is not understood")
                    recipe = Recipe(header[2], header[3], textwrap.dedent(body[0]), attributes)
                    self.recipes.setdefault(header[1], []).append(recipe)
                    position = body.end()
                attributes = ""

    def _is_declaration(self, item: str, folder: str) -> bool:
        if variable := _VARIABLE.fullmatch(item):
            kinds = {"set": self.settings, "alias": self.aliases}
            kinds.get(variable[1], self.variables)[variable[2]] = variable[3]
            if variable[1] == "export":
                self.exported.add(variable[2])
        elif flag := re.fullmatch(rf"(?:set|unexport)\s+({NAME})", item):
            self.settings[flag[1]] = "true"
        elif source := _SOURCE.fullmatch(item):
            self._add_source(folder, source[1], (source[2] or "").strip("'\""))
        else:
            return False
        return True

    def _add_source(self, folder: str, module: str | None, given: str) -> None:
        if module is None:
            self._paths += [path for path in existing([folder], given) if path not in self._paths]
            return
        files = existing([folder], given or f"{module}.just", f"{given or module}/mod.just")
        if path := files[0] if files else justfile_in(f"{folder}/{given or module}"):
            self.modules[module] = path


def _item_at(text: str, start: int) -> tuple[str, int]:
    """A line without its comment, and where it ends. Strings and brackets continue it."""
    pieces: list[str] = []
    depth = 0
    for match in _TOKEN.finditer(text, start):
        token = match[0]
        if token == "\n" and depth <= 0:
            return "".join(pieces).strip(), match.end()
        depth += _NESTING.get(token, 0)
        pieces.append(" " if token[0] in "#\\" else token)
    return "".join(pieces).strip(), len(text)


_UNKNOWN = "${JUST_VALUE}"
_MOST_VARIANTS = 64
_LONGEST_VALUE = 100_000
_DEPENDENCY = re.compile(
    rf"\(\s*([\w:-]+)((?:{STRING}|\((?:{STRING}|[^()])*+\)|[^()])*+)\)|([\w:-]+)"
)
_PARAMETER = re.compile(rf"([+*]?)\$?({NAME})(?:\s*=\s*({STRING}|\([^)]*\)|{NAME}))?")
_SHELL_CALL = re.compile(rf"shell\(\s*({STRING})|({STRING})")


class _Run(NamedTuple):
    """A recipe of a module, with the expressions that it is given as arguments."""

    path: str
    name: str
    arguments: tuple[str, ...] = ()


def steps(request: Request) -> list[Step] | None:
    """What loading the justfile runs, and the lines of a recipe and its dependencies.

    For `just test` and the recipe `test: build`, those are the lines of `test` and of `build`.
    """
    load = cache(Justfile)

    def find(path: str, name: str, arguments: tuple[str, ...] = ()) -> list[_Run]:
        justfile = load(path)
        name = justfile.aliases.get(name, name)
        module, _, rest = name.partition("::")
        if module in justfile.modules:
            # `just module recipe` does not show which recipe is meant.
            inner = justfile.modules[module]
            names = [rest] if rest else list(load(inner).recipes)
            return [run for name in names for run in find(inner, name, arguments)]
        name = name or _default(justfile)
        return [_Run(path, name, arguments)] if name in justfile.recipes else []

    def triggered(run: _Run) -> Iterator[_Run]:
        for recipe in load(run.path).recipes[run.name]:
            given = _bound(recipe, run.arguments)
            for called, written, plain in _DEPENDENCY.findall(recipe.dependencies):
                arguments = tuple(given.get(a, a) for a in re.findall(rf"{STRING}|\S+", written))
                yield from find(run.path, called or plain, arguments)

    for path in filter(None, map(justfile_in, folders_to_search(request))):
        if runs := reachable(find(path, request.name), triggered):
            loading = [
                Step(runs[0].name, load(module).folder, command)
                for module in dict.fromkeys([path, *(run.path for run in runs)])
                for command in _commands(" ".join(load(module).variables.values()))
            ]
            return loading + [s for run in runs for s in _own_steps(load(run.path), run, request)]
        if load(path).settings.get("fallback") != "true":
            break
    return None


def _default(justfile: Justfile) -> str:
    marked = (
        name
        for name, recipes in justfile.recipes.items()
        if any(re.search(r"[\[,]\s*default\s*[\],]", recipe.attributes) for recipe in recipes)
    )
    return next(marked, next(iter(justfile.recipes), ""))


def _bound(recipe: Recipe, arguments: tuple[str, ...]) -> dict[str, str]:
    """The expression that each parameter stands for."""
    given = {}
    for index, (repeats, name, default) in enumerate(_PARAMETER.findall(recipe.parameters)):
        passed = arguments[index:] if repeats else arguments[index : index + 1]
        absent = "''" if repeats == "*" else f"'{_UNKNOWN}'"
        given[name] = " + ' ' + ".join(passed) or default or absent
        if len(given[name]) > _LONGEST_VALUE:
            raise PermoptError("The justfile's arguments expand to too much text.")
    return given


def _own_steps(justfile: Justfile, run: _Run, request: Request) -> Iterator[Step]:
    for recipe in justfile.recipes[run.name]:
        folder = join(justfile.folder, _unquoted(justfile.settings.get("working-directory", "")))
        if moved := re.search(rf"working-directory\s*[:(]\s*({STRING})", recipe.attributes):
            folder = join(folder, _unquoted(moved[1]))
        elif "no-cd" in recipe.attributes or justfile.settings.get("no-cd") == "true":
            folder = request.folder
        given = _bound(recipe, run.arguments)
        names = {"justfile_directory": f"'{justfile.folder}'", **justfile.variables, **given}
        expressions = [*given.values(), recipe.dependencies, *_pieces(recipe.body)[1::2]]
        texts = list(_commands(" ".join(expressions)))
        for line in _lines(recipe):
            pieces = enumerate(_pieces(line))
            texts += _joined([_values(p, names) if i % 2 else [p] for i, p in pieces])
        exported = justfile.variables if "export" in justfile.settings else justfile.exported
        values = " ".join([*expressions, *(justfile.variables[name] for name in sorted(exported))])
        yield from (Step(run.name, folder, text, values) for text in texts)


def _lines(recipe: Recipe) -> list[str]:
    """A script is one step, or none if it is not shell. Otherwise each line is one."""
    body = recipe.body.strip("\n")
    script = re.search(r"\bscript\b(?:[:(]\s*['\"]([^'\"]*))?", recipe.attributes)
    if script or body.startswith("#!"):
        interpreter = f"#!/{script[1] or 'sh'}" if script else body
        return [body] if runs_in_shell(interpreter) else []
    return [line.lstrip("@- \t") for line in re.sub(r"\\\n\s*", "", body).splitlines()]


def _pieces(line: str) -> list[str]:
    """Text and `{{expressions}}` by turns."""
    return re.split(r"(?<!\{)\{\{(?!\{\{)((?:(?!\{\{).)*?)\}\}", line)


def _commands(expression: str) -> Iterator[str]:
    """What backticks and `shell()` run."""
    for called, string in _SHELL_CALL.findall(expression):
        if called or string.startswith("`"):
            yield _unquoted(called or string)


def _values(expression: str, names: dict[str, str]) -> list[str]:
    """What an expression may stand for: each branch of an `if`, a default in `env()`."""
    expression = expression.strip()
    if re.match(r"if\b", expression):
        branches = re.findall(rf"{STRING}|\{{((?:{STRING}|[^{{}}])*+)\}}", expression)
        return [value for b in branches if b for value in _values(b, names)] or [_UNKNOWN]
    terms = re.findall(rf"({STRING})|({NAME})(\((?:{STRING}|[^()])*+\))?|(/)", expression)
    choices = []
    for string, name, call, slash in terms:
        if slash or (string and string[0] != "`"):
            choices.append([slash or _unquoted(string)])
        elif name in names:
            choices.append(_values(names[name], {n: v for n, v in names.items() if n != name}))
        elif name.startswith(("require", "which")) or (name.startswith("env") and "," in call):
            choices.append(_values(call[1:-1].split(",", 1)[-1], names))
        else:
            choices.append([_UNKNOWN])
    return _joined(choices)


def _joined(choices: list[list[str]]) -> list[str]:
    texts = ["".join(parts) for parts in islice(product(*choices), _MOST_VARIANTS + 1)]
    if len(texts) > _MOST_VARIANTS or len(texts[0]) > _LONGEST_VALUE:
        raise PermoptError("The justfile's variables expand to too much text.")
    return texts


def _unquoted(string: str) -> str:
    is_triple = len(string) >= 6 and string[:3] == string[0] * 3
    text = textwrap.dedent(string[3:-3]) if is_triple else string[1:-1]
    return text.replace('\\"', '"').replace("\\n", "\n") if string[:1] == '"' else text
