"""Reading one file to checked rows: every row is either usable or reported with its line."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.cells import MISFITS, NO_LINES, define_cells, direct_rows, tidied_rows
from reelrank.sources.layout import Layout
from reelrank.sources.parse import UnclearDates, parsing_query
from reelrank.sources.reading import Reading
from reelrank.sql_files import PARQUET, literal, read_parquet, sql_files


def write_parquet(con: duckdb.DuckDBPyConnection, query: str, target: Path) -> None:
    con.execute(f"copy ({query}\n) to {literal(target)} ({PARQUET}, use_tmp_file false)")


def parquet_rows(path: Path) -> str:
    return f"from {read_parquet(path)}"


@dataclass(frozen=True)
class Reader:
    con: duckdb.DuckDBPyConnection
    reading: Reading
    scratch: Path

    def set_id_types(self, id_types: Mapping[str, str]) -> None:
        """Queries learn an id's type from a specimen value."""
        for name, kind in id_types.items():
            self.con.execute(f"set variable {name}_specimen = '0'::{kind}")

    def read(self, role: str, layout: Layout | None) -> str:
        """Define the view `<role>_rows` of usable rows, and return a query for the skipped ones."""
        label = layout.file.label if layout else role
        if layout is None:
            self._check(role, f"select {NO_LINES} where false", {}, label)
        elif not self._read_directly(role, layout):
            assert layout.sheet
            copy = self.scratch / f"{role}.tidy"
            self._check(role, tidied_rows(layout.sheet, copy), layout.fields, label)
            copy.unlink()
        checked = parquet_rows(self._checked(role))
        self.con.execute(f"create or replace temp view {role}_rows as {checked} where reason is null")
        skipped = f"select {literal(label)} as file, line, value, reason {checked} where reason is not null"
        self._report(skipped, "line" if layout and layout.sheet else "row")
        return f"({skipped} order by line)"

    def _read_directly(self, role: str, layout: Layout) -> bool:
        """Whether DuckDB's reader was enough. Anything amiss needs line numbers, and so a slower look."""
        rows = direct_rows(layout)
        if rows is None:
            return False
        if layout.sheet is None:
            try:
                self._check(role, rows, layout.fields, layout.file.label)
            except (duckdb.OutOfMemoryException, duckdb.InterruptException):
                raise
            except duckdb.Error as error:
                raise ReelrankError(
                    f"Cannot read {layout.file.label}: {str(error).splitlines()[0]}"
                ) from error
            return True
        with suppress(*MISFITS, UnclearDates):
            self._check(role, rows, layout.fields, layout.file.label)
            bad = f"select 1 {parquet_rows(self._checked(role))} where reason is not null limit 1"
            return not self.con.execute(bad).fetchall()
        return False

    def _checked(self, role: str) -> Path:
        return self.scratch / f"{role}.checked"

    def _check(self, role: str, rows: str, fields: Mapping[str, str], label: str) -> None:
        define_cells(self.con, rows, fields)
        parsed = parsing_query(self.con, self.reading.date_order, label)
        self.con.execute(f"create or replace temp view parsed_cells as {parsed}")
        query = sql_files()["checked_cells"].text
        if role in ("movies", "links"):
            self.con.execute(f"create or replace temp view checked_cells as {query}")
            query = sql_files()["checked_catalogue"].text
        write_parquet(self.con, query, self._checked(role))

    def _report(self, skipped: str, unit: str) -> None:
        first = self.con.execute(f"from ({skipped}) order by line limit 1").fetchall()
        if not first:
            return
        [(file, line, value, reason)] = first
        [(count,)] = self.con.execute(f"select count(*) from ({skipped})").fetchall()
        problem = f"{file}, {unit} {line}: {reason}: {value[:200]!r}."
        if not self.reading.skip_bad_rows:
            others = f" It is the first of {count:,} bad rows." if count > 1 else ""
            raise ReelrankError(f"{problem}{others} Correct the file, or pass --skip-bad-rows.")
        log.warning("Skipped %s bad row%s. The first is %s", f"{count:,}", "s" * (count > 1), problem)
