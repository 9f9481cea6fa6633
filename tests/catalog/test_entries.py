"""Runs the examples that every entry carries. Select programs with `-k`."""

import pytest

from optimizer.catalog import Catalog, Entry, Grade
from optimizer.catalog.inventory import example_arguments, sample_name
from optimizer.risk import Classifier

CATALOG = Catalog.builtin()
classify = Classifier(CATALOG).classify
each_program = pytest.mark.parametrize("program", list(CATALOG.programs()), ids=lambda p: p.name)


def faults_in_examples(entry):
    for grade, examples in entry.examples.items():
        for arguments in examples:
            command = f"{sample_name(entry)} {arguments}"
            verdict = classify(command)
            if str(verdict.grade) != grade:
                yield f"{command!r} is {verdict.grade}, not {grade}: {verdict.reasons}"


def faults_in_hazard(entry, hazard):
    example, twin = (example_arguments(entry, hazard, key) for key in ("example", "twin"))
    if example is None or twin is None:
        if not hazard.fact:
            yield f"{hazard.id} needs an example and a twin"
        return
    harmful, harmless = (classify(f"{sample_name(entry)} {words}") for words in (example, twin))
    runs_a_command = not hazard.has_grade and hazard.takes in ("shell", "command")
    if harmful.grade < Grade.REVIEW if runs_a_command else hazard.id not in harmful.matched:
        yield f"{entry.name} {example!r} does not set off {hazard.id}: {harmful.matched}"
    if hazard.owner is not entry:
        return
    if hazard.id in harmless.matched:
        yield f"the twin {entry.name} {twin!r} sets off {hazard.id}"
    is_own = not hazard.fact and not hazard.shared
    if is_own and harmless.grade >= harmful.grade:
        yield f"the twin {entry.name} {twin!r} is no better than {example!r}: {harmless.reasons}"


def faults_in(entry):
    yield from faults_in_examples(entry)
    for hazard in entry.hazards:
        if hazard.owner is entry or (entry.is_known and entry.grade <= Grade.EDIT):
            yield from faults_in_hazard(entry, hazard)
    if entry.is_known and entry.reason == Entry.reason:
        yield f"{entry.name} needs a reason"
    if entry.is_known and entry.grade <= Grade.CHECK and not entry.manual:
        yield f"{entry.name} is green, so it must name the manual that it was checked against"
    if len(entry.reason) > 80:
        yield f"{entry.name} has a reason of over 80 characters"


@each_program
def test_a_program_does_what_its_examples_say(program):
    faults = [fault for entry in program.family() for fault in faults_in(entry)]
    if not any(entry.examples for entry in program.family()):
        faults.append(f"{program.name} has no examples")
    assert not faults, "\n".join(faults)


def test_no_alias_hides_a_program():
    names = {program.name for program in CATALOG.programs()}
    aliases = [alias for program in CATALOG.programs() for alias in program.aliases]
    assert not names & set(aliases)
    assert len(aliases) == len(set(aliases))
