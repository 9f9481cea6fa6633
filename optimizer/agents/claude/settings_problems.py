"""Mistakes in a settings file: bad JSON, repeated keys, and lists that the client never reads."""

import re
from collections.abc import Iterator
from itertools import takewhile
from json import JSONDecodeError

from optimizer.agents.claude.json_spans import Span, hidden_members
from optimizer.agents.claude.settings import Problem, ProblemKind
from optimizer.light_typing import Any
from optimizer.rules import Decision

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


_LIST_NAMES = {
    name: decision
    for decision, names in {
        Decision.ALLOW: "allow allowed allowedtools allowlist whitelist",
        Decision.ASK: "ask asklist confirm requireapproval",
        Decision.DENY: "deny denied deniedtools denylist disallow disallowedtools block blocked "
        "blockedtools blockedcommands blocklist blacklist forbidden ignorepatterns",
    }.items()
    for name in names.split()
}
_KNOWN_LISTS = (*Decision, "additionalDirectories")


def ignored_lists(
    data: dict[str, Any],
) -> Iterator[tuple[tuple[str, ...], Decision | None, list[str]]]:
    """The keys of each misnamed or misplaced list of rules, the list it meant, and its rules.

    `{"permissions": {"denny": ["Read(.env)"]}}` gives `("permissions", "denny")` and deny.
    """
    from difflib import get_close_matches

    holders = [(key,) for key in data if get_close_matches(key.lower(), ["permissions"], 1, 0.8)]
    for keys in ((), *holders):
        holder = data[keys[0]] if keys else data
        for name, items in holder.items() if isinstance(holder, dict) else ():
            texts = [x for x in items if isinstance(x, str)] if isinstance(items, list) else []
            if not texts or (keys == ("permissions",) and name in _KNOWN_LISTS):
                continue
            letters = re.sub(r"[-_]", "", name.lower())
            if alike := get_close_matches(letters, _LIST_NAMES, 1, 0.75 if keys else 0.85):
                yield (*keys, name), _LIST_NAMES[alike[0]], texts
            elif keys and all(re.fullmatch(r"[A-Z]\w+\(.*\)", text) for text in texts):
                yield (*keys, name), None, texts
