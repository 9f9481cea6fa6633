"""The text of a permission rule: reading it and writing it."""

import re
from functools import lru_cache

from optimizer.rules import Rule, single_spaced


@lru_cache(maxsize=8192)
def parse_rule(text: str) -> Rule | None:
    """The rule that `text` spells, or None if the client skips it as malformed."""
    tool, opened, rest = text.partition("(")
    if not tool or " " in tool or ")" in tool:
        return None
    if not (tool[0].isupper() or tool.startswith(("mcp__", "*"))):
        return None
    if not opened or rest == "*)":
        return Rule(text, tool, None, ("", ""))
    written = rest[:-1]
    escapes_closer = (len(written) - len(written.rstrip("\\"))) % 2
    if not rest.endswith(")") or escapes_closer or written in ("", ":*") or tool[0] in "m*":
        return None
    content = written.replace("\\(", "(").replace("\\)", ")").replace("\\\\", "\\")
    return Rule(text, tool, content, _segments(content))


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


def bash_rule(*segments: str) -> Rule | None:
    """The rule with a wildcard between each two `segments`; None if it cannot be written.

    `"git log ", ""` gives `Bash(git log *)`, and `"git log"` alone the exact rule.
    """
    if not segments[0].strip():
        return None
    content = segments[0]
    if len(segments) > 1:
        segments = tuple(map(single_spaced, segments))
        content = "*".join(each.replace("\\", "\\\\").replace("*", "\\*") for each in segments)
    escaped = content.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    rule = parse_rule(f"Bash({escaped})")
    return rule if rule and rule.segments == segments else None


def prefix_rule(words: str) -> Rule | None:
    """The rule for `words` with any arguments."""
    return bash_rule(f"{words.strip()} ", "")


def read_rule(folder: str, below: str = "**") -> Rule | None:
    """The rule that lets the paths `below` an absolute `folder` be read; None if there is none."""
    if not folder.startswith(("/", "~/")) or not folder.isprintable() or "\\" in folder:
        return None
    literal = re.sub(r"[][*?()]", r"\\\g<0>", folder.rstrip("/"))
    return parse_rule(f"Read({'/' * (folder[0] == '/')}{literal}/{below})")


def allows_nothing(rule: Rule) -> bool:
    """Whether it is a wildcard rule with `{`, `$` and an escaped quote in one quoted word.

    Such a rule can deny, but it allows only in the form `prefix *`.
    """
    if "\\''" not in (rule.content or "") or rule.is_exact:
        return False
    words = re.findall(r"'[^']*'(?:\\''[^']*'?)*", "*".join(rule.segments))
    return not rule.is_prefix and any(
        "{" in each and "$" in each and "'\\''" in each for each in words
    )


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
