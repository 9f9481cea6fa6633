"""Reading a makefile and its includes into rules and variables."""

import re
from collections.abc import Iterator

from optimizer.light_typing import NamedTuple
from optimizer.tasks.files import existing, read
from optimizer.tasks.make_variables import MakeVariables, split_outside_references
from optimizer.tasks.packages import expand

_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_ASSIGNMENT = re.compile(
    _MODIFIERS + r"((?>\$[({][^)}]*[)}]|[^\s:=;])+?)\s*(:{0,3}=|[?+!]=)\s*(.*)", re.DOTALL
)
_DEFINE = re.compile(_MODIFIERS + r"define\s+([^\s:?+!=]+)\s*(:{0,3}=|[?+!]=)?\s*")


class MakeRule(NamedTuple):
    """What one target needs and does. The targets of one line share a recipe."""

    prerequisites: list[str]
    recipe: list[str]
    pattern: str
    """The target pattern of a static pattern rule."""


class Makefile:
    """Rules by target, from both branches of every conditional."""

    def __init__(self, folder: str) -> None:
        self.rules: dict[str, list[MakeRule]] = {}
        self.variables = MakeVariables(folder, self._parse)
        self.files: list[str] = []
        """Every makefile named, also those that are missing: a rule may make them."""
        self.first_targets: list[str] = []
        """Each target that could be the first."""
        self._folder = folder
        self._conditionals = 0
        self._has_first_target = False

    def include(self, name: str) -> None:
        """Read the files that `name`, which may be a glob, stands for."""
        if name not in self.files:
            self.files.append(name)
            paths = expand("/" if name.startswith("/") else self._folder, name.lstrip("/"))
            for path in existing([self._folder], *paths):
                self.variables.assign("MAKEFILE_LIST", "+=", path, is_certain=True)
                self._parse(read(path))

    def _parse(self, text: str) -> None:
        recipe: list[str] | None = None
        lines = iter(re.findall(r"(?:[^\\\n]|\\[\s\S]?)*+\n?", text))
        for line in lines:
            prefix = self.variables.values.get(".RECIPEPREFIX", [""])[-1][:1] or "\t"
            if recipe is not None and line.startswith(prefix):
                recipe.append(line[1:].replace(f"\\\n{prefix}", "\\\n").rstrip("\n"))
                continue
            line = re.sub(r"\\\n\s*", " ", line).strip()
            code = split_outside_references(line, "#", 1)[0].strip()
            if code and not self._is_conditional(code):
                recipe = None if self._is_directive(code, lines) else self._rule(code, line)

    def _is_conditional(self, code: str) -> bool:
        keyword = re.match(r"(ifn?eq|ifn?def|else|endif)(?![^\s(])", code)
        if keyword:
            self.variables.expand(code)
            self._conditionals += {"else": 0, "endif": -1}.get(keyword[1], 1)
        return bool(keyword)

    def _is_directive(self, code: str, lines: Iterator[str]) -> bool:
        is_certain = self._conditionals == 0
        if define := _DEFINE.fullmatch(code):
            self.variables.assign(define[1], define[2] or "=", _defined(lines), is_certain)
        elif assignment := _ASSIGNMENT.fullmatch(code):
            self._assign(assignment, is_certain)
        elif include := re.match(r"[-s]?include\s", code):
            for name in self.variables.words(code[include.end() :]):
                self.include(name)
        elif re.match(r"(?:export|unexport|undefine|vpath)(?:\s|$)", code):
            names = self.variables.words(code)[1:] or list(self.variables.values)
            if code.startswith("export"):
                for name in names:
                    self.variables.expand(f"$({name})")
        else:
            return False
        return True

    def _assign(self, assignment: re.Match[str], is_certain: bool) -> None:
        for name in dict.fromkeys(self.variables.words(assignment[1])):
            self.variables.assign(name, assignment[2], assignment[3], is_certain)
        if assignment[0].startswith("export"):  # It is expanded for every recipe.
            self.variables.expand(assignment[3])

    def _rule(self, code: str, line: str) -> list[str] | None:
        """Note a rule, and return its recipe for the lines that follow."""
        head, *tail = split_outside_references(code, ":", 1)
        targets = [target.removeprefix("./") for target in self.variables.words(head.rstrip("&"))]
        if not tail:
            return None
        rest = tail[0].removeprefix(":").strip()
        if assignment := _ASSIGNMENT.fullmatch(rest):
            self._assign(assignment, is_certain=False)
            return None
        needs, *recipe = split_outside_references(rest, ";", 1)
        if recipe:  # A `#` in a recipe is the shell's.
            recipe[0] += line[len(code) :]
        *pattern, needs = split_outside_references(needs, ":", 1)
        prerequisites = self.variables.words(needs.replace("|", " "))
        rule = MakeRule(prerequisites, recipe, "".join(pattern).strip())
        for target in dict.fromkeys(targets):
            self.rules.setdefault(target, []).append(rule)
            if suffixes := re.fullmatch(r"(\.\w+)(\.\w+)", target):
                as_pattern = MakeRule([f"%{suffixes[1]}"], recipe, "")
                self.rules.setdefault(f"%{suffixes[2]}", []).append(as_pattern)
        goals = [t for t in targets if "%" not in t and (t[:1] != "." or "/" in t)]
        if goals and not self._has_first_target:
            self.first_targets.append(goals[0])
            self._has_first_target = self._conditionals == 0
        return recipe


def _defined(lines: Iterator[str]) -> str:
    """The text up to the matching `endef`."""
    body = []
    depth = 1
    for line in lines:
        if _DEFINE.fullmatch(line):
            depth += 1
        elif line.split()[:1] == ["endef"]:
            depth -= 1
        if depth == 0:
            break
        body.append(line)
    return "".join(body).removesuffix("\n")
