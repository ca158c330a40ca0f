from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import show_text


@click.command("settings", cls=options.Command)
@options.workspace
@options.output_file("Write them to this file.")
def command(output: Path | None, **where: Any) -> None:
    """Print a run's settings as TOML, for `benchmark --config`."""
    show_text(options.open_workspace(**where).settings.as_toml().rstrip(), output)
