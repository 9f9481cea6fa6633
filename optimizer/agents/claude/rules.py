"""The text of a permission rule: reading it, matching it to a command, and writing it."""

import re
from functools import lru_cache

from optimizer.light_typing import NamedTuple
from optimizer.wildcards import fits


class Rule(NamedTuple):
    """`Tool(content)`. `content` is None where the rule covers the whole tool."""

    tool: str
    content: str | None
    segments: tuple[str, ...]
    """The literal stretches around the wildcards. An exact rule has one."""

    @property
    def is_exact(self) -> bool:
        """Whether the rule has no wildcard."""
        return len(self.segments) == 1

    @property
    def prefix(self) -> str:
        """The literal text before the first wildcard: `git log ` for `git log *` or `git log:*`."""
        return self.segments[0]

    def matches(self, command_text: str) -> bool:
        """Whether it matches one simple command; also after xargs, if it ends in `*`."""
        if self.is_exact:
            return command_text.strip() == self.prefix
        text = single_spaced(command_text.strip())
        after_xargs = text.startswith("xargs ") and not self.segments[-1]
        return self._spans(text) or (after_xargs and self._spans(text[6:]))

    def _spans(self, text: str) -> bool:
        if self.segments[1:] == ("",) and text + " " == self.prefix:
            return True
        return fits(self.segments, text)


def single_spaced(text: str) -> str:
    """`text` with each run of spaces and tabs as one space."""
    return re.sub(r"[ \t]+", " ", text) if "  " in text or "\t" in text else text


@lru_cache(maxsize=8192)
def parse_rule(text: str) -> Rule | None:
    """The rule that `text` spells, or None if the client skips it as malformed."""
    tool, opened, rest = text.partition("(")
    if not tool or " " in tool or ")" in tool:
        return None
    if not (tool[0].isupper() or tool.startswith(("mcp__", "*"))):
        return None
    if not opened or rest == "*)":
        return Rule(tool, None, ("", ""))
    written = rest[:-1]
    escapes_closer = (len(written) - len(written.rstrip("\\"))) % 2
    if not rest.endswith(")") or escapes_closer or written in ("", ":*") or tool[0] in "m*":
        return None
    content = written.replace("\\(", "(").replace("\\)", ")").replace("\\\\", "\\")
    return Rule(tool, content, _segments(content))


def _segments(content: str) -> tuple[str, ...]:
    if content.endswith(":*") and "\n" not in content:
        return (single_spaced(content[:-2]) + " ", "")
    pattern = single_spaced(content.strip())
    if "\\" not in pattern:
        return tuple(pattern.split("*")) if "*" in pattern else (content,)
    segments = [""]
    for piece in re.findall(r"(?s)\\[\\*]|.", pattern):
        if piece == "*":
            segments.append("")
        else:
            segments[-1] += piece[-1]
    return tuple(segments) if len(segments) > 1 else (content,)


def bash_rule(literal: str, wildcard: bool) -> str | None:
    """The rule for exactly `literal`, or for it with any arguments; None if none can be written."""
    content = literal.strip()
    if not content:
        return None
    expected: tuple[str, ...] = (content,)
    if wildcard:
        expected = (single_spaced(content) + " ", "")
        content = content.replace("\\", "\\\\").replace("*", "\\*") + " *"
    escaped = content.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    rule = parse_rule(f"Bash({escaped})")
    return f"Bash({escaped})" if rule and rule.segments == expected else None


def read_rule(folder: str) -> str | None:
    """The rule that lets everything below an absolute `folder` be read; None if there is none."""
    if not folder.startswith("/") or not folder.isprintable() or "\\" in folder:
        return None
    literal = re.sub(r"[][*?()]", r"\\\g<0>", folder.rstrip("/"))
    return f"Read(/{literal}/**)"


def allows_nothing(rule: Rule) -> bool:
    """Whether it is a wildcard rule with `{`, `$` and an escaped quote in one quoted word.

    Such a rule can deny, but it allows only in the form `prefix *`.
    """
    if "\\''" not in (rule.content or "") or rule.is_exact:
        return False
    is_prefix = rule.segments[1:] == ("",) and rule.prefix.endswith(" ")
    words = re.findall(r"'[^']*'(?:\\''[^']*'?)*", "*".join(rule.segments))
    return not is_prefix and any("{" in each and "$" in each and "'\\''" in each for each in words)


def ignored_in_auto_mode(rule: Rule) -> bool:
    """Whether auto mode drops this allow rule as one that runs arbitrary code."""
    from optimizer.agents.claude.known import CODE_RUNNERS, PACKAGE_MANAGERS

    if rule.tool != "Bash":
        return False
    program, space, rest = rule.prefix.partition(" ")
    literal = program.rpartition("/")[2].rstrip("0123456789.") + space + rest
    # A wildcard that could finish a runner's name leaves the code open.
    is_partial = not rule.is_exact and literal.strip() not in PACKAGE_MANAGERS
    if is_partial and any(runner.startswith(literal) for runner in CODE_RUNNERS):
        return True
    words = literal.split()
    length = 2 if " ".join(words[:2]) in CODE_RUNNERS else 1
    if " ".join(words[:length]) not in CODE_RUNNERS:
        return False
    arguments = words[length:]
    if words[0] == "python" and arguments[1:]:
        names_module = arguments[0] == "-m" and "." in arguments[1]
        return arguments[0].startswith("-") and not (rule.is_exact or names_module)
    return not arguments or arguments[0].startswith("-")
