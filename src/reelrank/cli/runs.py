from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import show_frame
from reelrank.progress import log


@click.command("runs", cls=options.Command)
@click.option(
    "--drop", multiple=True, metavar="NAME", help="Delete this run, with all that no other run uses."
)
@options.folder
@options.rows
def command(
    drop: tuple[str, ...], workspace: Path, form: str | None, output: Path | None, **budget: Any
) -> None:
    """List the finished runs, the latest last."""
    from reelrank.api.workspace import Workspace

    opened = Workspace(workspace, **budget)
    if drop:
        opened.drop(*drop)
        log.info("Dropped %s.", ", ".join(drop))
    show_frame(opened.runs(), form, output)
