"""Would this Bash command prompt, and why?"""

from optimizer.agents.claude import known
from optimizer.agents.claude.known import MODELLED_VERSION
from optimizer.agents.claude.path_checks import PathChecks, assumed_cwd, runs_git
from optimizer.agents.claude.permissions import Permissions, Sandbox
from optimizer.agents.claude.programs.facts import ProgramFacts, facts_of
from optimizer.agents.claude.reading.arguments import LONG_HEREDOC
from optimizer.agents.claude.reading.spellings import (
    allow_spellings,
    is_safe,
    piped_spellings,
    restricted_spellings,
    spellings_in,
)
from optimizer.agents.claude.reading.steps import ReadCommand, Reading
from optimizer.agents.claude.ruling import (
    Cause,
    LiftedBy,
    Obstacle,
    PartRuling,
    Ruling,
    what_rule_does,
)
from optimizer.agents.claude.settings import WrittenRule
from optimizer.errors import ShellSyntaxError
from optimizer.light_typing import NamedTuple
from optimizer.rules import Decision, Mode
from optimizer.shell import Block, Command, Script, parse, walk
from optimizer.workspace import Workspace

__all__ = ["MODELLED_VERSION", "Cause", "PartRuling", "Ruling", "judge"]

_NO_RULE = Obstacle(Cause.NO_RULE, "It is not built in, and no rule allows it.", clearable=True)
_BUILT_IN = Cause.BUILT_IN, "The client knows that it only reads."
_SPECIAL_VARIABLES = ("$?", "$$", "$#", "$-")


class _Findings(NamedTuple):
    """The rulings on a command's parts, and every obstacle in it."""

    parts: tuple[PartRuling, ...]
    obstacles: list[Obstacle]
    is_open_list: bool = False
    """Whether it is a list of commands that the client tries against exact rules as a whole."""
    piped: tuple[str, ...] = ()
    """What deny and ask rules see of a text with a pipe, unless each stage may run."""


def judge(
    command: str,
    permissions: Permissions,
    workspace: Workspace,
    mode: Mode = Mode.DEFAULT,
    script: Script | None = None,
    sandbox: Sandbox | None = None,
) -> Ruling:
    """The client's ruling on `command`, by its text alone. `script` is its tree, if at hand.

    `workspace.root` is the client's working directory. In auto and plan mode, ask means that the
    client's classifier decides, unless a rule asks.
    """
    if mode.has_classifier:
        permissions = permissions.in_auto_mode
    try:
        script = parse(command) if script is None else script
    except ShellSyntaxError as error:
        syntax = Obstacle(Cause.SYNTAX, f"It does not parse: {error}.", LiftedBy.EXACT_RULE)
        found = _Findings((), [syntax, *_caught(spellings_in(command), permissions)])
    else:
        found = _examine(
            command, script, permissions, workspace, mode in (Mode.ACCEPT_EDITS, Mode.AUTO)
        )
    if permissions.restricts_commands:
        found.obstacles.extend(_caught_whole(command.strip(), found, permissions))
    if not found.obstacles:
        return _allowed(found.parts)
    ruling = _lifted(
        command.strip().removeprefix(f"cd {workspace.cwd} && "), found, permissions, mode
    )
    is_liftable = ruling.decision is Decision.ASK and not mode.has_classifier
    if sandbox and script and is_liftable and _runs_sandboxed(script, found, sandbox):
        return Ruling(Decision.ALLOW, found.parts, Cause.SANDBOX, "It runs in the sandbox.")
    if mode == Mode.DONT_ASK and ruling.decision is Decision.ASK:
        return ruling._replace(decision=Decision.DENY)
    return ruling


def _runs_sandboxed(script: Script, found: _Findings, sandbox: Sandbox) -> bool:
    """Whether the sandbox's auto-allow takes the command."""
    for obstacle in found.obstacles:
        if obstacle.rule and obstacle.rule.text in ("Bash", "Bash(*)"):
            continue
        runs_more = obstacle.cause is Cause.GUARDED and obstacle.lifted_by is LiftedBy.EXACT_RULE
        if runs_more or obstacle.lifted_by is LiftedBy.NOTHING:
            return False
    is_excluded = all(any(rule.matches(p.text) for rule in sandbox.excluded) for p in found.parts)
    return not is_excluded and all(map(_is_plain_to_sandbox, walk(script)))


def _is_plain_to_sandbox(node: Command | Block) -> bool:
    if isinstance(node, Block):
        return node.kind in ("if", "test")
    exports = bool(node.words) and node.words[0].text == "export"
    heredocs = (redirect.heredoc.body for redirect in node.redirects if redirect.heredoc)
    is_computed = any(body.expansions for body in heredocs)
    return all(map(is_safe, node.assignments)) and not (exports or is_computed)


