"""Narrowing movies down by genre, year and tag."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from reelrank.errors import ReelrankError


@dataclass(frozen=True)
class MovieFilter:
    """A movie passes with any of the genres, and a year such as 1999, 1990-1999, 1990-, -1979 or 1990s."""

    genres: tuple[str, ...] = ()
    year: str | None = None

    @classmethod
    def of(cls, genre: str | Sequence[str] | None, year: str | int | None) -> MovieFilter:
        given = [genre] if isinstance(genre, str) else genre or []
        genres = tuple(name.strip() for text in given for name in text.split(",") if name.strip())
        return cls(genres, None if year is None else str(year))

    def passes(self, movies: pl.DataFrame) -> pl.Series:
        """A flag for each row of a frame with the columns `genres` and `year`."""
        flags = pl.repeat(True, len(movies), eager=True)
        if self.genres:
            flags &= movies["genres"].is_in(self._genre_lists(movies["genres"].unique().drop_nulls()))
        if self.year is not None:
            flags &= movies["year"].is_between(*self._years(self.year))
        return flags.fill_null(False)

    def _genre_lists(self, lists: pl.Series) -> list[str]:
        members = {text: {_folded(genre): genre for genre in text.split("|")} for text in lists}
        known = {key: genre for genres in members.values() for key, genre in genres.items()}
        for genre in self.genres:
            if _folded(genre) not in known:
                choices = (
                    f"Choose from: {', '.join(sorted(known.values()))}." if known else "The data has none."
                )
                raise ReelrankError(f"Unknown genre {genre!r}. {choices}")
        wanted = {_folded(genre) for genre in self.genres}
        return [text for text, genres in members.items() if wanted & genres.keys()]

    @staticmethod
    def _years(text: str) -> tuple[int, int]:
        compact = text.replace(" ", "")
        if re.fullmatch(r"\d{3}0s", compact):
            return int(compact[:4]), int(compact[:4]) + 9
        span = re.fullmatch(r"(\d{4})?([-–]?)(\d{4})?", compact)
        if span and (span[1] or span[3]) and (span[2] or not span[3]):
            first, last = int(span[1] or 0), int(span[3] or (9999 if span[2] else span[1]))
            if first <= last:
                return first, last
        raise ReelrankError(f"Year must look like 1999, 1990-1999, 1990-, -1979 or 1990s, not {text!r}.")


def _folded(genre: str) -> str:
    return re.sub(r"[\W_]", "", genre.casefold())
