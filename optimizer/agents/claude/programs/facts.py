"""What the client makes of one command's arguments, whatever the rules and wherever it runs."""

import re
from functools import lru_cache

from optimizer.agents.claude import known
from optimizer.agents.claude.programs.built_in import is_built_in, is_simple_sed
from optimizer.agents.claude.programs.operands import find_terms, path_operands
from optimizer.agents.claude.reading.arguments import (
    UNKNOWN,
    Argv,
    awk_would_run,
    problem_in_setting,
    spaced,
)
from optimizer.agents.claude.reading.spellings import unwrapped
from optimizer.errors import ShellSyntaxError
from optimizer.light_typing import NamedTuple
from optimizer.shell import parse, walk


class ProgramFacts(NamedTuple):
    """What a command does, as far as the client can tell."""

    argv: Argv = ("",)
    """The command inside its wrappers."""
    built_in: bool = True
    accepted_edit: bool = False
    """Whether acceptEdits mode runs it with no rule."""
    guard: str = ""
    paths: Argv = ()
    writes: bool = False
    """Whether its paths are checked for writing."""
    removals: Argv = ()
    """What it gives to rm or rmdir, also through `sh -c`."""


@lru_cache(maxsize=4096)
def facts_of(argv: Argv, globbed: bool) -> ProgramFacts:
    """The facts of a simple command. `globbed` says that it holds an unquoted glob."""
    if not argv:
        return ProgramFacts()
    inner = unwrapped(argv, known.CHECKED_WRAPPERS)
    name = inner[0].rpartition("/")[2]
    if name in known.KNOWN_BY_PATH:
        inner = (name, *inner[1:])
    program, paths = inner[0], path_operands(inner)
    edits = program in known.ACCEPTED_EDITS
    writes = program in known.WRITERS and (program != "tee" or bool(paths))
    if program == "sed":
        edits = is_simple_sed(inner, may_edit=True)
        writes = globbed or any(UNKNOWN in path for path in paths) or not is_simple_sed(inner)
    return ProgramFacts(
        inner,
        is_built_in(unwrapped(argv, known.BUILT_IN_WRAPPERS), globbed),
        edits and unwrapped(argv, known.STRIPPED_WRAPPERS)[0] == program,
        guard_on(inner, globbed),
        paths,
        writes,
        paths if program in ("rm", "rmdir") else _removals_in_script(name, inner),
    )


def _removals_in_script(name: str, argv: Argv) -> Argv:
    if name not in known.SHELLS or len(argv) < 3 or not argv[1].endswith("c"):
        return ()
    try:
        nodes = walk(parse(argv[2]))
    except ShellSyntaxError:
        return ()
    commands = (tuple(word.text for word in node.words) for node in nodes)
    return tuple(path for each in commands for path in facts_of(each, False).removals)


_REFUSED_ARGUMENTS = {
    **dict.fromkeys(known.AWKS, r" -[feEiWl]| --(?:file|exec|include|load|source)|\x00"),
    **dict.fromkeys(known.DECLARATIONS, r" -\w*[aAin]| IFS=|=[^\s=]*[~\0]"),
    "jq": r" -[a-zA-Z]*[fL]| --(?:from-file|rawfile|slurpfile|library-path)\b"
    r"""|\bsystem_?\(|\b(?:include|import)_?\"""",
    "env": r"^ -(?![i0v]$)",
    "timeout": r" \S+ ",
    "set": r" [-+][a-zA-Z]*[ak](?: |$)| [-+]o (?:posix|allexport|keyword)",
    "jobs": r" -x",
    "printf": r"\x00",
    "test": r" (?!\d+ )\S+ -(?:eq|ne|[lg][te]) ",
}
_GLOB_CHANGES_MEANING = known.AWKS | {"find", "test", "["}


def guard_on(argv: Argv, globbed: bool) -> str:
    """Why the client stops this command, with wrappers already removed; empty if it does not.

    `find . -delete` is stopped even under `Bash(find *)`, and `find . -name a` is not.
    """
    if not argv[0] or UNKNOWN in argv[0] or argv[0].startswith("-"):
        return "The client cannot tell which program it runs."
    program = argv[0].rpartition("/")[2]
    if argv[0] in known.EVALUATORS or (program in known.LAUNCHERS and argv[1:]):
        return f"The client cannot check what `{program}` runs."
    for argument in argv:
        if "/environ" in argument and "/proc/" in argument:
            return "It names the environment of a process."
    if globbed and program in _GLOB_CHANGES_MEANING:
        return f"An unquoted glob could change what `{program}` does."
    if program == "find":
        action = next((term for term in find_terms(argv) if term in known.FIND_ACTIONS), "")
        if action or any(UNKNOWN in each for each in argv[1:2]):
            return f"`find {action or '…'}` can run commands or change files."
    if program == "xargs" and argv[1:2] in (("find",), ("jq",)):
        return "The client cannot check the arguments that xargs adds."
    if program == "xargs" and argv[1:] and argv[1] in known.AWKS:
        return guard_on(argv[1:], globbed)
    refused = _REFUSED_ARGUMENTS.get(program)
    runs = program in known.AWKS and any(map(awk_would_run, argv))
    if runs or (refused and re.search(refused, spaced(argv[1:]))):
        return f"The client cannot check these arguments of `{program}`."
    return _guard_on_setter(argv) if argv[0] in known.SETTERS else ""


def _guard_on_setter(argv: Argv) -> str:
    for name in re.findall(known.SETTERS[argv[0]], spaced(argv[1:])):
        if "[" in name or name == "PS4":
            return f"It sets {name}, which could run commands."
        if problem := problem_in_setting(name, UNKNOWN):
            return problem
    return ""
