"""The columns of a personal file: what they may be called, and their values."""

import re
from collections.abc import Sequence

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.recommend.imports.matches import Entry
from reelrank.sources.columns import LINKS, MOVIES, RATINGS
from reelrank.sources.personal import parse_numbers, parse_times, read_rows
from reelrank.sources.unpack import InputFile

_USUAL = {column.field: column.names for column in (*RATINGS, *MOVIES, *LINKS)}

# Where a file has several columns of one kind, the first here wins.
USER = _USUAL["user_id"]
ID_OR_TITLE = ["movie", "film", "item", "name", "id"]
MOVIE_ID = [name for name in _USUAL["movie_id"] if name not in ID_OR_TITLE]
TITLE = [name for name in (*_USUAL["title"], "filmtitle", "filmname") if name not in ID_OR_TITLE]
IMDB_ID = ["const", "tconst", *_USUAL["imdb_id"]]
TMDB_ID = _USUAL["tmdb_id"]
YEAR = [name for name in _USUAL["year"] if "year" in name]
KIND = ["titletype", "mediatype", "type"]
RATING = ["yourrating", "yourated", "myrating", "myscore", "rating10", *_USUAL["rating"]]
TIME = ["watcheddate", "datewatched", *_USUAL["moment"]]
MOVIE = [*TITLE, *MOVIE_ID, *ID_OR_TITLE, *IMDB_ID, *TMDB_ID]

_YEAR = re.compile(r"((?:1[89]|20)\d\d)(?:[.,]0+)?")


def are_ids(texts: pl.Series, movie_ids: pl.Series) -> bool:
    if movie_ids.dtype == pl.String and texts.is_in(movie_ids.implode()).any():
        return True
    return bool(texts.str.contains(r"^[0-9.]*$").all())


class Columns:
    """A personal file, read a column at a time. An absent column is a column of blanks."""

    def __init__(self, file: InputFile) -> None:
        self.file, self._rows = file, read_rows(file, {*MOVIE, *YEAR, *RATING})
        self.lines = [line for line, _ in self._rows]
        if self._rows and not self.header(MOVIE):
            raise ReelrankError(
                f'{file.label} does not name its movies. Call a column "title" or "movie_id".'
            )

    def header(self, names: Sequence[str]) -> str | None:
        return next((name for name in names if self._rows and name in self._rows[0][1]), None)

    def texts(self, names: Sequence[str]) -> list[str]:
        header = self.header(names)
        return [row[header] if header else "" for _, row in self._rows]

    def error(self, index: int, problem: str) -> ReelrankError:
        return ReelrankError(f"{self.file.label}, line {self.lines[index]}: {problem}")

    def ratings(self) -> list[float | None]:
        texts = self.texts(RATING)
        ratings = parse_numbers(texts)
        self._check(texts, ratings, "a rating")
        return ratings

    def times(self, date_order: str | None) -> list[int | None]:
        texts = self.texts(TIME)
        try:
            return parse_times(texts, date_order) if any(texts) else [None] * len(texts)
        except ReelrankError as error:
            # The parser sees values only; add the line of the one that it quotes.
            quoted = [index for index, text in enumerate(texts) if text and repr(text) in str(error)]
            if quoted:
                raise self.error(quoted[0], str(error)) from None
            raise

    def entries(self, movie_ids: pl.Series) -> list[Entry]:
        ids, titles = self.texts(MOVIE_ID), self.texts(TITLE)
        if not any(titles):
            vague = self.texts(ID_OR_TITLE)
            if self.header(ID_OR_TITLE) == "name" or not are_ids(
                pl.Series(vague, dtype=pl.String), movie_ids
            ):
                titles = vague
            elif not any(ids) and not self.header(IMDB_ID + TMDB_ID):
                ids = vague
        # Without a digit, a cell says that the year is not known: n/a, TBA, a dash.
        written = [text if re.search(r"\d", text) else "" for text in self.texts(YEAR)]
        years = [int(found[1]) if (found := _YEAR.fullmatch(text)) else None for text in written]
        self._check(written, years, "a year")
        imdb, tmdb, originals, kinds = map(self.texts, (IMDB_ID, TMDB_ID, ["originaltitle"], KIND))
        return list(map(Entry, ids, imdb, tmdb, titles, originals, kinds, years, strict=True))

    def _check(self, texts: list[str], values: Sequence[object], what: str) -> None:
        for index, (text, value) in enumerate(zip(texts, values, strict=True)):
            if text and value is None:
                raise self.error(index, f"{text!r} is not {what}.")
