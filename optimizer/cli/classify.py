"""permopt classify"""

from __future__ import annotations

import os
import re
from functools import partial
from typing import BinaryIO

import click

from optimizer.catalog import Catalog, Grade
from optimizer.cli.batch import run_batch, text_in
from optimizer.cli.options import command_from, json_option
from optimizer.errors import PermoptError, is_utf16
from optimizer.report.as_json import Json, assessment_json, masked, print_json, verdict_json
from optimizer.risk import Classifier, Segment, Verdict
from optimizer.risk.assessment import Actor, assess
from optimizer.secrets import has_secret, masker_for
from optimizer.shell.parser import MAX_LENGTH
from optimizer.workspace.project import workspace_for_grading

_EXAMPLES = """\b
Examples:
  permopt classify 'git stash && git reset --hard'
  permopt classify --rule 'Bash(sed -n *)'
  permopt classify --script deploy.sh --mode agent
  permopt classify --batch < commands.jsonl
      with lines like {"command": "ls"} or {"rule": "…"}"""


@click.command(epilog=_EXAMPLES)
@click.argument("words", metavar="[COMMAND]", nargs=-1)
@click.option("--script", type=click.File("rb"), help="Grade a file; - is stdin.")
@click.option(
    "--mode", type=click.Choice(["agent", "human"]), help="Who would run it (for a script: agent)."
)
@click.option("--rule", metavar="RULE", help="Grade the worst that an allow rule lets through.")
@click.option("--batch", is_flag=True, help="Read JSON Lines from stdin; print one line for each.")
@json_option
def classify(
    words: tuple[str, ...],
    script: BinaryIO | None,
    mode: Actor | None,
    rule: str | None,
    batch: bool,
    as_json: bool,
) -> None:
    """Grade COMMAND, a script or a rule. Nothing is run.

    Exits with 1 at level high or critical.
    """
    if bool(words) + (script is not None) + (rule is not None) + batch != 1:
        raise click.UsageError("Give one of COMMAND (in quotes), --script, --rule and --batch.")
    if mode and (batch or rule):
        raise click.UsageError("--mode goes with a COMMAND or --script.")
    workspace = workspace_for_grading(os.getcwd())
    classifier = Classifier(Catalog.in_force(workspace.root), workspace)
    if batch:
        raise SystemExit(run_batch(partial(_answer, classifier)))
    if rule is not None:
        verdict, witness = _reach(rule, classifier)
        data = verdict_json(verdict) | {"rule": rule, "witness": witness}
    else:
        text = _text_of(script) if script else command_from(words)
        if text.startswith("Bash("):
            click.echo("This is graded as a command. To grade a rule, use --rule.", err=True)
        verdict = _masked(classifier.classify(text), text)
        assessment = assess(verdict, mode or "agent") if script or mode else None
        data = assessment_json(assessment) if assessment else verdict_json(verdict)
    if as_json:
        print_json(data)
    else:
        from optimizer.report.verdict import print_assessment, print_reach, print_verdict

        if rule is not None:
            print_reach(rule, verdict, witness)
        elif assessment:
            print_assessment(assessment)
        else:
            print_verdict(verdict)
    raise SystemExit(int(verdict.grade >= Grade.DESTRUCTIVE))


def _text_of(script: BinaryIO) -> str:
    content = script.read(4 * MAX_LENGTH + 4)  # A character takes up to four bytes.
    if is_utf16(content):
        raise PermoptError("The script is in UTF-16, which no shell runs. Save it as UTF-8.")
    # A shell ends no line at a lone CR, and a backslash before CRLF does not continue one.
    if re.search(rb"\r[^\n]|\\\r\n", content):
        raise PermoptError(
            "The script has a carriage return that a shell and an editor read differently. "
            "Save it with LF line ends."
        )
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")[: MAX_LENGTH + 1]


def _answer(classifier: Classifier, row: Json) -> tuple[Json, bool]:
    if "rule" in row and "command" not in row:
        verdict, witness = _reach(text_in(row, "rule"), classifier)
        data = masked(verdict_json(verdict) | {"rule": row["rule"], "witness": witness})
    else:
        command = text_in(row, "command")
        verdict = _masked(classifier.classify(command), command)
        data = verdict_json(verdict)
    return data, verdict.grade >= Grade.DESTRUCTIVE


def _reach(rule: str, classifier: Classifier) -> tuple[Verdict, str | None]:
    from optimizer.engine.reach import bash_rule_in, reach

    found = reach(bash_rule_in(rule), classifier)
    return _masked(found.verdict, found.witness or ""), found.witness


def _masked(verdict: Verdict, command: str) -> Verdict:
    """`verdict`, with no secret of `command` in its texts and reasons."""
    # A clean command can still get a reason that quotes a secret from a manifest.
    reasons = (finding.reason for segment in verdict.segments for finding in segment.findings)
    if not any(map(has_secret, (command, *reasons))):
        return verdict
    masker = masker_for(command)
    segments = [
        Segment(
            masker(s.text), s.grade, tuple(f._replace(reason=masker(f.reason)) for f in s.findings)
        )
        for s in verdict.segments
    ]
    return Verdict(verdict.grade, tuple(segments))
