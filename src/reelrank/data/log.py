"""The ratings log that a split cuts: every usable row of the input, repeats and all, less what filters drop."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from reelrank import progress
from reelrank.data.inputs import InFileOrder, reading_notices
from reelrank.errors import ReelrankError
from reelrank.sql_files import sql_files
from reelrank.workspace.cache import Stored
from reelrank.workspace.relations import Query, Table, Union
from reelrank.workspace.tables import Tables

_MAX_RATING = 100_000  # Its square must fit the decimals that keep sums exact.
_COUNTS = (
    "The ratings look like counts, not stars, so every row above zero is a like. "
    "To ask for more, give --like the lowest count that is one."
)
_REPEATS = (
    "{:,} rows repeat a user and movie (table repeated_ratings). The latest counts, on each side of a split."
)


@dataclass(frozen=True)
class Log:
    """`tables` has `log`, its `log_scale`, `tags`, the movies and `user_ranges`; with --test, also `test_log`."""

    tables: Tables
    is_dated: bool
    repeats: Stored | None = None  # `repeated_ratings`, unless it is empty
    keeps_scale: bool = False  # Its train rows have its scale, instead of one of their own.
    notices: list[str] = field(default_factory=list)


def ratings_log(inputs: Tables, has_test: bool = False) -> Log:
    raw = inputs.stored("raw_ratings")
    may_repeat, has_events = not raw.entry.facts.get("cannot_repeat"), bool(raw.entry.facts.get("has_events"))
    tables = inputs.child("data", may_repeat=may_repeat, has_events=has_events)

    as_read, are_counts = InFileOrder(raw), _are_counts(tables, raw)
    rows = tables.query("counted_ratings", counts=as_read) if are_counts else as_read
    counts = count_ratings(tables, rows if are_counts else raw)
    if counts.scan().select(pl.col("rating").abs().max()).collect().item() > _MAX_RATING:
        raise ReelrankError(f"Some ratings exceed {_MAX_RATING:,}. Is --rating-column the right column?")
    scale = tables.store_unseen("rating_scale", scale_of(tables, counts))
    tables.define(rating_counts=counts, log_scale=scale)
    _define_filtered(
        tables, {"log": rows} | ({"test_log": _test_rows(tables, are_counts)} if has_test else {})
    )

    surplus = tables.scan("repeated_ratings").select((pl.col("copies") - 1).sum()).collect().item()
    repeats = tables.stored("repeated_ratings") if surplus else None
    if repeats or tables["log"] is not as_read:
        tables.define(ratings=store_latest(tables, "ratings", tables.query("ratings"), repeats))
    else:  # ratings.sql would only copy it.
        tables.define(ratings=tables.show("ratings", raw, sql_files()["ratings"].comment))
    if tables.scan("movie_totals").head(1).collect().is_empty():
        raise ReelrankError("No rating is left after --likes-only and --core. Ask for less.")
    tables.define(rated_movies=Union([tables[name] for name in ["movie_totals", *["test_log"] * has_test]]))
    notices = [*[_COUNTS] * are_counts, *[_REPEATS.format(surplus)] * bool(repeats)]
    return Log(tables, _is_dated(raw), repeats, tables.variables["likes_only"], notices)


def announced_log(inputs: Tables, has_test: bool = False) -> Log:
    """The same, having said what was unusual about the file and its rows."""
    for notice in reading_notices(inputs, "ratings"):
        progress.log.warning("%s", notice)
    made = ratings_log(inputs, has_test)
    for notice in made.notices:
        progress.log.warning("%s", notice)
    return made


def unfiltered_log(run: Tables) -> Log:
    """All that a finished run read, whatever --core and --likes-only then dropped."""
    inputs = run.only("raw_ratings", "raw_movies", "tags").child(core=0, likes_only=False)
    return ratings_log(inputs.named("all_", note="Over all ratings, not just train.", is_kept=False))


def count_ratings(tables: Tables, rated: Table) -> Stored:
    return tables.store_unseen("rating_counts", tables.query("rating_counts", rated=rated))


def scale_of(tables: Tables, counts: Table) -> Query:
    return tables.query("rating_scale", column_scale=tables.query("column_scale", rating_counts=counts))


def store_latest(tables: Tables, name: str, rows: Query, repeats: Table | None) -> Stored:
    """Store the rows, with only the latest of those that repeat a user and movie."""
    latest = tables.query("latest_rows", repeating=rows, repeated_ratings=repeats) if repeats else rows
    return tables.store(name, latest, rows.file.comment)


def _are_counts(tables: Tables, raw: Stored) -> bool:
    """With a number for --like, the user has said what to make of them, so they stay as they are."""
    if tables.variables["like"] not in (None, -math.inf):
        return False
    kind = tables.query("column_scale", rating_counts=count_ratings(tables, raw))
    by_name = raw.entry.facts.get("named_as_counts")
    return bool(by_name or tables.store_unseen("column_scale", kind).read()["is_counts"].item())


def _define_filtered(tables: Tables, logs: Mapping[str, Table]) -> None:
    """The core is that of `log`. A test file loses the same users and movies."""
    if tables.variables["likes_only"]:
        logs = {name: tables.query("liked_ratings", log=rows) for name, rows in logs.items()}
    if tables.variables["core"]:
        dropouts = tables.store("core_dropouts", tables.query("core_dropouts", log=logs["log"]))
        kept = {
            name: tables.query("core_ratings", log=rows, core_dropouts=dropouts)
            for name, rows in logs.items()
        }
        logs = {name: tables.store_unseen("core_ratings", query) for name, query in kept.items()}
    tables.define(**logs)


def _test_rows(tables: Tables, are_counts: bool) -> Table:
    test = tables.stored("raw_test")
    if not (test.entry.facts["has_ratings"] or test.entry.facts["has_events"]):
        return tables.query("implied_likes", unrated=test)
    return tables.query("counted_ratings", counts=test) if are_counts else test


def _is_dated(raw: Stored) -> bool:
    return not raw.scan().select("rated_at").head(1).collect()["rated_at"].has_nulls()
