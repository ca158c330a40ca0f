"""Rows on their way out: as a table for people or their documents, or as CSV, JSON or Parquet for programs."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reelrank.errors import ReelrankError
from reelrank.files import output_file
from reelrank.progress import log

if TYPE_CHECKING:
    import duckdb
    import polars as pl

TEXT_FORMS = ("table", "markdown", "latex")
FORMS = (*TEXT_FORMS, "csv", "json", "parquet")
_BY_ENDING = {"md": "markdown", "tex": "latex", "csv": "csv", "json": "json", "parquet": "parquet"}
_STYLES = {"table": "simple", "markdown": "pipe", "latex": "latex_raw"}
_MOST_TABLE_ROWS = 10_000
# After the `\\` that ends a row, even `[` and `*` have a meaning.
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "–": "--", "≈": r"$\approx$", "λ": r"$\lambda$"}
    | {"†": r"\dag{}"}
)


def chosen_form(form: str | None, output: Path | None) -> str:
    ending = output.suffix.lower().lstrip(".") if output else ""
    if not form and ending in ("tsv", "xlsx", "xls", "ods", "gz", "zip", "jsonl", "html"):
        raise ReelrankError(
            f"reelrank does not write .{ending}. Name a .{', .'.join(_BY_ENDING)} or .txt file."
        )
    form = form or _BY_ENDING.get(ending, "table")
    if form == "parquet" and output is None:
        raise ReelrankError("Parquet needs a file: add --output.")
    return form


def show_relation(rows: duckdb.DuckDBPyRelation, form: str | None, output: Path | None) -> None:
    from reelrank.workspace.saving import save_rows

    form = chosen_form(form, output)
    if form in TEXT_FORMS:
        show_text(_relation_table(rows, form), output)
    elif output:
        with output_file(output) as aside:
            save_rows(rows, form, aside)
    else:
        with tempfile.TemporaryDirectory(prefix="reelrank-") as folder:
            save_rows(rows, form, Path(folder) / "rows")
            with (Path(folder) / "rows").open("rb") as saved:
                sys.stdout.flush()
                shutil.copyfileobj(saved, sys.stdout.buffer)
                sys.stdout.buffer.flush()


def show_frame(rows: pl.DataFrame, form: str | None, output: Path | None, synthetic: bool = False) -> None:
    """Rows from synthetic data say so themselves, as they may be read far from any notice."""
    import duckdb
    import polars as pl

    if synthetic:
        rows = rows.with_columns(data=pl.lit("synthetic"))
    if (form := chosen_form(form, output)) in TEXT_FORMS:
        show_text(table(rows.columns, rows.iter_rows(), form=form), output)
    else:
        with duckdb.connect(config={"threads": 1}) as con:
            show_relation(con.from_arrow(rows.to_arrow()), form, output)


def show_text(text: str, output: Path | None) -> None:
    if output:
        with output_file(output) as aside:
            aside.write_text(text + "\n", "utf-8")
    else:
        click.echo(text)


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[Any]],
    wrap: int | None = None,
    places: int = 0,
    form: str = "table",
) -> str:
    """Numbers get `places` decimals, or else up to four. `wrap` limits the width of the last column."""
    from tabulate import tabulate

    rows = list(rows)
    numeric = [any(isinstance(row[i], int | float) for row in rows) for i in range(len(headers))]
    decimals = [places or _decimals([row[i] for row in rows]) for i in range(len(headers))]
    return tabulate(
        [
            [escaped(_cell(value, count), form) for value, count in zip(row, decimals, strict=True)]
            for row in rows
        ],
        [escaped(_cell(header, 0), form) for header in headers],
        _STYLES[form],
        disable_numparse=True,
        colalign=["right" if flag else "left" for flag in numeric] if rows else None,
        maxcolwidths=[None] * (len(headers) - 1) + [wrap] if wrap and rows else None,
    )


def escaped(text: str, form: str) -> str:
    """Text that stays text in that form."""
    if form == "markdown":  # An underscore within a word marks nothing.
        return re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    return text.translate(_LATEX) if form == "latex" else text


def printable(text: str, keep: str = "") -> str:
    """Control characters in a title could move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: found[0] if found[0] in keep else " ", text)


def _relation_table(rows: duckdb.DuckDBPyRelation, form: str) -> str:
    # Python would need a time zone library for some values, only to print them.
    casts = (
        f"#{place}" + "::varchar" * ("TIME ZONE" in str(kind)) for place, kind in enumerate(rows.types, 1)
    )
    names, fetched = rows.columns, rows.project(", ".join(casts)).limit(_MOST_TABLE_ROWS + 1).fetchall()
    if names == ["explain_key", "explain_value"]:
        return "\n".join(plan for _, plan in fetched)
    if len(fetched) > _MOST_TABLE_ROWS:
        log.warning("Showing the first %d rows; --format csv gives them all.", _MOST_TABLE_ROWS)
    return table(names, fetched[:_MOST_TABLE_ROWS], form=form)


def _decimals(column: list[Any]) -> int:
    floats = [value for value in column if isinstance(value, float)]
    return next((places for places in (1, 2) if all(round(value, places) == value for value in floats)), 4)


def _cell(value: Any, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "" if value is None else printable(str(value))
