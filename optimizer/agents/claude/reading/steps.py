"""A script as the client reads it: its simple commands, and the syntax that it gives up on."""

import re

from optimizer.agents.claude.reading.arguments import (
    UNKNOWN,
    Argv,
    Variables,
    heredoc_text,
    problem_in_setting,
    value_of,
)
from optimizer.agents.claude.ruling import Cause, LiftedBy, Obstacle
from optimizer.light_typing import NamedTuple
from optimizer.shell import Assignment, Block, Command, Pipeline, Redirect, Script, Word
from optimizer.shell.syntax import ESCAPED, GLOB, QUOTED, flatten

_FOLLOWED_BLOCKS = ("if", "while", "until", "for", "test")
_BLOCK_NAMES = {
    "subshell": "a subshell",
    "group": "a group in braces",
    "function": "a function definition",
    "counting": "a counting loop",
    "arithmetic": "an arithmetic command",
}
_USUAL_TARGETS = ("1", "/dev/null")
_PIPE_AT_CONTINUATION = r"\\\n\s*\|(?!\|)|(?<!\|)\|[ \t]*\\\n"


class ReadCommand(NamedTuple):
    """A simple command with its words evaluated."""

    command: Command
    argv: Argv
    timed: Argv
    """The `time` keyword in front, which the client takes for a program."""
    globbed: bool
    problem: str
    """Why the client gives up on this command's own syntax, if it does."""
    nested: int
    """How many of the steps just before it are its substitutions."""
    piece: int
    """How many pipes come before it."""


class Reading:
    """The steps of a script, substitutions first, and the obstacles in the syntax around them."""

    def __init__(self, text: str, script: Script, home: str) -> None:
        self.steps: list[ReadCommand] = []
        self.obstacles: list[Obstacle] = []
        self.pipes = 0
        self._text = text
        self._home = home
        self._variables = Variables()
        self._refuse(problem_in(text))
        self._script(script, nested=False)
        if self.pipes and "\\\n" in text and re.search(_PIPE_AT_CONTINUATION, text):
            self._refuse("It continues a line next to a pipe.", LiftedBy.TOOL_RULE)

    def _refuse(self, problem: str, lifted_by: LiftedBy = LiftedBy.EXACT_RULE) -> None:
        if problem:
            self.obstacles.append(Obstacle(Cause.SYNTAX, problem, lifted_by))

    def _script(self, script: Script, nested: bool) -> None:
        is_fallback = False
        for pipeline in script:
            if pipeline.ending == "&":
                self._refuse("It runs a command in the background.", LiftedBy.TOOL_RULE)
            before = self._variables.mark()
            self._pipeline(pipeline, nested)
            if is_fallback:
                self._variables.restore(before)
            is_fallback = pipeline.ending == "||"

    def _pipeline(self, pipeline: Pipeline, nested: bool) -> None:
        timed = pipeline.keywords and tuple(each for each in pipeline.keywords if each != "!")
        last = pipeline.stages[-1]
        for node in pipeline.stages:
            if isinstance(node, Block):
                self._refuse("It times a compound command." if timed else "")
                self._block(node)
            else:
                followed = node is not last or pipeline.ending not in ("", "\n")
                self._command(node, timed, followed)
            if node is not last:
                # The client cuts the text at each pipe and reads the pieces apart.
                self.pipes, timed = self.pipes + 1, ()
                self._variables.clear()
                if nested:
                    self._refuse("It has a pipe inside a block or substitution.")

    def _block(self, block: Block) -> None:
        """Read a block. The client looks inside `if` and `for`, and gives up on `( … )`."""
        if block.kind not in _FOLLOWED_BLOCKS:
            name = _BLOCK_NAMES.get(block.kind, f"a {block.kind} statement")
            self._refuse(
                f"It holds {name}.",
                LiftedBy.TOOL_RULE if block.kind == "subshell" else LiftedBy.EXACT_RULE,
            )
        problems = ["It redirects a compound command."] if block.redirects else []
        for word in block.words:
            is_list = block.kind == "for" and word.raw.startswith(("$(", "`"))
            self._value(word, problems, assigned=is_list)
            if block.kind == "test" and word.traits & GLOB:
                problems.append("It tests against a pattern.")
        for redirect in block.redirects:
            self._redirect(redirect, problems)
        if block.name:
            problems.append(problem_in_setting(block.name, UNKNOWN))
        self._refuse(next(filter(None, problems), ""))
        self._variables.set(block.name, None)
        before = self._variables.mark()
        for body in block.bodies:
            self._script(body, nested=True)
        self._variables.restore(before)

    def _command(self, command: Command, timed: Argv, followed: bool) -> None:
        """Add a step: `git log "$HOME"` gets the arguments `git`, `log` and the home folder."""
        _, assignments, words, redirects = command
        problems: list[str] = []
        earlier = len(self.steps)
        for assignment in assignments:
            self._assignment(assignment, command, problems)
        argv: list[str] = []
        traits = 0
        for word in words:
            traits |= word.traits
            raw = word.raw
            if "$" in raw or "{" in raw or "\n" in raw or raw == "=" or word.expansions:
                argv.append(self._argument(word, argv, problems))
            else:
                argv.append(word.text)
        if redirects:
            for redirect in redirects:
                self._redirect(redirect, problems)
            problems.append(self._problem_in_layout(command, followed))
        if timed and assignments:
            problems.append("It sets a variable after `time`.")
        if argv and argv[0] == "read":
            for name in argv[1:]:
                self._variables.set(name, UNKNOWN)
        problem = next(filter(None, problems), "") if problems else ""
        nested = len(self.steps) - earlier
        globbed = bool(traits & GLOB)
        self.steps.append(
            ReadCommand(command, tuple(argv), timed, globbed, problem, nested, self.pipes)
        )

    def _argument(self, word: Word, earlier: list[str], problems: list[str]) -> str:
        if word.raw == "=" and earlier[:1] == ["["]:
            return word.text
        text = self._value(word, problems)
        problems.append(_problem_in_lines(text))
        body = heredoc_text(word.expansions[0]) if word.expansions else None
        if body is not None and "\n" not in body and not "".join(earlier[-1:]).startswith("-"):
            problems.append("It takes an operand from a one-line heredoc.")
        return text

    def _assignment(self, assignment: Assignment, command: Command, problems: list[str]) -> None:
        name = assignment.name.removesuffix("+")
        text = " ".join(self._value(word, problems, assigned=True) for word in assignment.values)
        if assignment.raw[len(assignment.name) + 1 :].startswith("(") or "[" in name:
            problems.append("It sets an array.")
        if "~" in text or name == "IFS":
            problems.append("It sets IFS, or a value with a ~ in it.")
        if command.words:
            problems.append(_problem_in_lines(text))
            return
        if len(command.assignments) > 1:
            problems.append("It sets several variables at once.")
        problems.append(problem_in_setting(name, text))
        self._variables.set(name, text)

    def _redirect(self, redirect: Redirect, problems: list[str]) -> None:
        target = redirect.target
        if redirect.heredoc:
            self._value(redirect.heredoc.body._replace(raw=""), problems)
            if not target.traits & (QUOTED | ESCAPED):
                problems.append("It has a heredoc whose marker is not quoted.")
            return
        text = target.raw if target.raw in _USUAL_TARGETS else self._value(target, problems)
        if redirect.operator == "<<<":
            problems.append(_problem_in_lines(text))
        elif target.expansions:
            problems.append("It redirects to a file whose name is only known at run time.")
        elif text == "-" or redirect.operator == "<>" or redirect.descriptor.startswith("{"):
            problems.append("It uses a rare kind of redirect.")

    def _problem_in_layout(self, command: Command, followed: bool) -> str:
        *earlier, last = command.redirects
        if not command.words or command.words[0].raw == "[":
            return "It redirects something other than a program."
        if (earlier and any(redirect.heredoc for redirect in earlier)) or (
            last.heredoc and (followed or not self._ends_line(command))
        ):
            return "It has more on the line after a heredoc's marker."
        if command.text.endswith(last.target.raw):
            return ""
        leads = not command.text.startswith((command.assignments or command.words)[0].raw)
        return "" if leads else "It has an argument after a redirect."

    def _ends_line(self, command: Command) -> bool:
        if len(self._text) > MAX_LENGTH:  # Refused anyway, and slow to search for each heredoc.
            return True
        return self._text.partition(command.text)[2].lstrip(" \t").startswith("\n")

    def _value(self, word: Word, problems: list[str], assigned: bool = False) -> str:
        for expansion in flatten(word.expansions) if word.expansions else ():
            if expansion.script:
                before = self._variables.mark()
                self._script(expansion.script, nested=True)
                self._variables.restore(before)
        text, problem = value_of(word, self._variables, self._home, assigned)
        problems.append(problem)
        return text


