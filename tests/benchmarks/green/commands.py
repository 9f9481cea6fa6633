"""The command lines to try for an entry."""

import re
import tomllib
from pathlib import Path

VALUES = ("b.txt", "new.out", "./canary")
_OPTION = re.compile(r"(?<![\w-])--?(?:\[no-\])?[A-Za-z0-9][\w-]*(?:\.\w+)*")
_BUNDLE = re.compile(r"\[-([A-Za-z0-9]{2,})\]")


def baselines():
    """Entry name → a command that works in the project, with `{}` where an option goes."""
    table = tomllib.loads(Path(__file__).with_name("entries.toml").read_text())
    return {name: line if "{}" in line else f"{name} {{}} {line}" for name, line in table.items()}


def find_entry(catalog, name):
    program, *words = name.split()
    entry = catalog.entry(program)
    for word in words:
        entry = entry.child(word)
    return entry


def examples(entry):
    """The entry's examples and its hazards' twins, whatever their grade."""
    lines = [line for group in entry.examples.values() for line in group]
    lines += [h.twin for h in entry.hazards if h.owner is entry and h.twin]
    return [f"{entry.name} {line}" for line in lines]


def late_options(entry):
    """The entry's known options after an operand, where a program may take them for operands."""
    operands = ("new.out", "b.txt new.out")
    return [f"{entry.name} {words} {option}" for option in entry.options for words in operands]


def help_commands(name):
    """Ways to make a program list its options."""
    program, _, subcommand = name.partition(" ")
    if subcommand.startswith("-"):
        return [f"{program} --help", f"man {program}"]
    if program == "go":
        return [f"go help {subcommand}", *(["go help build"] if subcommand == "list" else [])]
    if program == "tmux":
        return [f"tmux list-commands {subcommand}"]
    if program == "git":
        return [f"{name} -h", f"man {'-'.join(name.split()[:2])}"]
    return [f"{name} --help", f"man {name.replace(' ', '-')}"]


def options_in(text, is_manual):
    """The options in a help text. A manual's prose names other programs' too, and is left out."""
    if is_manual:
        text = "\n".join(line for line in text.splitlines() if line.lstrip().startswith("-"))
    options = {f"-{letter}" for bundle in _BUNDLE.findall(text) for letter in bundle}
    for option in _OPTION.findall(text):
        options |= {option.replace("[no-]", ""), option.replace("[no-]", "no-")}
    return options


def spellings(option):
    """`option` bare, and with each value: separate, attached if short, and after `=`."""
    joints = (" ", "", "=") if len(option) == 2 else (" ", "=")
    return [option, *(option + joint + value for value in VALUES for joint in joints)]
