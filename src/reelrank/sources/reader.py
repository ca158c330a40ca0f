"""Reading one file to typed rows: every row is either usable or reported with its line."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.cells import (
    UnclearDates,
    define_cells,
    define_table,
    define_view,
    named_cells,
    set_id_types,
    set_variables,
)
from reelrank.sources.columns import LINKS, MOVIES, RATINGS, TAGS, Column
from reelrank.sources.layout import Layout, MissingColumns, find_layout, u_item_layout
from reelrank.sources.locate import Source
from reelrank.sources.reading import Reading
from reelrank.sources.unpack import unpack
from reelrank.sql_files import PARQUET, literal, read_parquet, sql_files


class _Role(NamedTuple):
    columns: tuple[Column, ...]
    kept: str  # of parsed_cells
    judge: str | None = None  # the query that finds rows at odds with the others


_LOG = _Role(RATINGS, "user_id, movie_id, rating, moment as rated_at", "stray_rows")
_ROLES = {
    "ratings": _LOG,
    "test": _LOG,
    "movies": _Role(MOVIES, "movie_id, title, year, genres", "contradicting_rows"),
    "links": _Role(LINKS, "movie_id, imdb_id, tmdb_id", "contradicting_rows"),
    "tags": _Role(TAGS, "user_id, movie_id, tag, moment"),
}
_NO_ROWS = "select 0::bigint as line, '' as fault, '' as row_text, '' as culprit, '' as reason limit 0"


@dataclass(frozen=True)
class Reader:
    con: duckdb.DuckDBPyConnection
    reading: Reading
    scratch: Path
    id_types: dict[str, str]
    may_widen: bool = False  # whether an id that is no integer turns its column to text, or is a bad row

    def layout(self, source: Source, role: str) -> Layout | None:
        """None if there is no such file, or none that is of use."""
        if role not in source.files:
            return None
        file, columns = unpack(source, role, self.scratch), _ROLES[role].columns
        if columns != RATINGS and file.path.stat().st_size == 0:
            log.warning("%s is empty.", file.label)
            return None
        if role == "movies" and file.name == "u.item":
            return u_item_layout(
                file, unpack(source, "genres", self.scratch) if "genres" in source.files else None
            )
        try:
            return find_layout(self.con, file, columns, self.reading)
        except MissingColumns as error:
            if role not in ("tags", "links"):
                raise ReelrankError(f"{error}{' Or pass --no-catalogue.' * (role == 'movies')}") from None
            log.warning("Going on without %s. %s", role, error)
            return None

    def read(self, role: str, layout: Layout | None) -> None:
        """Define `<role>_rows`, the usable rows with their lines, and `<role>_skipped`, the others."""
        label, dialect = (layout.table.file.label, layout.table.dialect) if layout else (role, None)
        set_id_types(self.con, self.id_types)
        if layout is None:
            define_cells(self.con, _NO_ROWS, {}, None, label)
            self._write_typed(role, "", 0)
            self.con.execute(
                f"create or replace temp table faults as select *, '' as value from ({_NO_ROWS})"
            )
        elif not self._read_directly(role, layout):
            self._check(role, layout, layout.table.tidied(self.scratch / f"{role}.tidy"))
        skipped = f"select {literal(label)} as file, line, value, reason from faults where reason is not null"
        self.con.execute(f"create or replace temp table {role}_skipped as {skipped} order by line")
        self.con.execute(f"create or replace temp table {role}_unused as select line from faults")
        unused = f"anti join {role}_unused using (line)" if self.value("select count(*) from faults") else ""
        define_view(self.con, f"{role}_rows", f"from {role}_typed {unused}")
        for _, line, value, reason in self.con.execute(f"from {role}_skipped limit 1").fetchall():
            count = self.value(f"select count(*) from {role}_skipped")
            problem = f"{label}, {'line' if dialect else 'row'} {line}: {reason}: {value[:200]!r}."
            if not self.reading.skip_bad_rows:
                others = f" It is the first of {count:,} bad rows." if count > 1 else ""
                keep = (
                    " If the value is right, pass --keep-strays."
                    if " far " in reason or "cut off" in reason
                    else ""
                )
                raise ReelrankError(f"{problem}{others} Correct the file, or pass --skip-bad-rows.{keep}")
            log.warning("Skipped %s bad row%s. The first is %s", f"{count:,}", "s" * (count > 1), problem)

    def typed_file(self, role: str) -> Path:
        """A row for each of the file's rows, usable or not."""
        return self.scratch / f"{role}.typed"

    def value(self, query: str) -> Any:
        return self.con.execute(query).fetchall()[0][0]

    def write(self, query: str, target: Path) -> None:
        set_id_types(self.con, self.id_types)
        self.con.execute(f"copy ({query}\n) to {literal(target)} ({PARQUET}, use_tmp_file false)")

    def _read_directly(self, role: str, layout: Layout) -> bool:
        """Whether DuckDB's reader was enough."""
        dialect = layout.table.dialect
        if dialect and (dialect.aligned or (dialect.delimiter == "::" and role in ("movies", "tags"))):
            return False
        try:
            with suppress(UnclearDates if dialect else ()):  # Its message must have exact lines.
                return self._check(role, layout, None)
        except duckdb.Error as error:
            if dialect and (type(error) is duckdb.Error or isinstance(error, duckdb.InvalidInputException)):
                return False
            if dialect or isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException):
                raise
            raise ReelrankError(
                f"Cannot read {layout.table.file.label}: {str(error).splitlines()[0]}"
            ) from error
        return False

    def _check(self, role: str, layout: Layout, copy: Path | None) -> bool:
        """Write the typed file and the table `faults`. False if the lines of the faults are in doubt."""
        con, table, judge = self.con, layout.table, _ROLES[role].judge
        define_cells(con, table.rows(copy), layout.fields, self.reading.date_order, table.file.label)
        set_variables(con, is_amount=layout.is_amount)
        define_table(con, "odd_rows", _NO_ROWS)
        self._find_faults(role, "from cells")  # The first rows mostly settle the types of the ids.
        while True:
            self._write_typed(role, ", event" * ("event" in layout.fields), table.lines_above)
            if judge and (judge != "stray_rows" or self._has_strays()):
                define_table(con, "odd_rows", sql_files()[judge].text)
            doubts = "select line from typed_rows where movie_id is null union all select line from odd_rows"
            if not define_table(con, "doubts", doubts):
                con.execute("delete from faults")
                return True
            if not (copy or table.has_one_line_per_row(self.value("select count(*) from typed_rows"))):
                return False
            if not self._find_faults(
                role, named_cells(table.rows(copy, "line in (from doubts)"), layout.fields)
            ):
                return True

    def _has_strays(self) -> bool:
        counts = "select rating, count(*) as row_count from typed_rows group by 1 having isfinite(rating)"
        define_table(self.con, "rating_counts", counts)
        define_view(self.con, "column_scale")
        return define_table(self.con, "stray_values") > 0 and not self.reading.keep_strays

    def _write_typed(self, role: str, more: str, lines_above: int) -> None:
        define_view(self.con, "cells", "from all_cells")
        self.write(f"select {_ROLES[role].kept}{more} from parsed_cells", self.typed_file(role))
        rows = f"select *, file_row_number + {lines_above + 1} as line from {read_parquet(self.typed_file(role))}"
        for name in ("typed_rows", f"{role}_typed"):
            define_view(self.con, name, rows)

    def _find_faults(self, role: str, suspects: str) -> bool:
        """Explain the unusable rows among some cells. True if that turned an id column to text."""
        define_table(self.con, "suspects", suspects)
        define_view(self.con, "cells", "from suspects")
        set_id_types(self.con, self.id_types)
        define_table(self.con, "faults", sql_files()["cell_faults"].text)
        odd = (
            "select text_id, arg_min(value, line), count(*) from faults where text_id is not null group by 1"
        )
        found = self.con.execute(odd).fetchall() if self.may_widen else []
        for name, example, count in found:
            self.id_types[name] = "VARCHAR"
            if count < self.value("select count(*) from cells") or example.isdigit():
                log.warning(
                    "Keeping every %s as text, because the %s have one written %r.", name, role, example
                )
        return bool(found)