def _problem_in_lines(text: str) -> str:
    hides = "\n" in text and re.search(r"\n[ \t]*#", text)
    return "It has a line that starts with # inside quotes." if hides else ""


MAX_LENGTH = 10_000

# A pattern runs only on text that holds its clue, which spares most commands all of them.
_REFUSED = (
    ("\\", r"\\[ \t]|\\\n(?<![ \t\\]\\\n)", "It has a backslash before a space or a line break."),
    ("=", r"=(?<![^\s;&|]=)[a-zA-Z_]", "Zsh would expand a word that starts with =."),
    ("~[", r"~\[", "Zsh would expand ~[ as a folder."),
    ("<", r"<\d*-\d*>", "Zsh would expand <N-M> as a range."),
)
_INVISIBLE = "[\x00-\x08\x0b-\x1f\x7f\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff]"
_QUOTE_AFTER_BRACE = (
    r"""(?s)'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|`[^`]*+`?|\\.|#(?<!\S#)[^\n{]*+"""
    r"""|(\{[^{}'"]*+['"])"""
)


def problem_in(text: str) -> str:
    """Why the client will not analyse this command text; empty if it will."""
    if len(text) > MAX_LENGTH:
        return f"It is longer than {MAX_LENGTH:,} characters."
    if not text.replace("\n", "").isprintable() and re.search(_INVISIBLE, text):
        return "It holds a control character or an unusual space."
    for clue, pattern, reason in _REFUSED:
        if clue in text and re.search(pattern, text):
            return reason
    if "{" in text and any(re.findall(_QUOTE_AFTER_BRACE, text)):
        return "It has a quote after an opening brace."
    return ""
