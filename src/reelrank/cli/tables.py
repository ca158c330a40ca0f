import shutil
from pathlib import Path
from typing import Any

import click

from reelrank.cli import options
from reelrank.cli.output import chosen_form, show_frame, show_text, table


@click.command("tables", cls=options.Command)
@click.argument("name", required=False)
@options.workspace
@options.rows
def command(name: str | None, form: str | None, output: Path | None, **where: Any) -> None:
    """List the tables with their meaning, or the columns of one."""
    workspace = options.open_workspace(**where)
    with workspace.session() as session:
        headers = ["column", "type", "meaning"] if name else ["table", "rows", "meaning"]
        rows: list[Any] = session.columns(name) if name else session.tables()
        heading = f"{session.meaning(name)}\n\n" if name else ""
    if chosen_form(form, output) == "table":
        show_text(
            heading + table(headers, rows, wrap=max(shutil.get_terminal_size((120, 24)).columns - 45, 30)),
            output,
        )
    else:
        import polars as pl

        show_frame(pl.DataFrame(rows, headers, orient="row"), form, output)
