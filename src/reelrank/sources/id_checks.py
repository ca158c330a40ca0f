"""Checking that the movie ids of the ratings are movie ids, and those of the catalogue."""

from dataclasses import replace

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.cells import SAMPLE_ROWS
from reelrank.sources.layout import Layout
from reelrank.sources.reader import Reader

_NEARLY_ALL = 0.9  # of the rated movies: no other id space comes this close by chance
_MOST = 2 / 3  # of the rated movies, or of a partial catalogue. By chance TMDB's ids match half of ML-1M's


def check_id_order(reader: Reader, ratings: Layout) -> None:
    by_second = reader.always("ratings", "movie_id >= last_movie")
    reader.set(by_second=by_second and not reader.always("ratings", "user_id >= last_user"))
    if sign := reader.row("movie_first")["sign"]:
        raise ReelrankError(
            f"{ratings.table.file.label} has no header, and its first column may be the movie: {sign}. If it "
            "is, pass --user-column 2 --movie-column 1; if not, --user-column 1 --movie-column 2."
        )


def match_catalogue(reader: Reader, movies: Layout, rated_types: dict[str, str]) -> None:
    """Define `catalogue_keys` and the id space in which the catalogue names the rated movies."""
    reader.view("links_rows", "select '' as movie_id, 0 as imdb_id, 0 as tmdb_id limit 0")
    reader.view("catalogue_keys")
    reader.view("rated", f"from ratings_rows limit {SAMPLE_ROWS}")
    fit, label = reader.row("catalogue_fit"), movies.table.file.label
    if fit["listed"] and fit["matched"] < _NEARLY_ALL * fit["rated"]:
        replace(reader, id_types=dict(rated_types)).read("links")
        reader.view("rated", "from ratings_rows")
        fit = reader.row("catalogue_fit")
    if fit["matched"] < _MOST * min(fit["rated"], fit["listed"]):
        raise ReelrankError(
            f"The ids in column {movies.names['movie_id']!r} of {label} are not those of the ratings: they match "
            f"{fit['matched']:,} of {fit['rated']:,} rated movies. If they are TMDB or IMDb ids, put a links.csv "
            "(movieId, imdbId, tmdbId) beside it. Or pass --catalogue-id-column, or --no-catalogue."
        )
    if fit["id_space"] != "own":
        reader.id_types.update(rated_types)
        log.warning("%s is keyed by %s id, so it is matched through the links.", label, fit["id_space"])
    if fit["listed"] and "title" not in movies.fields:
        log.warning("%s has no title column. --title-column names one.", label)
    reader.set(id_space=fit["id_space"])
    reader.set_id_types(reader.id_types)
