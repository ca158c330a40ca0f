from pathlib import Path
from typing import Any

import click

from reelrank.cli import options


@click.command("report", cls=options.Command)
@options.workspace
@options.output_file("Where to write the page.  [default: report.html in the workspace]")
def command(output: Path | None, **where: Any) -> None:
    """Write one HTML page on the results and the data, and print its path."""
    click.echo(options.open_workspace(**where).report(output))
