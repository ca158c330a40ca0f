"""Reading the catalogue, and checking that its ids are those of the ratings."""

from dataclasses import replace
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.cells import SAMPLE_ROWS, define_view, one_row, set_variables
from reelrank.sources.locate import Source
from reelrank.sources.reader import Reader

_NEARLY_ALL = 0.9  # of the rated movies: no other id space comes this close by chance
_MOST = 0.5  # of the rated movies or, for a partial catalogue, of its own


def read_catalogue(reader: Reader, source: Source) -> None:
    """Define what raw_movies.sql reads, given `log_rows`."""
    con, rated_type = reader.con, reader.id_types["movie_id"]
    layout = None if reader.reading.no_catalogue else reader.layout(source, "movies")
    reader.read("movies", layout)
    define_view(con, "links_rows", "select '' as movie_id, 0 as imdb_id, 0 as tmdb_id limit 0")
    define_view(con, "catalogue_keys")
    fit = _fit(reader, f"from log_rows limit {SAMPLE_ROWS}")
    if layout and fit["matched"] < _NEARLY_ALL * fit["rated"]:
        links = replace(reader, id_types=reader.id_types | {"movie_id": rated_type})
        links.read("links", links.layout(source, "links"))
        fit = _fit(reader, "from log_rows")
    set_variables(con, id_space=fit["id_space"])
    if not layout:
        return
    label = layout.table.file.label
    if fit["matched"] < _MOST * min(fit["rated"], fit["listed"]):
        raise ReelrankError(
            f"The ids in column {layout.names['movie_id']!r} of {label} are not those of the ratings: they match "
            f"{fit['matched']:,} of {fit['rated']:,} rated movies. If they are TMDB or IMDb ids, put a links.csv "
            "(movieId, imdbId, tmdbId) beside it. Or pass --catalogue-id-column, or --no-catalogue."
        )
    if fit["id_space"] != "own":
        reader.id_types["movie_id"] = rated_type
        log.warning(
            "%s is keyed by %s id; matching it to the ratings through the links.", label, fit["id_space"]
        )
    if "title" not in layout.fields:
        log.warning("%s has no title column. --title-column names one.", label)


def _fit(reader: Reader, ratings: str) -> dict[str, Any]:
    define_view(reader.con, "rated_movies", f"select distinct movie_id::varchar as movie_id from ({ratings})")
    return one_row(reader.con, "catalogue_fit")
