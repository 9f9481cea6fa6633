"""Compares the parser with `shfmt --to-json`.

    python -m tests.shell.shfmt FILE.jsonl...

reads a `command` from each line, and prints the share parsed and every disagreement.
"""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter

from optimizer.errors import ShellSyntaxError
from optimizer.shell import Command, parse, walk
from optimizer.shell.syntax import DOLLAR_QUOTED

SHFMT = shutil.which("shfmt", path=sysconfig.get_path("scripts"))
UNKNOWN = "\0"  # Stands for an expansion.
DECLARATIONS = ("declare", "export", "local", "readonly", "typeset", "let")
OPERATOR = re.compile(rb"<<<|<<-?|<[>&]|>[>&|]|&>>?|[<>]")


def differences(text):
    """What only shfmt finds and what only the parser finds; None where shfmt refuses."""
    source = text.encode()
    done = subprocess.run([SHFMT, "-ln=bash", "--to-json"], input=source, capture_output=True)
    if done.returncode:
        return None
    theirs = Counter(_their_parts(json.loads(done.stdout), source))
    ours = Counter(_our_parts(parse(text)))
    return list(theirs - ours), list(ours - theirs)


def _our_parts(script):
    for node in walk(script):
        for redirect in node.redirects:
            yield "redirect", redirect.descriptor, redirect.operator, _our_word(redirect.target)
        if isinstance(node, Command) and (node.words or node.assignments):
            assignments = tuple(map(_our_assignment, node.assignments))
            words = [_our_word(word) for word in node.words]
            if words and node.words[0].raw in DECLARATIONS and not assignments:
                words = words[:1]  # shfmt has a grammar of its own for their arguments.
            yield "command", assignments, tuple(words)


def _our_assignment(assignment):
    values = map(_our_word, assignment.values)
    if assignment.raw.startswith(assignment.name + "=("):
        values = (re.sub(r"^\[.*?\]=", "", value) for value in values)
    return re.match(r"\w+", assignment.name)[0], *filter(None, values)


def _our_word(word):
    if word.traits & DOLLAR_QUOTED:
        return UNKNOWN
    text = word.text
    for expansion in reversed(word.expansions):
        text = text[: expansion.offset] + UNKNOWN + text[expansion.offset + len(expansion.raw) :]
    return text


def _their_parts(node, source):
    if isinstance(node, list):
        for child in node:
            yield from _their_parts(child, source)
    if not isinstance(node, dict):
        return
    for redirect in node.get("Redirs", ()):
        operator = OPERATOR.search(source, redirect["OpPos"]["Offset"])[0].decode()
        descriptor = redirect.get("N", {}).get("Value", "")
        yield "redirect", descriptor, operator, _their_word(redirect["Word"])
    if node.get("Type") == "CallExpr":
        assignments = tuple(map(_their_assignment, node.get("Assigns", ())))
        yield "command", assignments, tuple(map(_their_word, node.get("Args", ())))
    elif node.get("Type") in ("DeclClause", "LetClause"):
        yield "command", (), (node.get("Variant", {}).get("Value", "let"),)
    yield from _their_parts(list(node.values()), source)


def _their_assignment(node):
    holders = node.get("Array", {}).get("Elems", [node])
    values = [_their_word(holder["Value"]) for holder in holders if "Value" in holder]
    return node["Name"]["Value"], *filter(None, values)


def _their_word(word, escape=r"(?s)\\(.)"):
    text = ""
    for part in word.get("Parts", ()):
        if part.get("Dollar") is True:
            return UNKNOWN
        if part["Type"] == "Lit":
            text += re.sub(escape, r"\1", part.get("Value", ""))
        elif part["Type"] == "SglQuoted":
            text += part.get("Value", "")
        elif part["Type"] == "DblQuoted":
            text += _their_word(part, escape=r'\\([$`"\\])')
        else:
            text += UNKNOWN
    return text


def main(paths):
    commands, tally = Counter(), Counter()
    for path in paths:
        with open(path, encoding="utf-8") as lines:
            commands.update(json.loads(line)["command"] for line in lines)
    for text, count in commands.items():
        try:
            parse(text)
        except ShellSyntaxError as error:
            outcome, detail = "refused", error
        else:
            detail = differences(text)
            outcome = "shfmt refuses" if not detail else "differs" if any(detail) else "agrees"
        tally[outcome] += count
        if outcome != "agrees":
            print(f"{outcome}: {text!r:.200}\n    {detail!s:.400}")
    print(f"parsed {1 - tally['refused'] / tally.total():.3%} of {tally.total()}: {dict(tally)}")
    return bool(tally["differs"])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
