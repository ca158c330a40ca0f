"""Bringing the input files into a workspace."""

import shutil
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources import stage
from reelrank.sources.locate import Source
from reelrank.sources.reading import Reading
from reelrank.sql_files import sql_files
from reelrank.workspace import layout, runner
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store

_MAX_RATING = 100_000  # Its square must fit the decimals that keep sums exact.
_PARSING_QUERIES = [name for name, file in sql_files().items() if file.folder == "staging"]
_SKIPPED = "One row per line of {} that --skip-bad-rows left out."

_Reader = Callable[[Source, Reading, duckdb.DuckDBPyConnection, Path, dict[str, Path]], object]


def stage_ratings(store: Store, source: Source) -> None:
    """Build `ratings` and `movies`, and say what was unusual about them."""
    tables = ["raw_ratings", "raw_movies"]
    cannot_repeat = _read(
        store, source, stage.stage_ratings, "ratings", tables, ["movies", "genres", "links"]
    )
    everything = Scope(store)
    everything.table("repeated_ratings", fixed={"may_repeat": not cannot_repeat})
    if repeats := _value(store, "select sum(copies - 1) from {}", "repeated_ratings"):
        log.warning(
            "%d rows repeat a user and movie; the latest rating was kept (table repeated_ratings).", repeats
        )
    elif "ratings" not in store:  # With no repeat, ratings.sql would only rewrite the file.
        file = sql_files()["ratings"]
        with store.step("ratings", file.reads, [f"sql:{file.name}"]) as step:
            shutil.copyfile(store.paths("raw_ratings")[0], step.table("ratings", file.comment).next_part())
    largest = "select max(greatest(highest_rating, -lowest_rating)) from {}"
    if _value(store, largest, everything.table("movie_totals")) > _MAX_RATING:
        raise ReelrankError(f"Some ratings exceed {_MAX_RATING:,}. Is --rating-column the right column?")
    threshold = _value(store, "select like_threshold from {}", everything.table("rating_scale"))
    if (
        0
        < _value(store, f"select avg((highest_rating >= {threshold})::int) from {{}}", "movie_totals")
        < 0.01
    ):
        log.warning(
            "Under 1%% of movies have a rating of %g, which is a like. Does a stray rating stretch the scale?",
            threshold,
        )
    everything.table("movies")


def stage_tags_and_links(store: Store, source: Source) -> None:
    with runner.connect(store) as con:
        ratings = con.sql(layout.table_query(store.root, "raw_ratings"))
        id_types = {name: str(ratings[name].types[0]) for name in ("user_id", "movie_id")}
    for role, reader in {"tags": stage.stage_tags, "links": stage.stage_links}.items():
        _read(store, source, partial(reader, id_types=id_types), role, [role], [])
    table = Scope(store).table("skipped_rows")
    if store.settings.skip_bad_rows and (count := _value(store, "select count(*) from {}", table)):
        log.warning("The table skipped_rows holds %d of the input's lines.", count)


def _read(
    store: Store, source: Source, reader: _Reader, role: str, tables: list[str], also: list[str]
) -> object:
    about = {name: sql_files()[name].comment for name in tables} | {f"skipped_{role}": _SKIPPED.format(role)}
    if all(name in store for name in about):
        return None
    uses = [f"file:{name}" for name in (role, *also)] + [option.name for option in fields(Reading)]
    uses += [f"sql:{name}" for name in (*tables, *_PARSING_QUERIES)]
    needs = [] if role == "ratings" else ["raw_ratings"]
    with (
        store.step(f"read {role}", needs, uses) as step,
        runner.connect(store, step.folder / ".spill") as con,
    ):
        scratch = step.folder / ".unpacked"
        scratch.mkdir()
        targets = {name: step.table(name, text).next_part() for name, text in about.items()}
        return reader(source, store.settings.reading, con, scratch, targets)


def _value(store: Store, query: str, table: str) -> float:
    with runner.connect(store) as con:
        return float(
            con.sql(query.format(f"({layout.table_query(store.root, table)})")).fetchall()[0][0] or 0
        )
