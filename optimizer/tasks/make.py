"""Targets of make: reading a makefile with its includes, and the commands that a target runs."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from optimizer.light_typing import NamedTuple
from optimizer.tasks import Request, Step
from optimizer.tasks.files import existing, reachable, read, unreadable
from optimizer.tasks.make_variables import (
    UNKNOWN,
    UNKNOWN_FILES,
    MakeVariables,
    split_outside_references,
    stem_of,
)
from optimizer.tasks.packages import expand

_MODIFIERS = r"(?:(?:export|override|private)\s+)*"
_ASSIGNMENT = re.compile(
    _MODIFIERS + r"((?>\$[({][^)}]*[)}]|[^\s:=;])+?)\s*(:{0,3}=|[?+!]=)\s*(.*)", re.DOTALL
)
_DEFINE = re.compile(_MODIFIERS + r"define\s+([^\s:?+!=]+)\s*(:{0,3}=|[?+!]=)?\s*")
_IF_UNSET = re.compile(r"ifndef\s+(\w+)|ifeq\s*\(\$\((\w+)\),\s*\)")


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
        self.setters: dict[str, list[str]] = {}
        """For each variable, the targets that set it for themselves, as `check: A = 1` does."""
        self.exported: list[str] = []
        """The values of the variables that it exports."""
        self._folder = folder
        self._conditionals: list[list[set[str]]] = []
        """For each open one, what is surely set on each way through it. The last skips the rest."""
        self._has_first_target = False

    def include(self, name: str) -> None:
        """Read the files that `name`, which may be a glob, stands for."""
        # A compiler's `.d` files only list headers.
        if "${" in name and not name.endswith(".d"):
            raise unreadable(name, "the makefile computes this name when it runs")
        if name not in self.files:
            self.files.append(name)
            pattern = posixpath.normpath(name).lstrip("/")  # `$(dir a/b)/c` has two slashes.
            paths = expand("/" if name.startswith("/") else self._folder, pattern)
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
            self._branch(keyword[1], code)
        return bool(keyword)

    def _branch(self, keyword: str, code: str) -> None:
        """After a conditional, a variable is surely set only if every way through it sets it."""
        variables = self.variables
        if keyword.startswith("if"):
            tested = _IF_UNSET.fullmatch(code)
            from_outside = {tested[1] or tested[2]} if tested else set()
            self._conditionals.append([variables.surely_set | from_outside])
        elif self._conditionals and keyword == "endif":
            variables.surely_set.intersection_update(*self._conditionals.pop())
        elif self._conditionals:
            ways = self._conditionals[-1]
            ways.insert(0, variables.surely_set)
            variables.surely_set = ways.pop() if code == "else" else set(ways[-1])

    def _is_directive(self, code: str, lines: Iterator[str]) -> bool:
        is_certain = not self._conditionals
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
                    self.exported += self.variables.expand(f"$({name})")
        else:
            return False
        return True

    def _assign(self, assignment: re.Match[str], is_certain: bool) -> None:
        for name in dict.fromkeys(self.variables.words(assignment[1])):
            self.variables.assign(name, assignment[2], assignment[3], is_certain)
        if assignment[0].startswith("export"):  # It is expanded for every recipe.
            self.exported += self.variables.expand(assignment[3])

    def _rule(self, code: str, line: str) -> list[str] | None:
        """Note a rule, and return its recipe for the lines that follow.

        `a b: c; echo` gives each of `a` and `b` the prerequisite `c` and the recipe `echo`.
        """
        head, *tail = split_outside_references(code, ":", 1)
        targets = [target.removeprefix("./") for target in self.variables.words(head.rstrip("&"))]
        if not tail:
            return None
        rest = tail[0].removeprefix(":").strip()
        if assignment := _ASSIGNMENT.fullmatch(rest):
            for_all_targets = set(self.variables.surely_set)
            self._assign(assignment, is_certain=False)
            self.variables.surely_set = for_all_targets
            self.setters.setdefault(assignment[1], []).extend([] if self._conditionals else targets)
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
            self._has_first_target = not self._conditionals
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


def steps(request: Request) -> list[Step] | None:
    """What reading the makefile runs, and the recipes of a target and its prerequisites."""
    folder = request.folder
    paths = existing([folder], "GNUmakefile", "makefile", "Makefile")
    if not paths:
        return None
    makefile = Makefile(folder)
    makefile.variables.assign("MAKECMDGOALS", "=", request.name, is_certain=True)
    for name, _, value in (each.partition("=") for each in request.overrides):
        makefile.variables.override(name, value)
    makefile.include(posixpath.basename(paths[0]))
    default = makefile.variables.words("$(.DEFAULT_GOAL)")
    goals = [request.name] if request.name else default or makefile.first_targets
    plan = _Plan(makefile, folder)
    if not any(plan.rules_for(goal) for goal in goals):
        return None
    remade = [name for name in makefile.files if name in makefile.rules]
    recipes = list(plan.steps([*goals, *remade]))
    return [Step(goals[0], folder, command) for command in makefile.variables.commands] + recipes


class _Plan:
    """Chooses the rules that apply to each target."""

    def __init__(self, makefile: Makefile, folder: str) -> None:
        self._makefile = makefile
        self._folder = folder
        self._rules = makefile.rules
        self._phony = {n for rule in self._rules.get(".PHONY", ()) for n in rule.prerequisites}
        self._patterns = [target for target in self._rules if "%" in target]
        self._chosen: dict[str, list[tuple[MakeRule, str]]] = {}
        self._chains: dict[str, frozenset[str]] = {}

    def steps(self, goals: list[str]) -> Iterator[Step]:
        variables = self._makefile.variables
        for_all_targets, exported = variables.surely_set, " ".join(self._makefile.exported)
        lacking = {name: self._reached_without(name, goals) for name in self._makefile.setters}
        for target in reachable(goals, self.prerequisites):
            variables.surely_set = for_all_targets | {
                n for n in lacking if target not in lacking[n]
            }
            yield from (Step(target, self._folder, text, exported) for text in self.recipe(target))

    def _reached_without(self, name: str, goals: list[str]) -> set[str]:
        """The targets that `goals` lead to without passing one that sets the variable `name`."""

        def without(targets: list[str]) -> list[str]:
            setters = self._makefile.setters[name]
            return [t for t in targets if all(stem_of(t, each) is None for each in setters)]

        return set(reachable(without(goals), lambda target: without(self.prerequisites(target))))

    def rules_for(self, target: str) -> list[tuple[MakeRule, str]]:
        """Each rule with what its `%` stands for."""
        if target not in self._chosen:
            own = self._rules.get(target, [])
            rules = [(rule, stem_of(target, rule.pattern) or "") for rule in own]
            if target not in self._phony and not any(rule.recipe for rule in own):
                rules += self._implicit(target)
            if not rules and not existing([self._folder], target):
                rules = [(rule, "") for rule in self._rules.get(".DEFAULT", ())]
            self._chosen[target] = rules
        return self._chosen[target]

    def _implicit(self, target: str) -> Iterator[tuple[MakeRule, str]]:
        """As in make, no pattern serves twice in one chain, so that `%: %.in` ends."""
        chain = self._chains.get(target, frozenset())
        for pattern in self._patterns:
            stem = stem_of(target, pattern) or stem_of(posixpath.basename(target), pattern)
            is_made_up = pattern == "%" and chain
            if stem and pattern not in chain and not is_made_up:
                for rule in self._rules[pattern]:
                    for name in _prerequisites(rule, stem):
                        self._chains.setdefault(name, chain | {pattern})
                    yield rule, stem

    def prerequisites(self, target: str) -> list[str]:
        names = [name for chosen in self.rules_for(target) for name in _prerequisites(*chosen)]
        if ".SECONDEXPANSION" in self._rules:
            names = self._makefile.variables.words(" ".join(names), {"@": target})
        return list(dict.fromkeys([*names, *(t for name in names for t in self._meant_by(name))]))

    def _meant_by(self, name: str) -> list[str]:
        """The targets that a computed name may be: `test-$(shell uname)` may be `test-Linux`."""
        glob = name.replace(UNKNOWN, "*").replace(UNKNOWN_FILES, "*")
        is_open = "*" in glob and name not in (UNKNOWN_FILES, "*")
        return [target for target in self._rules if fnmatchcase(target, glob)] if is_open else []

    def recipe(self, target: str) -> Iterator[str]:
        needs = self.prerequisites(target)
        for rule, stem in self.rules_for(target):
            automatic = {"@": target, "*": stem, "<": "".join(needs[:1])}
            automatic |= dict.fromkeys("^+?", " ".join(needs))
            for name, value in list(automatic.items()):
                automatic[f"{name}D"] = posixpath.dirname(value) or "."
                automatic[f"{name}F"] = posixpath.basename(value)
            lines = ["\n".join(rule.recipe)] if ".ONESHELL" in self._rules else rule.recipe
            for line in lines:
                for text in self._makefile.variables.expand(line, automatic | self._printed(line)):
                    yield re.sub(r"(?m)(?<!\\\n)^[ \t@+-]+", "", text)

    def _printed(self, line: str) -> dict[str, str]:
        """`echo $(TOKEN)` prints from the environment, unless the makefile sets that variable."""
        printed = "".join(re.findall(r"\b(?:echo|printf)\b[^;&|]*", line))
        names = re.findall(r"(?<!\$)\$[({]([A-Z]\w+)[)}]", printed)
        return {
            name: f"${{{name}}}" for name in names if name not in self._makefile.variables.values
        }


def _prerequisites(rule: MakeRule, stem: str) -> list[str]:
    return [name.replace("%", stem, 1).removeprefix("./") for name in rule.prerequisites]
