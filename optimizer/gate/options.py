"""What the hook was installed with, and the environment variables that override that.

Every later version must keep reading these.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from optimizer.catalog.grades import GRADES, Grade
from optimizer.light_typing import NamedTuple

GUARDS = ("high", "critical", "off")
TRUSTS = ("read", "check", "edit")

SWITCH = "PERMOPT_HOOK"
THRESHOLDS = ("PERMOPT_ASK_AT", "PERMOPT_DENY_AT")

_LOWEST_GRADES = {
    "safe": Grade.READ,
    "moderate": Grade.EDIT,
    "high": Grade.DESTRUCTIVE,
    "critical": Grade.CRITICAL,
    "off": None,
}


class Policy(NamedTuple):
    """The grade up to which to approve, and those from which to ask and deny. None is never."""

    trust: Grade | None = None
    ask_at: Grade | None = Grade.DESTRUCTIVE
    deny_at: Grade | None = Grade.CRITICAL

    @property
    def guards(self) -> bool:
        """Whether there is any grade at which it stops a command."""
        return self.ask_at is not None or self.deny_at is not None

    def with_environment(self) -> Policy:
        """This policy under the levels that the agent was started with."""
        ask_at, deny_at = (os.environ.get(name, "").lower() for name in THRESHOLDS)
        return self._replace(
            ask_at=_LOWEST_GRADES.get(ask_at, self.ask_at),
            deny_at=_LOWEST_GRADES.get(deny_at, self.deny_at),
        )


class HookOptions:
    """The hook's arguments. A missing or unknown value means the strictest."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        given = dict(zip(words[::2], words[1::2], strict=False))
        self.agent = given.get("--agent", "claude")
        self.trust = given["--trust"] if given.get("--trust") in TRUSTS else TRUSTS[0]
        self.guard = given["--guard"] if given.get("--guard") in GUARDS else GUARDS[0]

    @property
    def policy(self) -> Policy:
        """What these options ask for."""
        deny_at = None if self.guard == "off" else Grade.CRITICAL
        return Policy(GRADES[self.trust], _LOWEST_GRADES[self.guard], deny_at)


def is_switched_off() -> bool:
    """Whether the environment tells the hook to keep out."""
    return os.environ.get(SWITCH) == "off"
