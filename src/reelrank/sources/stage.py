"""Writing the staging tables from a source's files."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.catalogue import read_catalogue
from reelrank.sources.cells import define_view, one_row, set_variables
from reelrank.sources.layout import DISLIKE, Layout
from reelrank.sources.locate import Source
from reelrank.sources.reader import Reader
from reelrank.sources.reading import Reading
from reelrank.sql_files import read_parquet, sql_files

Connection = duckdb.DuckDBPyConnection
Targets = Mapping[str, Path]
IdTypes = Mapping[str, str]
_RISES = "user_id > last_user or (user_id = last_user and movie_id > last_movie)"
_EVENTS_SHOWN = 12


def stage_ratings(source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets) -> bool:
    """Write raw_ratings, raw_movies and skipped_ratings, which share the type of movie_id.

    Returns whether the ratings rise strictly by user and movie, as MovieLens' do, and so hold no repeat.
    """
    with con.cursor() as own:  # keeps our views and variables from the caller's
        reader = Reader(own, reading, scratch, {"user_id": "BIGINT", "movie_id": "BIGINT"}, may_widen=True)
        layout = _read_log(reader, source, "ratings")
        try:
            read_catalogue(reader, source)
        finally:  # Swapped columns would explain a catalogue that does not fit.
            _check_id_order(reader, layout)
        reader.write(sql_files()["raw_movies"].text, targets["raw_movies"])
        reader.write("from movies_skipped union all from ratings_skipped", targets["skipped_ratings"])
        return _write_log(reader, "ratings", targets["raw_ratings"])


def stage_test(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets, id_types: IdTypes
) -> bool:
    """Write raw_test and skipped_test. Returns False if the file has no ratings, so that every row is a like."""
    with con.cursor() as own:
        reader = Reader(own, reading, scratch, dict(id_types))
        layout = _read_log(reader, source, "test")
        _write_log(reader, "test", targets["raw_test"])
        reader.write("from test_skipped", targets["skipped_test"])
        return bool(layout.fields.keys() & {"rating", "event"})


def stage_tags(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets, id_types: IdTypes
) -> None:
    """Write tags and skipped_tags."""
    with con.cursor() as own:
        _stage_optional(Reader(own, reading, scratch, dict(id_types)), source, "tags", targets)


def stage_links(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets, id_types: IdTypes
) -> None:
    """Write links and skipped_links."""
    with con.cursor() as own:
        _stage_optional(Reader(own, reading, scratch, dict(id_types)), source, "links", targets)


def _stage_optional(reader: Reader, source: Source, role: str, targets: Targets) -> None:
    reader.read(role, reader.layout(source, role))
    reader.write(sql_files()[role].text, targets[role])
    reader.write(f"from {role}_skipped", targets[f"skipped_{role}"])


def _read_log(reader: Reader, source: Source, role: str) -> Layout:
    """Define `log_rows`, whose ratings tell likes from the rest."""
    layout = reader.layout(source, role)
    assert layout
    reader.read(role, layout)
    label, rating = layout.table.file.label, "rating"
    if not reader.value(f"select exists (from {role}_rows)"):
        raise ReelrankError(f"{label} holds no ratings.")
    if "event" in layout.fields:
        set_variables(reader.con, likes=_like_values(reader, role, layout))
        rating = "list_contains(getvariable('likes'), event)::double"
    elif reader.reading.like_values:
        raise ReelrankError(
            f"--like-values needs the events of {label}. Name their column with --event-column."
        )
    elif layout.is_amount and not one_row(reader.con, "column_scale")["is_counts"]:
        log.warning("%s: column %r holds counts, so any above zero is a like.", label, layout.names["rating"])
        rating = "(rating > 0)::double"
    elif "rating" not in layout.fields:
        log.warning(
            "%s has no rating column, so every row counts as a like. --rating-column names one.", label
        )
    if "moment" not in layout.fields:
        log.warning("%s has no time column. --time-column names one.", label)
    set_variables(reader.con, is_recoded=rating != "rating")
    define_view(reader.con, "log_rows", f"select * replace ({rating} as rating) from {role}_rows")
    return layout


def _like_values(reader: Reader, role: str, layout: Layout) -> list[str]:
    query = f"select event from {role}_rows group by event order by count(*) desc, event limit 1000"
    events = [event for (event,) in reader.con.execute(query).fetchall()]
    given = [
        value.strip().lower() for value in (reader.reading.like_values or "").split(",") if value.strip()
    ]
    unknown = [value for value in given if value not in events and role != "test"]
    if unknown or (not given and (len(events) > 1 or DISLIKE.match(events[0]))):
        raise ReelrankError(
            f"Column {layout.names['event']!r} of {layout.table.file.label} holds the events "
            f"{', '.join(repr(event[:30]) for event in events[:_EVENTS_SHOWN])}"
            f"{''.join(f', but not {value!r}' for value in unknown)}. Say which are likes with --like-values, "
            "separated by commas. To count every row, name them all."
        )
    return given or events


def _check_id_order(reader: Reader, layout: Layout) -> None:
    if not layout.is_guessed:
        return
    by_second = _always(reader, "ratings", "movie_id >= last_movie")
    set_variables(reader.con, by_second=by_second and not _always(reader, "ratings", "user_id >= last_user"))
    if sign := one_row(reader.con, "movie_first")["sign"]:
        raise ReelrankError(
            f"{layout.table.file.label} has no header, and its first column may be the movie: {sign}. If it is, "
            "pass --user-column 2 --movie-column 1; if not, --user-column 1 --movie-column 2."
        )


def _write_log(reader: Reader, role: str, target: Path) -> bool:
    rises = _always(reader, role, _RISES)
    is_sorted = rises or _always(reader, role, "user_id >= last_user")
    same_type = f"select typeof(movie_id) = '{reader.id_types['movie_id']}' from log_rows limit 1"
    if is_sorted and reader.value(
        f"select ({same_type}) and not (getvariable('is_recoded') or exists (from {role}_unused))"
    ):
        shutil.move(reader.typed_file(role), target)
    else:
        reader.write(
            sql_files()["raw_ratings"].text + ("" if is_sorted else "order by user_id, line"), target
        )
    return rises


def _always(reader: Reader, role: str, test: str) -> bool:
    """Does every row pass a test against the row before it?"""
    rows = f"from {read_parquet(reader.typed_file(role))} where movie_id is not null"
    pairs = f"select *, lag(user_id) over () as last_user, lag(movie_id) over () as last_movie {rows}"
    return not reader.con.execute(f"select 1 from ({pairs}) where not ({test}) limit 1").fetchall()
