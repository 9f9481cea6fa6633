"""The commands that the client runs with no rule, because it knows that they only read."""

import re
from functools import cache

from optimizer.agents.claude.programs import read_only as forms
from optimizer.agents.claude.programs.read_only import ALIASES, FLAGS
from optimizer.agents.claude.reading.arguments import UNKNOWN, Argv, spaced


def is_built_in(argv: Argv, globbed: bool) -> bool:
    """Whether the arguments, with wrappers already removed, are in the read-only set."""
    program = argv[0]
    if globbed:
        return program in forms.WITH_GLOBS
    if program in forms.ANY_ARGUMENTS:
        return True
    if program == "sed":
        return not any(map(_looks_expanded, argv)) and is_simple_sed(argv)
    name = ALIASES.get(program, program)
    if name in ("git", "docker"):
        for length in (4, 3, 2):
            if (subcommand := " ".join((name, *argv[1:length]))) in FLAGS:
                return _passes_flag_check(subcommand, argv[length:])
    if name in FLAGS:
        return _passes_flag_check(name, argv[1:])
    return program in forms.FORMS and _all_match(forms.FORMS[program], argv[1:])


def _all_match(pattern: str, arguments: Argv) -> bool:
    return re.fullmatch(pattern, spaced(arguments)) is not None


def _looks_expanded(argument: str) -> bool:
    if "$" in argument or "`" in argument or "\n" in argument or UNKNOWN in argument:
        return True
    return "{" in argument and ("," in argument or ".." in argument)


def _passes_flag_check(name: str, arguments: Argv) -> bool:
    if any(map(_looks_expanded, arguments)):
        return False
    parsed = _split_options(name, arguments)
    if parsed is None:
        return False
    given, operands = parsed
    if name == "xargs":
        is_usual = given.get("-I", "{}") == "{}" and given.get("-E", "EOF") == "EOF"
        is_usual = is_usual and len(given.get("-d", ",")) == 1
        return is_usual and (not operands or operands[0] in forms.AFTER_XARGS)
    if name.startswith("git ") and not _git_accepts(name, arguments, given, operands):
        return False
    return name not in forms.OPERANDS or _all_match(forms.OPERANDS[name], operands)


def _git_accepts(name: str, arguments: Argv, given: dict[str, str], operands: Argv) -> bool:
    """Git may not create a ref, check signatures or use a format defined in its config."""
    if any("%G" in each or "%(signature" in each for each in arguments):
        return False
    layout = given.get("--format") or given.get("--pretty", "")
    if "%" not in layout and "format:" not in layout and layout not in forms.GIT_FORMATS:
        return False
    if name == "git reflog" and arguments:
        return arguments[0] in ("show", "list") or arguments[0].startswith("-")
    if name in forms.LISTING_FLAGS and operands:
        return any(flag in given for flag in forms.LISTING_FLAGS[name])
    return True


@cache
def _value_kinds(name: str) -> dict[str, str]:
    return {flag.rstrip("=#"): flag[-1] * (flag[-1] in "=#") for flag in FLAGS[name].split()}


def _split_options(name: str, arguments: Argv) -> tuple[dict[str, str], Argv] | None:
    """The flags with their values and the operands; None if a flag is not on the list."""
    kinds, rest = _value_kinds(name), iter(arguments)
    given: dict[str, str] = {}
    operands: list[str] = []
    for argument in rest:
        flag, equals, value = argument.partition("=")
        if argument == "--":
            operands += rest
        elif argument[:1] != "-" or argument == "-":
            operands += [argument, *rest] if name == "xargs" else [argument]
        elif kinds.get(flag):
            given[flag] = value = value if equals else next(rest, "-")
            is_descending = flag == "--sort" and equals and name.startswith("git ")
            if not (value.isdigit() if kinds[flag] == "#" else value[:1] != "-" or is_descending):
                return None
        elif argument in kinds:
            given[argument] = ""
        elif all(kinds.get(f"-{letter}") == "" for letter in argument[1:]):
            given.update({f"-{letter}": "" for letter in argument[1:]})
        elif not _is_attached_number(name, argument, kinds):
            return None
    return given, tuple(operands)


def _is_attached_number(name: str, argument: str, kinds: dict[str, str]) -> bool:
    if name.startswith("git "):
        return argument[1:].isdigit()
    return name in ("grep", "rg") and argument[2:].isdigit() and bool(kinds.get(argument[:2]))


_PRINTS = r" *(?:\d+(?:,\d+)?)?p *"
_PRINT_FLAG = r"-[nErz]+|--(?:quiet|silent|regexp-extended|zero-terminated|posix)|--"
_SUBSTITUTION = r"s/(?:[^/\\]|\\[^/])*/(?:[^/\\]|\\[^/])*/[gpimIM]*[1-9]?[gpimIM]*"
_SUSPECT = r"[^\0-\x7f]|[{};#\n]|[/\d$]!|\d *~ *\d|, *[+-]|\\[|%@]"
_SUBSTITUTION_FLAGS = frozenset(("-E", "-r", "--regexp-extended", "--posix"))


def is_simple_sed(argv: Argv, may_edit: bool = False) -> bool:
    """Whether sed prints lines by number or substitutes in its input; in files if it `may_edit`."""
    flags = {each for each in argv[1:] if each.startswith("-")}
    operands = [each for each in argv[1:] if each not in flags]
    if not operands:
        return False
    script = operands[0]
    if all(re.fullmatch(_PRINTS, each) for each in script.split(";")):
        is_quiet = any(re.match(r"-\w*n|--quiet|--silent", flag) for flag in flags)
        return is_quiet and all(re.fullmatch(_PRINT_FLAG, flag) for flag in flags)
    if may_edit:
        flags -= {"-i", "--in-place"}
    elif len(operands) > 1:
        return False
    # The client takes any `y` for the start of a transliteration.
    transliterates = re.search(r"y[^\\]", script) and re.search(r"[wWeE]", script)
    return (
        flags <= _SUBSTITUTION_FLAGS
        and re.fullmatch(_SUBSTITUTION, script) is not None
        and not (transliterates or re.search(_SUSPECT, script))
    )
