"""permopt undo"""

import click

from optimizer.changes import commit_undo, plan_undo
from optimizer.cli.options import yes_option
from optimizer.cli.writing import confirmed
from optimizer.secrets import printable


@click.command(epilog="\b\nExamples:\n  permopt undo\n  permopt undo --yes")
@yes_option
def undo(yes: bool) -> None:
    """Take back the last change that permopt made, keeping your edits since.

    Run it again to take back the change before that.
    """
    last = plan_undo()
    if last is None:
        click.echo("Nothing to undo.")
        return
    description = printable(last.description)
    click.echo(f"Last change, on {last.time.astimezone():%d %b %Y at %H:%M}: {description}.")
    if not last.changes:
        click.echo("Your files no longer hold it, so this only takes it off the list.")
    if confirmed(last.changes, yes):
        commit_undo(last)
        click.echo("Undone." if last.changes else "Run permopt undo again for the change before.")
