"""Writing the rows of a query to a file, streamed."""

from pathlib import Path

import duckdb

from reelrank.sql_files import identifier, literal

FORMS = {"csv": "format csv, header", "json": "format json, array", "parquet": "format parquet"}
# A spreadsheet runs a cell that starts like this as a formula, unless it is a plain number.
_FORMULA = r"regexp_matches({0}, '^\s*[=+\-@]|^[\t\r]') and not regexp_full_match({0}, '[+-]?[\d.]+')"


def save_rows(rows: duckdb.DuckDBPyRelation, form: str, path: Path) -> None:
    columns = [
        f"{_safe(f'#{place}', kind.id, form)} as {identifier(_header(name, form))}"
        for place, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True), 1)
    ]
    options = f"{FORMS[form]}, use_tmp_file false" + ", compression none" * (form != "parquet")
    rows.query(
        "saved_rows", f"copy (select {', '.join(columns)} from saved_rows) to {literal(path)} ({options})"
    )


def _safe(column: str, kind: str, form: str) -> str:
    if form == "csv" and kind in ("varchar", "enum"):
        text = f"{column}::varchar"
        return f"if({_FORMULA.format(text)}, '''' || {text}, {text})"
    if form == "json" and kind in ("float", "double"):  # JSON has no NaN or infinity.
        return f"if(isfinite({column}), {column}, null)"
    return column


def _header(name: str, form: str) -> str:
    return f"'{name}" if form == "csv" and name.startswith(tuple("=+-@")) else name
