"""What flows in and out of commands: pipes, redirects, substitutions, xargs and find."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property

from optimizer.catalog import Effect, Grade
from optimizer.catalog.arguments import DynamicArg, dynamic_arg, is_unknown
from optimizer.catalog.options import Invocation
from optimizer.risk.part import Given, SegmentBuilder, Stream
from optimizer.risk.paths import access
from optimizer.risk.variables import NUMBER, assign
from optimizer.risk.verdict import NEW_TEMPORARY_PATH, Finding, FindingKind, Segment, review_finding
from optimizer.risk.words import Known, readings
from optimizer.shell import Redirect
from optimizer.workspace.places import Place, is_secret_name

DOWNLOADED = Finding(
    "shell.downloaded",
    Grade.DESTRUCTIVE,
    (Effect.NETWORK, Effect.EXEC),
    "runs code straight from the network",
    "download it to a file, read it, then run it",
)
_ANYTHING = dynamic_arg("(input)", may_be_option=True, may_be_several=True)
_FIND_ACTIONS = ("-delete", "-exec", "-ok", "-print")
_NAMES = "(file names)"


class Output:
    """The stream that a command prints. Most are never read, so it is worked out on demand."""

    is_pipe = True

    def __init__(self, part: SegmentBuilder, stdin: Stream | None) -> None:
        self._part, self._stdin = part, stdin

    @cached_property
    def value(self) -> str | None:
        printer = self._part.printer
        return printed(self._part, printer, self._stdin) if printer else None

    @cached_property
    def is_download(self) -> bool:
        return _is_download(self._part.findings, self._stdin)

    @property
    def is_from_check(self) -> bool:
        return prints_check_output(self._part, self._stdin)

    @property
    def files_read(self) -> list[str]:
        """The files that the command reads, and those before it in its pipeline."""
        earlier = self._stdin.files_read if isinstance(self._stdin, Output) else []
        return earlier + [each.path for each in self._part.accesses if each.role == "read"]


class Mixed:
    """What several commands print between them."""

    value = None
    is_pipe = True
    is_from_check = False

    def __init__(self, segments: list[Segment], stdin: Stream | None) -> None:
        self._segments, self._stdin = segments, stdin

    @property
    def is_download(self) -> bool:
        findings = [finding for segment in self._segments for finding in segment.findings]
        return _is_download(findings, self._stdin)


def shared(stream: Stream | None) -> Stream | None:
    """`stream` as the input of several commands. Each may get only a part of its text."""
    if stream is None:
        return None
    value = stream.value
    if value is not None:
        matches = value.matches if isinstance(value, DynamicArg) else ()
        value = dynamic_arg(value, may_be_option=True, may_be_several=True, matches=matches)
    return Given(value, stream.is_download, stream.is_pipe)


def is_fetched(part: SegmentBuilder, code: str) -> bool:
    """Whether `code` itself comes from the network, and not just a value inside it."""
    return part.has_download and is_unknown(code) and code.lstrip().startswith(("$(", "`", "<("))


def prints_check_output(part: SegmentBuilder, stdin: Stream | None) -> bool:
    """Whether the command is a check, or only passes on what a check prints, as `tail` does."""
    if any(
        finding.grade is Grade.CHECK and finding.kind is not FindingKind.VALUE
        for finding in part.findings
    ):
        return True
    invocation = part.layers[-1].invocation if part.layers else None
    passes_on = invocation is not None and invocation.entry.prints in ("input", "lines")
    reads_files = any(access.role == "read" for access in part.accesses)
    return passes_on and not reads_files and stdin is not None and stdin.is_from_check


def _is_download(findings: list[Finding], stdin: Stream | None) -> bool:
    fetches = any(Effect.NETWORK in finding.effects for finding in findings)
    return fetches or bool(stdin and stdin.is_download)


def printed(part: SegmentBuilder, invocation: Invocation, stdin: Stream | None) -> str | None:
    """What a command prints, where its entry's `prints` key and its arguments tell."""
    kind, arguments = invocation.entry.prints, invocation.arguments
    if invocation.has(invocation.entry.names_with):
        kind = "names"
    elif any(o.name in invocation.entry.prints_unless for o in invocation.options):
        return None
    if kind == "arguments":
        text = " ".join(invocation.operands)
        is_plain = len(invocation.operands) == len(arguments) and not {"\\", "%"} & {*text}
        if is_plain and DynamicArg not in map(type, arguments):
            return text
        # `echo` prints the options that it does not know, and `printf` may print none of its text.
        unknown = [o.name for o in invocation.options if o.name.strip("-neE")]
        if invocation.operands[:1] == ["%s\\n"]:
            text = "\n".join(invocation.operands[1:])
        text = " ".join((*unknown, text)).strip().replace("\\n", "\n")
        return _ANYTHING.with_text(text) if text else None
    if kind == "input" or (kind == "lines" and not part.accesses):
        value = stdin.value if stdin else None
        passes = not arguments if kind == "input" else _is_listing(value)
        if passes and isinstance(value, DynamicArg) and _picks_secrets(arguments):
            return _ANYTHING
        return value if passes else None
    if kind == "names":
        is_listed = _stays_in_project(part, arguments) and not part.has_dashed_file()
        matches = matches_of(invocation)
        if not (is_listed or matches):
            return None
        return dynamic_arg(
            _NAMES,
            is_listed=is_listed,
            may_be_option=not is_listed,
            may_be_several=True,
            matches=matches,
        )
    if kind == "folder":
        return part.folders[0] if len(part.folders) == 1 else None
    if kind == "temporary":
        is_default = not invocation.operands and all(o.role == "flag" for o in invocation.options)
        return NEW_TEMPORARY_PATH if is_default else None
    return NUMBER if kind == "ids" else None


