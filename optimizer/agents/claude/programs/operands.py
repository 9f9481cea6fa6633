"""Which arguments of a program the client takes for paths."""

import posixpath
from collections.abc import Iterator

from optimizer.agents.claude import known
from optimizer.agents.claude.reading.arguments import Argv

_GIVES_SCRIPT = ("-e", "--regexp", "--expression", "-f", "--file")
_NAMES_FILE = (
    "--file=", "--from-file=", "--to-file=", "--files0-from=", "--exclude-from=", "--ignore-file=",
)  # fmt: skip
_GIT_VALUES = ("-C", "-c", "--git-dir", "--work-tree")
_DOUBTFUL_FOLDER = "$PWD"
_DEFAULT_PATHS = {"ls": ".", "find": ".", "rg": ".", "cd": "~"}


def path_operands(argv: Argv) -> Argv:
    """The arguments that the client checks as paths, for the programs that it understands."""
    name, arguments = argv[0], argv[1:]
    if name == "git":
        return _git_operands(arguments)
    if name not in known.READERS and name not in known.WRITERS:
        return ()
    if name == "find":
        paths = tuple(term for term in find_terms(argv) if not term.startswith("-"))
    else:
        paths = _operands(name, arguments)
    if name == "tee":
        return tuple(path for path in paths if path not in known.STREAMS)
    if not paths and name.endswith("grep") and not {"-r", "-R"}.isdisjoint(arguments):
        return (".",)
    return paths or ((_DEFAULT_PATHS[name],) if name in _DEFAULT_PATHS else ())


def find_terms(argv: Argv) -> Iterator[str]:
    """The arguments of find, less the values of tests that name no path."""
    rest = iter(argv[1:])
    for term in rest:
        yield term
        if term in known.FIND_TESTS:
            next(rest, None)


def _git_operands(arguments: Argv) -> Argv:
    """Only diff and grep are checked. Revisions count as paths below any `-C` folder."""
    folder, start = "", 0
    while start + 1 < len(arguments) and arguments[start].startswith("-"):
        if arguments[start] == "-C":
            folder = posixpath.join(folder, arguments[start + 1])
            folder = folder if len(folder) <= known.LONGEST_FOLDER else _DOUBTFUL_FOLDER
        start += 2 if arguments[start] in _GIT_VALUES else 1
    arguments = arguments[start:]
    if arguments[:1] not in (("diff",), ("grep",)):
        return ()
    implied = (".",) if arguments[0] == "grep" else ()
    paths = _operands(f"git {arguments[0]}", arguments[1:]) or implied
    return tuple(
        path if path[:1] == "~" else posixpath.join(folder, path)
        for path in paths
        if path != "/dev/null"
    )


def _operands(name: str, arguments: Argv) -> Argv:
    """From the first operand on, the client takes every argument for a path, options too."""
    valued = known.NOT_PATHS.get(name, "").split()
    wants_script = name in known.SCRIPT_FIRST
    paths: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if name == "sed" and not argument:
            continue
        if argument == "--" or argument[:1] != "-" or argument == "-":
            operands = [*rest] if argument == "--" else [argument, *rest]
            return (*paths, *operands[wants_script:])
        wants_script = wants_script and argument.partition("=")[0] not in _GIVES_SCRIPT
        if argument in valued:
            next(rest, None)
        elif f"{argument}=" in _NAMES_FILE:
            paths.append(next(rest, "."))
        elif argument.startswith(_NAMES_FILE):
            paths.append(argument.partition("=")[2])
    return tuple(paths)
