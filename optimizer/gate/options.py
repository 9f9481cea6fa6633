"""The hook's options and environment variables, which every later version must keep reading."""

from __future__ import annotations

import os
from collections.abc import Sequence

EVENT = "PreToolUse"
GUARDS = ("high", "critical", "off")
TRUSTS = ("read", "check", "edit")

SWITCH = "PERMOPT_HOOK"
THRESHOLDS = ("PERMOPT_ASK_AT", "PERMOPT_DENY_AT")
"""The environment variables that override the guard's levels."""


class Options:
    """What the hook was installed with. A missing or unknown value means the strictest."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        given = dict(zip(words[::2], words[1::2], strict=False))
        self.agent = given.get("--agent", "claude")
        self.trust = given["--trust"] if given.get("--trust") in TRUSTS else TRUSTS[0]
        self.guard = given["--guard"] if given.get("--guard") in GUARDS else GUARDS[0]


def is_switched_off() -> bool:
    """Whether the environment tells the hook to keep out."""
    return os.environ.get(SWITCH) == "off"
