"""A text, Parquet or JSON file as a query of text columns c0, c1, … with line, fault and row_text."""

import csv
from bisect import bisect
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import progress_bar
from reelrank.sources.dialect import FIRST_LOOK, Dialect, find_dialect
from reelrank.sources.text import MAX_LINE
from reelrank.sources.unpack import InputFile
from reelrank.sql_files import identifier, literal, path_literal, read_parquet

NO_ROW = "-"  # the row_text of a tidy copy, where a line is blank or continues a row
_AS_IT_IS = "compression = 'none', hive_partitioning = false"
_BUFFER = 8 * 10**6  # a quarter of DuckDB's own, to suit a small memory limit
_PROGRESS_ROWS = 10_000


@dataclass(frozen=True)
class Table:
    file: InputFile
    header: list[str]  # blanks, if there is none
    sample: list[list[str]]  # the first rows
    dialect: Dialect | None = None
    query: str = ""  # for Parquet and JSON, which have no dialect

    @property
    def lines_above(self) -> int:
        return self.dialect.header_line if self.dialect else 0

    def rows(self, copy: Path | None = None, where: str = "true") -> str:
        """DuckDB's reader on the file itself or on its tidy copy. `where` may test `line`."""
        added, reader = "", f"({self.query})"
        if self.dialect and copy:
            names = ["fault", "row_text", *(f"c{place}" for place in range(self.dialect.width))]
            reader = _read_csv(copy, dict.fromkeys(names, "varchar"), '"', r"new_line = '\r\n'")
        elif self.dialect:
            added, reader = self._direct(self.dialect)
        numbered = f"select *, row_number() over () + {self.lines_above} as line from {reader}"
        return f"select *, {added} from ({numbered}) where {where}"

    def excerpt(self, lines: list[int], row_count: int, target: Path) -> Table | None:
        """A text file's rows on these rising lines. None if it has empty lines, which DuckDB does not count."""
        seen = trailing = 0
        with self.file.path.open("rb") as stream, target.open("wb") as copy:
            while block := stream.read(_BUFFER):
                block = (block + stream.readline(_BUFFER)).removesuffix(b"\n")
                count, trailing = block.count(b"\n") + 1, block.count(b"\n", len(block.rstrip()))
                if wanted := lines[bisect(lines, seen) : bisect(lines, seen + count)]:
                    texts = block.split(b"\n")
                    copy.writelines(texts[line - seen - 1].rstrip(b"\r") + b"\n" for line in wanted)
                seen += count
        if not self.dialect or seen - trailing != self.lines_above + row_count:
            return None
        return Table(InputFile(target, self.file.label), [], [], replace(self.dialect, header_line=0))

    def padded_reader(self, dialect: Dialect, kind: str) -> str:
        """Padding and spare columns turn a row of the wrong length into a bad row, not a failure to read."""
        options = f"delim = {literal(dialect.delimiter)}, skip = {dialect.header_line}, null_padding = true"
        options += f", max_line_size = {MAX_LINE}" + ", nullstr = chr(1)" * (kind == "varchar")
        types = {f"c{place}": kind for place in range(2 * dialect.width)}
        return _read_csv(self.file.path, types, '"' * dialect.quoted, options)

    def _direct(self, dialect: Dialect) -> tuple[str, str]:
        width, names = dialect.width, [f"c{place}" for place in range(2 * dialect.width)]
        found = f"'expected {width} fields but found ' || list_count([{', '.join(names)}])"
        spare = f"c{width} is not null and trim(concat({', '.join(names[width:])})) != ''"
        added = f"if(c{width - 1} is null or ({spare}), {found}, null) as fault"
        added += f", concat_ws({literal(dialect.delimiter)}, {', '.join(names)}) as row_text"
        return added, self.padded_reader(dialect, "varchar")

    def tidied(self, copy: Path) -> Path:
        """Rewrite a text file as regular UTF-8 CSV, with a row for every line."""
        if not (dialect := self.dialect):
            return copy
        last = dialect.header_line
        with copy.open("w", encoding="utf-8", newline="") as file, progress_bar("Reading", None) as bar:
            write = csv.writer(file).writerow
            for number, cells, text, fault in dialect.rows(self.file):
                if number > last + 1:
                    file.write(f",{NO_ROW}{',' * dialect.width}\r\n" * (number - last - 1))
                write((fault, text, *cells))
                if (last := number) % _PROGRESS_ROWS == 0:
                    bar(_PROGRESS_ROWS)
        return copy


def open_table(
    con: duckdb.DuckDBPyConnection, file: InputFile, names: Collection[str], at_least: int
) -> Table:
    """A text file's header is a row with at least so many of `names`."""
    is_parquet = file.starts_with(b"PAR1")
    if not (is_parquet or file.starts_with(b'{"') or file.name.endswith((".json", ".jsonl", ".ndjson"))):
        dialect, first = find_dialect(file, names, at_least)
        return Table(file, first.pop(0) if dialect.header_line else [""] * dialect.width, first, dialect)
    try:
        reader = read_parquet(file.path) if is_parquet else _read_json(con, file)
        table = con.sql(f"from {reader}")
        columns = list(map(identifier, table.columns))
        texts = map(_as_text, columns, map(str, table.types), strict=True)
        cells = ", ".join(f"{text} as c{place}" for place, text in enumerate(texts))
        is_broken = "false" if is_parquet else f"coalesce({', '.join(columns)}) is null"
        fault = f"if({is_broken}, 'this is not a JSON record', null)"
        query = f"select {cells}, {fault} as fault, null::varchar as row_text from {reader}"
        first = [[cell or "" for cell in row[:-2]] for row in con.sql(query).limit(FIRST_LOOK).fetchall()]
    except duckdb.OutOfMemoryException, duckdb.InterruptException:
        raise
    except duckdb.Error as error:
        kind = "a whole Parquet file" if is_parquet else "JSON records in UTF-8"
        raise ReelrankError(f"{file.label} is not {kind}. Export it again.") from error
    if not is_parquet and len(first) == 1 and all(cell.startswith(("[", "{")) for cell in first[0]):
        raise ReelrankError(f"{file.label} holds whole columns. Export it with one JSON record for each row.")
    return Table(file, table.columns, first, None, query)


def _as_text(name: str, kind: str) -> str:
    if kind.endswith("[]"):
        return f"array_to_string({name}, '|')"
    return f"nullif({name}::varchar, 'nan')" if kind in ("FLOAT", "DOUBLE") else f"{name}::varchar"


def _read_json(con: duckdb.DuckDBPyConnection, file: InputFile) -> str:
    form = "'array'" if file.starts_with(b"[") else "'newline_delimited', ignore_errors = true"
    call = f"read_json({path_literal(file.path)}, format = {form}, {_AS_IT_IS}, records = true"
    keys = con.sql(f"from {call}, maximum_depth = 1)").columns
    return f"{call}, columns = {{{', '.join(f'{literal(key)}: varchar' for key in keys)}}})"


def _read_csv(path: Path, types: dict[str, str], quote: str, options: str) -> str:
    return (
        f"read_csv({path_literal(path)}, columns = {types}, quote = '{quote}', "
        f"escape = '{quote}', {options}, header = false, auto_detect = false, buffer_size = {_BUFFER}, {_AS_IT_IS})"
    )
