"""What a fence costs: it is an ask rule, so it prompts even where nothing did before."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, repeat
from operator import contains

from optimizer.agents.claude.permissions import Permissions
from optimizer.agents.claude.rules import parse_rule
from optimizer.agents.claude.settings import Decision, WrittenRule
from optimizer.recommend.cases import Case
from optimizer.wildcards import fits


class FenceCosts:
    """Replays fences over the calls of each project."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases: dict[str, list[Case]] = defaultdict(list)
        self._commands: dict[str, list[str]] = {}
        self._caught: dict[tuple[str, str], dict[str, Case]] = {}
        for case in cases:
            self._cases[case.call.project].append(case)

    def caught(self, root: str, fence: str) -> dict[str, Case]:
        """The calls of a project on which `fence` prompts, by id."""
        if (root, fence) not in self._caught:
            rule = parse_rule(fence)
            # Only a call that has the fence's words in order is worth parsing.
            words = ("", *" ".join(rule.segments if rule else ()).split(), "")
            self._caught[root, fence] = {
                case.call.id: case
                for case in self._mentioning(root, max(words, key=len))
                if fits(words, case.call.command) and _catches(fence, case.call.command)
            }
        return self._caught[root, fence]

    def _mentioning(self, root: str, word: str) -> Iterable[Case]:
        cases = self._cases[root]
        if root not in self._commands:
            self._commands[root] = [case.call.command for case in cases]
        return compress(cases, map(contains, self._commands[root], repeat(word)))

    def added(self, root: str, fence: str) -> set[str]:
        """The ids of the calls that, in their recorded mode, prompt only because of `fence`."""
        return {
            key
            for key, case in self.caught(root, fence).items()
            if not case.is_prompt and case.study.decision is not Decision.DENY
        }

    @staticmethod
    def catches(fences: Iterable[str], command: str) -> bool:
        """Whether one of `fences` prompts on `command`."""
        return any(_catches(fence, command) for fence in fences)


@lru_cache(maxsize=4096)
def _catches(fence: str, command: str) -> bool:
    return bool(Permissions([WrittenRule(fence, Decision.ASK)]).restriction_on_command(command))
