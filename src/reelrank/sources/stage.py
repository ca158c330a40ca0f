"""Writing the staging tables from a source's files."""

import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.id_checks import check_id_order, match_catalogue
from reelrank.sources.layout import Layout
from reelrank.sources.likes import rating_expression
from reelrank.sources.locate import Source
from reelrank.sources.reader import Reader
from reelrank.sources.reading import Reading
from reelrank.sql_files import sql_files

Targets = Mapping[str, Path]
Facts = dict[str, bool]
IdTypes = Mapping[str, str]
_RISES = "user_id > last_user or (user_id = last_user and movie_id > last_movie)"


def stage_ratings(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets
) -> Facts:
    """Write raw_ratings, raw_movies and skipped_ratings, which share the type of movie_id."""
    with con.cursor() as own:  # keeps our views and variables from the caller's
        reader = Reader(own, source, reading, scratch, {"user_id": "BIGINT", "movie_id": "BIGINT"}, True)
        ratings, rating = _read_log(reader, "ratings")
        with ThreadPoolExecutor(1) as pool:  # Each of the two keeps only one core busy.
            rises = pool.submit(reader.always, "ratings", _RISES)
            rated_types, movies = dict(reader.id_types), reader.read("movies")
            if ratings.is_guessed:
                check_id_order(reader, ratings)
            match_catalogue(reader, movies, rated_types)
            reader.write(sql_files()["raw_movies"].text, targets["raw_movies"])
        reader.write("from movies_skipped union all from ratings_skipped", targets["skipped_ratings"])
        _write_log(
            reader, "ratings", rating, targets["raw_ratings"], rises.result(), rated_types == reader.id_types
        )
        return _facts(ratings) | {"cannot_repeat": rises.result()}


def stage_test(
    source: Source, reading: Reading, con: Connection, scratch: Path, targets: Targets, id_types: IdTypes
) -> Facts:
    """Write raw_test and skipped_test."""
    with con.cursor() as own:
        reader = Reader(own, source, reading, scratch, dict(id_types))
        layout, rating = _read_log(reader, "test")
        reader.write("from test_skipped", targets["skipped_test"])
        _write_log(reader, "test", rating, targets["raw_test"], rises=False, same_types=True)
        return _facts(layout)


def _stage_optional(
    role: str,
    source: Source,
    reading: Reading,
    con: Connection,
    scratch: Path,
    targets: Targets,
    id_types: IdTypes,
) -> None:
    """Write the table of that name, and skipped_tags or skipped_links."""
    with con.cursor() as own:
        reader = Reader(own, source, reading, scratch, dict(id_types))
        reader.read(role)
        reader.write(sql_files()[role].text, targets[role])
        reader.write(f"from {role}_skipped", targets[f"skipped_{role}"])


stage_tags = partial(_stage_optional, "tags")
stage_links = partial(_stage_optional, "links")


def _read_log(reader: Reader, role: str) -> tuple[Layout, str]:
    layout = reader.read(role)
    if not reader.con.execute(f"from {role}_rows limit 1").fetchall():
        raise ReelrankError(f"{layout.table.file.label} holds no ratings.")
    if "moment" not in layout.fields:
        log.warning("%s has no time column. --time-column names one.", layout.table.file.label)
    return layout, rating_expression(reader, role, layout)


def _write_log(reader: Reader, role: str, rating: str, target: Path, rises: bool, same_types: bool) -> None:
    """A log `rises` if it does so strictly by user and movie, as MovieLens' do."""
    order = "" if rises or reader.always(role, "user_id >= last_user") else "order by user_id, line"
    if order or rating != "rating" or not same_types or reader.value(f"select count(*) from {role}_faults"):
        reader.view("log_rows", f"select * replace ({rating} as rating) from {role}_rows")
        reader.write(sql_files()["raw_ratings"].text + order, target)
    else:
        shutil.move(reader.typed_file(role), target)


def _facts(layout: Layout) -> Facts:
    return {
        "named_as_counts": layout.is_amount,
        "has_events": "event" in layout.fields,
        "has_ratings": "rating" in layout.fields,
    }
