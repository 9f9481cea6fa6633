"""What the hooks of all agents share: grading a call despite faults, and wording the answer."""

from __future__ import annotations

import re

from optimizer.catalog import Catalog, Grade
from optimizer.risk import Classifier, Finding, Segment, Verdict
from optimizer.workspace import Workspace

_LONGEST_PART = 120
_LONGEST_REASON = 240
_LONGEST_RETRIED = 10_000


class Review:
    """A graded call. `fault` says why the grade may be too low, in words that follow "because"."""

    def __init__(self, command: str, verdict: Verdict, catalog: Catalog, fault: str) -> None:
        self.command, self.verdict, self.catalog, self.fault = command, verdict, catalog, fault

    @property
    def warnings(self) -> list[str]:
        """A sentence for the fault, and one for each config file that is broken."""
        lines = [f"This call was not fully checked, because {self.fault}."] if self.fault else []
        messages = (shown(message, 500) for message in self.catalog.mistakes)
        return lines + [f"A config file is broken: {message}" for message in messages]


def review(command: str, shell: str, cwd: str, workspace: Workspace, fault: str) -> Review:
    """Grade `command`. After a `fault` stopped an earlier attempt, grade what still can be."""
    if not command.isascii():
        # JSON can hold half a surrogate pair. The agent hands the shell U+FFFD in its place.
        command = command.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    catalog = Catalog.despite_mistakes(workspace.root)
    classifier = Classifier(catalog, workspace)
    if shell.lower() == "powershell":
        from optimizer.risk.windows import powershell_verdict

        return Review(command, powershell_verdict(classifier, command, cwd), catalog, fault)
    if fault:
        return Review(command, _graded_again(classifier, command, cwd), catalog, fault)
    verdict = classifier.classify(command, cwd=cwd)
    if any(_may_concern(skipped, command, verdict) for skipped in catalog.mistakes.values()):
        fault = "a part of your config that may be about it cannot be read"
    return Review(command, verdict, catalog, fault)


def _graded_again(classifier: Classifier, command: str, cwd: str) -> Verdict:
    """The verdict on the whole command if there is one to be had, or else on its simple parts."""
    from contextlib import suppress

    from optimizer.risk.salvage import fragments, short_of_critical

    if len(command) <= _LONGEST_RETRIED:
        with suppress(Exception):
            return classifier.classify(command, cwd=cwd)
    # A part on its own is graded in the wrong folder if an earlier one left it.
    stays = not re.search(r"\b(cd|pushd|popd)\b", command)
    segments: list[Segment] = []
    for script, is_sure in fragments(command):
        with suppress(Exception):
            found = classifier.classify("", script, cwd).segments
            segments += found if is_sure and stays else map(short_of_critical, found)
    return Verdict(max([Grade.REVIEW, *(each.grade for each in segments)]), tuple(segments))


def _may_concern(skipped: str, command: str, verdict: Verdict) -> bool:
    """Whether the config that was skipped shares a word with the call.

    `prefx = "shipit"` may concern `shipit now`, and not `ls`. An unreadable file may concern all.
    """
    if not skipped:
        return True
    texts = [command, *(layer.plain for each in verdict.segments for layer in each.layers)]
    words = re.findall(r"\w\w+", re.sub(r'reason *= *"[^"\n]*', "", skipped))
    return any(word in text for word in set(words) for text in texts)


def reason_for(segment: Segment, finding: Finding, command: str) -> str:
    """Names the part, its harm and a safer way, with every secret of `command` masked."""
    from optimizer.secrets import masker_for

    masker = masker_for(command)
    part = shown(masker(segment.text), _LONGEST_PART)
    harm = shown(masker(finding.reason), _LONGEST_REASON)
    reason = f"`{part}` is graded {finding.grade}: {harm}."
    return f"{reason} Safer: {shown(finding.safer)}." if finding.safer else reason


def shown(text: str, limit: int = _LONGEST_REASON) -> str:
    """`text` masked, printable and at most `limit` characters long."""
    from optimizer.secrets import printable

    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
