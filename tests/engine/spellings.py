"""The wildcard rules that the catalog can yield, and every way to write a hazard under one."""

import shlex
from typing import NamedTuple

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import prefix_rule
from optimizer.agents.claude.settings import WrittenRule
from optimizer.catalog import Entry, Grade
from optimizer.catalog.inventory import example_arguments, sample_name
from optimizer.catalog.options import Invocation
from optimizer.engine.fences import Fenced, fence
from optimizer.engine.probes import is_left_to_hook
from optimizer.rules import Decision


class Offered(NamedTuple):
    entry: Entry
    prefix: str
    rule: str
    fenced: Fenced
    trust: Grade


def offered_rules(program, classifier):
    """Each wildcard rule of `program`, at the lowest trust that it is offered at."""
    for entry in program.family():
        if not entry.is_known or entry.grade > Grade.EDIT or not entry.hazards:
            continue
        modes = {"", *(f" {option}" for hazard in entry.hazards for option in hazard.unless)}
        for prefix in sorted(sample_name(entry) + mode for mode in modes):
            lowest = classifier.classify(prefix).grade
            for trust in (each for each in (Grade.READ, Grade.CHECK, Grade.EDIT) if each >= lowest):
                if fenced := fence(prefix_rule(prefix), trust, classifier, program.name):
                    yield Offered(entry, prefix, f"Bash({prefix} *)", fenced, trust)
                    break


def permissions_for(rule, fenced):
    rules = [WrittenRule(rule, Decision.ALLOW)] if rule else []
    return Permissions(
        rules
        + [WrittenRule(each.rule.text, Decision.ASK) for each in (fenced.fences if fenced else ())]
    )


def spelled_hazards(entry, prefix, trust):
    """A hazard above edit in every spelling, and one that only edits as its example has it."""
    for hazard in entry.hazards:
        example = example_arguments(entry, hazard)
        has_grade = hazard.has_grade
        if example is None or is_left_to_hook(hazard) or (has_grade and hazard.grade <= trust):
            continue
        yield f"{prefix} {example}"
        if has_grade and hazard.grade <= Grade.EDIT:
            continue
        given = Invocation(entry, shlex.split(example)).options
        value = next((option.value for option in given if option.name in hazard.options), None)
        for name in hazard.options:
            for words in _spellings(name, value, entry.style, hazard.shortest):
                yield f"{prefix} {shlex.join(words)} x"
                yield f"{prefix} x {shlex.join(words)}"
                yield f"{prefix} x -''{shlex.join([words[0][1:], *words[1:]])}"


def _spellings(name, value, style, shortest):
    names = {name}
    if "abbreviate" in style and name.startswith("--"):
        # Shorter ones than 4 clash with some other option in any real program.
        least = next((len(each) for each in shortest.split() if name.startswith(each)), 4)
        names |= {name[:size] for size in range(least, len(name))}
    if "one-dash" in style:
        names = {f"{dashes}{each.lstrip('-')}" for each in names for dashes in ("-", "--")}
    if "any-case" in style:
        names |= {each.upper() for each in names}
    if "bundle" in style and len(name) == 2:
        names.add(f"-q{name[1]}")
    for each in sorted(names):
        yield [each] if value is None else [each, value]
        if value is not None:
            yield [f"{each}={value}" if len(each) > 2 else each + value]
