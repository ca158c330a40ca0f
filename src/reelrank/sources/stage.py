"""Writing the staging tables from a source's files."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.cells import MISFITS, direct_rows
from reelrank.sources.columns import LINKS, MOVIES, TAGS, Column, ratings_columns
from reelrank.sources.layout import Layout, find_layout, u_item_layout
from reelrank.sources.locate import Source
from reelrank.sources.reader import Reader, parquet_rows, write_parquet
from reelrank.sources.reading import Reading
from reelrank.sources.unpack import unpack
from reelrank.sql_files import sql_files

Connection = duckdb.DuckDBPyConnection
Targets = Mapping[str, Path]
IdTypes = Mapping[str, str]
_RISES = "user_id > last_user or (user_id = last_user and movie_id > last_movie)"


def stage_ratings(source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets) -> bool:
    """Write raw_ratings, raw_movies and skipped_ratings, which share the type of movie_id.

    Returns whether the ratings rise strictly by user and movie, as MovieLens' do, and so hold no repeat.
    """
    with _reader(con, reading, scratch, {"user_id": "VARCHAR", "movie_id": "VARCHAR"}) as reader:
        layout = _layout(reader, source, "ratings", ratings_columns(reading))
        assert layout
        if "rating" not in layout.fields:
            message = "%s has no rating column, so every row counts as a like. --rating-column names one."
            log.warning(message, layout.file.label)
        skipped = [reader.read("movies", _layout(reader, source, "movies", MOVIES))]
        id_types = {"user_id": "BIGINT", "movie_id": _id_type(reader, "movies", "movie_id")}
        target = targets["raw_ratings"]
        if id_types["movie_id"] == "VARCHAR" or not _write_plain_ratings(reader, layout, target):
            skipped.append(reader.read("ratings", layout))
            for name in [name for name, kind in id_types.items() if kind == "BIGINT"]:
                id_types[name] = _id_type(reader, "ratings", name)
            reader.set_id_types(id_types)
            write_parquet(reader.con, sql_files()["raw_ratings"].text, target)
        if not reader.con.execute(f"{parquet_rows(target)} limit 1").fetchall():
            raise ReelrankError(f"{layout.file.label} holds no ratings.")
        rises = _always(reader, target, _RISES)
        if not rises and not _always(reader, target, "user_id >= last_user"):
            unsorted = Path(shutil.move(target, reader.scratch / "ratings.unsorted"))
            write_parquet(reader.con, f"{parquet_rows(unsorted)} order by user_id", target)
        reader.set_id_types(id_types)
        write_parquet(reader.con, sql_files()["raw_movies"].text, targets["raw_movies"])
        _check_catalogue(reader, targets)
        write_parquet(reader.con, " union all ".join(skipped), targets["skipped_ratings"])
        return rises


def stage_tags(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets, id_types: IdTypes
) -> None:
    """Write tags and skipped_tags."""
    with _reader(con, reading, scratch, id_types) as reader:
        _stage_optional(reader, source, "tags", TAGS, targets)


def stage_links(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets, id_types: IdTypes
) -> None:
    """Write links and skipped_links."""
    with _reader(con, reading, scratch, id_types) as reader:
        _stage_optional(reader, source, "links", LINKS, targets)


@contextmanager
def _reader(con: Connection, reading: Reading, scratch: Path, id_types: IdTypes) -> Iterator[Reader]:
    with con.cursor() as own:  # keeps our views and variables from the caller's
        reader = Reader(own, reading, scratch)
        reader.set_id_types(id_types)
        yield reader


def _layout(reader: Reader, source: Source, role: str, columns: tuple[Column, ...]) -> Layout | None:
    if role not in source.files:
        return None
    file = unpack(source, role, reader.scratch)
    if role != "ratings" and file.path.stat().st_size == 0:
        log.warning("%s is empty.", file.label)
        return None
    if role == "movies" and file.name == "u.item":
        return u_item_layout(
            file, unpack(source, "genres", reader.scratch) if "genres" in source.files else None
        )
    return find_layout(reader.con, file, columns)


def _stage_optional(
    reader: Reader, source: Source, role: str, columns: tuple[Column, ...], targets: Targets
) -> None:
    skipped = reader.read(role, _layout(reader, source, role, columns))
    write_parquet(reader.con, sql_files()[role].text, targets[role])
    write_parquet(reader.con, skipped, targets[f"skipped_{role}"])


def _write_plain_ratings(reader: Reader, layout: Layout, target: Path) -> bool:
    """Try the single pass that suits a clean log, which gives up at the first value it is unsure of."""
    fields = {"rating": "1"} | layout.fields
    named = ", ".join(f"{expression} as {field}" for field, expression in fields.items())
    for written_dates in (False, True):  # the wrong one fails on the first rows
        rows = direct_rows(
            layout, [fields["rating"]] if written_dates else [fields["rating"], fields["moment"]]
        )
        if rows is None:
            break
        with suppress(*MISFITS, duckdb.IOException):
            reader.con.execute("set variable written_dates = ?", [written_dates])
            reader.con.execute(f"create or replace temp view plain_cells as select {named} from ({rows})")
            write_parquet(reader.con, sql_files()["plain_ratings"].text, target)
            return True
    return False


def _id_type(reader: Reader, role: str, name: str) -> str:
    odd_one = f"min({name}) filter (not {name}_is_integer)"
    query = f"select {odd_one}, bool_or(try_cast({name} as double) is not null) from {role}_rows"
    [(odd, some_are_numbers)] = reader.con.execute(query).fetchall()
    if odd is not None and some_are_numbers:
        log.warning("Keeping every %s as text, because the %s have one written %r.", name, role, odd)
    return "BIGINT" if odd is None else "VARCHAR"


def _check_catalogue(reader: Reader, targets: Targets) -> None:
    movies, ratings = (
        f"select movie_id {parquet_rows(targets[name])}" for name in ("raw_movies", "raw_ratings")
    )
    query = f"select exists ({movies}) and not exists (({ratings} limit 10000) intersect {movies})"
    if reader.con.execute(query).fetchall() == [(True,)]:
        log.warning("The ratings' movie ids are not those of the movies file. Are they written the same way?")


def _always(reader: Reader, table: Path, test: str) -> bool:
    """Does every row pass a test against the row before it?"""
    pairs = f"select *, lag(user_id) over () as last_user, lag(movie_id) over () as last_movie {parquet_rows(table)}"
    return not reader.con.execute(f"select 1 from ({pairs}) where not ({test}) limit 1").fetchall()
