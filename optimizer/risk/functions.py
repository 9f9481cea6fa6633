"""Functions and coprocesses, whose bodies run in a context that the text does not show."""

from __future__ import annotations

from optimizer.catalog import Effect, Grade
from optimizer.risk.verdict import Finding, Kind, doubt
from optimizer.shell import Block, Command, walk

_FORK_BOMB = Finding(
    "shell.fork-bomb",
    Grade.CRITICAL,
    (Effect.PROCESS,),
    "a function that starts itself without end",
)


def definition(block: Block) -> Finding:
    """The grade of defining `block`, apart from that of the commands in it."""
    if _multiplies(block):
        return _FORK_BOMB
    reason = f"defines a {block.kind}, which can run in any context"
    return doubt("script.function", reason, Kind.FUNCTION)._replace(file=block.name)


def _multiplies(function: Block) -> bool:
    """Whether it calls itself twice with no arguments, without waiting for the first call."""
    blocks = [node for node in walk(function.bodies[0]) if isinstance(node, Block)]
    pipelines = [pipeline for block in blocks for body in block.bodies for pipeline in body]
    calling = [
        pipeline
        for pipeline in pipelines
        for stage in pipeline.stages
        if isinstance(stage, Command) and [word.text for word in stage.words] == [function.name]
    ]
    return len(calling) > 1 and any(len(p.stages) > 1 or p.ending == "&" for p in calling)
