"""Arguments as a program receives them. Most are plain strings."""

from __future__ import annotations


class DynamicArg(str):
    """An argument that is settled only at run time. Its text is what was written."""

    is_glob = False
    """It is a pattern for file names, and otherwise known."""
    is_listed = False
    """It comes from a listing of the project's files, so it names no secret on purpose."""
    is_id = False
    """All that is unknown of it is a number or a hash, for which its text has a 0."""
    may_be_option = False
    may_be_several = False
    matches: tuple[str, ...] = ()
    """Globs for the files that it may name: `src/**/*.pyc` for `$(find src -name '*.pyc')`."""

    def with_text(self, text: str) -> DynamicArg:
        """An argument with the text `text`, and the same flags as this one."""
        other = DynamicArg(text)
        other.__dict__.update(self.__dict__)
        return other


class QuotedTilde(str):
    """It starts with a `~` that the shell leaves alone, though the program may expand it."""


def dynamic_arg(
    text: str,
    *,
    is_glob: bool = False,
    is_listed: bool = False,
    is_id: bool = False,
    may_be_option: bool = False,
    may_be_several: bool = False,
    matches: tuple[str, ...] = (),
) -> DynamicArg:
    """A `DynamicArg` argument with the given doubts."""
    argument = DynamicArg(text)
    argument.is_glob, argument.is_listed, argument.is_id = is_glob, is_listed, is_id
    argument.may_be_option, argument.may_be_several = may_be_option, may_be_several
    argument.matches = matches
    return argument


def is_unknown(argument: str) -> bool:
    """Whether the text of `argument` says too little about its value."""
    return isinstance(argument, DynamicArg) and not argument.is_glob


def tail_of(argument: str, start: int) -> str:
    """`argument[start:]`, with its doubts."""
    return (
        argument.with_text(argument[start:])
        if isinstance(argument, DynamicArg)
        else argument[start:]
    )