def _examine(
    text: str, script: Script, permissions: Permissions, workspace: Workspace, accepts_edits: bool
) -> _Findings:
    reading = Reading(text, script, workspace.home)
    all_facts = [facts_of(step.timed + step.argv, step.globbed) for step in reading.steps]
    where = assumed_cwd(script, reading, all_facts, permissions, workspace)
    checks = PathChecks(permissions, workspace, where, accepts_edits)
    obstacles = [*reading.obstacles, *where.obstacles]
    if _builds_repository(reading.steps, all_facts):
        reason = "It makes what looks like a git repository, and runs git."
        obstacles.append(Obstacle(Cause.GUARDED, reason, LiftedBy.TOOL_RULE))
    parts: list[PartRuling] = []
    stops = []
    for index, step in enumerate(reading.steps):
        facts = all_facts[index]
        if step.nested and not all(
            each.built_in for each in all_facts[index - step.nested : index]
        ):
            facts = facts._replace(built_in=False)
        part, own = _examine_part(step, facts, checks)
        parts.append(part)
        obstacles += own
        if own:
            stops.append((own, facts))
    if not reading.pipes:
        return _Findings(tuple(parts), obstacles, len(script) > 1 and _leaves_list_open(stops))
    if permissions.restricts_commands and (
        obstacles or _leans_on_tool(parts, all_facts, permissions)
    ):
        is_plain = len(script) == 1 and len(script[0].stages) == len(reading.steps)
        piped = piped_spellings(reading.steps) if is_plain else []
        return _Findings(tuple(parts), obstacles, piped=(text.strip(), *piped))
    return _Findings(tuple(parts), obstacles)


def _leans_on_tool(
    parts: list[PartRuling], all_facts: list[ProgramFacts], permissions: Permissions
) -> bool:
    """Whether some part runs only because a rule allows all of Bash."""
    whole_tool = permissions.bash[Decision.ALLOW].whole_tool
    return whole_tool is not None and any(
        part.rule is whole_tool and not facts.built_in
        for part, facts in zip(parts, all_facts, strict=True)
    )


def _leaves_list_open(stops: list[tuple[list[Obstacle], ProgramFacts]]) -> bool:
    """Whether an exact rule for the whole list is still tried, given the parts that are stopped.

    It is for `make; npm test`, where a part lacks a rule. It is not for `make; cp -r a b` under
    `Bash(make *)`, where the only obstacle is the client's check on one part's files.
    """
    if len(stops) != 1:
        return bool(stops)
    obstacles, facts = stops[0]
    changes_files = facts.writes and bool(facts.paths)
    return any(each.rule for each in obstacles) or (obstacles == [_NO_RULE] and not changes_files)


def _examine_part(
    step: ReadCommand, facts: ProgramFacts, checks: PathChecks
) -> tuple[PartRuling, list[Obstacle]]:
    command, permissions = step.command, checks.permissions
    texts = allow_spellings(step) if step.argv else ("",)
    allowed = permissions.bash[Decision.ALLOW]
    rule = allowed.find(texts, LONG_HEREDOC in step.argv) if step.argv else None
    obstacles = [Obstacle(Cause.SYNTAX, step.problem, LiftedBy.EXACT_RULE)] if step.problem else []
    if permissions.restricts_commands:
        obstacles += _caught(restricted_spellings(step), permissions)
    if facts.guard:
        obstacles.append(Obstacle(Cause.GUARDED, facts.guard, LiftedBy.EXACT_RULE))
    if facts.paths or facts.writes or facts.removals:
        obstacles += checks.on_operands(facts)
    for redirect in command.redirects:
        obstacles += checks.on_redirect(redirect)
    grounds = _grounds(step, facts, rule, checks.accepts_edits)
    if grounds is None:
        obstacles.append(_NO_RULE)
    elif not obstacles:
        return PartRuling(command, texts[-1], Decision.ALLOW, *grounds, rule), obstacles
    worst = _worst(obstacles)
    paths = tuple({each.path: None for each in obstacles if each.path})
    verdict = _decision(worst), worst.cause, worst.reason, worst.rule
    return PartRuling(command, texts[-1], *verdict, not grounds, paths, worst.clearable), obstacles


