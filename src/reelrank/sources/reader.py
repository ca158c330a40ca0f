"""Reading one file to typed rows: every row is either usable or reported with its line."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.cells import SAMPLE_ROWS, UnclearDates, define_cells, named_cells
from reelrank.sources.columns import LINKS, MOVIES, RATINGS, TAGS
from reelrank.sources.layout import NO_FILE, Layout, MissingColumns, find_layout, u_item_layout
from reelrank.sources.locate import Source
from reelrank.sources.plain import write_plain
from reelrank.sources.reading import Reading
from reelrank.sources.session import Session
from reelrank.sources.table import Table
from reelrank.sources.text import WIDE
from reelrank.sources.unpack import unpack
from reelrank.sql_files import literal, read_parquet, sql_files

# For each role: the columns to look for, and those of parsed_cells to keep.
_ROLES = {
    "ratings": (RATINGS, "user_id, movie_id, rating, moment as rated_at"),
    "test": (RATINGS, "user_id, movie_id, rating, moment as rated_at"),
    "movies": (MOVIES, "movie_id, title, year, genres"),
    "links": (LINKS, "movie_id, imdb_id, tmdb_id"),
    "tags": (TAGS, "user_id, movie_id, tag, moment"),
}
_NO_FAULTS = "select 0::bigint as line, '' as culprit, '' as value, '' as reason, false as is_odd limit 0"
_FIRST_ROWS = f"from all_cells limit {SAMPLE_ROWS}"
_MANY_DOUBTS = 10_000  # Fewer rows are quicker to copy out than to find in a second scan.
_SMALL_FILE = (
    8 * 10**6
)  # bytes. Reading one again, should a late id be text, costs about as much as looking first.
_DOUBTS = "select line from typed_rows where movie_id is null union all select line from odd_rows"


@dataclass(frozen=True)
class Reader(Session):
    source: Source
    reading: Reading
    scratch: Path
    id_types: dict[str, str]
    may_widen: bool = False  # whether an id that is no integer turns its column to text, or is a bad row

    def read(self, role: str) -> Layout:
        """Define `<role>_rows`, the usable rows with their lines, and `<role>_skipped`, the others."""
        layout = self._layout(role)
        label, dialect = layout.table.file.label, layout.table.dialect
        if not self._read_directly(role, layout):
            self._check(role, layout, layout.table.tidied(self.scratch / f"{role}.tidy"))
        fault_count = self.table(f"{role}_faults", "from faults")
        # Unlike a join, this filter keeps the rows in their order.
        usable = f"where line not in (select line from {role}_faults)"
        self.view(f"{role}_rows", f"from {role}_typed {usable if fault_count else ''}")
        bad = f"from {role}_faults where reason is not null order by line"
        if count := self.table(
            f"{role}_skipped", f"select {literal(label)} as file, line, value, reason {bad}"
        ):
            line, value, reason, is_odd = self.value(f"select (line, value, reason, is_odd) {bad} limit 1")
            problem = f"{label}, {'line' if dialect else 'row'} {line}: {reason}: {value[:200]!r}."
            if not self.reading.skip_bad_rows:
                others = f" It is the first of {count:,} bad rows." * (count > 1)
                keep = " If the value is right, pass --keep-strays." * (is_odd and _ROLES[role][0] == RATINGS)
                raise ReelrankError(f"{problem}{others} Correct the file, or pass --skip-bad-rows.{keep}")
            log.warning("Skipped %s bad row%s. The first is %s", f"{count:,}", "s" * (count > 1), problem)
        return layout

    def typed_file(self, role: str) -> Path:
        """It has a row for each of the file's rows, usable or not, so that a clean log needs no second pass."""
        return self.scratch / f"{role}.typed"

    def always(self, role: str, test: str) -> bool:
        """Does every row pass a test against the row before it? It may be asked from another thread."""
        last = "lag(user_id) over () as last_user, lag(movie_id) over () as last_movie"
        pairs = f"select *, {last} from {read_parquet(self.typed_file(role))} where movie_id is not null"
        with self.con.cursor() as con:
            return not con.execute(f"select 1 from ({pairs}) where not ({test}) limit 1").fetchall()

    def _layout(self, role: str) -> Layout:
        if role not in self.source.files or (role == "movies" and self.reading.no_catalogue):
            return NO_FILE
        file, columns = unpack(self.source, role, self.scratch), _ROLES[role][0]
        if columns != RATINGS and file.path.stat().st_size == 0:
            log.warning("%s is empty.", file.label)
            return NO_FILE
        if role == "movies" and file.name == "u.item":
            has_genres = "genres" in self.source.files
            return u_item_layout(file, unpack(self.source, "genres", self.scratch) if has_genres else None)
        try:
            return find_layout(self.con, file, columns, self.reading)
        except MissingColumns as error:
            if role not in ("tags", "links"):
                raise ReelrankError(f"{error}{' Or pass --no-catalogue.' * (role == 'movies')}") from None
            log.warning("Going on without %s. %s", role, error)
            return NO_FILE

    def _read_directly(self, role: str, layout: Layout) -> bool:
        """Whether DuckDB's reader was enough. It would split a title or tag that ends in a colon wrongly."""
        label, dialect = layout.table.file.label, layout.table.dialect
        if dialect and (dialect.irregular or (dialect.delimiter == "::" and role in ("movies", "tags"))):
            return False
        try:
            return self._check(role, layout, None)
        except duckdb.OutOfMemoryException, duckdb.InterruptException, duckdb.IOException:
            raise
        except (duckdb.Error, UnclearDates) as error:  # The tidy copy gives that message exact lines.
            if dialect:
                return False
            raise ReelrankError(f"Cannot read {label}: {str(error).splitlines()[0]}") from error

    def _check(self, role: str, layout: Layout, copy: Path | None) -> bool:
        """Write the typed file and the table `faults`. False if the lines of the faults are in doubt."""
        table, kept = layout.table, _ROLES[role][1] + ", event" * ("event" in layout.fields)
        self.set_id_types(self.id_types)
        define_cells(self, table.rows(copy), layout.fields, self.reading.date_order, table.file.label)
        self.table("odd_rows", _NO_FAULTS)
        if layout is NO_FILE:
            self.view(f"{role}_typed", f"select {kept}, line from parsed_cells")
            self.table("faults", _NO_FAULTS)
            return True
        while self.may_widen and _may_have_text_ids(layout) and self._widen_ids(role, _FIRST_ROWS):
            pass  # The first rows mostly settle the types, one column at a time.
        while True:
            self.view("cells", "from all_cells")
            may_be_plain = _ROLES[role][0] == RATINGS and not copy and "VARCHAR" not in self.id_types.values()
            if not (may_be_plain and write_plain(self, layout, self.typed_file(role))):
                self.write(f"select {kept} from parsed_cells", self.typed_file(role))
            line = f"file_row_number + {table.lines_above + 1} as line"
            for name in ("typed_rows", f"{role}_typed"):
                self.view(name, f"select *, {line} from {read_parquet(self.typed_file(role))}")
            self._find_odd_rows(role, layout)
            if not self.table("doubts", _DOUBTS):
                self.table("faults", _NO_FAULTS)
                return True
            if not (doubtful := self._doubtful_rows(role, table, copy)):
                return False
            if not self._widen_ids(role, named_cells(doubtful, layout.fields)):
                return True

    def _doubtful_rows(self, role: str, table: Table, copy: Path | None) -> str | None:
        if copy or not table.dialect:
            return table.rows(copy, "line in (from doubts)")
        if role == "movies" and table.dialect.width >= WIDE:
            return None  # The tidy copy may mend them.
        lines = self.value(f"select list(line order by line) from (from doubts limit {_MANY_DOUBTS})")
        row_count = self.value("select count(*) from typed_rows")
        if not (excerpt := table.excerpt(lines, row_count, self.scratch / "doubts.text")):
            return None
        if len(lines) == _MANY_DOUBTS:
            return table.rows(None, "line in (from doubts)")
        return f"select * replace ({lines}[line] as line) from ({excerpt.rows()})"

    def _find_odd_rows(self, role: str, layout: Layout) -> None:
        if role in ("movies", "links"):
            self.table("odd_rows", sql_files()["contradicting_rows"].text)
        elif role != "tags":
            self.set(is_amount=layout.is_amount)
            counts = "select rating, count(*) as row_count from typed_rows group by 1 having isfinite(rating)"
            self.table("rating_counts", counts)
            self.view("column_scale")
            if not self.reading.keep_strays and self.table("stray_values"):
                self.table("odd_rows", sql_files()["stray_rows"].text)

    def _widen_ids(self, role: str, suspects: str) -> bool:
        """Put the unusable rows among some cells in `faults`. True if that turned an id column to text."""
        row_count = self.table("suspects", suspects)
        self.view("cells", "from suspects")
        self.table("faults")
        odd = "select text_id, arg_min(value, line), count(*) from faults where text_id > '' group by 1"
        found = self.con.execute(odd).fetchall() if self.may_widen else []
        for name, example, count in found:
            self.id_types[name] = "VARCHAR"
            if count < row_count or example[0].isdigit() or suspects != _FIRST_ROWS:
                log.warning("Keeping every %s as text, as the %s have one written %r.", name, role, example)
        self.set_id_types(self.id_types)
        return bool(found)


def _may_have_text_ids(layout: Layout) -> bool:
    places = [int(layout.fields[field][1:]) for field in ("user_id", "movie_id") if field in layout.fields]
    ids = "\n".join(row[place] for row in layout.table.sample for place in places)
    return layout.table.file.path.stat().st_size > _SMALL_FILE or not re.fullmatch(
        r"([1-9]\d{0,17}\n)+", ids + "\n"
    )
