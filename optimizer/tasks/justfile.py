"""Reading a justfile, with its imports, into recipes and variables."""

import posixpath
import re
import textwrap

from optimizer.light_typing import NamedTuple
from optimizer.tasks.files import existing, names_in, read, unreadable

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