def _grounds(
    step: ReadCommand, facts: ProgramFacts, rule: WrittenRule | None, accepts_edits: bool
) -> tuple[Cause, str] | None:
    """What lets a part run if nothing stands in its way."""
    if rule:
        return Cause.RULE, "A rule allows it."
    command = step.command
    if not step.argv:
        return Cause.BUILT_IN, "It runs no program."
    if command.assignments and not all(map(is_safe, command.assignments)):
        return None
    if facts.built_in and not (
        "$" in command.text
        and any(e.raw in _SPECIAL_VARIABLES for word in command.words for e in word.expansions)
    ):
        return _BUILT_IN
    if accepts_edits and facts.accepted_edit:
        return Cause.MODE, "This mode accepts edits in the working directories."
    return None


def _builds_repository(steps: list[ReadCommand], all_facts: list[ProgramFacts]) -> bool:
    if len(steps) < 2 or not any(map(runs_git, all_facts)):
        return False
    made = [path for facts in all_facts if facts.writes for path in facts.paths]
    made += [redirect.target.text for step in steps for redirect in step.command.redirects]
    tops = (path.removeprefix("./").partition("/")[0] for path in made)
    return not known.GIT_STRUCTURE.isdisjoint(tops)


def _caught(texts: list[str], permissions: Permissions) -> list[Obstacle]:
    return _restricted_by(permissions.restriction_on_spellings(texts))


def _caught_whole(text: str, found: _Findings, permissions: Permissions) -> list[Obstacle]:
    """Wildcard rules see a command whole only if it has a pipe or cannot be analysed."""
    if found.piped:
        return _caught(list(dict.fromkeys(found.piped)), permissions)
    if any(obstacle.cause is Cause.SYNTAX for obstacle in found.obstacles):
        return _caught([text], permissions)
    return _restricted_by(permissions.bash[Decision.DENY].exact.get(text))


def _restricted_by(rule: WrittenRule | None) -> list[Obstacle]:
    return [Obstacle(Cause.RULE, what_rule_does(rule), LiftedBy.NOTHING, rule)] if rule else []


def _decision(obstacle: Obstacle) -> Decision:
    return obstacle.rule.decision if obstacle.rule else Decision.ASK


def _worst(obstacles: list[Obstacle]) -> Obstacle:
    return obstacles[0] if len(obstacles) == 1 else max(obstacles, key=_weight)


def _weight(obstacle: Obstacle) -> tuple[bool, bool, LiftedBy]:
    return _decision(obstacle) is Decision.DENY, not obstacle.clearable, obstacle.lifted_by


def _allowed(parts: tuple[PartRuling, ...]) -> Ruling:
    for part in parts:
        if part.cause is not Cause.BUILT_IN:
            return Ruling(Decision.ALLOW, parts, part.cause, part.reason, part.rule)
    return Ruling(Decision.ALLOW, parts, *_BUILT_IN)


def _lifted(text: str, found: _Findings, permissions: Permissions, mode: Mode) -> Ruling:
    """The ruling once the mode, or a rule for the whole text or tool, has lifted what it can."""
    parts, obstacles, allowed = found.parts, found.obstacles, permissions.bash[Decision.ALLOW]
    worst = _worst(obstacles)
    if _decision(worst) is Decision.DENY:
        return Ruling(Decision.DENY, parts, worst.cause, worst.reason, worst.rule, False)
    if (rule := allowed.exact.get(text)) and _yields_to_exact_rule(found):
        return Ruling(Decision.ALLOW, parts, Cause.RULE, "A rule allows this exact text.", rule)
    if mode == Mode.BYPASS and _hardest_to_lift(obstacles) <= LiftedBy.BYPASS:
        return Ruling(Decision.ALLOW, parts, Cause.MODE, "This mode asks about almost nothing.")
    if (rule := allowed.whole_tool) and _hardest_to_lift(obstacles) <= LiftedBy.TOOL_RULE:
        return Ruling(Decision.ALLOW, parts, Cause.RULE, "A rule allows all of Bash.", rule)
    return Ruling(Decision.ASK, parts, worst.cause, worst.reason, worst.rule, worst.clearable)


def _hardest_to_lift(obstacles: list[Obstacle]) -> LiftedBy:
    return max(obstacle.lifted_by for obstacle in obstacles)


def _yields_to_exact_rule(found: _Findings) -> bool:
    levels = {obstacle.lifted_by for obstacle in found.obstacles}
    causes = {obstacle.cause for obstacle in found.obstacles}
    if LiftedBy.EXACT_RULE in levels:
        return max(levels) is LiftedBy.EXACT_RULE and Cause.REDIRECT not in causes
    # The rule stands in for those that the parts of a list lack, and even beats an ask rule.
    return (
        found.is_open_list
        and not causes.isdisjoint((Cause.NO_RULE, Cause.RULE))
        and all(each.rule or each.lifted_by is LiftedBy.COMPOUND_RULE for each in found.obstacles)
    )
