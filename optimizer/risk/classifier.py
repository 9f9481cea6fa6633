"""One walk over a command's syntax tree, which grades each simple command in its context."""

from __future__ import annotations

from collections.abc import Hashable

from optimizer.catalog import Catalog, Effect, Grade
from optimizer.catalog.arguments import dynamic_arg
from optimizer.errors import ShellSyntaxError
from optimizer.light_typing import Any
from optimizer.risk import programs, variables
from optimizer.risk.part import Given, SegmentBuilder, Stream
from optimizer.risk.state import Budget, ShellState, TooMuchWorkError, Values, bounded
from optimizer.risk.streams import Mixed, Output, allow_log_file, diverts_output, redirect, shared
from optimizer.risk.verdict import Finding, FindingKind, Segment, Verdict, review_finding
from optimizer.risk.words import Known, readings, with_dashed_files
from optimizer.shell import Block, Command, Expansion, Pipeline, Script, Word, parse, walk
from optimizer.shell.syntax import ZSH_EXPANSION, words_of
from optimizer.workspace import NOWHERE, Workspace

MAX_NESTED_SHELLS = 8
_CACHE_SIZE = 500
_LONGEST_CACHED = 2_000
_LOOPS = ("for", "select", "counting", "while", "until")

Memory = dict[Hashable, tuple[Segment, SegmentBuilder]]
"""The segment and record of each simple command seen, by its text and all that surrounds it."""


