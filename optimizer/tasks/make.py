"""Targets of make."""

import posixpath
import re
from collections.abc import Iterator

from optimizer.tasks import Request, Step
from optimizer.tasks.files import existing, reachable
from optimizer.tasks.make_variables import stem_of
from optimizer.tasks.makefile import Makefile, MakeRule


def steps(request: Request) -> list[Step] | None:
    """What reading the makefile runs, and the recipes of a target and its prerequisites."""
    folder = request.folder
    paths = existing([folder], "GNUmakefile", "makefile", "Makefile")
    if not paths:
        return None
    makefile = Makefile(folder)
    makefile.variables.assign("MAKECMDGOALS", "=", request.name, is_certain=True)
    makefile.include(posixpath.basename(paths[0]))
    default = makefile.variables.words("$(.DEFAULT_GOAL)")
    goals = [request.name] if request.name else default or makefile.first_targets
    plan = _Plan(makefile, folder)
    if not any(plan.rules_for(goal) for goal in goals):
        return None
    remade = [name for name in makefile.files if name in makefile.rules]
    recipes = [
        Step(target, folder, text)
        for target in reachable([*goals, *remade], plan.prerequisites)
        for text in plan.recipe(target)
    ]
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
        return list(dict.fromkeys(names))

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
