"""Which movie each row of a personal file names. A row in doubt gets a reason instead: nothing is guessed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from reelrank.recommend.title_matches import Candidate, MovieId
from reelrank.recommend.titles import Titles, label_with_id

_IMDB_NUMBER = re.compile(r"(?:.*/title/)?(?:tt)?(\d+)(?:/.*)?")
_NOT_A_MOVIE = re.compile(r"^tv$|series|episode|season|show|game|podcast|music ?video", re.IGNORECASE)


class Entry(NamedTuple):
    """What one row says about its movie. Text is empty where the file says nothing."""

    movie_id: str
    imdb_id: str
    tmdb_id: str
    title: str
    original_title: str
    kind: str
    year: int | None

    @property
    def name(self) -> str:
        """What to call the row when listing it."""
        text = self.title or self.original_title or self.movie_id or self.imdb_id or self.tmdb_id
        undated = text and self.year and not text.endswith(f"({self.year})")
        return f"{text} ({self.year})" if undated else text


class Outcome(NamedTuple):
    movie_id: MovieId | None = None
    reason: str | None = None


def _look_up(texts: list[str], known: pl.Series, movie_ids: pl.Series) -> list[MovieId | None]:
    """The movie of each id, where `known` holds that id exactly once."""
    if not any(texts):
        return [None] * len(texts)
    table = pl.DataFrame({"id": known, "movie_id": movie_ids}).unique().unique("id", keep="none")
    # Spreadsheets and data frames write whole numbers as 318.0.
    wanted = pl.Series("id", texts, pl.String)
    wanted = (
        wanted.str.replace(r"\.0+$", "").cast(known.dtype, strict=False)
        if known.dtype.is_integer()
        else wanted
    )
    return wanted.to_frame().join(table, on="id", how="left", maintain_order="left")["movie_id"].to_list()


def _by_ids(entries: Sequence[Entry], links: pl.DataFrame, movie_ids: pl.Series) -> list[MovieId | None]:
    lookups = [_look_up([entry.movie_id for entry in entries], movie_ids, movie_ids)]
    if not links.is_empty():
        links = links.filter(links["movie_id"].is_in(movie_ids.implode()))
        imdb = [found[1] if (found := _IMDB_NUMBER.fullmatch(entry.imdb_id)) else "" for entry in entries]
        lookups.append(_look_up(imdb, links["imdb_id"], links["movie_id"]))
        # TMDB numbers its series and its films separately.
        tmdb = ["" if _NOT_A_MOVIE.search(entry.kind) else entry.tmdb_id for entry in entries]
        lookups.append(_look_up(tmdb, links["tmdb_id"], links["movie_id"]))
    return [
        next((movie for movie in found if movie is not None), None) for found in zip(*lookups, strict=True)
    ]


def _by_titles(entries: Sequence[Entry], titles: Titles) -> list[list[Candidate]]:
    found = titles.match([(entry.title, entry.year) for entry in entries])
    retries = [index for index, entry in enumerate(entries) if entry.original_title and not found[index]]
    second = titles.match([(entries[index].original_title, entries[index].year) for index in retries])
    for index, movies in zip(retries, second, strict=True):
        found[index] = movies
    return found


def _outcome(entry: Entry, movies: list[Candidate], linked: set[MovieId]) -> Outcome:
    if _NOT_A_MOVIE.search(entry.kind):
        return Outcome(reason=f"not a movie: {entry.kind}")
    if entry.movie_id and not entry.title:
        return Outcome(reason="no movie has this id")
    if entry.imdb_id:
        # A namesake that is linked to another IMDb page is another movie.
        movies = [movie for movie in movies if movie.movie_id not in linked]
    if len(movies) == 1:
        return Outcome(movies[0].movie_id)
    if movies:
        return Outcome(reason="ambiguous: " + "; ".join(map(label_with_id, movies)))
    return Outcome(reason="not in the catalogue" if entry.name else "no title or id")


def match_entries(
    entries: Sequence[Entry], titles: Titles, links: pl.DataFrame, movie_ids: pl.Series
) -> list[Outcome]:
    """Match by id, and the rows that are left by title and year."""
    outcomes = [Outcome(movie_id) for movie_id in _by_ids(entries, links, movie_ids)]
    left = [index for index, outcome in enumerate(outcomes) if outcome.movie_id is None]
    linked: set[MovieId] = set()
    if not links.is_empty() and any(entries[index].imdb_id for index in left):
        linked = set(links.drop_nulls("imdb_id")["movie_id"].to_list())
    for index, movies in zip(left, _by_titles([entries[index] for index in left], titles), strict=True):
        outcomes[index] = _outcome(entries[index], movies, linked)
    return outcomes
