"""From a title, as people type it or as another site exports it, to a movie."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.titles.keys import Match
from reelrank.recommend.titles.matches import (
    MOVIE_COLUMNS,
    Candidate,
    MovieId,
    Years,
    beginnings,
    by_ratings,
    candidates,
    contenders,
    continuations,
    query_keys,
)

MAX_CHOICES = 12
CLEAR_LEAD = 100  # times the ratings, with which a typed title goes to one of its namesakes
MAX_SHARE_OF_YEARS_OFF = 0.05

_ID = re.compile(r"(?:^|\s)id:\s*(\S.*)$")


def label_with_id(movie: Candidate) -> str:
    return f"{movie.title} id:{movie.movie_id}"


class Titles:
    """Looks titles up in the table that `title_keys` makes."""

    def __init__(self, keys: pl.DataFrame) -> None:
        self._keys, self._meaning = keys, lru_cache(10_000)(self._find)
        self.last_year: int | None = keys.select(pl.max("year")).item()

    def find(self, text: str) -> MovieId:
        """The movie that a typed title, or `id:123`, means. Raises with the choices if that is not clear."""
        movie_id, notice = self._meaning(text.strip())
        if notice:
            log.info("%s", notice)
        return movie_id

    def search(self, text: str, count: int) -> list[MovieId]:
        """For a title that is still being typed: those with words that begin like its own, or else near misses."""
        asked = query_keys([(text.strip(), None)])
        found = beginnings(self._keys, asked, count)
        if not found:
            from reelrank.recommend.titles.typos import suggestions

            found = [movie.movie_id for movie in suggestions(self._keys, asked, count)]
        return found

    def _find(self, text: str) -> tuple[MovieId, str]:
        if found := _ID.search(text):
            if not (known := self._with_id(found[1])):
                raise ReelrankError(f"No movie has the id {found[1]}.")
            return known[0].movie_id, ""
        if (copied := self._with_title(text)) is not None:
            return copied, ""
        asked = query_keys([(text, None)])
        named = candidates(self._keys, asked).get(0, [])
        if all(movie.match > Match.FOLDED for movie in named):
            named += [movie for movie in continuations(self._keys, asked) if movie.fits_year]
        choices = contenders(named, Years.CHOSEN)
        if named and not choices:
            raise ReelrankError(
                f'No movie "{text}" is from that year.{self._extent} Did you mean:{self._list(named)}'
            )
        if not named:
            from reelrank.recommend.titles.typos import (  # exact titles skip rapidfuzz
                corrections,
                suggestions,
            )

            choices = contenders(corrections(self._keys, asked), Years.CHOSEN)
            if not choices:
                nearest = suggestions(self._keys, asked)
                advice = f" Did you mean:{self._lines(nearest)}" if nearest else ""
                advice += f"\nFor the movie with that id, write id:{text}" * bool(self._with_id(text))
                raise ReelrankError(f'No movie matches "{text}".{self._extent}{advice}')
        movie, *others = choices
        if others and movie.rating_count >= CLEAR_LEAD * max(others[0].rating_count, 1):
            return (
                movie.movie_id,
                f'Taking "{text}" to mean {movie.title}, by far the most rated of {len(choices)}.',
            )
        if others:
            raise ReelrankError(f'"{text}" fits {len(choices)} movies. Give one of:{self._list(choices)}')
        is_loose = not named or movie.match > Match.FOLDED or movie.year_gap > 0
        return movie.movie_id, f'Taking "{text}" to mean {movie.title}.' * is_loose

    @property
    def _extent(self) -> str:
        return f" The catalogue ends in {self.last_year}." * bool(self.last_year)

    def match(self, rows: Sequence[tuple[str, int | None]]) -> list[list[Candidate]]:
        """For each (title, year) of a file, the movies in question. Typos and parts of titles find none."""
        found = candidates(self._keys, query_keys(rows))
        named = [[m for m in found.get(row, []) if m.match < Match.PART] for row in range(len(rows))]
        gaps = [min(movie.year_gap for movie in movies) for movies in named if movies]
        years = Years.SHAKY if gaps.count(1) > MAX_SHARE_OF_YEARS_OFF * len(gaps) else Years.RELIABLE

        def settle(text: str, movies: list[Candidate]) -> list[Candidate]:
            if by_id := _ID.search(text):
                return self._with_id(by_id[1])
            copied = any(movie.title == text and movie.year is not None for movie in movies)
            return contenders(movies, Years.CHOSEN if copied else years)

        return [settle(text, movies) for (text, _), movies in zip(rows, named, strict=True)]

    def _with_title(self, text: str) -> MovieId | None:
        """The one movie that has this very title and year, if there is one."""
        titles, ids = self._by_title
        place = titles.search_sorted(text, "left")
        return ids[place] if place < len(titles) and titles[place] == text else None

    @cached_property
    def _by_title(self) -> list[pl.Series]:
        movies = self._keys.drop_nulls(["title", "year"]).select("title", "movie_id").unique()
        return movies.unique("title", keep="none").sort("title").get_columns()

    def _with_id(self, text: str) -> list[Candidate]:
        ids = self._keys["movie_id"]
        known = self._keys.filter(ids == pl.Series([text]).cast(ids.dtype, strict=False)).head(1)
        return [Candidate._make((*movie, Match.SPELLING, None)) for movie in known[MOVIE_COLUMNS].rows()]

    def _list(self, movies: Sequence[Candidate]) -> str:
        ordered = by_ratings(movies)
        more = len(ordered) - MAX_CHOICES
        return self._lines(ordered[:MAX_CHOICES]) + (f"\nand {more} more; a year narrows it." * (more > 0))

    def _lines(self, movies: Sequence[Candidate]) -> str:
        """One line per movie that `find` takes back: its title, and its id where the title is not enough."""
        found = candidates(self._keys, query_keys([(movie.title, None) for movie in movies]))
        lines = ""
        for position, movie in enumerate(movies):
            meant = [other.movie_id for other in contenders(found.get(position, []), Years.CHOSEN)]
            lines += "\n  " + (movie.title if meant == [movie.movie_id] else label_with_id(movie))
        return lines
