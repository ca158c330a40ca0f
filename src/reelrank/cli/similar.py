from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import show_frame


@click.command("similar", cls=options.Command)
@click.argument("title", nargs=-1, required=True)
@options.movie_list
@options.further_filters
@options.model_or_workspace
@options.rows
def command(title: tuple[str, ...], form: str | None, output: Path | None, **given: Any) -> None:
    """List the movies that the same people like."""
    opened = options.open_either(**options.taken(given))
    show_frame(opened.similar(" ".join(title), **given), form, output, opened.synthetic)
