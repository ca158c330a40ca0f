from pathlib import Path
from typing import Any

import click

from reelrank.cli import options


@click.command("export", cls=options.Command)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@options.workspace
def command(folder: Path, **where: Any) -> None:
    """Write the train split for other tools, and runs and truth in TREC format."""
    for path in options.open_workspace(**where).export(folder):
        click.echo(path)
