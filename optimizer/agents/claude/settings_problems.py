"""Why a text is not JSON, in words that help, and what its line numbers reveal."""

import re
from itertools import takewhile
from json import JSONDecodeError

from optimizer.agents.claude.json_spans import Span, hidden_members
from optimizer.agents.claude.settings import Problem, ProblemKind

_STRING_OR_SLIP = re.compile(
    r'"[^"\\]*(?:\\.[^"\\]*)*"?'
    r"|(?P<comment>//|/\*|#)|(?P<comma>,(?=\s*[]}]))|(?P<word>NaN|Infinity)"
)
_SLIPS = {
    "comment": (ProblemKind.COMMENT, "JSON has no comments", "Delete the comment"),
    "comma": (ProblemKind.TRAILING_COMMA, "A comma follows the last item", "Delete that comma"),
    "word": (ProblemKind.INVALID_JSON, "JSON has no NaN or Infinity", "Write a number"),
}


def syntax_problem(text: str, error: Exception) -> Problem:
    """The first fault in `text`, on which the parser raised `error`."""
    if "\0" in text[:4] and text.strip("\0"):
        return Problem(ProblemKind.ENCODING, 1, "The text is UTF-16", "Save the file as UTF-8")
    stop = error.pos if isinstance(error, JSONDecodeError) else len(text)
    for match in takewhile(lambda match: match.start() <= stop, _STRING_OR_SLIP.finditer(text)):
        if match.lastgroup:
            kind, message, fix = _SLIPS[match.lastgroup]
            return Problem(kind, text.count("\n", 0, match.start()) + 1, message, fix)
    if isinstance(error, JSONDecodeError):
        message = f"Not valid JSON ({error.msg.removesuffix(' at')}, column {error.colno})"
        fix = "Look for a missing comma, quote or bracket on this line or the one before"
        return Problem(ProblemKind.INVALID_JSON, error.lineno, message, fix)
    return Problem(
        ProblemKind.INVALID_JSON, 1, "A value is too long or too deeply nested", "Delete that value"
    )


def repeated_keys(top: Span) -> list[Problem]:
    """A problem for each value that the client never sees, because its key comes again."""
    return [
        Problem(
            ProblemKind.REPEATED_KEY,
            later.line,
            f'"{later.key}" is repeated, which hides the one on line {hidden.line}',
            "Merge the two into one",
        )
        for hidden, later in hidden_members(top)
    ]
