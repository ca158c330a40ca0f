"""The `cells` view: a file's rows as trimmed text under fixed names, whichever reader supplied them."""

import csv
from collections.abc import Collection, Mapping
from pathlib import Path

import duckdb

from reelrank.progress import progress_bar
from reelrank.sources.layout import Layout
from reelrank.sources.sheet import Sheet
from reelrank.sources.text import MAX_LINE, SPACES, encoding_of
from reelrank.sql_files import literal, path_literal, read_parquet

FIELDS = ("user_id", "movie_id", "rating", "moment", "title", "year", "genres", "tag", "imdb_id", "tmdb_id")
# What DuckDB raises when a file is not as a strict reader was told it would be.
MISFITS = (duckdb.InvalidInputException, duckdb.ConversionException)
NO_LINES = "null::bigint as line, null::varchar as fault, null::varchar as row_text"


def define_cells(con: duckdb.DuckDBPyConnection, rows: str, fields: Mapping[str, str]) -> None:
    """`rows` is a query with line, fault, row_text and whatever columns `fields` mention."""
    cells = (
        f"{_trimmed(fields[field]) if field in fields else 'null::varchar'} as {field}" for field in FIELDS
    )
    con.execute(
        f"create or replace temp view cells as select line, fault, row_text, {', '.join(cells)} from ({rows})"
    )
    con.execute("set variable fields = ?::varchar[]", [list(fields)])


def direct_rows(layout: Layout, numbers: Collection[str] = ()) -> str | None:
    """DuckDB's reader on the file itself, if it may cope. It is quick, but gives no line numbers for text."""
    names = [f"c{place}" for place in range(len(layout.header))]
    sheet = layout.sheet
    if sheet is None:
        reader = read_parquet(layout.file.path)
        numbered = f"from {reader} as t ({', '.join(names)}) select *, file_row_number + 1 as line"
        return f"{numbered}, null::varchar as fault, null::varchar as row_text"
    if sheet.header_line > 1 or encoding_of(sheet.file, whole=False) != "utf_8":
        return None
    types = {name: "double" if name in numbers else "varchar" for name in names}
    quote = '"' if sheet.quoted else ""
    options = f"delim = {literal(sheet.delimiter)}, header = {sheet.header_line}, max_line_size = {MAX_LINE}"
    return f"select *, {NO_LINES} from {_read_csv(sheet.file.path, types, quote, options)}"


def tidied_rows(sheet: Sheet, copy: Path) -> str:
    """Rewrite any text file as regular UTF-8 CSV, each row with its line number and any fault."""
    with (
        copy.open("w", encoding="utf-8", newline="") as file,
        progress_bar("Reading", None, " rows") as advance,
    ):
        write = csv.writer(file).writerow
        for number, cells, text, fault in sheet.rows():
            write((number, fault, fault and text.strip(), *cells))
            if number % 10_000 == 0:
                advance(10_000)
    types = {"line": "bigint", "fault": "varchar", "row_text": "varchar"}
    types |= {f"c{place}": "varchar" for place in range(len(sheet.header))}
    return "from " + _read_csv(copy, types, '"', r"header = false, new_line = '\r\n'")


def _trimmed(text: str) -> str:
    # Trimming a set of characters is slow, so it is spared where both ends are visible ASCII.
    is_trim = f"ascii({text}) between 33 and 126 and ascii(({text})[-1]) between 33 and 126"
    return f"if({is_trim}, {text}, nullif(trim({text}, {literal(SPACES)}), ''))"


def _read_csv(path: Path, types: dict[str, str], quote: str, options: str) -> str:
    return (
        f"read_csv({path_literal(path)}, columns = {types}, quote = '{quote}', escape = '{quote}', "
        f"{options}, auto_detect = false, compression = 'none', hive_partitioning = false, "
        "buffer_size = 8000000)"
    )
