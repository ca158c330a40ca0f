"""Which movies a text can mean, and which of them stay in question. Typed titles and imports share this."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import polars as pl

from reelrank.recommend.titles.keys import (
    BRACKETED_YEAR,
    Match,
    article_first,
    fold,
    plain,
    without_article,
    without_brackets,
)

MovieId = int | str
MOVIE_COLUMNS = ("movie_id", "title", "year", "rating_count")

_BRACKETED_YEAR = re.compile(BRACKETED_YEAR)
_BARE_YEAR = re.compile(r"(?<=\S)(?:\s*[,–-])?\s+((?:18|19|20)\d\d)\s*$")


class Years(Enum):
    """What an exact year proves between namesakes that are a year apart."""

    CHOSEN = auto()  # typed or copied to tell them apart: it decides
    RELIABLE = auto()  # seldom off: it decides, unless the other movie is the more rated
    SHAKY = auto()  # often off: it proves nothing


class Candidate(NamedTuple):
    movie_id: MovieId
    title: str
    year: int | None
    rating_count: int
    match: int
    asked_year: int | None

    @property
    def year_gap(self) -> float:
        """Sites differ by one year, festival against release. An undated movie fits, but least well."""
        if self.asked_year is None:
            return 0
        return 1.5 if self.year is None else abs(self.year - self.asked_year)

    @property
    def fits_year(self) -> bool:
        return self.year_gap < 2


def far_more_rated(count: int, other: int) -> bool:
    return count >= 10 * max(other, 1)


def _readings(text: str, year: int | None) -> list[tuple[str, int | None]]:
    """Split off the year. One without brackets may belong to the title, as in "Blade Runner 2049"."""
    if found := _BRACKETED_YEAR.search(text):
        return [(text[: found.start()], year or int(found[1]))]
    if year is None and (found := _BARE_YEAR.search(text)):
        return [(text, None), (text[: found.start()], int(found[1]))]
    return [(text, year)]


def query_keys(queries: Sequence[tuple[str, int | None]]) -> pl.DataFrame:
    """The keys to try for each (text, year): `query` is its position, `floor` the best match it gives."""
    rows = [(position, *reading) for position, query in enumerate(queries) for reading in _readings(*query)]
    schema = {"query": pl.Int64, "typed": pl.String, "asked_year": pl.Int64}
    typed = pl.col("typed")
    whole = pl.DataFrame(rows, schema, orient="row").select(
        "query", article_first(plain(typed)), "asked_year", floor=Match.SPELLING.value
    )
    trimmed = whole.with_columns(
        without_article(article_first(without_brackets(typed))), floor=Match.TRIMMED.value
    )
    return pl.concat([whole, trimmed]).with_columns(key=fold(typed))


def candidates(keys: pl.DataFrame, asked: pl.DataFrame) -> dict[int, list[Candidate]]:
    """For each query of `query_keys`, the movies of any year that have one of its keys."""
    hits = keys.filter(pl.col("key").is_in(asked["key"].implode())).join(asked, on="key")
    # Loosening both sides at once would lead from "the batman" to "Batman: The Killing Joke".
    hits = hits.filter((pl.col("match") < Match.PART.value) | (pl.col("floor") < Match.TRIMMED.value))
    found: dict[int, list[Candidate]] = {}
    columns = ("query", "spelling", "typed", "match", "floor", "asked_year", *MOVIE_COLUMNS)
    for query, spelling, typed, match, floor, year, movie_id, title, released, count in hits[columns].rows():
        closeness = max(floor, Match.SPELLING if match == Match.FOLDED and spelling == typed else match)
        found.setdefault(query, []).append(Candidate(movie_id, title, released, count, closeness, year))
    return found


def continuations(keys: pl.DataFrame, asked: pl.DataFrame) -> list[Candidate]:
    """The movies with a name that starts with these words, as "harry potter" or "shawshank" does."""
    found = []
    for typed, year in asked.filter(floor=Match.SPELLING.value).select("typed", "asked_year").rows():
        hits = keys.filter(
            pl.col("spelling").str.starts_with(typed + " "), pl.col("match") < Match.PART.value
        )
        found += [Candidate._make((*movie, Match.PART, year)) for movie in hits[MOVIE_COLUMNS].rows()]
    return found


def beginnings(keys: pl.DataFrame, asked: pl.DataFrame, count: int) -> list[MovieId]:
    """The most rated movies with a name that holds the text from a word on. A whole name counts tenfold."""
    found = []
    for typed, key, year in asked.unique(["key", "asked_year"]).select("typed", "key", "asked_year").rows():
        words = r"\W+".join(re.findall(r"[^\W_]+", typed))
        hits = pl.col("key").str.starts_with(key) | (
            pl.col("spelling").str.contains(rf"\b{words}") & bool(words)
        )
        fits = (pl.col("year") - year).abs() < 2 if year else pl.lit(True)
        weight = (pl.col("rating_count") + 1) * (1 + 9 * (pl.col("key") == key))
        found.append(keys.filter(hits, fits, pl.lit(key != "")).select("movie_id", weight=weight))
    best = pl.concat(found).sort("weight", "movie_id", descending=[True, False])
    return best["movie_id"].unique(maintain_order=True).head(count).to_list()


def by_ratings(movies: Sequence[Candidate]) -> list[Candidate]:
    """Each movie once, under its closest match, most rated first."""
    closest = {m.movie_id: m for m in sorted(movies, key=lambda m: (m.match, m.year_gap), reverse=True)}
    return sorted(closest.values(), key=lambda m: (-m.rating_count, m.movie_id))


def contenders(movies: Sequence[Candidate], years: Years) -> list[Candidate]:
    """The closest matches that fit the year, and the others that may well be meant; most rated first."""
    fitting = [movie for movie in movies if movie.fits_year]
    if len(fitting) < 2:
        return fitting
    fitting = by_ratings(fitting)
    best = min(fitting, key=lambda movie: (movie.match, movie.year_gap))
    exact = best.asked_year is not None and best.year_gap == 0

    def in_question(movie: Candidate) -> bool:
        if (movie.match, movie.year_gap) == (best.match, best.year_gap):
            return True
        if years is Years.CHOSEN and exact and best.match <= Match.FOLDED:
            return False
        if years is Years.SHAKY and movie.match == best.match and movie.year is not None:
            return True
        # People leave articles out but seldom add them: "the batman" does not mean Batman.
        if movie.match == Match.TRIMMED:
            return False
        if best.asked_year is not None and (movie.match > best.match or movie.year is None):
            # Title and year together outweigh a looser name, unless its year fits better.
            return movie.year_gap < best.year_gap and far_more_rated(movie.rating_count, best.rating_count)
        if movie.match == Match.PART:
            return far_more_rated(movie.rating_count, best.rating_count)
        return movie.rating_count > best.rating_count

    return [movie for movie in fitting if in_question(movie)]
