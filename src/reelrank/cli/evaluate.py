from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.standings import show_leaderboard


@click.command("evaluate", cls=options.Command)
@click.argument("file", type=options.EXISTING_FILE)
@click.option("--name", help="Its name on the leaderboard.  [default: the file's]")
@options.full
@options.workspace
@options.rows
def command(
    file: Path, name: str | None, full: bool, form: str | None, output: Path | None, **where: Any
) -> None:
    """Put lists that another tool made on the leaderboard.

    FILE is CSV or Parquet with user_id, movie_id and a rank or score, or a TREC run. `reelrank export`
    writes the train split to make them from.
    """
    workspace = options.open_workspace(**where)
    workspace.evaluate(file, name=name)
    show_leaderboard(workspace, form, output, full)