class Classifier:
    """Grades commands for one catalog and project, and remembers the parts that it has seen."""

    def __init__(
        self, catalog: Catalog, workspace: Workspace = NOWHERE, memory: Memory | None = None
    ) -> None:
        self.catalog = catalog
        self.workspace = workspace
        self.step_folders: list[str] = []
        self.graded_steps: dict[Hashable, list[Finding]] = {}
        self.loose_options: set[str] = set()
        self.manifests: dict[Hashable, Any] = {}
        self.written: dict[str, list[str]] = {}
        self.loop_depth = 0
        self._segments: list[Segment] = []
        self._seen = {} if memory is None else memory
        self.budget = Budget()
        self._depth = 0
        self._whole_text = ""
        self._by_node: dict[int, Segment] = {}

    def __reduce__(self) -> tuple[type[Classifier], tuple[Catalog, Workspace]]:
        return Classifier, (self.catalog, self.workspace)

    def classify(self, text: str, script: Script | None = None, cwd: str = "") -> Verdict:
        """The verdict on `text`, run in `cwd`. Pass `script` if it is already parsed."""
        cwd = cwd or self.workspace.cwd
        segments, self._by_node, self._whole_text = self._restart(), {}, text
        try:
            self._text(text, ShellState.fresh(self.workspace.home, cwd), None, script)
        except (TooMuchWorkError, RecursionError):
            segments.append(
                _lone(
                    text,
                    review_finding("limit.steps", "is too intricate to follow", FindingKind.UNREAD),
                )
            )
            salvaged = self._restart()
            self._salvage(text, ShellState.fresh(self.workspace.home, cwd))
            reported = {segment.text for segment in segments}
            segments += [segment for segment in salvaged if segment.text not in reported]
        return Verdict(_worst(segments), tuple(segments))

    def classify_by_node(
        self, text: str, script: Script | None, cwd: str
    ) -> tuple[Verdict, dict[int, Segment]]:
        """The verdict, and the segment of each simple command of `script` by that node's `id`."""
        verdict = self.classify(text, script, cwd)
        return verdict, self._by_node

    def nested(self, text: str, state: ShellState, stdin: Stream | None = None) -> list[Segment]:
        """The segments of shell text that a command runs."""
        if self._depth >= MAX_NESTED_SHELLS:
            reason = "nests too many shells"
            return [
                _lone(
                    text, Finding("limit.depth", Grade.REVIEW, (), reason, kind=FindingKind.UNREAD)
                )
            ]
        self.budget.spend(characters=4 * len(text))  # Parsing costs more than copying.
        outer, self._segments = self._segments, []
        self._depth += 1
        try:
            self._text(text, state, stdin)
            return self._segments
        finally:
            self._depth -= 1
            self._segments = outer

    def _restart(self) -> list[Segment]:
        self._segments, self.budget, self.written, self.loop_depth = [], Budget(), {}, 0
        return self._segments

    def _text(
        self, text: str, state: ShellState, stdin: Stream | None, script: Script | None = None
    ) -> None:
        is_from_windows = "\r\n" in text or text.startswith("\ufeff")
        start = state.copy() if is_from_windows else None
        try:
            self._script(parse(text) if script is None else script, state, stdin)
        except ShellSyntaxError as error:
            self._segments.append(
                _lone(
                    text,
                    review_finding("script.syntax", f"does not parse: {error}", FindingKind.UNREAD),
                )
            )
            self._salvage(text, state)
        if start:
            self._as_meant(text, start)

    def _as_meant(self, text: str, state: ShellState) -> None:
        """Grade `text` again without carriage returns and a byte order mark, as Git Bash does."""
        meant = self.nested(text.lstrip("\ufeff").replace("\r", ""), state)
        as_written = max(_worst(self._segments), Grade.REVIEW)
        self._segments += [segment for segment in meant if segment.grade > as_written]

    def _salvage(self, text: str, state: ShellState) -> None:
        """Report the red commands in text that cannot be followed."""
        from optimizer.risk.salvage import fragments, short_of_critical

        outer = self._segments
        try:
            for fragment, is_sure in fragments(text):
                self._segments = []
                self._script(fragment, state, None)
                red = [segment for segment in self._segments if segment.grade > Grade.REVIEW]
                outer += red if is_sure else map(short_of_critical, red)
        except (TooMuchWorkError, RecursionError):
            pass  # The text is already reported as not understood.
        self._segments = outer

    def _script(self, script: Script, state: ShellState, stdin: Stream | None) -> Stream:
        """Grade a list. What follows `&&` or `||` may not run, so its changes are only possible."""
        if len(script) == 1:
            return self._pipeline(script[0], state, stdin)
        if any(pipeline.ending == "&" for pipeline in script):
            script = _with_background_lists(script)
        start, joiner, skipped = len(self._segments), "", None
        stdin, origin, left = shared(stdin), state.folders, state.left
        for index, pipeline in enumerate(script):
            if joiner == "||" and skipped:
                state.merge(skipped)
            before = state.copy() if joiner in ("&&", "||") else None
            self._pipeline(pipeline, state, stdin)
            if before and (before.folders, before.variables) != (state.folders, state.variables):
                if skipped:
                    before.merge(skipped)
                skipped = before
            if skipped and (joiner == "||" or pipeline.ending != "&&"):
                state.merge(skipped)
            joiner = pipeline.ending
            if state.folders is not origin and (joiner != "&&" or "!" in pipeline.keywords):
                if not _exits_on_failure(script, index):
                    variables.allow_for_failed_cd(state, origin, left, self)
                origin, left = state.folders, state.left
            skipped = skipped if joiner in ("&&", "||") else None
        return Mixed(self._segments[start:], stdin)

    def _pipeline(self, pipeline: Pipeline, state: ShellState, stdin: Stream | None) -> Stream:
        if len(pipeline.stages) == 1 and pipeline.ending != "&":
            return self._node(pipeline.stages[0], state, stdin)
        for stage in pipeline.stages:
            inside = state.copy()
            stdin = self._node(stage, inside, stdin)
        state.merge(inside)  # zsh runs the last stage in the shell itself.
        return stdin or Given()

    def _node(self, node: Command | Block, state: ShellState, stdin: Stream | None) -> Stream:
        self.budget.spend(1 + len(state.variables) / 20)
        if isinstance(node, Block):
            return self._block(node, state, stdin)
        key = (node.text, state.folders, state.aim, self.loop_depth > 0, *self.step_folders[-1:])
        if not self.written and (seen := self._seen.get(key)):
            segment, part = seen
            part.shell = self  # Working out its output counts against this command's budget.
        else:
            # An assignment already sees the earlier ones of its command.
            for assignment in node.assignments[:-1]:
                state.forget(assignment.name.rstrip("+").partition("[")[0])
            part, known = self._begin(node, state, stdin)
            self._command(node, part, known)
            segment = part.segment(node.text)
            if not part.is_self_contained or node.assignments[1:]:
                stdin = part.stdin
            elif len(node.text) <= _LONGEST_CACHED:
                if len(self._seen) > _CACHE_SIZE:
                    self._seen.clear()
                self._seen[key] = segment, part
        self._segments.append(segment)
        # A loop grades a node several times, and the worst counts.
        if not self._depth and segment.grade >= self._by_node.get(id(node), segment).grade:
            self._by_node[id(node)] = segment
        return Output(part, stdin)

    def _begin(
        self, node: Command | Block, state: ShellState, stdin: Stream | None
    ) -> tuple[SegmentBuilder, dict[str, Values]]:
        """Start the record of `node` with its expansions and redirects."""
        part = SegmentBuilder(self, state, stdin)
        known: dict[str, Values] = {}
        for word in words_of(node):
            if word.traits & ZSH_EXPANSION:
                part.findings.append(
                    review_finding("word.unknown", f"zsh expands {word.raw} further")
                )
            for expansion in word.expansions:
                known[expansion.raw] = values = self._expand(expansion, part)
                self.budget.spend(words=1, characters=sum(map(len, values)))
        if part.findings and variables.only_tests_if_set(node, self._whole_text):
            part.findings = [f for f in part.findings if f.kind is not FindingKind.VARIABLE_USED]
        for each in node.redirects:
            redirect(part, each, known)
        return part, known

    def _command(self, command: Command, part: SegmentBuilder, known: dict[str, Values]) -> None:
        for assignment in command.assignments:
            values = self._values(assignment.values, known, split=False)
            if assignment.raw.endswith(")") and "=(" in assignment.raw:
                variables.evaluate_indexes(part, assignment.values)
                values = ()
            grade_variable = variables.export if command.words else variables.assign
            grade_variable(part, assignment.name, values)
        folders, lists = part.folders, readings(command.words, known, self.budget)
        before = part.state.copy() if len(lists) > 1 else None
        for words in filter(None, lists):
            part.folders = folders
            programs.run(part, with_dashed_files(part, words))
            if before:
                part.other_folders.append(part.folders)
        if before:
            part.state.forget_changes(before)
        if part.filled or self.written:
            from optimizer.risk.losses import follow_files

            follow_files(part)
        if before or (command.redirects and any(map(diverts_output, command.redirects))):
            part.printer = None
        if part.accesses:
            allow_log_file(part)

    def _values(self, words: tuple[Word, ...], known: Known, *, split: bool) -> Values:
        lists = readings(words, known, self.budget, split=split)
        return bounded(value for each in lists for value in each)

    def _expand(self, expansion: Expansion, part: SegmentBuilder) -> Values:
        state = part.state
        for inner in expansion.inner:
            self._expand(inner, part)
        if expansion.kind == "variable":
            return variables.values_of(part, expansion.raw.strip("${}") or "$")
        if expansion.kind == "parameter":
            return variables.expand_parameter(part, expansion.raw)
        if expansion.kind == "arithmetic":
            variables.evaluate(part, expansion.raw.removeprefix("$")[2:-2])
            return (variables.NUMBER,)
        feeds_it = Given() if expansion.raw.startswith(">") else part.stdin
        output = self._script(expansion.script, state.copy(), feeds_it)
        part.has_download = part.has_download or output.is_download
        if expansion.kind == "process":
            return (dynamic_arg(expansion.raw),)
        if not output.value:
            return ()
        return (output.value.rstrip("\n") if type(output.value) is str else output.value,)

    def _block(self, block: Block, state: ShellState, stdin: Stream | None) -> Stream:
        part, known = self._begin(block, state, stdin)
        start = len(self._segments)
        if block.kind == "test":
            variables.evaluate_test(part, block.words)
        elif block.kind in ("function", "coproc"):
            part.findings.append(definition(block))
        elif block.name:
            values = with_dashed_files(part, self._values(block.words, known, split=True))
            variables.assign(part, block.name, tuple(values))
        if part.findings or part.accesses:
            self._segments.append(part.segment(block.text.partition("\n")[0]))
        # A group whose redirect fails is skipped, like a branch.
        if block.kind == "group" and not part.accesses:
            return self._script(block.bodies[0], state, shared(part.stdin))
        if block.kind in _LOOPS:
            self.loop_depth += 1
            self._loop(block, state, shared(part.stdin))
            self.loop_depth -= 1
        else:
            self._branches(block, state, shared(part.stdin))
        if part.filled:
            self._note_own_input(block, part, self._segments[start:])
        return Mixed(self._segments[start:], part.stdin)

    def _note_own_input(self, block: Block, part: SegmentBuilder, inside: list[Segment]) -> None:
        """Report `{ echo x; cat a; } > a`, which empties the file before it is read."""
        from optimizer.risk.losses import emptied_inputs

        read = [each.path for segment in inside for each in segment.accesses if each.role == "read"]
        first_line = block.text.partition("\n")[0]
        self._segments += [_lone(first_line, loss) for loss in emptied_inputs(part, read)]

    def _branches(self, block: Block, state: ShellState, stdin: Stream | None) -> None:
        for body in block.bodies:
            inside = state.copy()
            if block.kind == "function":
                inside.folders = ()
            self._script(body, inside, stdin)
            if block.kind != "subshell":
                state.merge(inside)

    def _loop(self, block: Block, state: ShellState, stdin: Stream | None) -> None:
        """Grade the body again until what one round changes is unknown to the next.

        An earlier round knows more, so a harm that only it has seen is kept.
        """
        start = last_round = len(self._segments)
        while True:
            before = state.copy()
            for body in block.bodies:
                self._script(body, state, stdin)
            if not state.forget_changes(before):
                break
            last_round = len(self._segments)
        seen = {finding for segment in self._segments[last_round:] for finding in segment.findings}
        self._segments[start:last_round] = [
            segment
            for segment in self._segments[start:last_round]
            if any(each.grade > Grade.CHECK and each not in seen for each in segment.findings)
        ]


