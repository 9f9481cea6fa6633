"""An index of Bash rules, so that a thousand are as quick as ten."""

from collections.abc import Iterable

from optimizer.agents.claude.rules import Rule, allows_nothing, single_spaced
from optimizer.agents.claude.settings import Decision, WrittenRule

Entry = tuple[Rule, WrittenRule]


class BashRules:
    """The Bash rules of one decision, indexed by their text or their first two words."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.whole_tool: WrittenRule | None = None
        self.exact: dict[str, WrittenRule] = {}
        self._by_words: dict[str, dict[str, list[Entry]]] = {}
        for rule, written in entries:
            if rule.content is None:
                self.whole_tool = self.whole_tool or written
            elif rule.is_exact:
                self.exact.setdefault(rule.prefix, written)
            elif not (allows_nothing(rule) and written.decision is Decision.ALLOW):
                first, second, *_ = *rule.prefix.split(" ")[:-1], "", ""
                self._by_words.setdefault(first, {}).setdefault(second, []).append((rule, written))

    def __bool__(self) -> bool:
        return bool(self.whole_tool or self.exact or self._by_words)

    def find(self, texts: Iterable[str], wildcards_only: bool = False) -> WrittenRule | None:
        """A rule that matches one of the spellings of a simple command."""
        for text in texts:
            found = None if wildcards_only else self.exact.get(text)
            if self._by_words and not found:
                found = self._wildcard(text, text)
                if not found and text.startswith("xargs "):
                    found = self._wildcard(text, text[6:])
            if found:
                return found
        return self.whole_tool

    def _wildcard(self, text: str, start: str) -> WrittenRule | None:
        first, second, *_ = *single_spaced(start).split(" ", 2), "", ""
        for program in (first, ""):
            if by_second := self._by_words.get(program):
                for rule, written in by_second.get(second, []) + by_second.get("", []):
                    if rule.matches(text):
                        return written
        return None
