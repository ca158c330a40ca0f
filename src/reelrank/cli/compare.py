from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import show_frame


@click.command("compare", cls=options.Command)
@click.argument("a", metavar="RUN")
@click.argument("b", metavar="RUN")
@options.folder
@options.rows
def command(a: str, b: str, form: str | None, output: Path | None, **where: Any) -> None:
    """Set two runs side by side: the second's NDCG less the first's, for each strategy that both have.

    The 95% interval is paired by user, as far as the users are the same.
    """
    first, second = (options.open_workspace(**where, run=name) for name in (a, b))
    show_frame(first.compare(a, b), form, output, first.synthetic or second.synthetic)
