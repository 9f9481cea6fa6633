"""Redirects: the files that they read and write, and the input that they supply."""

from __future__ import annotations

from optimizer.catalog import Grade
from optimizer.catalog.arguments import vague
from optimizer.risk.expansion import Known, readings
from optimizer.risk.part import Given, Part
from optimizer.risk.paths import access
from optimizer.risk.streams import prints_check_output
from optimizer.risk.variables import assign
from optimizer.risk.verdict import Kind, doubt
from optimizer.shell import Redirect


def diverts_output(each: Redirect) -> bool:
    """Whether it sends the command's output somewhere else."""
    return each.descriptor == "1" or (not each.descriptor and each.operator[0] in ">&")


def allow_log_file(part: Part) -> None:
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


def redirect(part: Part, each: Redirect, known: Known) -> None:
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
            doubt("word.unknown", "bash expands the word after >& twice", Kind.COMPUTED)
        )
    if each.heredoc or operator == "<<<":
        body = each.heredoc.body if each.heredoc else target
        texts = readings([body], known, part.shell.budget, split=False)
        text = texts[0][0] if len(texts) == 1 else vague(texts[0][0], may_be_option=True)
        is_input = each.descriptor in ("", "0")
        part.stdin = Given(text if is_input else None, part.has_download, is_pipe=False)
        return
    if operator.startswith("<"):
        part.stdin = Given(None, part.has_download, is_pipe=False)
    # A file that is opened as output can be opened again for writing, as /dev/stdout.
    role = "read" if operator in ("<", "<&") and each.descriptor not in ("1", "2") else "write"
    for paths in readings([target], known, part.shell.budget):
        for path in paths:
            access(part, role, "./-" if path == "-" else path)
            if "/dev/tcp/" in path or "/dev/udp/" in path:
                part.findings.append(doubt("shell.socket", f"opens a connection to {path}"))
