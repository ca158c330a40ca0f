"""The three ways to say whose list is wanted. Each gives a history, and from there on they are alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.imports import read_ratings
from reelrank.recommend.title_keys import title_keys
from reelrank.recommend.titles import Titles
from reelrank.versions import version
from reelrank.workspace.cache import Stored


class People:
    def __init__(self, ratings: Dataset, links: Stored) -> None:
        self._ratings, self._catalogue, self._links = ratings, ratings.catalogue, links
        self._id_type = ratings.tables.scan("train").collect_schema()["user_id"]

    def known(self, user_id: int | str) -> Histories:
        typed = pl.Series([str(user_id).strip()]).cast(self._id_type, strict=False)[0]
        if typed is not None and len((person := self._ratings.users([typed])).movies):
            return person
        raise ReelrankError(f"No user has the id {user_id}. The table `ratings` holds them all.")

    def who_likes(self, titles: Sequence[str]) -> Histories:
        ids = self._catalogue.movies["movie_id"]
        liked = pl.Series("movie_id", [self._titles.find(str(title)) for title in titles], ids.dtype).unique()
        rating, rated_at = pl.lit(self._catalogue.scale_top), pl.lit(None, pl.Datetime("us"))
        return self._one(liked.to_frame().with_columns(rating=rating, rated_at=rated_at))

    def from_file(self, path: Path, date_order: str | None, rating_scale: float | None) -> Histories:
        catalogue = self._catalogue
        links, ids = self._links.read(), catalogue.movies["movie_id"]
        imported = read_ratings(path, self._titles, links, ids, catalogue.scale_top, date_order, rating_scale)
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
        return replace(self._one(imported.ratings), allowed=catalogue.rated & unwatched)

    def _one(self, ratings: pl.DataFrame) -> Histories:
        """Undated ratings count as one sitting, with the earliest dated one. Undated data makes them all so."""
        times = pl.when(self._ratings.is_dated).then(pl.col("rated_at").fill_null(pl.min("rated_at")))
        rows = ratings.lazy().with_columns(user_id=pl.lit(0, pl.Int64), rated_at=times)
        return Histories.of(self._catalogue, pl.Series([0]), rows)

    @cached_property
    def _titles(self) -> Titles:
        about, recipe = title_keys.__doc__ or "", version(title_keys.__module__)
        keys = self._ratings.write_table(
            "title_keys", about, recipe, map(title_keys, [self._catalogue.movies])
        )
        return Titles(keys.read())
