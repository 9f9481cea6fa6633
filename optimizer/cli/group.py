"""The `permopt` group, which imports each command only when it is run."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from optimizer.errors import PermoptError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_COMMANDS = {
    "recommend": "Find the safe rules that remove the most prompts (the default).",
    "audit": "Show what your rules really allow, and clean them up.",
    "explain": "Say whether a command would prompt, why, and what would help.",
    "classify": "Grade a command, a script or a rule.",
    "catalog": "Show what permopt knows about programs.",
    "hook": "Approve harmless calls and stop destructive ones.",
    "undo": "Take back the last change that permopt made.",
}
_QUOTING = ("explain", "classify")
_TYPED = "permopt.typed"


class _Commands(click.Group):
    """Loads commands by name, runs `recommend` when none is named, and words all errors."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"{__package__}.{cmd_name}"), cmd_name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        typed = " ".join(args)
        with _errors_masked(typed):
            ctx = super().make_context(info_name, args, parent, **extra)
        ctx.meta[_TYPED] = typed
        return ctx

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if ctx.resilient_parsing:  # The shell is completing, perhaps a command's name.
            is_default = bool(args) and first not in _COMMANDS
            return super().parse_args(ctx, ["recommend", *args] if is_default else args)
        if first == "help" and not os.path.exists(first):
            return self.parse_args(ctx, [*args[1:], "--help"])
        if first not in (*_COMMANDS, "--help", "-h", "--version"):
            _refuse_mistyped(ctx, first)
            args = ["recommend", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        items = super().shell_complete(ctx, incomplete)
        if default := self.get_command(ctx, "recommend"):
            items += default.shell_complete(ctx, incomplete)
        return list({item.value: item for item in items}.values())

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _errors_masked(ctx.meta[_TYPED]):
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(130)


@contextmanager
def _errors_masked(typed: str) -> Iterator[None]:
    """Errors quote single arguments, and only all that was `typed` shows which are secret."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except (click.UsageError, PermoptError) as error:
        from optimizer.secrets import masker_for, printable

        hide = masker_for(typed)
        message = "\n".join(printable(hide(line)) for line in _lines_of(error))
        ctx = error.ctx if isinstance(error, click.UsageError) else None
        raise click.UsageError(message, ctx) from None


def _lines_of(error: click.UsageError | PermoptError) -> Iterator[str]:
    yield error.format_message() if isinstance(error, click.UsageError) else str(error)
    if isinstance(error, click.NoSuchOption) and error.ctx and error.ctx.info_name in _QUOTING:
        yield f"If {error.option_name} is part of COMMAND, put all of COMMAND in quotes."


def _refuse_mistyped(ctx: click.Context, word: str) -> None:
    if word.isalpha() and not os.path.exists(word):
        import difflib

        for close in difflib.get_close_matches(word, _COMMANDS, 1):
            ctx.fail(f"{word} is neither a command nor a path. Did you mean {close}?")


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  permopt                       the rules worth adding, from your history
  permopt --apply               add them, after a diff and a question
  permopt explain 'npm test'    why this prompts
  permopt recommend --help      the options of the default command""",
)
@click.version_option(package_name="permopt", prog_name="permopt")
def permopt() -> None:
    """Fewer Claude Code permission prompts, with nothing harmful let through."""
