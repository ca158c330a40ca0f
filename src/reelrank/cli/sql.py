import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reelrank.cli import options
from reelrank.cli.output import printable, show_relation
from reelrank.errors import ReelrankError, plain_errors
from reelrank.files import decoded, read_text

if TYPE_CHECKING:
    from reelrank.workspace.query import Session


@click.command("sql", cls=options.Command)
@click.argument("query", required=False)
@click.option("--file", "-f", type=options.EXISTING_FILE, help="Read the query from this file.")
@options.workspace
@options.rows
def command(
    query: str | None, file: Path | None, form: str | None, output: Path | None, **where: Any
) -> None:
    """Query the workspace's tables, read-only.

    QUERY is DuckDB SQL, or the name of a .sql file. Without one, it reads stdin or opens a prompt.
    """
    if query and file:
        raise click.UsageError("Give a query or --file, not both.")
    if query and query.lower().endswith(".sql") and (" " not in query or Path(query).is_file()):
        file = Path(query)
    with options.open_workspace(**where).session() as session:
        if file:
            query = read_text(file)
        elif query is None and sys.stdin.isatty():
            _prompt(session, form)
            return
        elif query in (None, "-"):
            query = decoded(sys.stdin.buffer.read(), "The piped query")
        show_relation(session.rows(query or ""), form, output)


def _prompt(session: Session, form: str | None) -> None:
    import duckdb

    with suppress(ImportError):  # Line editing and history, where Python has them.
        import readline  # noqa: F401
    click.echo("End each query with ;. `.tables` lists the tables, and `.quit` or Ctrl-D leaves.", err=True)
    pending = ""
    while True:
        try:
            with plain_errors():
                line = input("     ...> " if pending else "reelrank> ")
                if line.strip().rstrip(";") in (".quit", ".exit", "quit", "exit"):
                    return
                pending = "show tables;" if line.strip() == ".tables" else f"{pending}\n{line}".strip()
                if pending.endswith(";"):
                    text, pending = pending, ""
                    if (rows := session.run(text)) is not None:
                        show_relation(rows, form, None)
        except EOFError:
            return
        except (ReelrankError, duckdb.Error, KeyboardInterrupt) as error:
            pending = ""
            click.echo(printable(str(error), keep="\n"), err=True)