def found_files(part: SegmentBuilder, invocation: Invocation) -> DynamicArg:
    """What `{}` stands for in `find -exec`: paths, which never start with a dash."""
    commands = {id(word) for option in invocation.options for word in option.command}
    own = [word for word in invocation.arguments if id(word) not in commands]
    is_listed, matches = _stays_in_project(part, own), matches_of(invocation)
    return dynamic_arg("{}", is_listed=is_listed, may_be_several=True, matches=matches)


def matches_of(invocation: Invocation) -> tuple[str, ...]:
    """Globs that cover all that find, or `ls *.log`, comes up with. Empty if that is unknown.

    `src -name '*.o' -o -type f ! -name '*.c'` gives `src/**/*.o` and `src/**/*`.
    """
    arguments = invocation.arguments
    if any(map(is_unknown, arguments)):
        return ()
    if "finds" not in invocation.entry.traits:
        are_globs = all(isinstance(word, DynamicArg) for word in invocation.operands)
        return tuple(invocation.operands) if are_globs else ()
    starts = list(itertools.takewhile(lambda word: word[:1] not in "-(!", arguments))
    tests = arguments[len(starts) :]
    if not set(tests).isdisjoint(("-L", "-H", "-P", "-E", "-follow", "-files0-from", ",")):
        return ()
    actions = [o for o in invocation.options if o.name.startswith(_FIND_ACTIONS)]
    end = actions[0].position if actions else len(arguments)
    if "-o" in arguments[end:] or "-or" in arguments[end:]:
        return ()
    names = [""]
    for index in range(len(starts), end):
        before, word, after = arguments[index - 1], arguments[index], arguments[index + 1 : end]
        is_negated = index > 0 and before in ("!", "-not")
        if word == "(" and is_negated:
            return ()
        if word in ("-o", "-or"):
            # What is only pruned is passed over by the action.
            names[-1:] = [""] if actions and before == "-prune" else [names[-1], ""]
        elif word in ("-name", "-iname", "-path") and after and not is_negated:
            names[-1] = names[-1] or after[0].removeprefix("./").removeprefix("*/")
    return tuple(f"{start}/**/{name or '*'}" for start in starts or ["."] for name in names)


def _is_listing(value: str | None) -> bool:
    """Whether it stands for the names of files that a command prints."""
    return (
        isinstance(value, DynamicArg)
        and value == _NAMES
        and (value.is_listed or bool(value.matches))
    )


def _picks_secrets(arguments: Sequence[str]) -> bool:
    """Whether a filter names a secret, as `grep '\\.env$'` does."""
    names = (word.replace("\\", "").strip("^$").lower() for word in arguments)
    return any(is_secret_name(f"/{name}") for name in names)


