"""The three ways to say whose list is wanted. Each gives a history, and from there on they are alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.imports import read_ratings
from reelrank.recommend.title_keys import title_keys
from reelrank.recommend.titles import Titles
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History


class People:
    def __init__(self, history: History) -> None:
        self._history, self._store = history, history.store

    def known(self, user_id: int | str) -> Histories:
        starts = self._history.range_starts
        typed = pl.Series([str(user_id).strip()]).cast(starts.dtype, strict=False)
        if typed[0] is not None:
            part = self._history.part(starts.search_sorted(typed, "right")[0])
            ratings = part.filter(pl.col("user_id") == pl.lit(typed[0], starts.dtype)).collect()
            if len(ratings):
                return self._one(ratings)
        raise ReelrankError(f"No user has the id {user_id}. The table `ratings` holds them all.")

    def who_likes(self, titles: Sequence[str]) -> Histories:
        ids = self._history.movies["movie_id"]
        liked = pl.Series("movie_id", [self._titles.find(str(title)) for title in titles], ids.dtype).unique()
        rating, rated_at = pl.lit(self._history.scale_top), pl.lit(None, pl.Datetime("us"))
        return self._one(liked.to_frame().with_columns(rating=rating, rated_at=rated_at))

    def from_file(self, path: Path, date_order: str | None, rating_scale: float | None) -> Histories:
        history = self._history
        links, ids = history.scope.read("links"), history.movies["movie_id"]
        imported = read_ratings(path, self._titles, links, ids, history.scale_top, date_order, rating_scale)
        if len(imported.unmatched):
            lines = "".join(
                f"\n  line {line}: {title}: {reason}" for line, title, reason in imported.unmatched.rows()
            )
            log.warning(
                "Matched %d movies; left out %d rows:%s",
                len(imported.ratings),
                len(imported.unmatched),
                lines,
            )
        unwatched = ~ids.is_in(imported.unrated.implode()).to_numpy()
        return replace(self._one(imported.ratings), allowed=history.rated & unwatched)

    def _one(self, ratings: pl.DataFrame) -> Histories:
        # Undated ratings count as one sitting: with the earliest dated one, or else at the end of the data.
        times = pl.col("rated_at")
        if ratings["rated_at"].has_nulls():
            ratings = ratings.with_columns(
                times.fill_null(times.min()).fill_null(pl.from_epoch(pl.lit(self._history.end_second)))
            )
        return self._history.histories(
            pl.Series([0]), ratings.lazy().with_columns(user_id=pl.lit(0, pl.Int64))
        )

    @cached_property
    def _titles(self) -> Titles:
        if "title_keys" not in self._store:
            with self._store.step("title_keys", self._history.needs) as step:
                step.table("title_keys", title_keys.__doc__ or "").append(title_keys(self._history.movies))
        return Titles(self._store.scan("title_keys").collect())