def _with_background_lists(script: Script) -> Script:
    """`cd a && b &` leaves the shell where it is, so it becomes `(cd a && b) &`."""
    pipelines: list[Pipeline] = []
    start = 0
    for pipeline in script:
        pipelines.append(pipeline)
        if pipeline.ending == "&" and len(pipelines) > start + 1:
            body = (*pipelines[start:-1], pipeline._replace(ending=""))
            pipelines[start:] = [Pipeline((Block("", "subshell", "", (), (body,), ()),), "&")]
        if pipeline.ending not in ("&&", "||"):
            start = len(pipelines)
    return tuple(pipelines)


def _exits_on_failure(script: Script, index: int) -> bool:
    """Whether the pipeline at `index` is followed by `|| exit`."""
    if script[index].ending != "||" or script[index].keywords or index + 1 == len(script):
        return False
    following = script[index + 1]
    texts = [stage.text for stage in following.stages]
    return following.ending != "&" and texts in (["exit"], ["exit 1"])


def _worst(segments: list[Segment]) -> Grade:
    return max([segment.grade for segment in segments], default=Grade.READ)


def _lone(text: str, finding: Finding) -> Segment:
    return Segment(text, finding.grade, (finding,))


_FORK_BOMB = Finding(
    "shell.fork-bomb",
    Grade.CRITICAL,
    (Effect.PROCESS,),
    "a function that starts itself without end",
)


def definition(block: Block) -> Finding:
    """The grade of defining `block`, apart from that of the commands in it."""
    if _multiplies(block):
        return _FORK_BOMB
    reason = f"defines a {block.kind}, which can run in any context"
    return review_finding("script.function", reason, FindingKind.FUNCTION)._replace(file=block.name)


def _multiplies(function: Block) -> bool:
    """Whether it calls itself twice with no arguments, without waiting for the first call."""
    blocks = [node for node in walk(function.bodies[0]) if isinstance(node, Block)]
    pipelines = [pipeline for block in blocks for body in block.bodies for pipeline in body]
    calling = [
        pipeline
        for pipeline in pipelines
        for stage in pipeline.stages
        if isinstance(stage, Command) and [word.text for word in stage.words] == [function.name]
    ]
    return len(calling) > 1 and any(len(p.stages) > 1 or p.ending == "&" for p in calling)
