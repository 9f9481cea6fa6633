"""From a history to the rules worth adding. pipeline.py shows the steps, one module each."""

from __future__ import annotations

from typing import NamedTuple

from optimizer.catalog import Grade
from optimizer.rules import Mode


class Options(NamedTuple):
    """The terms on which rules are chosen."""

    trust: Grade = Grade.CHECK
    min_count: int = 3
    shared: bool = False
    """Whether the rules go to the team's file."""
    fences: bool = True
    """Whether a rule may come with ask rules."""
    mode: Mode | None = None
    """The mode to replay every call in, if not the one that it ran in."""
    most_withheld: int = 60
    """How many of the largest groups with no rule are examined, to show why they have none."""
    prices_lines: bool = True
    """Whether a rule must be worth its lines. One that replaces a wider rule need not be."""
