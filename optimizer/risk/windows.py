"""Finds plainly destructive commands in PowerShell and cmd, by respelling them for the shell."""

from __future__ import annotations

import binascii
import re
from collections.abc import Iterator

from optimizer.catalog import Catalog, Grade
from optimizer.catalog.options import Invocation
from optimizer.light_typing import TYPE_CHECKING
from optimizer.risk.inline import shell_word
from optimizer.risk.part import SegmentBuilder
from optimizer.risk.verdict import FindingKind, Segment, Verdict, review_finding

if TYPE_CHECKING:
    from optimizer.risk.classifier import Classifier

_TOKEN = r"""(?sx)
    <\#.*?(?:\#>|\Z) | \#[^\n]* | @(["'])\r?\n.*?(?:\n\1@|\Z) | `\r?\n
  | (?P<joiner> && | \|\| | [;|&\n{}()] )
  | (?P<word> (?: "(?:`.|[^"])*+"? | '[^']*+'? | [^\s;|&{}(),"'] )++ )
"""


def powershell_verdict(classifier: Classifier, command: str, cwd: str = "") -> Verdict:
    """The verdict on a PowerShell command, for the guard. It is never below review.

    `Remove-Item -Recurse src; ls` has a destructive segment for its first statement.
    """
    verdict = classifier.classify(as_shell(command, classifier.catalog), cwd=cwd)
    reason = "is PowerShell, of which permopt only knows the destructive commands"
    doubt = review_finding("script.powershell", reason, FindingKind.INLINE_CODE)
    alarming = [
        segment
        for segment in verdict.segments
        if segment.grade > Grade.REVIEW or segment.findings[0].kind is FindingKind.UNREAD
    ]
    segments = (*alarming, Segment(command, Grade.REVIEW, (doubt,)))
    return Verdict(max(verdict.grade, Grade.REVIEW), segments)


def run_windows_shell(part: SegmentBuilder, invocation: Invocation) -> None:
    """Grade `pwsh -c …` or `cmd /c …`, whose script is all the words that follow."""
    words = invocation.rest
    for option in invocation.options:
        if option.role == "script":
            words = invocation.arguments[option.position + 1 :]
            if option.name in invocation.entry.encoded_with:
                words = [_decoded(option.value or "")]
            break
    take_harm_in_windows(part, " ".join(words))


def take_harm_in_windows(part: SegmentBuilder, script: str) -> None:
    """Report what is destructive in a script for PowerShell or cmd."""
    part.take_harm_in(as_shell(script, part.shell.catalog))


def as_shell(script: str, catalog: Catalog) -> str:
    """`rd /s /q $env:TEMP\\x` becomes `remove-item -Recurse /tmp/x`."""
    names = catalog.conventions["windows"]
    lines, listed = [], "*"
    for words, joiner in _statements(script):
        if words[1:2] == ["="]:
            words = words[2:] or words
        program = words[0].lower().removesuffix(".exe")
        program = names["aliases"].get(program, program)
        arguments = [_respelled(word, names["folders"]) for word in words[1:]]
        if program == "get-childitem":
            listed = _listed(arguments)
        elif program == "remove-item":
            switches = {"/s": "-Recurse", "-rf": "-Recurse", "/q": "", "/f": "", "/a": ""}
            arguments = [switches.get(word.lower(), word) for word in arguments]
            paths = [word for word in arguments if word[:1] not in "-" and word[:2] != "$_"]
            arguments = [w for w in arguments if w and w[:2] != "$_"] + ([] if paths else [listed])
        if catalog.entry(program):
            line = " ".join(map(shell_word, (program, *arguments)))
            lines += [line, "&&" if joiner == "&&" else ";"]
    return " ".join(lines[:-1])


def _statements(script: str) -> Iterator[tuple[list[str], str]]:
    """The words of each command without their quotes, and the operator that ends it."""
    words: list[str] = []
    for token in re.finditer(_TOKEN, f"{script}\n"):
        if word := token["word"]:
            words.append(re.sub(r""""([^"]*)"|'([^']*)'""", r"\1\2", word))
        elif token["joiner"] and words:
            # In cmd, `if exist PATH` stands before its command.
            is_guarded = [word.lower() for word in words[:2]] == ["if", "exist"]
            yield (words[3:] or words) if is_guarded else words, token["joiner"]
            words = []
    if words:
        yield words, ""


def _respelled(word: str, folders: dict[str, str]) -> str:
    if word.startswith("-"):
        return word.replace(":$", "=")  # As in `-WhatIf:$false`.
    first, slash, rest = word.replace("\\", "/").partition("/")
    return folders.get(first.lower(), first.replace("%", "$")) + slash + rest


def _listed(arguments: list[str]) -> str:
    """A glob for what Get-ChildItem lists: `src -Filter *.o` gives `src/**/*.o`."""
    paths = [word for word in arguments if not word.startswith("-")]
    patterns = [word for word in paths if "*" in word]
    folders = [word for word in paths if "*" not in word]
    if len(patterns) > 1 or len(folders) > 1 or "-exclude" in map(str.lower, arguments):
        return "./**/*"
    return f"{folders[0] if folders else '.'}/**/{patterns[0] if patterns else '*'}"


def _decoded(text: str) -> str:
    try:
        return binascii.a2b_base64(text).decode("utf-16-le")
    except ValueError:
        return ""
