"""One person's ratings, from a Letterboxd or IMDb export or a plain CSV."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.import_columns import RATING, USER, Columns
from reelrank.recommend.import_matches import match_entries
from reelrank.recommend.titles import Titles

# Columns that together fix the top of the scale: IMDb's, TMDB's, then two of Letterboxd's.
SCALE_TOPS = {
    ("const",): 10.0,
    ("tmdbid", "type", "yourrating"): 10.0,
    ("rating10",): 10.0,
    ("letterboxduri",): 5.0,
}
_LIKES_FILE = re.compile(r"films|.*like.*")  # Letterboxd's likes/films.csv has the columns of its watchlist


@dataclass(frozen=True)
class Imported:
    ratings: pl.DataFrame  # movie_id, rating, rated_at: one row per movie
    unmatched: pl.DataFrame  # line, title, reason
    unrated: pl.Series  # the ids of movies that were watched but not rated


def _check_one_user(columns: Columns) -> None:
    texts = columns.texts(USER)
    users = [user for user in dict.fromkeys(texts) if user]
    if len(users) > 1:
        problem = f"user {users[1]!r} follows user {users[0]!r}; the file holds {len(users):,} users."
        raise columns.error(texts.index(users[1]), f"{problem} Keep the rows of one person.")


def _check_opinions(columns: Columns, path: Path) -> None:
    name = path.stem.lower()
    is_export = columns.header(["letterboxduri", "const", "daterated"]) and not _LIKES_FILE.fullmatch(name)
    if (is_export or "watchlist" in name) and not any(columns.texts(RATING)):
        raise ReelrankError(
            f"{path} has no ratings: a watchlist, or a list of films watched, holds no opinions. Give the "
            "ratings.csv of your export or, if you like every film here, keep only the titles and years."
        )


def _ratings(columns: Columns, scale_top: float, rating_scale: float | None) -> list[float | None]:
    if not columns.header(RATING):
        log.info("The file has no rating column, so every movie in it counts as a top rating.")
        return [scale_top] * len(columns.lines)
    if rating_scale is not None and not rating_scale > 0:
        raise ReelrankError(f"--rating-scale must be above 0, not {rating_scale:g}.")
    fixed = (top for names, top in SCALE_TOPS.items() if all(columns.header([name]) for name in names))
    top = rating_scale or next(fixed, scale_top)
    ratings = columns.ratings()
    for index, rating in enumerate(ratings):
        if rating is not None and not 0 <= rating <= top:
            remedy = " Give the top of this file's scale with --rating-scale." * (rating > top)
            raise columns.error(index, f"the rating {rating:g} is not from 0 to {top:g}.{remedy}")
    return [rating if rating is None or top == scale_top else rating * scale_top / top for rating in ratings]


def read_ratings(
    path: Path,
    titles: Titles,
    links: pl.DataFrame,
    movie_ids: pl.Series,
    scale_top: float,
    date_order: str | None = None,
    rating_scale: float | None = None,
) -> Imported:
    """Read a personal file onto the scale whose top is `scale_top`. Of repeats, the latest rating counts."""
    columns = Columns(path)
    _check_one_user(columns)
    _check_opinions(columns, path)
    entries = columns.entries(movie_ids)
    ratings = _ratings(columns, scale_top, rating_scale)
    times = columns.times(date_order)
    outcomes = match_entries(entries, titles, links, movie_ids)

    rows = pl.DataFrame(
        [
            pl.Series("line", columns.lines, pl.Int64),
            pl.Series("title", [entry.name for entry in entries], pl.String),
            pl.Series("reason", [outcome.reason for outcome in outcomes], pl.String),
            pl.Series("movie_id", [outcome.movie_id for outcome in outcomes], movie_ids.dtype),
            pl.Series("rating", ratings, pl.Float64),
            (pl.Series("rated_at", times, pl.Int64) * 1_000_000).cast(pl.Datetime("us")),
        ]
    ).with_columns(pl.col("reason").fill_null(pl.when(pl.col("rating").is_null()).then(pl.lit("no rating"))))
    unmatched = rows.drop_nulls("reason").select("line", "title", "reason")
    if unmatched.height == rows.height:
        line, title, reason = unmatched.row(0)
        raise ReelrankError(f'No row of {path} gives a rated movie. Line {line}, "{title}": {reason}.')
    unrated = rows.filter(pl.col("rating").is_null())["movie_id"].drop_nulls()
    latest = (
        rows.filter(pl.col("reason").is_null())
        .sort("rated_at", "rating")
        .unique("movie_id", keep="last")
        .sort("line")
    )
    return Imported(latest.select("movie_id", "rating", "rated_at"), unmatched, unrated)
