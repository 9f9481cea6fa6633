"""What to paste into each settings file, fitted to the file as it is."""

from __future__ import annotations

import os
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from optimizer.changes import Paste, PasteStep, paste_instructions
from optimizer.errors import SettingsError
from optimizer.recommend.render import Addition
from optimizer.report.as_json import mask_json_line
from optimizer.report.terminal import plain, short_path


def print_snippets(out: Console, additions: Sequence[Addition]) -> None:
    """Print the instructions for each file."""
    for addition in additions:
        try:
            _print_paste(out, paste_instructions(addition.path, addition.edits))
        except SettingsError as error:
            out.print(Text("\n") + plain(f"No snippet for {error}", "yellow"))


def _print_paste(out: Console, paste: Paste) -> None:
    name = short_path(paste.path)
    if paste.whole_file:
        _print_block(
            out,
            f"Save this as {name}:"
            if os.path.exists(paste.path)
            else f"Save this as {name} (a new file):",
            paste.whole_file,
        )
    elif any(_shown(line) != line for step in paste.steps for line in step.lines):
        # Pasting a masked line would overwrite the secret in it.
        out.print(Text("\n") + plain(f"{name} has a secret on a line to paste; use --apply."))
    else:
        for number, step in enumerate(paste.steps):
            _print_block(out, f"{'Then' if number else f'In {name}'}, {_where(step)}:", step.lines)


def _where(step: PasteStep) -> str:
    line = f"line {step.line} ({plain(mask_json_line(step.text.strip()), limit=30).plain})"
    return f"replace {line} with" if step.replaces else f"paste this right after {line}"


def _print_block(out: Console, heading: str, lines: Sequence[str]) -> None:
    out.print(Text("\n") + plain(heading, "bold"), soft_wrap=True)
    out.print(Text("\n".join(map(_shown, lines))), soft_wrap=True)


def _shown(line: str) -> str:
    content = line.lstrip("\t ")
    return line[: len(line) - len(content)] + plain(mask_json_line(content)).plain