def with_input(part: SegmentBuilder, invocation: Invocation) -> list[str]:
    """The inner command of xargs, with the arguments that it takes from its input."""
    words = invocation.rest
    value = part.stdin.value if part.stdin else ""
    marks = [o.value or "{}" for o in invocation.options if o.role == "placeholder"]
    if part.accesses or value is None or (is_unknown(value) and not _is_listing(value)):
        fed: list[str] = [_ANYTHING]
    elif _is_listing(value) or not value:
        fed = [value or dynamic_arg("(input)", is_listed=True)]
    elif invocation.options or {"'", '"', "\\"} & {*value}:
        fed = [_ANYTHING.with_text(word) for word in value.split()] or [_ANYTHING]
    else:
        fed = value.split()
    if not marks:
        return [*words, *fed]
    stand_in = fed[0] if len(fed) == 1 and isinstance(fed[0], DynamicArg) else _ANYTHING
    return with_placeholder(words, marks[-1], stand_in)


def with_placeholder(words: Sequence[str], mark: str, stand_in: DynamicArg) -> list[str]:
    """`words`, with doubts on those that hold `mark`."""

    def doubted(word: str) -> DynamicArg:
        if word == mark:
            return stand_in.with_text(word)
        return dynamic_arg(
            word, may_be_option=stand_in.may_be_option and word.startswith((mark, "-"))
        )

    return [doubted(word) if mark in word else word for word in words]


def _stays_in_project(part: SegmentBuilder, arguments: Sequence[str]) -> bool:
    """Whether no argument, read as a path, points at a secret or out of the project."""
    places = [
        found.places
        for word in (".", *arguments)
        for found in part.locate("name", word.rpartition("=")[2].lstrip("-"))
    ]
    return all(Place.PROJECT in kinds and Place.SECRET not in kinds for kinds in places)


def diverts_output(each: Redirect) -> bool:
    """Whether it sends the command's output somewhere else."""
    return each.descriptor == "1" or (not each.descriptor and each.operator[0] in ">&")


def allow_log_file(part: SegmentBuilder) -> None:
    """Let a check keep its grade where its output goes to a temporary log.

    Any other text in a temporary file stays an edit, since a later check could run it.
    """
    writes = [finding for finding in part.findings if finding.id == "path.write.temporary"]
    if not writes or not prints_check_output(part, part.stdin):
        return
    endings = tuple(part.shell.catalog.conventions["outputs"]["logs"].split())
    names = [each.path.rpartition("/")[2] for each in part.accesses if each.role == "write"]
    if all(name.endswith(endings) or "." not in name for name in names):
        part.findings[:] = [
            finding._replace(grade=Grade.CHECK) if finding in writes else finding
            for finding in part.findings
        ]


def redirect(part: SegmentBuilder, each: Redirect, known: Known) -> None:
    """Grade one redirect of a command."""
    operator, target = each.operator, each.target
    if each.descriptor.startswith("{"):
        assign(part, each.descriptor[1:-1], ())
    if operator in (">&", "<&") and (target.raw.rstrip("-").isdigit() or target.raw == "-"):
        if operator == "<&" or each.descriptor == "0":
            part.stdin = Given(None, is_pipe=False)
        return
    if operator == ">&" and target.expansions:
        part.findings.append(
            review_finding(
                "word.unknown", "bash expands the word after >& twice", FindingKind.COMPUTED
            )
        )
    if each.heredoc or operator == "<<<":
        body = each.heredoc.body if each.heredoc else target
        texts = readings([body], known, part.shell.budget, split=False)
        text = texts[0][0] if len(texts) == 1 else dynamic_arg(texts[0][0], may_be_option=True)
        is_input = each.descriptor in ("", "0")
        part.stdin = Given(text if is_input else None, part.has_download, is_pipe=False)
        return
    if operator.startswith("<"):
        part.stdin = Given(None, part.has_download, is_pipe=False)
    # A file that is opened as output can be opened again for writing, as /dev/stdout.
    role = "read" if operator in ("<", "<&") and each.descriptor not in ("1", "2") else "write"
    keeps = operator.endswith(">>") or operator.startswith("<")
    for paths in readings([target], known, part.shell.budget):
        for path in paths:
            access(part, role, "./-" if path == "-" else path, keeps=keeps)
            if role == "write" and not path.startswith("/dev/"):
                part.filled |= dict.fromkeys(part.paths(path), not keeps)
            if "/dev/tcp/" in path or "/dev/udp/" in path:
                part.findings.append(
                    review_finding("shell.socket", f"opens a connection to {path}")
                )
