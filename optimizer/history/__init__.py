"""Session logs to tool calls, each with its project, permission mode and outcome."""

from optimizer.calls import Call, History, Outcome
from optimizer.history.reader import read_history

__all__ = ["Call", "History", "Outcome", "read_history"]
