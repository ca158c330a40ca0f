from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import show_frame


@click.command("similar", cls=options.Command)
@click.argument("title", nargs=-1, required=True)
@options.movie_list
@options.workspace
@options.rows
def command(
    title: tuple[str, ...], n: int, genre: tuple[str, ...], year: str | None, form: str | None,
    output: Path | None, **where: Any,
) -> None:  # fmt: skip
    """List the movies that the same people like."""
    workspace = options.open_workspace(**where)
    show_frame(
        workspace.similar(" ".join(title), n=n, genre=genre, year=year), form, output, workspace.synthetic
    )
