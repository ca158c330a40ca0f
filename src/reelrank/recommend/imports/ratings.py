"""One person's ratings, from a Letterboxd zip, an export or a plain CSV."""

import re
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.imports.columns import RATING, USER, Columns
from reelrank.recommend.imports.matches import Matcher
from reelrank.sources.personal import MAX_BYTES
from reelrank.sources.unpack import InputFile, extract

# Columns that together fix the top of the scale: IMDb's, TMDB's, then two of Letterboxd's.
SCALE_TOPS = {
    ("const",): 10.0,
    ("tmdbid", "type", "yourrating"): 10.0,
    ("rating10",): 10.0,
    ("letterboxduri",): 5.0,
}
_LIKES_FILE = re.compile(r"films|.*like.*")  # Letterboxd's likes/films.csv has the columns of its watchlist

_WATCHED_FILES = ("watched.csv", "diary.csv")


@dataclass(frozen=True)
class Imported:
    ratings: pl.DataFrame  # movie_id, rating, rated_at: one row per movie
    unmatched: pl.DataFrame  # line, title, reason
    watched: pl.Series  # the ids of all that it rates or lists as watched, and of their namesakes if in doubt


def _check_one_user(columns: Columns) -> None:
    texts = columns.texts(USER)
    users = [user for user in dict.fromkeys(texts) if user]
    if len(users) > 1:
        problem = f"user {users[1]!r} follows user {users[0]!r}; the file holds {len(users):,} users."
        raise columns.error(texts.index(users[1]), f"{problem} Keep the rows of one person.")


def _check_opinions(columns: Columns) -> None:
    name, path = PurePosixPath(columns.file.name).stem, columns.file.label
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
    file: InputFile, matcher: Matcher, scale_top: float, date_order: str | None = None,
    rating_scale: float | None = None,
) -> Imported:  # fmt: skip
    """Read a personal file onto the scale whose top is `scale_top`. Of repeats, the latest rating counts."""
    with tempfile.TemporaryDirectory(prefix="reelrank-") as scratch:
        members = _members(file, Path(scratch))
    rated, hearted = members.pop("ratings.csv"), members.pop("likes/films.csv", None)
    if rated.lines:
        _check_one_user(rated)
        _check_opinions(rated)
    elif not (hearted and hearted.lines):
        raise ReelrankError(f"{rated.file.label} has no rows below its header.")
    rows = _rows(rated, matcher, _ratings(rated, scale_top, rating_scale) if rated.lines else [], date_order)
    if hearted:
        hearts = _rows(hearted, matcher, [scale_top] * len(hearted.lines), date_order)
        rows = pl.concat([rows, hearts.join(rows.drop_nulls("rating"), on="title", how="anti")])
    unmatched = rows.drop_nulls("reason").select("line", "title", "reason")
    if unmatched.height == rows.height:
        line, title, reason = unmatched.row(0)
        raise ReelrankError(f'No row of {file.label} gives a rated movie. Line {line}, "{title}": {reason}.')
    latest = (
        rows.filter(pl.col("reason").is_null())
        .sort("rated_at", "rating")
        .unique("movie_id", keep="last")
        .sort("line")
    )
    seen = [rows, *(matcher.rows(one.entries(matcher.movie_ids), one.lines) for one in members.values())]
    watched = pl.concat(some["meant"] for some in seen).explode().drop_nulls().unique().sort()
    return Imported(latest.select("movie_id", "rating", "rated_at"), unmatched, watched)


def _members(file: InputFile, scratch: Path) -> dict[str, Columns]:
    """By their names in Letterboxd's zip. Any other file stands for its ratings.csv."""
    if not file.starts_with(b"PK\x03\x04"):
        return {"ratings.csv": Columns(file)}
    try:
        with zipfile.ZipFile(file.path) as archive:
            names = archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise ReelrankError(f"Cannot unpack {file.label}: {error}.") from error
    if not (found := [name for name in names if PurePosixPath(name).name == "ratings.csv"]):
        raise ReelrankError(
            f"{file.label} is an archive or a workbook with no ratings.csv. Give Letterboxd's export, or a CSV."
        )
    home = min(found, key=len).removesuffix("ratings.csv")
    return {
        name: Columns(extract(file, home + name, MAX_BYTES, scratch))
        for name in ("ratings.csv", "likes/films.csv", *_WATCHED_FILES)
        if home + name in names
    }


def _rows(
    columns: Columns, matcher: Matcher, ratings: list[float | None], date_order: str | None
) -> pl.DataFrame:
    entries, times = columns.entries(matcher.movie_ids), pl.Series(columns.times(date_order), dtype=pl.Int64)
    return (
        matcher.rows(entries, columns.lines)
        .with_columns(
            rating=pl.Series(ratings, dtype=pl.Float64), rated_at=(times * 10**6).cast(pl.Datetime("us"))
        )
        .with_columns(
            pl.col("reason").fill_null(pl.when(pl.col("rating").is_null()).then(pl.lit("no rating")))
        )
    )
