"""The report of `permopt explain`, for the terminal."""

from __future__ import annotations

from collections.abc import Callable

from rich.text import Text

from optimizer.agents.claude.ruling import Cause
from optimizer.agents.claude.settings import WrittenRule
from optimizer.catalog import Grade
from optimizer.explain import ExplainedPart, Explanation
from optimizer.report.terminal import console, graded, indented, plain, short_path
from optimizer.rules import Decision, Mode
from optimizer.secrets import masker_for

_ANSWERS = {
    Decision.ALLOW: ("Runs without a prompt", "green"),
    Decision.ASK: ("Prompts", "yellow"),
    Decision.DENY: ("Denied", "red"),
}
_PART_LENGTH = 200


def print_explanation(explanation: Explanation) -> None:
    """Print the verdict, each part, and what would help."""
    out, masker = console(), masker_for(explanation.command)
    answer, colour = _ANSWERS[explanation.ruling.decision]
    if explanation.goes_to_classifier:
        answer = "Goes to auto mode's classifier"
        answer += ", or prompts if that is off," * (explanation.mode is Mode.PLAN)
    mode = f" in {explanation.mode} mode" if explanation.mode is not Mode.DEFAULT else ""
    is_about_a_part = any(
        part.ruling.reason == explanation.ruling.reason for part in explanation.parts
    )
    reason = plain("" if is_about_a_part else f" {masker(explanation.ruling.reason)}")
    out.print(plain(f"{answer}{mode}.", f"bold {colour}") + reason)
    if (rule := explanation.ruling.rule) and not is_about_a_part:
        out.print(indented(plain(_located(rule))))
    for part in explanation.parts if explanation.ruling.cause is not Cause.SANDBOX else ():
        decision = part.ruling.decision
        out.print()
        out.print(
            Text(f"{decision:<6}", _ANSWERS[decision][1])
            + plain(masker(part.ruling.command.text), "bold", _PART_LENGTH)
        )
        for line in _lines(part, masker):
            out.print(indented(line, 6))
    for line in _next_steps(explanation):
        out.print(line, soft_wrap=True)


def _lines(part: ExplainedPart, masker: Callable[[str], str]) -> list[Text]:
    lines = [plain(masker(part.ruling.reason))]
    if part.ruling.rule:
        lines.append(plain(_located(part.ruling.rule)))
    if miss := part.near_miss:
        lines.append(plain(f"{_located(miss.rule)}, misses: {miss.reason}."))
    if segment := part.segment:
        lines.append(
            Text("Grade ")
            + graded(segment.grade)
            + plain(f": {masker(segment.reason)}.", limit=300)
        )
    for each in part.helps:
        is_choice = each.grade > Grade.EDIT
        lead = f"Your choice ({each.reason})" if is_choice else "A safe rule"
        lines.append(plain(f"{lead}: {each.rule.text}"))
    return lines + ([plain(part.why_no_rule)] if part.why_no_rule and not part.ruling.rule else [])


def _located(rule: WrittenRule) -> str:
    return f"{rule.text} in {short_path(rule.file)}, line {rule.line}"


def _next_steps(explanation: Explanation) -> list[Text]:
    if explanation.ruling.decision is not Decision.ASK:
        return []
    lines = []
    for path in dict.fromkeys(candidate.file for candidate in explanation.helps):
        rules = [candidate for candidate in explanation.helps if candidate.file == path]
        fences = {text: why for each in rules for text, why in each.fence_reasons.items()}
        width = max(map(len, fences), default=0) + 2
        lines.append(Text("\n") + plain(f"To stop this prompt, add to {short_path(path)}:", "bold"))
        lines += [plain(f"  allow  {candidate.rule.text}") for candidate in rules]
        lines += [
            plain(f"  ask    {text:<{width}}") + plain(why, "dim") for text, why in fences.items()
        ]
    if not lines and explanation.hook_would_approve:
        lines.append(Text("\nThe hook would approve it: permopt hook install --scope project"))
    return lines
