"""Warnings that more than one command gives."""

from __future__ import annotations

from collections.abc import Iterable

from optimizer.agents.claude.settings import SettingsFile


def warn_of_dropped_files(files: Iterable[SettingsFile]) -> None:
    """Say which settings files the client ignores, since their rules then count for nothing."""
    for file in {file.path: file for file in files if file.is_dropped}.values():
        from optimizer.report.terminal import short_path, warn

        problem = next(problem for problem in file.problems if problem.drops_file)
        warn(
            f"Claude Code ignores all of {short_path(file.path)}. "
            f"Line {problem.line}: {problem.message}. {problem.fix}."
        )
